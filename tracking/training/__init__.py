"""Fits a reader, scores it, compares it with the one in use, and installs it."""

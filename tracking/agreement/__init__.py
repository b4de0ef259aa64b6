"""Follows what the two sides have agreed, by rules."""

"""Finds a scenario's issues and values in text. It knows English, and no scenario."""

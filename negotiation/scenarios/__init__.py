"""Stored scenarios and their editor."""

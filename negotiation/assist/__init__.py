"""Runs the tracker on games, and stores and pushes its readings."""

"""The agreement-tracking paper: its Oracle-Tracker, its T5 and its single-turn experiment."""

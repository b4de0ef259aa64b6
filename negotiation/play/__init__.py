"""Participants, games, the event log and the bot's turns."""

"""Studies, the lobby, and the import and export of games."""

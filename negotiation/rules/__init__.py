"""The game as pure functions on immutable values. Private to the server; imports no Django."""

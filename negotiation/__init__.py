"""The Dealtable server.

Every module in this package is private. Programs use its commands, routes and socket protocol.
"""

__all__: list[str] = []

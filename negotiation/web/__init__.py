"""Pages, sockets and the sweep. This app has no models."""

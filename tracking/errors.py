"""The error whose message is meant for the person who ran the command."""


class TrackingError(ValueError):
    """A bad file, a missing corpus or a wrong setting."""


class EncoderMissing(TrackingError):
    """The encoder can't be loaded. The message says how to point at a local folder."""

"""The one exception that users are meant to read."""


class SmokeDataError(Exception):
    """A mistake in the input. The message names the file, the cause and the next step."""


class OtherRunError(SmokeDataError):
    """The folder holds a run with other settings or data."""

"""The failures that users are meant to read. Any other exception is a bug."""


class MonitorError(Exception):
    """The work could not be done. The message says why, and what to do."""

    exit_status = 1


class InputError(MonitorError, ValueError):
    """A file, table or argument is wrong. Nothing was stored."""

    exit_status = 2

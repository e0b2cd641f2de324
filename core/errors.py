"""The base of every error that is the operator's to fix."""


class HashrigError(Exception):
    """The message names the cause, and is shown as it is, with no traceback."""

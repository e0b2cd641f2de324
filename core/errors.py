"""The base of every error that is the operator's to fix."""


class HashrigError(Exception):
    """The message names the cause, and is shown as it is, with no traceback."""


def describe_error(error: BaseException) -> str:
    """The error's message. Any other error than ours is a bug, so its class is named too."""
    return str(error) if isinstance(error, HashrigError) else f"{type(error).__name__}: {error}"

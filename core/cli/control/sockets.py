"""Where the miners' sockets are."""

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path

FOLDER = "control"
PATTERN = "*.sock"


@contextlib.contextmanager
def address_of(path: Path) -> Iterator[str]:
    """A socket's address may have about 100 bytes. On Linux a longer path is reached through its folder."""
    if sys.platform != "linux" or len(os.fsencode(path)) < 100:
        yield str(path)
        return
    folder = os.open(path.parent, os.O_PATH)
    try:
        yield f"/proc/self/fd/{folder}/{path.name}"
    finally:
        os.close(folder)

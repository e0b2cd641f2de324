"""The part of a header's hash that no nonce changes, worked out once for each job."""

import struct
from collections.abc import Sequence

from hashrig_plugins.common.sha256_start import header_start


def prepare(headers: Sequence[bytes]) -> bytes:
    """The kernel's `Job`."""
    words = [*struct.unpack(">3I", headers[0][64:76]), 1]
    for header in headers:
        words += header_start(header)
    return struct.pack(f"<{len(words)}I", *words)

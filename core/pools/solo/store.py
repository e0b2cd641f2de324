"""Found blocks on disk. A file's name says whether the node has answered."""

import json
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path

from hashrig import storage

FORMAT_VERSION = 1
ANSWERED_BLOCKS_KEPT = 100
HEADER_BYTES = 80
_FOLDER = "blocks"


@dataclass(frozen=True)
class FoundBlock:
    height: int
    data: bytes = field(repr=False)

    @property
    def header(self) -> bytes:
        return self.data[:HEADER_BYTES]


class BlockStore:
    """The blocks that were found for one node. Only `file_name` never waits for the disk."""

    def __init__(self, node: str) -> None:
        self._node = node
        self._tag = sha256(node.encode()).hexdigest()[:8]

    def file_name(self, block: FoundBlock) -> str:
        return f"{self._tag}-{block.height:09}-{sha256(block.header).hexdigest()[:16]}.pending.json"

    def save(self, block: FoundBlock) -> Path:
        """Raises OSError."""
        document = {
            "version": FORMAT_VERSION,
            "node": self._node,
            "height": block.height,
            "block": block.data.hex(),
        }
        path = storage.state_dir(_FOLDER) / self.file_name(block)
        storage.write_atomically(path, json.dumps(document).encode())
        return path

    def pending(self) -> list[Path]:
        """The unanswered blocks, lowest first, since one may build on another."""
        return sorted(storage.state_dir(_FOLDER).glob(f"{self._tag}-*.pending.json"))

    def settle(self, file_name: str, state: str) -> None:
        """Raises OSError."""
        folder = storage.state_dir(_FOLDER)
        (folder / file_name).replace(folder / file_name.replace(".pending.", f".{state}."))
        storage.keep_newest(folder, f"*.{state}.json", ANSWERED_BLOCKS_KEPT)


def read_block(path: Path) -> FoundBlock:
    """Raises OSError or ValueError."""
    match json.loads(path.read_bytes()):
        case {"version": version} if version != FORMAT_VERSION:
            raise ValueError(f"its version is {version!r}, and this hashrig reads version {FORMAT_VERSION}")
        case {"version": _, "height": int(height), "block": str(digits)} if len(digits) > 2 * HEADER_BYTES:
            return FoundBlock(height, bytes.fromhex(digits))
    raise ValueError("it holds no block")

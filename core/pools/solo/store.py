"""Found blocks on disk. A file's name says whether the node has answered."""

import json
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path

from hashrig import storage

FORMAT_VERSION = 1
ANSWERED_BLOCKS_KEPT = 100
HEADER_BYTES = 80


@dataclass(frozen=True)
class FoundBlock:
    height: int
    data: bytes = field(repr=False)

    @property
    def header(self) -> bytes:
        return self.data[:HEADER_BYTES]


class BlockStore:
    """The blocks that were found for one node."""

    def __init__(self, node: str) -> None:
        self._node = node
        self._tag = sha256(node.encode()).hexdigest()[:8]
        self.folder = storage.state_dir("blocks")

    def path(self, block: FoundBlock) -> Path:
        return (
            self.folder
            / f"{self._tag}-{block.height:09}-{sha256(block.header).hexdigest()[:16]}.pending.json"
        )

    def save(self, block: FoundBlock) -> None:
        """Raises OSError."""
        document = {
            "version": FORMAT_VERSION,
            "node": self._node,
            "height": block.height,
            "block": block.data.hex(),
        }
        self.folder.mkdir(parents=True, exist_ok=True)
        storage.write_atomically(self.path(block), json.dumps(document).encode())

    def pending(self) -> list[Path]:
        """Lowest first, since one may build on another."""
        return sorted(self.folder.glob(f"{self._tag}-*.pending.json"))

    def settle(self, path: Path, state: str) -> None:
        """Raises OSError."""
        path.replace(path.with_name(path.name.replace(".pending.", f".{state}.")))
        storage.keep_newest(self.folder, f"*.{state}.json", ANSWERED_BLOCKS_KEPT)


def read_block(path: Path) -> FoundBlock:
    """Raises OSError or ValueError."""
    match json.loads(path.read_bytes()):
        case {"version": version} if version != FORMAT_VERSION:
            raise ValueError(f"its version is {version!r}, and this hashrig reads version {FORMAT_VERSION}")
        case {"version": _, "height": int(height), "block": str(digits)} if len(digits) > 2 * HEADER_BYTES:
            return FoundBlock(height, bytes.fromhex(digits))
    raise ValueError("it holds no block")

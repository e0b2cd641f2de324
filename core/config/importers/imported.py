"""What an importer gives."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Imported:
    values: dict[str, Any]
    """The keys of a config. They are plain text, with no references."""
    left_out: list[str]
    """Each setting that is not carried over, with the reason."""
    notes: list[str]

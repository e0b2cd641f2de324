"""The form of a proof. A kernel's solution is its edge numbers, each as four little-endian bytes."""

import struct

EDGE_BITS = 29
CYCLE_LENGTH = 42
BLOCK_EDGES = 64
SOLUTION = struct.Struct(f"<{CYCLE_LENGTH}I")

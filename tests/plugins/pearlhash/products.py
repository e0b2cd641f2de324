"""Whole products, computed by the judge's code and by a kernel."""

import struct
from dataclasses import replace

import numpy as np
import pyopencl as cl
from blake3 import blake3

from tests.plugins.pearlhash import judge

# Put in front of a product kernel, this stores every tile's transcript in place of the hits.
KEEP_TRANSCRIPTS = """
INLINE __global uint *keep(__global uint *record, const uint *transcript)
{
    for (int i = 0; i < 16; i++)
        record[i] = transcript[i];
    return record + 16;
}
#define TILE_NUMBER (row / TILE_HEIGHT * (ROWS_B / TILE_WIDTH) + column / TILE_WIDTH)
#define report_solution(results, attempt, prefix) \\
    keep((__global uint *)results + 22 * TILE_NUMBER, transcript)
"""


def noised_matrices(header, a, b, rows, columns, rank=128):
    """Both operands, and the seed that their tiles are hashed with."""

    def roots(key):
        return [(blake3(x.tobytes() + bytes(-x.size % 1024), key=key).digest(), len(x)) for x in (a, b)]

    _, seeds = judge.key_and_seeds(header, a.shape[1], rank, rows, columns, roots)
    a, b = (
        judge.noised(x, range(len(x)), seeds[side], side, rank) for side, x in zip("AB", (a, b), strict=True)
    )
    return a, b, seeds["A"]


def mined_hashes(plan, header, nonce):
    """The hash of every tile of one attempt, by its first row and column."""
    shape = plan.search[-1].program.defines
    height, width = shape["TILE_HEIGHT"], shape["TILE_WIDTH"]
    a, b = (np.full((shape[rows], 2048), 64, np.int8) for rows in ("ROWS_A", "ROWS_B"))
    a[0, :64] -= np.array([nonce >> bit & 1 for bit in range(64)], np.int8)
    a, b, seed = noised_matrices(header, a, b, range(height), range(width))
    words = judge.transcripts(a, b, height, width)
    return {
        (y * height, x * width): int.from_bytes(blake3(words[y, x].tobytes(), key=seed).digest(), "little")
        for y, x in np.ndindex(words.shape[:2])
    }


def splitmix_entries(state, count):
    outputs = []
    for _ in range(count // 8):
        z = state = (state + 0x9E3779B97F4A7C15) % 2**64
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
        outputs.append(z ^ z >> 31)
    return (np.array(outputs, "<u8").view(np.int8) & 127) - 64


class VectorProduct:
    """A vector's noised matrices, as the rows of each of its tiles."""

    def __init__(self, vector):
        sizes, k, matrices = (vector["m"], vector["n"]), vector["k"], vector["matrices"]
        patterns = vector["rows_pattern"], vector["cols_pattern"]
        plain = [
            np.zeros((size, k), np.int8)
            if matrices["kind"] == "zero"
            else splitmix_entries(int(matrices[f"state_{side}"], 16), size * k).reshape(size, k)
            for side, size in zip("ab", sizes, strict=True)
        ]
        *noised, self.seed = noised_matrices(
            bytes.fromhex(vector["header"]), *plain, *patterns, vector["rank"]
        )
        self.origins = [self._origins(size, pattern) for size, pattern in zip(sizes, patterns, strict=True)]
        self.a, self.b = (
            x[np.add.outer(o, p)] for x, o, p in zip(noised, self.origins, patterns, strict=True)
        )

    @staticmethod
    def _origins(size, pattern):
        free, origins = set(range(size)), []
        while free:
            origins.append(min(free))
            free -= {origins[-1] + offset for offset in pattern}
        return origins

    def all_tiles_blake3(self, transcript_of):
        whole = blake3()
        for y, x in np.ndindex(len(self.a), len(self.b)):
            words = transcript_of(y, x)
            whole.update(struct.pack("<II", self.origins[0][y], self.origins[1][x]) + words)
            whole.update(blake3(words, key=self.seed).digest())
        return whole.hexdigest()


def stored(tiles, tile_rows, layout, multiple):
    """Tiles cut into the kernel's, filled up with rows of zeros, and laid out as noise.cl describes."""
    pieces = -(-tiles.shape[1] // tile_rows)
    matrix = np.pad(tiles, [(0, 0), (0, pieces * tile_rows - tiles.shape[1]), (0, 0)]).reshape(-1, 2048)
    matrix = np.pad(matrix, [(0, -len(matrix) % (multiple * layout["BLOCK_ROWS"])), (0, 0)])
    dealt = matrix.reshape(-1, 8 // layout["RUN"], layout["SPAN"] // 8, layout["RUN"], 2048).swapaxes(1, 2)
    squares = dealt.reshape(-1, layout["BLOCK_ROWS"] // 16, 2, 8, 64, 2, 16)
    order = (0, 4, 1, 5, 2, 3, 6) if layout["DOWN_FIRST"] else (0, 4, 1, 2, 5, 3, 6)
    return squares.transpose(order).tobytes(), len(matrix), pieces


def kernel_transcripts(device, plan, product):
    """Runs the plan's product kernel on a vector's matrices. A transcript is the XOR of its pieces'."""
    launch = plan.search[-1]
    height, width = launch.program.defines["TILE_HEIGHT"], launch.program.defines["TILE_WIDTH"]
    a, m, down = stored(product.a, height, plan.search[1].program.defines, 1)
    b, n, across = stored(product.b, width, plan.per_job[2].program.defines, 2)
    groups = m // 128 if launch.groups else m * n // (height * width * launch.work_group)
    defines = {**launch.program.defines, "ROWS_A": m, "ROWS_B": n, "BAND": 1, "GROUPS": groups}
    program = replace(launch.program, source=KEEP_TRANSCRIPTS + launch.program.source, defines=defines)
    records, queue = np.zeros((m // height, n // width, 22), "<u4"), device.queue()
    buffers = [
        cl.Buffer(device.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=data)
        for data in (records, bytes(64), a, b)
    ]
    kernel = cl.Kernel(device.build(program, print), launch.kernel)
    kernel.set_args(bytes(96), np.uint64(0), np.uint32(1), np.uint64(2**64 - 1), *buffers)
    cl.enqueue_nd_range_kernel(queue, kernel, (groups * launch.work_group,), (launch.work_group,))
    cl.enqueue_copy(queue, records, buffers[0])

    def transcript_of(y, x):
        pieces = records[y * down : (y + 1) * down, x * across : (x + 1) * across, :16]
        return np.bitwise_xor.reduce(pieces.reshape(-1, 16)).tobytes()

    return transcript_of

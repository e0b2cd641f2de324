/* The scratchpad of scrypt and its kin: each hash writes ROWS rows of ROW_VECTORS * 16 bytes, and then reads
 * them back in an order of its own.
 *
 * A GPU wants neighbouring lanes to touch neighbouring addresses. So with STAGED, rows pass through local
 * memory, and a crew of up to 32 lanes moves its rows together, ROW_VECTORS lanes to a row. */

#define CREW (WORK_GROUP < 32 ? WORK_GROUP : 32)
#define TILE_ROW (ROW_VECTORS + 1) /* the spare vector avoids bank conflicts, and holds the row's number */
#define TILE_VECTORS (STAGED ? WORK_GROUP * TILE_ROW : 1)
#define ROWS_AT_ONCE (CREW / ROW_VECTORS)

/* A crew's part of the scratchpad is laid out as [row][lane][vector]. */
INLINE __global uint4 *crew_scratch(__global uint4 *scratch)
{
    return scratch + get_global_id(0) / CREW * (CREW * ROWS * ROW_VECTORS);
}

INLINE __local uint4 *crew_tile(__local uint4 *tile) { return tile + STAGED * (get_local_id(0) / CREW * CREW * TILE_ROW); }

INLINE uint4 vector_of(const uint x[], const int v) { return (uint4)(x[4 * v], x[4 * v + 1], x[4 * v + 2], x[4 * v + 3]); }

INLINE void xor_vector(uint x[], const int v, uint4 value)
{
    UNROLL for (int i = 0; i < 4; i++) x[4 * v + i] ^= word_of(value, i);
}

/* `row` is the same for the whole work-group. */
INLINE void write_row(__global uint4 *scratch, __local uint4 *tile, uint row, const uint x[])
{
    const uint lane = get_local_id(0) % CREW;
    scratch += row * (CREW * ROW_VECTORS);
#if STAGED
    UNROLL for (int v = 0; v < ROW_VECTORS; v++) tile[lane * TILE_ROW + v] = vector_of(x, v);
    sync_lanes();
    tile += lane / ROW_VECTORS * TILE_ROW + lane % ROW_VECTORS;
    UNROLL for (int v = 0; v < ROW_VECTORS; v++) (scratch + lane)[v * CREW] = tile[v * ROWS_AT_ONCE * TILE_ROW];
    sync_lanes();
#else
    UNROLL for (int v = 0; v < ROW_VECTORS; v++) scratch[lane * ROW_VECTORS + v] = vector_of(x, v);
#endif
}

/* x ^= the row. Each lane reads back only what that very lane wrote, so no global fence is needed. */
INLINE void xor_row(__global const uint4 *scratch, __local uint4 *tile, uint row, uint x[])
{
    const uint lane = get_local_id(0) % CREW;
#if STAGED
    __local uint4 *own = tile + lane * TILE_ROW, *served = tile + lane / ROW_VECTORS * TILE_ROW;
    *(__local uint *)(own + ROW_VECTORS) = row;
    sync_lanes();
    UNROLL for (int v = 0; v < ROW_VECTORS; v++) {
        __local uint4 *other = served + v * ROWS_AT_ONCE * TILE_ROW;
        __global const uint4 *from = scratch + lane + (size_t)*(__local uint *)(other + ROW_VECTORS) * (CREW * ROW_VECTORS) + v * CREW;
#if FAST_NVIDIA && NVIDIA_SM >= 80
        /* Straight into local memory, so that every read can be in flight without a register. */
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" :: "r"((uint)(size_t)(other + lane % ROW_VECTORS)), "l"(from));
#else
        other[lane % ROW_VECTORS] = *from;
#endif
    }
#if FAST_NVIDIA && NVIDIA_SM >= 80
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
    sync_lanes();
    UNROLL for (int v = 0; v < ROW_VECTORS; v++) xor_vector(x, v, own[v]);
#else
    UNROLL for (int v = 0; v < ROW_VECTORS; v++) xor_vector(x, v, scratch[(row * CREW + lane) * ROW_VECTORS + v]);
#endif
}

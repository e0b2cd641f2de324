/* Teams of neighbouring work items that read memory together, 16 bytes each, so that a GPU sees few wide
 * reads. A team of `width` follows `width` chains of dependent reads at once, one for each member. */

/* Each work item has a slot of local memory: 64 bytes of its own, and 16 that `team_share` uses. */
#define TEAM_SLOT 5
#define TEAM_MEMORY (WORK_GROUP * TEAM_SLOT)

/* The slot of this work item's team mate number `member`. */
INLINE __local uint4 *team_slot(__local uint4 *memory, uint member, const uint width)
{
    return memory + (((uint)get_local_id(0) & -width) + member) * TEAM_SLOT;
}

/* Gives the whole team the `width` values that member `from` holds. `turn` must alternate between calls. */
INLINE void team_share(uint values[], const uint width, uint from, __local uint4 *memory, uint turn)
{
#if HAVE_READ_LANE
    UNROLL for (uint i = 0; i < width; i++) values[i] = read_lane(values[i], from, width);
#else
    if (get_local_id(0) % width == from) {
        UNROLL for (uint i = 0; i < width; i += 4)
            team_slot(memory, i / 2 + turn % 2, width)[4] = (uint4)(values[i], values[i + 1], values[i + 2], values[i + 3]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (uint i = 0; i < width; i += 4) {
        const uint4 shared = team_slot(memory, i / 2 + turn % 2, width)[4];
        UNROLL for (uint j = 0; j < 4; j++) values[i + j] = word_of(shared, j);
    }
#endif
}

/* Eight lanes of a Keccak state, to a slot and back. */
INLINE void team_store(__local uint4 *slot, const ulong lanes[8])
{
    UNROLL for (int i = 0; i < 4; i++) slot[i] = as_uint4((ulong2)(lanes[2 * i], lanes[2 * i + 1]));
}

INLINE void team_load(ulong lanes[8], __local const uint4 *slot)
{
    UNROLL for (int i = 0; i < 4; i++) {
        const ulong2 pair = as_ulong2(slot[i]);
        lanes[2 * i] = pair.x;
        lanes[2 * i + 1] = pair.y;
    }
}

/* One round of trimming. A work-group reads a fine bucket into its registers, drops each edge whose node has
 * no other edge, and puts the rest into the coarse buckets of their other nodes.
 *
 * Degrees are counted in four bits each, in the memory that then stages the edges. Where a bucket covers more
 * nodes than there are counters, nodes share one. That only spares an edge for now: `salt` pairs them
 * differently in each round. */

#include "scatter.cl"

#define COUNTERS (1 << COUNTER_BITS)

INLINE uint counter_of(uint node, uint salt)
{
    const uint number = node >> (32 - EDGE_BITS);
    return (number + (number >> COUNTER_BITS) * salt) % COUNTERS;
}

KERNEL trim(SEARCH_ARGS, global uint *counts, global const uint2 *fine, global uint2 *coarse,
            const uint fine_counts, const uint fine_capacity, const uint salt, const uint coarse_start,
            const uint coarse_counts, const uint coarse_capacity, const uint ways)
{
    local Staging staging;
    local uint *degrees = (local uint *)staging.edges;
    /* The buckets that were filled last go first, while they are still in the cache. */
    const uint bucket = get_num_groups(0) - 1 - get_group_id(0);
    uint2 edges[HELD];
    hold(edges, fine + bucket * fine_capacity + get_local_id(0), WORK_GROUP, min(counts[fine_counts + bucket], fine_capacity));
    for (uint i = get_local_id(0); i < COUNTERS / 16; i += WORK_GROUP) staging.edges[i] = 0;
    reset_staging(&staging, ways);
    barrier(CLK_LOCAL_MEM_FENCE);

    UNROLL for (int i = 0; i < HELD; i++) {
        const uint counter = counter_of(edges[i].x, salt);
        if (edges[i].x != NO_NODE) atomic_add(&degrees[counter / 8], 1u << counter % 8 * 4);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const uint zero = staging.zero;
    UNROLL for (int i = 0; i < HELD; i++) {
        const uint counter = counter_of(edges[i].x + zero, salt);
        const bool several = degrees[counter / 8] >> counter % 8 * 4 & 14;
        edges[i] = (uint2)(several ? edges[i].y : NO_NODE, edges[i].x);
    }
    const uint total = stage(&staging, edges, false, 1, ways, counts + coarse_counts);
    store_coarse(&staging, total, ways, coarse + coarse_start, coarse_capacity);
}

/* One round of trimming, with no split before it. A work-group reads a coarse bucket twice: first to mark the
 * nodes that have several edges, and then to put those edges into the coarse buckets of their other nodes.
 *
 * The nodes are cut into `spans` equal ranges, none of which has more nodes than there are counters. Where a
 * bucket covers several spans, nodes share a counter. That only spares an edge for now: `salt` pairs them
 * differently in each round. */

#include "scatter.cl"

INLINE uint counter_of(uint node, uint spans, uint salt)
{
    return mul_hi(node * spans + mul_hi(node, spans) * salt, (uint)COUNTERS);
}

KERNEL trim_coarse(SEARCH_ARGS, global uint *counts, global const uint2 *source, global uint2 *coarse,
                   const uint source_start, const uint source_counts, const uint source_capacity, const uint spans,
                   const uint salt, const uint coarse_start, const uint coarse_counts, const uint coarse_capacity,
                   const uint ways)
{
    local uint several[COUNTERS / 32];
    local union { uint seen[COUNTERS / 32]; Staging staging; } reused;
    const uint bucket = get_group_id(0), buckets = get_num_groups(0);
    const uint size = min(counts[source_counts + bucket], source_capacity);
    source += source_start;
    for (uint i = get_local_id(0); i < COUNTERS / 32; i += WORK_GROUP) several[i] = reused.seen[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    uint2 edges[HELD];
    uint from = 0;
    UNROLL_BY(1) for (; from < size; from += STAGED) {
        hold_coarse(edges, source, bucket, buckets, from, size);
        UNROLL for (int i = 0; i < HELD; i++) {
            const uint counter = counter_of(edges[i].x, spans, salt), bit = 1u << counter % 32;
            if (edges[i].x != NO_NODE && atomic_or(&reused.seen[counter / 32], bit) & bit)
                atomic_or(&several[counter / 32], bit);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    /* This goes backwards, since the last edges are still held and those before them may be in the cache. */
    UNROLL_BY(1) while (from) {
        from -= STAGED;
        reset_staging(&reused.staging, ways);
        UNROLL for (int i = 0; i < HELD; i++) {
            const uint counter = counter_of(edges[i].x, spans, salt);
            edges[i] = (uint2)(several[counter / 32] >> counter % 32 & 1 ? edges[i].y : NO_NODE, edges[i].x);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        const uint total = stage(&reused.staging, edges, false, 1, ways, counts + coarse_counts);
        /* The next edges arrive while these are stored. */
        hold_coarse(edges, source, bucket, buckets, from - min(from, (uint)STAGED), from);
        store_coarse(&reused.staging, total, ways, coarse + coarse_start, coarse_capacity);
    }
}

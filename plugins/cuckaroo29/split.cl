/* Splits coarse buckets, from number `skipped` of the `buckets` that lie together, into `ways` fine ones each.
 * It takes `tiles` work-groups for each coarse bucket. */

#include "scatter.cl"

KERNEL split(SEARCH_ARGS, global uint *counts, global const uint2 *coarse, global uint2 *fine,
             const uint coarse_start, const uint coarse_counts, const uint coarse_capacity, const uint buckets,
             const uint skipped, const uint tiles, const uint fine_counts, const uint fine_capacity,
             const uint ranges, const uint ways)
{
    local Staging staging;
    const uint bucket = (uint)get_group_id(0) / tiles, from = (uint)get_group_id(0) % tiles * STAGED;
    const uint size = min(counts[coarse_counts + skipped + bucket], coarse_capacity);
    uint2 edges[HELD];
    hold_coarse(edges, coarse + coarse_start, skipped + bucket, buckets, from, size);
    reset_staging(&staging, ways);
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint total = stage(&staging, edges, false, ranges, ways, counts + fine_counts + bucket * ways);
    fine += bucket * ways * fine_capacity;
    UNROLL_BY(4) for (uint i = get_local_id(0); i < total; i += WORK_GROUP) {
        const uint2 edge = staging.edges[i];
        const uint way = way_of(edge.x, ranges, ways), place = staging.offset[way] + i;
        if (place < fine_capacity) fine[way * fine_capacity + place] = edge;
    }
}

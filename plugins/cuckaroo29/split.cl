/* Splits each coarse bucket into `ways` fine ones. It takes `tiles` work-groups for each coarse bucket. */

#include "scatter.cl"

KERNEL split(SEARCH_ARGS, global uint *counts, global const uint2 *coarse, global uint2 *fine,
             const uint coarse_start, const uint coarse_counts, const uint coarse_capacity, const uint tiles,
             const uint fine_counts, const uint fine_capacity, const uint ranges, const uint ways)
{
    local Staging staging;
    const uint bucket = (uint)get_group_id(0) / tiles, skipped = (uint)get_group_id(0) % tiles * HELD * WORK_GROUP;
    const uint size = min(counts[coarse_counts + bucket], coarse_capacity);
    uint2 edges[HELD];
    hold(edges, coarse + (coarse_start + bucket * coarse_capacity + min(skipped, size)), size - min(skipped, size));
    reset_staging(&staging, ways);
    barrier(CLK_LOCAL_MEM_FENCE);
    scatter(&staging, edges, ranges, ways, counts + fine_counts + bucket * ways, fine + bucket * ways * fine_capacity,
            fine_capacity);
}

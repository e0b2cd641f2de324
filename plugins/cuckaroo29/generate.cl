/* Generates every edge, and puts it into the coarse bucket of its U node.
 *
 * No edge of a block is known before the block's last step, so a work item keeps all 64 outputs in registers.
 * It hands them on HELD at a time. The buckets are divided among PARTS buffers. */

#include "scatter.cl"

#define STEPS_UNROLLED 8

KERNEL generate(SEARCH_ARGS, global const Graph *graph, global uint *counts, global uint2 *part0,
                global uint2 *part1, global uint2 *part2, global uint2 *part3, const uint ways, const uint capacity)
{
    local Staging staging;
    global uint2 *local parts[4];
    if (get_local_id(0) == 0) parts[0] = part0, parts[1] = part1, parts[2] = part2, parts[3] = part3;

    /* Registers cannot be indexed, and 64 unrolled steps are too much code, so the outputs move down. */
    uint2 edges[BLOCK_EDGES];
    UNROLL for (int i = 0; i < BLOCK_EDGES; i++) edges[i] = 0;
    Sip sip = sip_start(graph);
    uint number = (uint)get_global_id(0) * BLOCK_EDGES;
    UNROLL_BY(1) for (int turn = 0; turn < BLOCK_EDGES / STEPS_UNROLLED; turn++) {
        UNROLL for (int i = STEPS_UNROLLED; i < BLOCK_EDGES; i++) edges[i - STEPS_UNROLLED] = edges[i];
        UNROLL for (int i = BLOCK_EDGES - STEPS_UNROLLED; i < BLOCK_EDGES; i++) edges[i] = sip_step(&sip, number++);
    }
    UNROLL for (int i = 0; i < BLOCK_EDGES; i++) edges[i] = edge_of(edges[i], edges[BLOCK_EDGES - 1], i);

    UNROLL for (int from = 0; from < BLOCK_EDGES; from += HELD) {
        uint2 held[HELD];
        UNROLL for (int i = 0; i < HELD; i++) held[i] = from + i < BLOCK_EDGES ? edges[(from + i) % BLOCK_EDGES] : (uint2)(NO_NODE);
        reset_staging(&staging, ways);
        barrier(CLK_LOCAL_MEM_FENCE);
        const uint total = stage(&staging, held, from + HELD <= BLOCK_EDGES, 1, ways, counts);
        UNROLL_BY(4) for (uint i = get_local_id(0); i < total; i += WORK_GROUP) {
            const uint2 edge = staging.edges[i];
            const uint place = staging.offset[way_of(edge.x, 1, ways)] + i;
            global uint2 *buckets = PARTS == 1 ? part0 : parts[way_of(edge.x, 1, PARTS)];
            if (place < capacity) buckets[coarse_index(way_of(edge.x, PARTS, ways / PARTS), ways / PARTS, place)] = edge;
        }
    }
}

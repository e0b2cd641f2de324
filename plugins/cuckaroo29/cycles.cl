/* Finds the cycles among the edges that trimming has left, and then their edge numbers.
 *
 * Here an edge's id is its place in that list, plus one. `tables` holds a hash table for each side, of
 * 2^`bits` chains; then for each edge and side the next edge in its chain; and then the next edge in its ring,
 * which goes round the edges of one node. */

#include "keys.cl"

#define LIST_ARGS global const uint *counts, global const uint2 *list, global uint *tables, const uint list_start, \
                  const uint list_count, const uint capacity, const uint bits
#define EDGES_LEFT min(counts[list_count], capacity)
#define EDGE(id) list[list_start + (id) - 1]
#define CHAIN_HEAD(node, side) tables[(side) << bits | (node) >> (32 - bits)]
#define NEXT_IN_CHAIN(id, side) tables[(2 << bits) + 2 * ((id) - 1) + (side)]
#define NEXT_IN_RING(id, side) tables[(2 << bits) + 2 * (capacity + (id) - 1) + (side)]
#define FILTER_BITS 15

INLINE uint node_on(uint2 edge, uint side) { return side ? edge.y : edge.x; }

KERNEL link_chains(SEARCH_ARGS, LIST_ARGS)
{
    const uint id = (uint)get_global_id(0) / 2 + 1, side = get_global_id(0) % 2;
    if (id <= EDGES_LEFT) NEXT_IN_CHAIN(id, side) = atomic_xchg(&CHAIN_HEAD(node_on(EDGE(id), side), side), id);
}

KERNEL link_rings(SEARCH_ARGS, LIST_ARGS)
{
    const uint id = (uint)get_global_id(0) / 2 + 1, side = get_global_id(0) % 2;
    if (id > EDGES_LEFT) return;
    const uint node = node_on(EDGE(id), side);
    uint other = id;
    do {
        other = NEXT_IN_CHAIN(other, side);
        if (!other) other = CHAIN_HEAD(node, side);
    } while (node_on(EDGE(other), side) != node);
    NEXT_IN_RING(id, side) = other;
}

/* Neighbours in the list tend to share a node, so edges are ranked by a hash of their ids. */
INLINE uint rank_of(uint id) { return id * 0x9e3779b1u; }

/* Each work item searches depth first from one edge, through edges of a higher rank only. That finds each
 * cycle once, and takes about four steps for an average edge. `swapped` says whether `x` is the V node. */
KERNEL find_cycles(SEARCH_ARGS, global Graph *graph, LIST_ARGS, const uint swapped)
{
    const uint start = (uint)get_global_id(0) + 1;
    if (start > EDGES_LEFT) return;
    uint path[CYCLE_LENGTH], length = 1, end = start, edge = start;
    path[0] = start;
    while (length) {
        edge = NEXT_IN_RING(edge, length % 2);
        if (edge == end) {
            if (--length) end = path[length - 1];
        } else if (length < CYCLE_LENGTH) {
            bool fresh = rank_of(edge) > rank_of(start);
            const uint compared = fresh ? length : 0; /* With no early exit, the loads overlap. */
            UNROLL_BY(8) for (uint i = 1; i < compared; i++) fresh &= path[i] != edge;
            if (fresh) path[length++] = end = edge;
        } else if (edge == start) {
            bool simple = true;
            UNROLL_BY(1) for (uint i = 0; i < CYCLE_LENGTH; i++)
                UNROLL_BY(1) for (uint j = i + 2; j < CYCLE_LENGTH; j += 2)
                    simple &= node_on(EDGE(path[i]), i % 2) != node_on(EDGE(path[j]), i % 2);
            const uint cycle = simple ? atomic_inc(&graph->cycles) : MOST_CYCLES;
            UNROLL_BY(1) for (uint i = 0; i < CYCLE_LENGTH && cycle < MOST_CYCLES; i++) {
                graph->nodes[cycle][i] = swapped ? EDGE(path[i]).yx : EDGE(path[i]);
                graph->numbers[cycle][i] = UINT_MAX;
            }
        }
    }
}

/* Edges carry no numbers, so a graph that has a cycle is generated once more. */
KERNEL recover_numbers(SEARCH_ARGS, global Graph *graph)
{
    local uint filter[1 << (FILTER_BITS - 5)];
    const uint wanted = min(graph->cycles, (uint)MOST_CYCLES) * CYCLE_LENGTH;
    global const uint2 *nodes = &graph->nodes[0][0];
    global uint *numbers = &graph->numbers[0][0];
    for (uint i = get_local_id(0); i < 1 << (FILTER_BITS - 5); i += WORK_GROUP) filter[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = get_local_id(0); i < wanted; i += WORK_GROUP) {
        const uint bit = nodes[i].x >> (32 - FILTER_BITS);
        atomic_or(&filter[bit / 32], 1u << bit % 32);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint block = get_global_id(0); wanted && block < (1 << EDGE_BITS) / BLOCK_EDGES; block += get_global_size(0)) {
        Sip sip = sip_start(graph);
        uint2 last;
        UNROLL_BY(1) for (uint i = 0; i < BLOCK_EDGES; i++) last = sip_step(&sip, block * BLOCK_EDGES + i);
        sip = sip_start(graph);
        UNROLL_BY(1) for (uint i = 0; i < BLOCK_EDGES; i++) {
            const uint2 edge = edge_of(sip_step(&sip, block * BLOCK_EDGES + i), last, i);
            const uint bit = edge.x >> (32 - FILTER_BITS);
            if (filter[bit / 32] >> bit % 32 & 1)
                for (uint j = 0; j < wanted; j++)
                    if (nodes[j].x == edge.x && nodes[j].y == edge.y) atomic_min(&numbers[j], block * BLOCK_EDGES + i);
        }
    }
}

/* A solution is a cycle's edge numbers in ascending order. Only the host hashes it. */
KERNEL report_cycles(SEARCH_ARGS, global const Graph *graph)
{
    for (uint cycle = get_global_id(0); cycle < min(graph->cycles, (uint)MOST_CYCLES); cycle += get_global_size(0)) {
        global uint *solution = report_solution(results, 0, 0);
        UNROLL_BY(1) for (uint i = 0; i < CYCLE_LENGTH; i++) {
            uint place = 0;
            for (uint j = 0; j < CYCLE_LENGTH; j++) place += graph->numbers[cycle][j] < graph->numbers[cycle][i];
            solution[place] = graph->numbers[cycle][i];
        }
    }
}

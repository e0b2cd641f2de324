/* The edges of a graph, and what the kernels keep about it.
 *
 * An edge is a uint2 of its two nodes, each in the top EDGE_BITS bits of its word. The node in `x` is on the
 * side that is trimmed next. */

#define CYCLE_LENGTH 42
#define BLOCK_EDGES 64
#define NO_NODE 0xffffffffu

typedef struct { ulong mining_hash[4]; } Job;

typedef struct {
    ulong keys[4];
    uint cycles, unused;
    uint2 nodes[MOST_CYCLES][CYCLE_LENGTH];
    uint numbers[MOST_CYCLES][CYCLE_LENGTH];
} Graph;

typedef struct { ulong v0, v1, v2, v3; } Sip;

INLINE ulong swap_halves(ulong x) { return as_ulong(as_uint2(x).yx); }

INLINE void sip_round(Sip *s)
{
    s->v0 += s->v1;
    s->v2 += s->v3;
    s->v1 = rotl64(s->v1, 13) ^ s->v0;
    s->v3 = rotl64(s->v3, 16) ^ s->v2;
    s->v0 = swap_halves(s->v0) + s->v3;
    s->v2 += s->v1;
    s->v1 = rotl64(s->v1, 17) ^ s->v2;
    s->v3 = rotl64(s->v3, 21) ^ s->v0;
    s->v2 = swap_halves(s->v2);
}

INLINE Sip sip_start(global const Graph *graph)
{
    const Sip s = {graph->keys[0], graph->keys[1], graph->keys[2], graph->keys[3]};
    return s;
}

INLINE uint2 sip_step(Sip *s, uint number)
{
    s->v3 ^= number;
    UNROLL for (int round = 0; round < 2; round++) sip_round(s);
    s->v0 ^= number;
    s->v2 ^= 0xff;
    UNROLL for (int round = 0; round < 4; round++) sip_round(s);
    return as_uint2(s->v0 ^ s->v1 ^ s->v2 ^ s->v3);
}

/* Edge i of a block, from the output of its own step and of the block's last. */
INLINE uint2 edge_of(uint2 output, uint2 last, uint i)
{
    return (i == BLOCK_EDGES - 1 ? output : output ^ last) << (32 - EDGE_BITS);
}

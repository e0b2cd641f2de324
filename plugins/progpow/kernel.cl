/* ProgPoW's search. Each work item does the two Keccaks of one nonce. In between, a team of 16 takes its
 * nonces in turn, each member being one lane of the mix. The planner defines PROGRAM, MERGE_PAGE and the
 * coin's REGISTERS, FIRST_PADDING, LAST_PADDING and SHORT_SEED. */

#include "dag.cl"
#include "keccak800.cl"

#define LANES 16
#define ROUNDS 64
#define TABLE_WORDS 4096

/* Each work item's own local memory. An odd number of words keeps neighbours in different banks. */
typedef struct { uint seed[8], mix_hash[8], passed; } Slot;

#define FNV_BASIS 0x811c9dc5u
#define FNV1A(a, b) (((a) ^ (b)) * 0x01000193u)

#define CACHED(r) table[mix[r] % TABLE_WORDS]
#define MERGE_ADD(r, value) mix[r] = multiply_add(mix[r], 33, value)
#define MERGE_XOR(r, value) mix[r] = (mix[r] ^ (value)) * 33
#define MERGE_ROTL(r, value, bits) mix[r] = rotl(mix[r], bits) ^ (value)
#define MATH_ADD(a, b) (a + b)
#define MATH_MUL(a, b) (a * b)
#define MATH_MUL_HI(a, b) mul_hi(a, b)
#define MATH_MIN(a, b) min(a, b)
#if FAST_NVIDIA
#define MATH_ROTL(a, b) rotate_left(a, b)
#define MATH_ROTR(a, b) funnel_right(a, a, b)
INLINE uint rotate_left(uint x, uint bits)
{
    asm("shf.l.wrap.b32 %0, %0, %0, %1;" : "+r"(x) : "r"(bits));
    return x;
}
#else
#define MATH_ROTL(a, b) (a << (b & 31) | a >> (-b & 31))
#define MATH_ROTR(a, b) (a >> (b & 31) | a << (-b & 31))
#endif
#define MATH_AND(a, b) (a & b)
#define MATH_OR(a, b) (a | b)
#define MATH_XOR(a, b) (a ^ b)
#define MATH_CLZ(a, b) (clz(a) + clz(b))
#define MATH_POPCOUNT(a, b) (popcount(a) + popcount(b))

/* A lane's registers start as the output of KISS99. */
INLINE void fill_mix(uint mix[REGISTERS], __local const uint *seed, uint lane)
{
    uint z = FNV1A(FNV_BASIS, seed[0]), w = FNV1A(z, seed[1]);
    uint shifted = FNV1A(w, lane), congruent = FNV1A(shifted, lane);
    UNROLL for (int i = 0; i < REGISTERS; i++) {
        z = 36969 * (z & 0xffff) + (z >> 16);
        w = 18000 * (w & 0xffff) + (w >> 16);
        shifted ^= shifted << 17;
        shifted ^= shifted >> 13;
        shifted ^= shifted << 5;
        congruent = 69069 * congruent + 1234567;
        mix[i] = (((z << 16) + w) ^ congruent) + shifted;
    }
}

/* `x` as held by member `round % LANES`. Intel's sub-groups may be narrower than a team, so they go unused. */
INLINE uint pass(uint x, uint round, uint chain, __local Slot *team)
{
#if FAST_NVIDIA
    return read_lane(x, round, LANES); /* The instruction itself drops the high bits. */
#elif AMD_GCN && HAVE_READ_LANE
    return read_lane(x, round % LANES, LANES);
#else
    __local uint *passed = &team[(round * CHAINS + chain) % LANES].passed;
    if (get_local_id(0) % LANES == round % LANES) *passed = x;
    barrier(CLK_LOCAL_MEM_FENCE);
    return *passed;
#endif
}

/* This lane's 16 bytes of the page that a round reads. `x` is the lane's first register. */
INLINE uint4 fetch(uint x, uint round, uint chain, __local Slot *team, const Job job, DAG_ARGS)
{
    const uint page = reduce(pass(x, round, chain, team), job.pages);
    const uint place = ((uint)get_local_id(0) ^ round) % LANES;
#if DAG_BUFFERS == 1
    return load_streaming(dag0 + multiply_add(page, LANES, place));
#else
    return load_streaming(dag_page(page, job.part_pages, DAG_PARTS) + place);
#endif
}

/* A team works on CHAINS nonces at once, to have more reads on the way. */
#define EACH_CHAIN(statements) \
    UNROLL for (uint chain = 0; chain < CHAINS; chain++) { \
        uint *const mix = mixes[chain]; \
        statements; \
    }
#define FETCH(round) page[chain] = fetch(mix[0], round, chain, team, job, DAG_PARTS)
#define PAGE(word) word_of(page[chain], word)

/* Word i of the mix hash covers the registers of lanes i and i + 8. */
INLINE void fold_mix(const uint mix[REGISTERS], __local uint *mix_hash, uint lane)
{
    uint folded = FNV_BASIS;
    UNROLL for (int i = 0; i < REGISTERS; i++) folded = FNV1A(folded, mix[i]);
    if (lane < 8) mix_hash[lane] = FNV1A(FNV_BASIS, folded);
    sync_lanes();
    if (lane >= 8) mix_hash[lane - 8] = FNV1A(mix_hash[lane - 8], folded);
}

KERNEL search(SEARCH_ARGS, DAG_ARGS)
{
    __local Slot slots[WORK_GROUP];
    const uint id = get_local_id(0), lane = id % LANES, offset = get_global_id(0);
    __local Slot *team = slots + (id - lane);
#if LOCAL_TABLE
    __local uint table[TABLE_WORDS];
    for (uint i = id; i < TABLE_WORDS; i += WORK_GROUP) table[i] = ((__global const uint *)dag0)[i];
#else
    __global const uint *table = (__global const uint *)dag0;
#endif

    const uint first_padding[15] = FIRST_PADDING, last_padding[9] = LAST_PADDING;
    uint state[25];
    UNROLL for (int i = 0; i < 8; i++) state[i] = job.header[i];
    state[8] = first + offset;
    state[9] = (first + offset) >> 32;
    keccak800(state, 10, first_padding);
#if SHORT_SEED
    UNROLL for (int i = 0; i < 2; i++) slots[id].seed[i] = swap_bytes(state[1 - i]);
#else
    UNROLL for (int i = 0; i < 8; i++) slots[id].seed[i] = state[i];
#endif
    barrier(CLK_LOCAL_MEM_FENCE);

    UNROLL_BY(1) for (uint member = 0; member < LANES; member += CHAINS) {
        uint mixes[CHAINS][REGISTERS];
        uint4 page[CHAINS];
        EACH_CHAIN(fill_mix(mix, team[member + chain].seed, lane))
        /* The loop turns while the reads are on the way, so that no compiler can put them off. */
        EACH_CHAIN(FETCH(0); PROGRAM)
        UNROLL_BY(1) for (uint round = 1; round < LOOP_LENGTH(ROUNDS); round++) {
            EACH_CHAIN(MERGE_PAGE; FETCH(round); PROGRAM)
        }
        EACH_CHAIN(MERGE_PAGE)
        EACH_CHAIN(fold_mix(mix, team[member + chain].mix_hash, lane))
    }
    sync_lanes();

#if SHORT_SEED
    UNROLL for (int i = 0; i < 8; i++) {
        state[i] = job.header[i];
        state[10 + i] = slots[id].mix_hash[i];
    }
    UNROLL for (int i = 0; i < 2; i++) state[8 + i] = slots[id].seed[i];
    keccak800(state, 18, last_padding);
#else
    UNROLL for (int i = 0; i < 8; i++) {
        state[i] = slots[id].seed[i];
        state[8 + i] = slots[id].mix_hash[i];
    }
    keccak800(state, 16, last_padding);
#endif
    const ulong top = upsample(swap_bytes(state[0]), swap_bytes(state[1]));
    if (top <= target && offset < count) report(results, offset, 0, top);
}

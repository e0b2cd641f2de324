/* The two Poseidon2 permutations that give the top of a Quantus hash. The host has done those before them. */

typedef struct { ulong state[12]; } Job;

#include "full_layer.cl"
#if MATRIX_UNITS
#include "partial_matrix.cl"
#else
#include "partial_scalar.cl"
#endif

/* For each stage, the constants that its linear part ends with. */
__constant static const Addends ADDENDS[16] = ADDEND_VALUES;

/* A step of either half of the counter adds 35 to one input of the first round, and takes 35 from another. */
INLINE void first_sboxes(ulong state[12], ulong counter)
{
    UNROLL for (int i = 0; i < 2; i++) {
        const uint moved = 35 * (uint)(counter >> 24 * i & 0xffffff);
#if FAST_NVIDIA
        /* This is `end_interleaving`, between the first pair's results and the second pair's inputs. */
        if (i) asm volatile("pmevent 0;" : "+l"(state[0]), "+l"(state[4]), "+l"(state[1]), "+l"(state[5]));
#endif
        state[i] = sbox(state[i] + moved);
        state[4 + i] = sbox(state[4 + i] - moved);
    }
}

#if MATRIX_UNITS
KERNEL search(SEARCH_ARGS, __global const uint4 *factors)
{
    __local Exchange exchanges[WORK_GROUP / 32];
#else
KERNEL search(SEARCH_ARGS)
{
#endif
    const uint offset = get_group_id(0) * WORK_GROUP + get_local_id(0);
    ulong state[12];
    UNROLL for (int i = 0; i < 12; i++) state[i] = job.state[i];
    first_sboxes(state, first + offset);
    /* A stage is all that lies between two full rounds' S-boxes, and then the later ones. Both permutations share
     * one copy of the code. Stage 7 ends the first, and has no S-boxes: the second starts with a layer. */
    UNROLL_BY(1) for (uint stage = 0; stage < 16; stage++) {
        if (stage == 3 || stage == 12) {
#if MATRIX_UNITS
            partial_rounds(state, factors, &exchanges[get_local_id(0) / 32]);
#else
            partial_rounds(state, &ADDENDS[3]);
#endif
        } else {
            full_layer(state, &ADDENDS[stage]);
        }
        if (stage == 7) continue;
        UNROLL for (int i = 0; i < 12; i++) {
            if (i && i % 2 == 0) end_interleaving();
            state[i] = pinned(sbox(pinned(state[i])));
        }
    }
    full_layer(state, &NO_ADDENDS);
    const ulong top = from_words(swap_bytes(high_word(state[0])), swap_bytes(low_word(state[0])));
    if (top <= target && offset < count) report(results, offset, 0, top);
}

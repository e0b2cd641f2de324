/* The partial rounds, one multiplication at a time. */

#include "full_layer.cl"

__constant static const ulong DIAGONAL[12] = DIAGONAL_VALUES;
__constant static const ulong PARTIAL_CONSTANTS[22] = PARTIAL_VALUES;

/* From the outputs of the fourth full round's S-boxes to the inputs of the fifth's. */
INLINE void partial_rounds(ulong state[12], __constant const Addends *fifth_round)
{
    full_layer(state, &NO_ADDENDS);
    UNROLL_BY(1) for (int round = 0; round < 22; round++) {
        state[0] = sbox(add(state[0], PARTIAL_CONSTANTS[round]));
        ulong sum = 0;
        uint top = 128;
        UNROLL for (int i = 0; i < 12; i++) {
            sum += state[i];
            top += high_word(state[i]) >> 24;
        }
        sum = unwrap(sum, top);
        UNROLL for (int i = 0; i < 12; i++) state[i] = add(multiply(state[i], DIAGONAL[i]), sum);
    }
    UNROLL for (int i = 0; i < 12; i++) state[i] = add(state[i], fifth_round->values[i]);
}

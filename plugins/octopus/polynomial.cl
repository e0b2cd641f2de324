/* The polynomial of a group of 32 nonces, and its values at the job's points. factors.py explains the method. */

#include "transform.cl"

#define PRODUCTS 5
typedef struct { Factors weights, spectra[2]; } Product;
typedef struct { Factors twiddles, twist, last_weights; Product products[PRODUCTS]; } Evaluation;

/* Local memory in which each lane keeps 32 values, value j at [j][lane]. */
typedef struct { int at[32][32]; } Columns;

INLINE void sip_round(ulong v[4])
{
    v[0] += v[1];
    v[2] += v[3];
    v[1] = rotl64(v[1], 13) ^ v[0];
    v[3] = rotl64(v[3], 16) ^ v[2];
    v[0] = as_ulong(as_uint2(v[0]).yx) + v[3];
    v[2] += v[1];
    v[1] = rotl64(v[1], 17) ^ v[2];
    v[3] = rotl64(v[3], 21) ^ v[0];
    v[2] = as_ulong(as_uint2(v[2]).yx);
}

/* The 32 coefficients that one nonce gives its group. */
INLINE void draw_coefficients(const ulong header[4], ulong nonce, __local Columns *kept, uint lane)
{
    ulong v[4] = {header[0], header[1], header[2], header[3] ^ nonce};
    UNROLL for (int round = 0; round < 2; round++) sip_round(v);
    v[0] ^= nonce;
    v[2] ^= 0xff;
    UNROLL for (int round = 0; round < 4; round++) sip_round(v);
    UNROLL_BY(2) for (int j = 0; j < 32; j++) {
        sip_round(v);
        kept->at[j][lane] = (uint)(v[0] ^ v[1] ^ v[2] ^ v[3]) % PRIME;
    }
}

/* Weighs x, and multiplies it by a Hankel matrix: the sum of a cyclic and a negacyclic one. */
INLINE void apply(int x[32], __global const Product *product, __global const Evaluation *evaluation,
                  __local Row *rows, uint lane)
{
    int other[32];
    scale(x, &product->weights, lane);
    UNROLL for (int j = 0; j < 32; j++) other[j] = x[j];
    /* The twisted half goes first. The loops stay rolled so that the code fits the instruction cache. */
    UNROLL_BY(1) for (int step = 0; step < 4; step++) {
        if (step != 2) scale(x, step == 0 ? &evaluation->twist : &product->spectra[step / 2], lane);
        transform(x, &evaluation->twiddles, rows, lane);
        if (step == 1) {
            scale(x, &evaluation->twist, lane);
            UNROLL for (int j = 0; j < 32; j++) {
                const int done = x[j];
                x[j] = other[j];
                other[j] = done;
            }
        }
    }
    UNROLL for (int j = 0; j < 32; j++) x[j] += other[j];
}

/* Replaces the coefficients in `kept` with the values. */
INLINE void evaluate(__global const Evaluation *evaluation, __local Columns *kept, __local Row *rows, uint lane)
{
    int x[32];
    UNROLL for (int j = 0; j < 32; j++) x[j] = kept->at[j][lane];
    /* Product 0 feeds both 1 and 3. Products 2 and 4 give the sums of the even and of the odd terms. */
    UNROLL_BY(1) for (int number = 0; number < PRODUCTS; number++) {
        apply(x, evaluation->products + number, evaluation, rows, lane);
        if (number == 0 || number == 2) {
            UNROLL for (int j = 0; j < 32; j++) {
                const int result = x[j];
                if (number) x[j] = kept->at[j][lane];
                kept->at[j][lane] = result;
            }
        }
    }
    UNROLL for (int j = 0; j < 32; j++) x[j] += kept->at[j][lane];
    scale(x, &evaluation->last_weights, lane);
    UNROLL for (int j = 0; j < 32; j++) kept->at[j][lane] = x[j] < 0 ? x[j] + PRIME : x[j];
}

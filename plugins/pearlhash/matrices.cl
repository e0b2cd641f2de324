/* What every kernel knows of the matrices.
 *
 * A has ROWS_A rows and B has ROWS_B, of DEPTH entries each. Every entry is FILL, except that bit i of the
 * nonce is subtracted from entry i of A's first row.
 *
 * A noised matrix is stored in fragments of 16 rows by 32 entries, which are 32 uint4 each. The fragments of
 * a block of rows lie together, ordered by their step along the row and then by their rows. */

#include "blake3.cl"

#define DEPTH 2048
#define RANK 128
#define SLICES (DEPTH / RANK)
#define STEPS (DEPTH / 32)
#define SLICE_STEPS (RANK / 32)
#define FRAGMENT 32

typedef struct { uint key[8], salt_a[8], salt_b[8]; } Job;
#define JOB_WORDS(field) \
    (uint8)(job.field[0], job.field[1], job.field[2], job.field[3], \
            job.field[4], job.field[5], job.field[6], job.field[7])

/* Four entries before noise: FILL, less the low four of `bits`. */
INLINE char4 entries(uint bits)
{
    return (char4)(FILL) - as_char4((bits & 15) * 0x00204081 & 0x01010101);
}

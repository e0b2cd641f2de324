/* Lays out the rows of partial_matrix.py in bytes, as each lane of a warp hands them to the matrix units. */

#include "field.cl"

/* For each row a lane has three loads of factors, and then one of the sums to start from. */
#define ROW_LOADS 4

__constant static const ulong MATRIX[34][25] = MATRIX_VALUES;

INLINE ulong exactly_doubled(ulong x) { return x >= MODULUS - x ? x - (MODULUS - x) : 2 * x; }

/* Byte `column` of the factors of the ring's four bytes from `position`. */
INLINE uint factor_bytes(uint row, uint position, uint column)
{
    ulong factor = MATRIX[row][position / 8];
    uint bytes = 0;
    for (uint byte = 0; byte < position % 8 + 4; byte++) {
        bytes = bytes >> 8 | (uint)(factor >> 8 * column) << 24;
        for (int bit = 0; bit < 8; bit++) factor = exactly_doubled(factor);
    }
    return bytes;
}

KERNEL lay_out_factors(SETUP_ARGS, __global uint *factors)
{
    if (get_global_id(0) >= count) return;
    const uint item = first + get_global_id(0);
    const uint lane = item % 32, load = item / 32 % ROW_LOADS, row = item / 32 / ROW_LOADS;
    const uint piece_of_constant = MATRIX[row][24] >> lane % 4 * 16 & 0xffff;
    for (uint i = 0; i < 4; i++) {
        const uint position = 64 * load + 16 * i + lane % 4 * 4;
        if (load < ROW_LOADS - 1) factors[4 * item + i] = factor_bytes(row, position, lane / 4);
        else factors[4 * item + i] = i % 2 ? 0 : piece_of_constant;
    }
}

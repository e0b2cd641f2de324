/* The permutations of Groestl-512.
 *
 * The 8 x 16 byte state is kept by rows: word [4 * row + group] holds columns 4 * group to 4 * group + 3, so
 * MixBytes works on four columns at once. One 32-bit lookup gives S(x) and 4 * S(x). That is half the
 * local-memory traffic of the usual 64-bit tables, which is what limits them. The table is there COPIES
 * times, interleaved: with 32, no two lanes ever wait for the same bank. */

#define GROESTL_TABLE_WORDS (256 * COPIES)
#define GROESTL_ALL 0xffff
#define GROESTL_DIGEST 0xff00

/* From groestl_start.py: by permutation (P, Q) and round. */
typedef struct { uint fixed[2][2][32]; } GroestlStart;

__constant static const uchar GROESTL_SBOX[256] = {SBOX};

/* Four bytes, each times 2 in GF(256), plus `other`, and perhaps inverted. */
INLINE uint groestl_double_plus(uint x, uint other, const bool invert)
{
#if FAST_NVIDIA
    uint sum;
    asm("lop3.b32 %0, %1, 0xfefefefe, %2, 0x6a;" : "=r"(sum) : "r"(x + x), "r"(other));
    /* A selector digit of 8 or more fills the byte with its top bit. */
    const uint tops = permute_bytes(x, 0, 0xba98);
    if (invert) asm("lop3.b32 %0, %1, 0x1b1b1b1b, %0, 0x95;" : "+r"(sum) : "r"(tops));
    else asm("lop3.b32 %0, %1, 0x1b1b1b1b, %0, 0x6a;" : "+r"(sum) : "r"(tops));
    return sum;
#else
    return ((x + x) & 0xfefefefe) ^ (x >> 7 & 0x01010101) * 0x1b ^ (invert ? ~other : other);
#endif
}

/* Fills the table, and returns this work item's copy. All of the work-group must call it. */
INLINE __local const uint *groestl_table(__local uint *table)
{
    for (uint i = get_local_id(0); i < GROESTL_TABLE_WORDS; i += WORK_GROUP) {
        const uint s = GROESTL_SBOX[i / COPIES];
        table[i] = s | groestl_double_plus(groestl_double_plus(s, 0, false), 0, false) << 16;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return table + get_local_id(0) % COPIES;
}

INLINE uint groestl_look_up(__local const uint *table, uint word, const int byte)
{
#if FAST_NVIDIA && NVIDIA_SM >= 70
    /* A dot product picks the byte, scales it and adds the base, in one step off the logic pipe. */
    uint address;
    asm("dp4a.u32.u32 %0, %1, %2, %3;"
        : "=r"(address) : "r"(word), "r"((4u * COPIES) << 8 * byte), "r"((uint)(size_t)table));
    return *(__local const uint *)(size_t)address;
#else
    return table[(word >> 8 * byte & 0xff) * COPIES];
#endif
}

/* One round of P, or of Q. Q's constant inverts every byte, so Q keeps its state inverted.
 * It takes only the bytes in `rows` and `columns`, and makes only the columns `wanted`. Each is a bit mask. */
INLINE void groestl_part(uint state[32], const bool q, uint round, const uint rows, const uint columns,
                         const uint wanted, __local const uint *table)
{
    const int shifts[2][8] = {{0, 1, 2, 3, 4, 5, 6, 11}, {1, 3, 5, 11, 0, 2, 4, 6}};
    uint in[32];
    UNROLL for (int i = 0; i < 32; i++) {
        const uint constants = (0x30201000 + 0x40404040 * (uint)(i % 4)) ^ round * 0x01010101;
        in[i] = state[i] ^ (i / 4 == (q ? 7 : 0) ? constants : 0);
    }
    UNROLL for (int group = 0; group < 4; group++) {
        uint once[8], fourfold[8], pairs[8], fourfold_pairs[8], fives[8];
        UNROLL for (int row = 0; row < 8; row++) {
            uint found[4];
            UNROLL for (int i = 0; i < 4; i++) {
                const int column = (4 * group + i + shifts[q][row]) % 16;
                const bool needed = rows >> row & columns >> column & wanted >> (4 * group + i) & 1;
                found[i] = needed ? groestl_look_up(table, in[4 * row + column / 4], column % 4) : 0;
            }
            const uint left = multiply_add(found[1], 256, found[0]);
            const uint right = multiply_add(found[3], 256, found[2]);
            once[row] = permute_bytes(left, right, 0x5410);
            fourfold[row] = permute_bytes(left, right, 0x7632);
        }
        /* MixBytes multiplies by the circulant (2, 2, 3, 4, 5, 3, 5, 7). Split by bits, its 1s and its 2s
         * are the same sum of five rows at two offsets, and its 4s are two pairs of rows. */
        UNROLL for (int row = 0; row < 8; row++) {
            pairs[row] = once[row] ^ once[(row + 1) % 8];
            fourfold_pairs[row] = fourfold[row] ^ fourfold[(row + 1) % 8];
        }
        UNROLL for (int row = 0; row < 8; row++)
            fives[row] = pairs[row] ^ pairs[(row + 2) % 8] ^ once[(row + 6) % 8];
        UNROLL for (int row = 0; row < 8; row++) {
            const uint rest = fives[(row + 4) % 8] ^ fourfold_pairs[(row + 3) % 8] ^ fourfold_pairs[(row + 6) % 8];
            state[4 * row + group] = groestl_double_plus(fives[(row + 7) % 8], rest, q);
        }
    }
}

INLINE void groestl_round(uint state[32], const bool q, uint round, __local const uint *table)
{
    groestl_part(state, q, round, GROESTL_ALL, GROESTL_ALL, GROESTL_ALL, table);
}

/* The first two rounds over an 80-byte header. The nonce is rows 4 to 7 of column 9, and the first round
 * takes it to four columns. MixBytes is linear, so the host has summed what all other bytes add. */
INLINE void groestl_begin(uint state[32], const bool q, const GroestlStart *start, uint nonce,
                          __local const uint *table)
{
    UNROLL for (int i = 0; i < 32; i++)
        state[i] = (i >= 16 && i % 4 == 2 ? (nonce >> 8 * (i / 4 % 4) & 0xff) << 8 : 0) ^ (q ? ~0u : 0);
    groestl_part(state, q, 0, 0xf0, 1 << 9, GROESTL_ALL, table);
    UNROLL for (int i = 0; i < 32; i++) state[i] ^= start->fixed[q][0][i];
    const uint reached = q ? 1 << 3 | 1 << 5 | 1 << 7 | 1 << 9 : 1 << 3 | 1 << 4 | 1 << 5 | 1 << 14;
    groestl_part(state, q, 1, GROESTL_ALL, reached, GROESTL_ALL, table);
    UNROLL for (int i = 0; i < 32; i++) state[i] ^= start->fixed[q][1][i];
}

/* Groestl-512 of one padded block: the header's if `of_header`, or else the one in `state`. It stops after
 * `last_rounds` of the final permutation, and `chain` holds what is to be added after all 14.
 * Loops keep the code in the instruction cache. */
INLINE void groestl_block(uint state[32], uint chain[32], bool of_header, const GroestlStart *start, uint nonce,
                          uint last_rounds, __local const uint *table)
{
    const int iv_word = 4 * 6 + 3;
    const uint iv = 0x02000000; /* the digest's length, 512, in the last two bytes */
    const uint first_round = of_header ? 2 : 0;
    if (of_header) groestl_begin(chain, true, start, nonce, table);
    else UNROLL for (int i = 0; i < 32; i++) chain[i] = ~state[i];
    UNROLL_BY(1) for (uint round = first_round; round < 14; round++) groestl_round(chain, true, round, table);
    UNROLL for (int i = 0; i < 32; i++) chain[i] = ~chain[i];
    chain[iv_word] ^= iv;
    if (of_header) groestl_begin(state, false, start, nonce, table);
    else state[iv_word] ^= iv;
    UNROLL_BY(1) for (int pass = 0; pass < 2; pass++) {
        const uint end = pass ? last_rounds : 14;
        UNROLL_BY(1) for (uint round = pass ? 0 : first_round; round < end; round++)
            groestl_round(state, false, round, table);
        if (!pass) {
            UNROLL for (int i = 0; i < 32; i++) chain[i] = state[i] ^= chain[i];
        }
    }
}

/* The last round, after 13. It leaves the digest, or as much of it as `columns` names, in columns 8 to 15. */
INLINE void groestl_finish(uint state[32], const uint chain[32], const uint columns, __local const uint *table)
{
    groestl_part(state, false, 13, GROESTL_ALL, GROESTL_ALL, columns, table);
    UNROLL for (int i = 0; i < 32; i++) state[i] ^= chain[i];
}

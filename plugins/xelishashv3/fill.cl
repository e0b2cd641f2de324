/* Fills the pads with ChaCha8, a key for each quarter. FILL_PIECES work items share a pad. */

#include "pads.cl"
#include "blake3.cl"
#define ROUND_UNROLL 1
#include "salsa.cl"

#define QUARTER_BLOCKS (PAD_WORDS / 32)
#define PIECES_IN_A_QUARTER (FILL_PIECES / 4)

INLINE void keystream(uint block[16], const uint key[8], uint counter, const uint nonce[3])
{
    const uint input[16] = {0x61707865, 0x3320646e, 0x79622d32, 0x6b206574, key[0], key[1], key[2], key[3],
                            key[4], key[5], key[6], key[7], counter, nonce[0], nonce[1], nonce[2]};
    UNROLL for (int i = 0; i < 16; i++) block[i] = 0;
    arx_mix(block, input, true, 8, 1);
}

KERNEL fill(SEARCH_ARGS, PAD_ARGS)
{
    const uint hash = hash_of_item(FILL_PIECES), piece = piece_of_item(FILL_PIECES);
    if (hash >= count) return;
    uint work[32], key[8], nonce[3], block[16];
    UNROLL for (int i = 0; i < 32; i++) work[i] = job.words[i];
    work[10] = swap_bytes((uint)((first + hash) >> 32));
    work[11] = swap_bytes((uint)(first + hash));
    blake3_start(key);
    blake3_compress(key, work, 0, 64, CHUNK_START);
    blake3_compress(key, work + 16, 0, 48, CHUNK_END | ROOT);
    UNROLL for (int i = 0; i < 3; i++) nonce[i] = key[i];

    const uint quarter = piece / PIECES_IN_A_QUARTER;
    for (uint passed = 0;; passed++) {
        UNROLL for (int i = 0; i < 8; i++) block[i] = key[i], block[8 + i] = work[i];
        UNROLL for (int i = 0; i < 24; i++) work[i] = work[8 + i];
        blake3_start(key);
        blake3_compress(key, block, 0, 64, CHUNK_START | CHUNK_END | ROOT);
        if (passed == quarter) break;
        keystream(block, key, QUARTER_BLOCKS - 1, nonce);
        UNROLL for (int i = 0; i < 3; i++) nonce[i] = block[13 + i];
    }

    global ulong *pad = PAD_OF(hash);
    for (uint counter = piece % PIECES_IN_A_QUARTER; counter < QUARTER_BLOCKS; counter += PIECES_IN_A_QUARTER) {
        keystream(block, key, counter, nonce);
        UNROLL for (int i = 0; i < 8; i++)
            WORD((quarter * QUARTER_BLOCKS + counter) * 8 + i) = (ulong)block[2 * i + 1] << 32 | block[2 * i];
    }
}

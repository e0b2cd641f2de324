/* The BLAKE3 hash of each pad. A chunk's chaining value replaces the chunk's first words. */

#include "pads.cl"
#include "blake3.cl"

#define CHUNK_WORDS 128
#define CHUNKS (PAD_WORDS / CHUNK_WORDS)

INLINE void load_words(uint *words, const int pairs, global const ulong *pad, uint index)
{
    UNROLL for (int i = 0; i < pairs; i++) {
        const ulong pair = WORD(index + i);
        words[2 * i] = (uint)pair, words[2 * i + 1] = (uint)(pair >> 32);
    }
}

INLINE void store_value(const uint value[8], global ulong *pad, uint chunk)
{
    UNROLL for (int i = 0; i < 4; i++) WORD(chunk * CHUNK_WORDS + i) = (ulong)value[2 * i + 1] << 32 | value[2 * i];
}

KERNEL hash_chunks(SEARCH_ARGS, PAD_ARGS)
{
    const uint hash = hash_of_item(CHUNKS), chunk = piece_of_item(CHUNKS);
    if (hash >= count) return;
    global ulong *pad = PAD_OF(hash);
    uint value[8], block[16];
    blake3_start(value);
    UNROLL_BY(1) for (uint i = 0; i < CHUNK_WORDS; i += 8) {
        load_words(block, 8, pad, chunk * CHUNK_WORDS + i);
        blake3_compress(value, block, chunk, 64, i == 0 ? CHUNK_START : i == CHUNK_WORDS - 8 ? CHUNK_END : 0);
    }
    store_value(value, pad, chunk);
}

KERNEL hash_tree(SEARCH_ARGS, PAD_ARGS)
{
    const uint hash = get_global_id(0);
    if (hash >= count) return;
    global ulong *pad = PAD_OF(hash);
    uint value[8], block[16];
    UNROLL_BY(1) for (uint width = 1; width < CHUNKS; width *= 2) {
        UNROLL_BY(1) for (uint left = 0; left + width < CHUNKS; left += 2 * width) {
            load_words(block, 4, pad, left * CHUNK_WORDS);
            load_words(block + 8, 4, pad, (left + width) * CHUNK_WORDS);
            blake3_start(value);
            blake3_compress(value, block, 0, 64, 2 * width < CHUNKS ? PARENT : PARENT | ROOT);
            store_value(value, pad, left);
        }
    }
    const ulong top = (ulong)swap_bytes(value[0]) << 32 | swap_bytes(value[1]);
    if (top <= target) report(results, hash, 0, top);
}

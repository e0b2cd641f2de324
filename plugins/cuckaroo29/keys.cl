/* The first launches of a graph: its keys, and empty buckets. */

#include "graph.cl"

constant ulong BLAKE2B_IV[8] = {
    0x6a09e667f3bcc908UL, 0xbb67ae8584caa73bUL, 0x3c6ef372fe94f82bUL, 0xa54ff53a5f1d36f1UL,
    0x510e527fade682d1UL, 0x9b05688c2b3e6c1fUL, 0x1f83d9abfb41bd6bUL, 0x5be0cd19137e2179UL,
};

/* Each round's order of the message words, as hex digits from the left. */
constant ulong BLAKE2B_SIGMA[10] = {
    0x0123456789abcdefUL, 0xea489fd61c02b753UL, 0xb8c052fdae367194UL, 0x7931dcbe265a40f8UL,
    0x905724afe1bc683dUL, 0x2c6a0b834d75fe19UL, 0xc51fed4a0763928bUL, 0xdb7ec13950f4862aUL,
    0x6fe9b308c2d714a5UL, 0xa2847615fb9e3cd0UL,
};

INLINE void blake2b_half_mix(ulong v[16], const int i, ulong word, const uint far, const uint near)
{
    const int a = i % 4, turn = i / 4, b = 4 + (a + turn) % 4, c = 8 + (a + 2 * turn) % 4, d = 12 + (a + 3 * turn) % 4;
    v[a] += v[b] + word;
    v[d] = rotl64(v[d] ^ v[a], 64 - far);
    v[c] += v[d];
    v[b] = rotl64(v[b] ^ v[c], 64 - near);
}

/* Word `place` of a round, where the message is the nonce, the mining hash and then zeros. */
INLINE ulong message_word(const ulong message[5], ulong order, const int place)
{
    const uint index = order >> (60 - 4 * place) & 15;
    ulong word = 0;
    UNROLL for (int i = 0; i < 5; i++) word = index == i ? message[i] : word;
    return word;
}

KERNEL make_keys(SEARCH_ARGS, global Graph *graph)
{
    if (get_global_id(0)) return;
    const ulong parameters = 0x01010020;
    ulong message[5], v[16];
    message[0] = (ulong)swap_bytes((uint)first) << 32 | swap_bytes((uint)(first >> 32));
    UNROLL for (int i = 0; i < 4; i++) message[1 + i] = job.mining_hash[i];
    UNROLL for (int i = 0; i < 16; i++) v[i] = BLAKE2B_IV[i % 8];
    v[0] ^= parameters;
    v[12] ^= sizeof message;
    v[14] = ~v[14];
    UNROLL_BY(1) for (int round = 0; round < 12; round++) {
        const ulong order = BLAKE2B_SIGMA[round % 10];
        UNROLL for (int i = 0; i < 8; i++) {
            blake2b_half_mix(v, i, message_word(message, order, 2 * i), 32, 24);
            blake2b_half_mix(v, i, message_word(message, order, 2 * i + 1), 16, 63);
        }
    }
    v[0] ^= parameters;
    UNROLL for (int i = 0; i < 4; i++) graph->keys[i] = BLAKE2B_IV[i] ^ v[i] ^ v[8 + i];
    graph->cycles = 0;
}

KERNEL clear(SEARCH_ARGS, global uint4 *memory, const uint size)
{
    for (uint i = get_global_id(0); i < size; i += get_global_size(0)) memory[i] = 0;
}

/* Where each hash keeps its scratchpad of PAD_WORDS words.
 *
 * The pads of LANES neighbouring hashes are interleaved word by word, so that the work items touch consecutive
 * memory whenever they are at the same word. Each of four buffers holds `per_buffer` pads. */

#define HALF_WORDS (PAD_WORDS / 2)
#define PAD_ARGS global ulong *pads0, global ulong *pads1, global ulong *pads2, global ulong *pads3, const uint per_buffer
#define PAD_OF(hash) pad_of(hash, pads0, pads1, pads2, pads3, per_buffer)
#define WORD(index) pad[(index) * LANES]

/* The 112 bytes of the work, with a nonce of zero, and then zeros. */
typedef struct { uint words[32]; } Job;

INLINE global ulong *pad_of(uint hash, PAD_ARGS)
{
    const uint buffer = hash / per_buffer, place = hash % per_buffer;
    global ulong *pads = buffer == 0 ? pads0 : buffer == 1 ? pads1 : buffer == 2 ? pads2 : pads3;
    return pads + (ulong)(place / LANES) * (LANES * PAD_WORDS) + place % LANES;
}

/* In a launch that has `pieces` work items for each hash, this work item's hash and its piece of the pad. */
INLINE uint hash_of_item(uint pieces) { return (uint)get_global_id(0) / (LANES * pieces) * LANES + (uint)get_global_id(0) % LANES; }
INLINE uint piece_of_item(uint pieces) { return (uint)get_global_id(0) / LANES % pieces; }

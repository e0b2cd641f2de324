/* The 16-qubit circuit in closed form: four numbers are carried from each qubit to the next.
 *
 * It runs in single precision, which rounds some value the other way in about 0.7% of hashes. */

/* Of i pi / 16. */
__constant static const float COSINES[32] = COSINE_VALUES;

/* A qubit has the angles f, g and h. */
typedef struct {
    float4 first_layer[256]; /* by the nibbles of f and g: sin f cos g, sin f sin g, cos f */
    float2 second_layer[16]; /* by the nibble of h: cos h, -sin h */
} Gates;

INLINE float cosine(uint nibble, uint angle_offset) { return COSINES[2 * nibble + angle_offset]; }
INLINE float sine(uint nibble, uint angle_offset) { return cosine((nibble + 12) % 16, angle_offset); }

/* The whole work-group must call it. */
INLINE void fill_gates(__local Gates *gates, uint angle_offset)
{
    for (uint i = get_local_id(0); i < 256; i += WORK_GROUP) {
        const uint f = i / 16, g = i % 16;
        const float sin_f = sine(f, angle_offset), cos_g = cosine(g, angle_offset), sin_g = sine(g, angle_offset);
        gates->first_layer[i] = (float4)(sin_f * cos_g, sin_f * sin_g, cosine(f, angle_offset), 0);
        if (i < 16) gates->second_layer[i] = (float2)(cos_g, -sin_g);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

/* Byte `place` of `bytes`, times `scale`. NVIDIA does a dot product on the multiplier. */
INLINE uint scaled_byte(uint bytes, const int place, const uint scale)
{
#if FAST_NVIDIA && NVIDIA_SM >= 70
    uint result;
    asm("dp4a.u32.u32 %0, %1, %2, 0;" : "=r"(result) : "r"(bytes), "r"(scale << 8 * place));
    return result;
#else
    return (bytes >> 8 * place & 0xff) * scale;
#endif
}

/* One load of 16 bytes, which the compiler would split in two. */
INLINE float4 load_whole(__local const float4 *entry)
{
#if FAST_NVIDIA
    float x, y, z, w;
    asm volatile("ld.volatile.shared.v4.f32 {%0, %1, %2, %3}, [%4];"
                 : "=f"(x), "=f"(y), "=f"(z), "=f"(w) : "r"((uint)(size_t)entry));
    return (float4)(x, y, z, w);
#else
    return *entry;
#endif
}

/* The entry of a table that a byte picks. */
#define ENTRY(type, table, bytes, place) \
    (*(__local const type *)((__local const uchar *)(table) + scaled_byte(bytes, place, sizeof(type))))

#define ROUNDER 0x1.8p23f

/* The 16 expectations as 16-bit little-endian numbers, in SHA-256's big-endian words. */
INLINE void measure(uint measured[8], const uint digest[8], __local const Gates *gates)
{
    /* All is scaled by 32768, so adding ROUNDER leaves the rounded value in a number's low bits. */
    float t = 32768, z = 32768, x = 0, y = 0;
    uint rounded[16];
    UNROLL for (int qubit = 0; qubit < 16; qubit++) {
        const uint f = digest[qubit / 8], g = digest[2 + qubit / 8], h = digest[4 + qubit / 8];
        const uint fg = qubit % 2 ? bitselect(g, f << 4, 0xf0f0f0f0u) : bitselect(g >> 4, f, 0xf0f0f0f0u);
        const int place = 3 - qubit % 8 / 2;
        const float4 one = load_whole(&ENTRY(float4, gates->first_layer, fg, place));
        const float2 two = ENTRY(float2, gates->second_layer, (qubit % 2 ? h : h >> 4) & 0x0f0f0f0f, place);
        /* For the first qubit x and y are zero, which the compiler may not use in floating point. */
        const float expectation = qubit ? t + one.x * x : t;
        if (qubit) rounded[qubit - 1] = as_uint(expectation + ROUNDER);
        const float next_t = two.x * (qubit ? one.z * z - one.y * y : one.z * z);
        y = two.y * (qubit ? one.z * y + one.y * z : one.y * z);
        x = two.y * (qubit ? x + one.x * t : one.x * t);
        z = two.x * expectation;
        t = next_t;
    }
    rounded[15] = as_uint(t + x + ROUNDER);
    UNROLL for (int i = 0; i < 8; i++) measured[i] = permute_bytes(rounded[2 * i], rounded[2 * i + 1], 0x0145);
}

/* In front of every kernel. The core defines WORK_GROUP, FAST_NVIDIA, NVIDIA_SM and ON_GPU, which is 1 where
 * a GPU vendor's built-ins may be used. */

#define INLINE static inline __attribute__((always_inline))
#define KERNEL __kernel __attribute__((reqd_work_group_size(WORK_GROUP, 1, 1))) void
#define PRAGMA(text) _Pragma(#text)
#define UNROLL_BY(times) PRAGMA(unroll times)
#define UNROLL PRAGMA(unroll)

/* ---- Arguments and results. A kernel declares the type `Job`, which `Plan.prepare` fills. ---- */

#define HIT_CAPACITY 255
typedef struct { uint offset, header; ulong prefix; } Hit;
typedef struct { uint count, unused[3]; Hit hits[HIT_CAPACITY]; } Results;

#define SEARCH_ARGS const Job job, const ulong first, const uint count, const ulong target, __global Results *results
#define SETUP_ARGS const Job job, const uint first, const uint count

/* Nonce `first + offset` of header number `header` has a hash whose top 64 bits, `prefix`, are at most
 * `target`. The count runs past the capacity, which is how the host notices an overflow. */
INLINE void report(__global Results *results, uint offset, uint header, ulong prefix)
{
    const uint slot = atomic_inc(&results->count);
    if (slot < HIT_CAPACITY) {
        results->hits[slot].offset = offset;
        results->hits[slot].header = header;
        results->hits[slot].prefix = prefix;
    }
}

/* ---- Bits and bytes ---- */

#ifndef __has_builtin
#define __has_builtin(name) 0
#endif
#if ON_GPU && defined(__AMDGCN__)
#define AMD_GCN 1
#else
#define AMD_GCN 0
#endif
/* Byte permutes and lane reads came with GCN 3. Older clang names only the chip, not its generation. */
#if AMD_GCN && !(__gfx600__ || __gfx601__ || __gfx602__ || __gfx700__ || __gfx701__ || __gfx702__ || \
                 __gfx703__ || __gfx704__ || __gfx705__)
#define AMD_GCN3 1
#else
#define AMD_GCN3 0
#endif

/* The low word of high:low shifted right by 0 to 31 bits. */
INLINE uint funnel_right(uint low, uint high, uint bits)
{
#if FAST_NVIDIA
    uint result;
    asm("shf.r.wrap.b32 %0, %1, %2, %3;" : "=r"(result) : "r"(low), "r"(high), "r"(bits));
    return result;
#elif AMD_GCN
    return __builtin_amdgcn_alignbit(high, low, bits);
#elif ON_GPU && defined(cl_amd_media_ops)
#pragma OPENCL EXTENSION cl_amd_media_ops : enable
    return amd_bitalign(high, low, bits);
#else
    return (uint)(((ulong)high << 32 | low) >> bits);
#endif
}

/* By 1 to 31 bits. Shifts, because the rotate() of PoCL's wheel is five times slower. */
INLINE uint rotl(uint x, uint bits)
{
#if ON_GPU && (defined(cl_intel_subgroups) || (defined(cl_amd_media_ops) && !AMD_GCN))
    return rotate(x, bits);
#else
    return x << bits | x >> (32 - bits);
#endif
}

INLINE uint rotr(uint x, uint bits) { return rotl(x, 32 - bits); }

/* By 1 to 63 bits. */
INLINE ulong rotl64(ulong x, uint bits)
{
#if FAST_NVIDIA || AMD_GCN
    const uint2 v = bits > 32 ? as_uint2(x) : as_uint2(x).yx;
    return as_ulong((uint2)(funnel_right(v.x, v.y, -bits & 31), funnel_right(v.y, v.x, -bits & 31)));
#else
    return x << bits | x >> (64 - bits);
#endif
}

/* Hex digit i of `selector` (0 to 7) names the byte of high:low that becomes byte i. */
INLINE uint permute_bytes(uint low, uint high, uint selector)
{
#if FAST_NVIDIA
    uint result;
    asm("prmt.b32 %0, %1, %2, %3;" : "=r"(result) : "r"(low), "r"(high), "r"(selector));
    return result;
#elif AMD_GCN3 && __has_builtin(__builtin_amdgcn_perm)
    const uint spread = (selector & 7) | (selector & 0x70) << 4 | (selector & 0x700) << 8 | (selector & 0x7000) << 12;
    return __builtin_amdgcn_perm(high, low, spread);
#else
    uint result = 0;
    UNROLL for (int i = 0; i < 4; i++) {
        const uint from = selector >> 4 * i & 7;
        result |= ((from < 4 ? low : high) >> 8 * (from & 3) & 0xff) << 8 * i;
    }
    return result;
#endif
}

INLINE uint swap_bytes(uint x) { return permute_bytes(x, 0, 0x0123); }

INLINE uint word_of(uint4 v, const uint i) { return i == 0 ? v.x : i == 1 ? v.y : i == 2 ? v.z : v.w; }

/* a * b + c. NVIDIA multiplies on a pipe of its own, so with b = 1, where the compiler cannot see that,
 * this is an addition that leaves the logic pipe free. */
INLINE uint multiply_add(uint a, uint b, uint c)
{
#if FAST_NVIDIA
    uint result;
    asm("mad.lo.u32 %0, %1, %2, %3;" : "=r"(result) : "r"(a), "r"(b), "r"(c));
    return result;
#else
    return a * b + c;
#endif
}

/* ---- Lanes: neighbouring work items. All of a work-group must reach these calls together. ---- */

/* Orders local memory among the 32 work items that share get_local_id(0) / 32. */
INLINE void sync_lanes(void)
{
#if FAST_NVIDIA
    asm volatile("bar.warp.sync 0xffffffff;" ::: "memory");
#else
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
}

/* Mesa defines cl_khr_subgroup_shuffle under OpenCL C 1.2 too, which does not have the functions. */
#if FAST_NVIDIA || AMD_GCN3 || (ON_GPU && defined(cl_intel_subgroups)) || \
    (ON_GPU && defined(cl_khr_subgroup_shuffle) && __OPENCL_C_VERSION__ >= 200)
#define HAVE_READ_LANE 1
/* `x` as held by lane `from` of this work item's team of `width` neighbours (2, 4 or 8). */
INLINE uint read_lane(uint x, uint from, uint width)
{
#if FAST_NVIDIA
    uint result;
    asm volatile("shfl.sync.idx.b32 %0, %1, %2, %3, 0xffffffff;"
                 : "=r"(result) : "r"(x), "r"(from), "r"((32 - width) << 8 | 31));
    return result;
#elif AMD_GCN3
    return __builtin_amdgcn_ds_bpermute((((uint)get_local_id(0) & -width) + from) << 2, x);
#elif defined(cl_intel_subgroups)
    return intel_sub_group_shuffle(x, (get_sub_group_local_id() & -width) + from);
#else
    return sub_group_shuffle(x, (get_sub_group_local_id() & -width) + from);
#endif
}
#else
#define HAVE_READ_LANE 0
#endif

/* A load of memory that no kernel in flight writes, and that is unlikely to be read again soon. */
INLINE uint4 load_streaming(__global const uint4 *address)
{
#if FAST_NVIDIA && NVIDIA_SM >= 70
    uint x, y, z, w;
    asm("ld.global.nc.L1::no_allocate.v4.u32 {%0, %1, %2, %3}, [%4];"
        : "=r"(x), "=r"(y), "=r"(z), "=r"(w) : "l"(address));
    return (uint4)(x, y, z, w);
#else
    return *address;
#endif
}

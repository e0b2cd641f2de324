/* Hopper's asynchronous copies and matrix instructions. Addresses of type uint are in local memory. */

/* The driver's compiler refuses wgmma, so those lines start as comments, and the core uncovers them. */
#define SM_90A "//sm_90a "

INLINE void barrier_init(uint address, uint arrivals)
{
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" :: "r"(address), "r"(arrivals) : "memory");
}

/* Makes new barriers visible to the copy engine. */
INLINE void publish_barriers(void)
{
    asm volatile("fence.mbarrier_init.release.cluster; fence.proxy.async;" ::: "memory");
}

INLINE void barrier_wait(uint address, uint phase)
{
    asm volatile("{ .reg .pred done;\n"
                 "again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
                 "@!done bra again; }" :: "r"(address), "r"(phase) : "memory");
}

/* One arrival for the whole warpgroup. */
INLINE void barrier_arrive(uint address)
{
    asm volatile("{ .reg .pred first; setp.eq.u32 first, %1, 0;"
                 "@first mbarrier.arrive.shared::cta.b64 _, [%0]; }"
                 :: "r"(address), "r"((uint)get_local_id(0) % 128) : "memory");
}

/* A whole warp calls this to start one copy, whose end completes the barrier's phase. */
INLINE void copy_bulk(uint to, __global const uchar *from, uint bytes, uint barrier_address)
{
    uint elected;
    asm volatile("{ .reg .pred one; elect.sync _|one, 0xffffffff; selp.u32 %0, 1, 0, one; }" : "=r"(elected));
    if (elected) {
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
                     :: "r"(barrier_address), "r"(bytes) : "memory");
        asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
                     :: "r"(to), "l"(from), "r"(bytes), "r"(barrier_address) : "memory");
    }
}

/* A descriptor tells wgmma where an operand is, in units of 16 bytes. Squares of 8 rows by 16 entries are
 * 8 units apart along a row, which this low half says, and 16 apart down the rows, which the high half says. */
INLINE uint descriptor_base(uint address) { return (address & 0x3FFFF) >> 4 | 8 << 16; }

INLINE ulong descriptor(uint base, uint bytes_further)
{
    ulong result;
    asm volatile("{ .reg .b32 low; add.u32 low, %1, %2; mov.b64 %0, {low, 16}; }"
                 : "=l"(result) : "r"(base), "r"(bytes_further / 16));
    return result;
}

/* A warpgroup multiplies 64 rows of A by 192 of B, 32 entries deep. Each work item holds 96 of the sums. */
#define WGMMA SM_90A "wgmma.mma_async.sync.aligned.m64n192k32.s32.s8.s8 " \
    "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, " \
    "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, " \
    "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, " \
    "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63, " \
    "%64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, " \
    "%80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95}"
#define SUMS_4(use, i) use(sums[i]), use(sums[i + 1]), use(sums[i + 2]), use(sums[i + 3])
#define SUMS_16(use, i) SUMS_4(use, i), SUMS_4(use, i + 4), SUMS_4(use, i + 8), SUMS_4(use, i + 12)
#define SUMS_96(use) \
    SUMS_16(use, 0), SUMS_16(use, 16), SUMS_16(use, 32), SUMS_16(use, 48), SUMS_16(use, 64), SUMS_16(use, 80)

INLINE void wgmma_begin(void) { asm volatile(SM_90A "wgmma.fence.sync.aligned;" ::: "memory"); }

/* With `replace`, the products replace the sums instead of being added to them. */
INLINE void wgmma_from_registers(uint *sums, const uint *a, ulong b, const bool replace)
{
    if (replace)
        asm volatile(WGMMA ", {%96, %97, %98, %99}, %100, 0;"
                     : SUMS_96("=r") : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b) : "memory");
    else
        asm volatile(WGMMA ", {%96, %97, %98, %99}, %100, 1;"
                     : SUMS_96("+r") : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b) : "memory");
}

INLINE void wgmma_from_local(uint *sums, ulong a, ulong b)
{
    asm volatile(WGMMA ", %96, %97, 1;" : SUMS_96("+r") : "l"(a), "l"(b) : "memory");
}

INLINE void wgmma_commit(void) { asm volatile(SM_90A "wgmma.commit_group.sync.aligned;" ::: "memory"); }

INLINE void wgmma_wait(uint *sums)
{
    asm volatile(SM_90A "wgmma.wait_group.sync.aligned 0;" : SUMS_96("+r") :: "memory");
}

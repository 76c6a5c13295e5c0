/* What the kernels for SME2 share. Its instructions run only in streaming mode, where NEON's do
 * not, and add outer products to square tiles of 32-bit sums. A tile's side is the machine's
 * choice. */
#ifndef ULNA_CPU_KERNELS_SME_H
#define ULNA_CPU_KERNELS_SME_H

#include <arm_sme.h>
#include <stdint.h>

#define STREAMING __arm_streaming __arm_inout("za")
/* For a function that enters streaming mode, and leaves it again. */
#define ENTERS_STREAMING __attribute__((noinline)) __arm_locally_streaming __arm_new("za")
#define STREAMING_INLINE static inline __attribute__((always_inline))

enum {
    MAX_SIDE = 16 /* of a tile, as far as it is used: all of it with vectors of up to 512 bits */
};

STREAMING_INLINE int64_t tile_side(void) __arm_streaming_compatible {
    return svcntsw() < MAX_SIDE ? (int64_t)svcntsw() : MAX_SIDE;
}

/* An outer product takes one K group of every row. This gathers those, by writing `size` bytes of
 * each row across tile 3, to be read down it. Bytes beyond them are zeros. */
STREAMING_INLINE void write_rows(const char *const *rows, int64_t count, int64_t offset,
                                 int64_t size) STREAMING {
    const svbool_t inside = svwhilelt_b8((int64_t)0, size);
    for (int64_t r = 0; r < count; r++)
        svwrite_hor_za32_m(3, (uint32_t)r, svptrue_b32(),
                           svreinterpret_u32(svld1(inside, (const uint8_t *)rows[r] + offset)));
}

#endif

/* The tile for f32, f16 and int8 on AArch64's out-of-order cores. One load brings a vector of K
 * groups of a row, and each multiplication names the lane that it takes.
 *
 * This is assembly because one instruction loads four vectors only into neighbouring registers, and
 * GCC, left to find those, copies more than that saves. The rows are in v0 to v7, and two
 * K groups of the panel in v24 to v31. Operands 0 to 15 are the sums, row by row. */
#ifndef ULNA_CPU_KERNELS_GEMM_TILES_LANES_H
#define ULNA_CPU_KERNELS_GEMM_TILES_LANES_H

#include "backends/cpu/kernels/gemm/gemm.h"

#define HAS_OWN_SUM_TILE

enum {
    ROUND_K_GROUPS = 16,
    LOAD_K_GROUPS = ROUND_K_GROUPS,
    MULTIPLY_ADDS = SUM_LANES * KR,
};

INLINE int full_height(int vectors) {
    (void)vectors;
    return ULNA_MR;
}

INLINE vsums multiply_most(vsums sums, vk_groups x) {
    return vmultiply_add(sums, x, x);
}

/* clang-format off */

/* LOAD_ROWS(size, bytes) brings so much of each row, and PAIR() multiplies two of its lanes. */
#if defined(ULNA_FOR_F16)
#define PRODUCT(sums, right, row, lane) "fmla %" #sums ".8h, v" #right ".8h, v" #row ".h[" #lane "]\n"
#define ALL_LANES(...) PAIR(0, 1, __VA_ARGS__) PAIR(2, 3, __VA_ARGS__) PAIR(4, 5, __VA_ARGS__) PAIR(6, 7, __VA_ARGS__)
#define ROUND          LOAD_ROWS_TWICE ALL_LANES(0, 1, 2, 3) ALL_LANES(4, 5, 6, 7)
#define EIGHT_K_GROUPS LOAD_ROWS(q, 16) ALL_LANES(0, 1, 2, 3)
#define FOUR_K_GROUPS  LOAD_ROWS(d, 8) PAIR(0, 1, 0, 1, 2, 3) PAIR(2, 3, 0, 1, 2, 3)
#define TWO_K_GROUPS   LOAD_ROWS(s, 4) PAIR(0, 1, 0, 1, 2, 3)
#define ONE_K_GROUP    LOAD_ROWS(h, 2) SINGLE
#else
#if defined(ULNA_FOR_F32)
#define PRODUCT(sums, right, row, lane) "fmla %" #sums ".4s, v" #right ".4s, v" #row ".s[" #lane "]\n"
#else
#define PRODUCT(sums, right, row, lane) "sdot %" #sums ".4s, v" #right ".16b, v" #row ".4b[" #lane "]\n"
#endif
#define ROUND          EIGHT_K_GROUPS EIGHT_K_GROUPS
#define EIGHT_K_GROUPS FOUR_K_GROUPS FOUR_K_GROUPS
#define FOUR_K_GROUPS  LOAD_ROWS(q, 16) PAIR(0, 1, 0, 1, 2, 3) PAIR(2, 3, 0, 1, 2, 3)
#define TWO_K_GROUPS   LOAD_ROWS(d, 8) PAIR(0, 1, 0, 1, 2, 3)
#define ONE_K_GROUP    LOAD_ROWS(s, 4) SINGLE
#endif

/* The assembler leaves out the rows and the vectors that a tile lacks. */
#define UP_TO(count, first, second, third, fourth)                                                 \
    first                                                                                          \
    ".if " count " > 1\n" second ".endif\n"                                                        \
    ".if " count " > 2\n" third ".endif\n"                                                         \
    ".if " count " > 3\n" fourth ".endif\n"
#define FOR_ROWS(...) UP_TO(".Lheight", __VA_ARGS__)
#define FOR_VECTORS(...) UP_TO(".Lvectors", __VA_ARGS__)

#define LOAD_ROWS(size, bytes)                                                                     \
    FOR_ROWS("ldr " #size "0, [x10], #" #bytes "\n", "ldr " #size "1, [x11], #" #bytes "\n",       \
             "ldr " #size "2, [x12], #" #bytes "\n", "ldr " #size "3, [x13], #" #bytes "\n")

#define LOAD_ROWS_TWICE                                                                            \
    FOR_ROWS("ldp q0, q4, [x10], #32\n", "ldp q1, q5, [x11], #32\n",                               \
             "ldp q2, q6, [x12], #32\n", "ldp q3, q7, [x13], #32\n")

#define LOAD_K_GROUP(a, b, c, d)                                                                   \
    ".if .Lvectors == 1\n ldr q" #a ", [x9], #16\n"                                                \
    ".elseif .Lvectors == 2\n ld1 {v" #a ".4s - v" #b ".4s}, [x9], #32\n"                          \
    ".elseif .Lvectors == 3\n ld1 {v" #a ".4s - v" #c ".4s}, [x9], #48\n"                          \
    ".else\n ld1 {v" #a ".4s - v" #d ".4s}, [x9], #64\n.endif\n"

/* One vector of the panel times each row, into the sums a to d. */
#define COLUMN(right, lane, a, b, c, d, row0, row1, row2, row3)                                    \
    FOR_ROWS(PRODUCT(a, right, row0, lane), PRODUCT(b, right, row1, lane),                         \
             PRODUCT(c, right, row2, lane), PRODUCT(d, right, row3, lane))

#define K_GROUP(lane, a, b, c, d, ...)                                                             \
    FOR_VECTORS(COLUMN(a, lane, 0, 4, 8, 12, __VA_ARGS__),                                         \
                COLUMN(b, lane, 1, 5, 9, 13, __VA_ARGS__),                                         \
                COLUMN(c, lane, 2, 6, 10, 14, __VA_ARGS__),                                        \
                COLUMN(d, lane, 3, 7, 11, 15, __VA_ARGS__))

#define SINGLE LOAD_K_GROUP(24, 25, 26, 27) K_GROUP(0, 24, 25, 26, 27, 0, 1, 2, 3)

/* The rows' four registers follow the two lanes. */
#define PAIR(first, second, ...)                                                                   \
    ".if .Lvectors == 2\n ld1 {v24.4s - v27.4s}, [x9], #64\n"                                      \
    K_GROUP(first, 24, 25, , , __VA_ARGS__) K_GROUP(second, 26, 27, , , __VA_ARGS__)               \
    ".else\n" LOAD_K_GROUP(24, 25, 26, 27) LOAD_K_GROUP(28, 29, 30, 31)                            \
    K_GROUP(first, 24, 25, 26, 27, __VA_ARGS__) K_GROUP(second, 28, 29, 30, 31, __VA_ARGS__)       \
    ".endif\n"

/* Loading sums leaves the vector units free, which copying them would not. */
#define START_TWO(a, b, first)                                                                     \
    ".if .Lvectors > " #first " + 1\n ldp %q" #a ", %q" #b ", [%[start], #16 * " #first "]\n"      \
    ".elseif .Lvectors > " #first "\n ldr %q" #a ", [%[start], #16 * " #first "]\n.endif\n"
#define START(a, b, c, d) START_TWO(a, b, 0) START_TWO(c, d, 2)

#define OWN_VECTORS                                                                                \
    "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7",                                                \
    "v24", "v25", "v26", "v27", "v28", "v29", "v30", "v31"

#define SUMS_OF_ROW(r) "=w"(sums[r][0]), "=w"(sums[r][1]), "=w"(sums[r][2]), "=w"(sums[r][3])

/* x9 walks through the panel, x10 to x13 along the rows, and x15 through the runs. x14 counts a
 * run's K groups down by rounds, and its low bits then say what is left. */
#define SUM_TILE(row_count, vector_count)                                                          \
    __asm__ volatile(                                                                              \
        ".set .Lheight, " #row_count "\n"                                                          \
        ".set .Lvectors, " #vector_count "\n"                                                      \
        FOR_ROWS(START(0, 1, 2, 3), START(4, 5, 6, 7), START(8, 9, 10, 11), START(12, 13, 14, 15)) \
        "mov x9, %[panel]\n"                                                                       \
        "mov x15, %[runs]\n"                                                                       \
        "1: ldr x14, [x15], #8\n"                                                                  \
        FOR_ROWS("add x10, %[row0], x14\n", "add x11, %[row1], x14\n",                             \
                 "add x12, %[row2], x14\n", "add x13, %[row3], x14\n")                             \
        "subs x14, %[k_groups], #16\n"                                                             \
        "b.lo 3f\n"                                                                                \
        "2:\n" ROUND                                                                               \
        "prfm pldl2keep, [%[upcoming]]\n"                                                          \
        "add %[upcoming], %[upcoming], %[stride]\n"                                                \
        "subs x14, x14, #16\n"                                                                     \
        "b.hs 2b\n"                                                                                \
        "tst x14, #15\n"                                                                           \
        "b.eq 7f\n"                                                                                \
        "3: tbz x14, #3, 4f\n" EIGHT_K_GROUPS                                                      \
        "4: tbz x14, #2, 5f\n" FOUR_K_GROUPS                                                       \
        "5: tbz x14, #1, 6f\n" TWO_K_GROUPS                                                        \
        "6: tbz x14, #0, 7f\n" ONE_K_GROUP                                                         \
        "7: cmp x15, %[runs_end]\n"                                                                \
        "b.lo 1b"                                                                                  \
        : SUMS_OF_ROW(0), SUMS_OF_ROW(1), SUMS_OF_ROW(2), SUMS_OF_ROW(3),                          \
          [upcoming] "+&r"(ahead->next)                                                            \
        : [stride] "r"(ahead->stride), [start] "r"(job->start),                                    \
          [panel] "r"(job->panel), [runs] "r"(job->runs), [runs_end] "r"(job->runs + job->run_count),\
          [k_groups] "r"(job->run_k_groups), [row0] "r"(rows[0]), [row1] "r"(rows[1 % height]),    \
          [row2] "r"(rows[2 % height]), [row3] "r"(rows[3 % height])                               \
        : "x9", "x10", "x11", "x12", "x13", "x14", "x15", OWN_VECTORS, "cc", "memory")

/* clang-format on */

/* Sets the sums of the whole depth, and prefetches a line in each round. */
INLINE void sum_tile(tile sums, const ulna_gemm_job *job, const char *const *rows,
                     prefetcher *ahead, int height, int vectors) {
#define SUM_ROWS(row_count)                                                                        \
    do {                                                                                           \
        if (vectors == 1)                                                                          \
            SUM_TILE(row_count, 1);                                                                \
        else if (vectors == 2)                                                                     \
            SUM_TILE(row_count, 2);                                                                \
        else if (vectors == 3)                                                                     \
            SUM_TILE(row_count, 3);                                                                \
        else                                                                                       \
            SUM_TILE(row_count, 4);                                                                \
    } while (0)
    if (height == 1)
        SUM_ROWS(1);
    else if (height == 2)
        SUM_ROWS(2);
    else if (height == 3)
        SUM_ROWS(3);
    else
        SUM_ROWS(4);
    /* Unless the sums outlive these registers' use, GCC plans them there and then has to copy. */
    __asm__ volatile("" : : : OWN_VECTORS);
}

INLINE int prefetches(int vectors) {
    (void)vectors;
    return 1;
}

#define low_prefetches prefetches

#endif

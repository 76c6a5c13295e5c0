#include "backends/cpu/products/kernels.h"

/* The variants that kernels.cmake builds. */

extern const ulna_multiply_kernels ulna_multiply_floats_portable, ulna_multiply_shorts_portable;
extern const ulna_depthwise_kernels ulna_depthwise_floats_portable;

#if defined(__x86_64__)
extern const ulna_multiply_kernels ulna_multiply_floats_avx2, ulna_multiply_shorts_avx2,
    ulna_multiply_shorts_avxvnni, ulna_multiply_bytes_avxvnni, ulna_multiply_floats_avx512,
    ulna_multiply_shorts_avx512, ulna_multiply_shorts_avx512vnni, ulna_multiply_bytes_avx512vnni,
    ulna_multiply_bfloats_avx512bf16, ulna_multiply_bytes_amx, ulna_multiply_bfloats_amx;
extern const ulna_depthwise_kernels ulna_depthwise_floats_avx2, ulna_depthwise_bytes_avxvnni,
    ulna_depthwise_floats_avx512, ulna_depthwise_bytes_avx512vnni;
#elif defined(__aarch64__) || defined(__arm__)
extern const ulna_multiply_kernels ulna_multiply_floats_neon, ulna_multiply_shorts_neon;
extern const ulna_depthwise_kernels ulna_depthwise_floats_neon;
#endif
#if defined(__aarch64__)
extern const ulna_multiply_kernels ulna_multiply_halves_neonfp16, ulna_multiply_bytes_neondot,
    ulna_multiply_bytes_neoni8mm, ulna_multiply_bfloats_neonbf16;
extern const ulna_depthwise_kernels ulna_depthwise_bytes_neondot;
#endif

typedef struct variant {
    const ulna_multiply_kernels *multiply;
    const ulna_depthwise_kernels *depthwise;
} variant;

typedef struct instruction_set {
    ulna_isa extends; /* whose kernels serve where it has none, or itself */
    variant variants[ULNA_WORDS_COUNT];
} instruction_set;

static const instruction_set sets[ULNA_ISA_COUNT] = {
    [ULNA_ISA_PORTABLE] = {ULNA_ISA_PORTABLE,
                           {[ULNA_FLOATS] = {&ulna_multiply_floats_portable,
                                             &ulna_depthwise_floats_portable},
                            [ULNA_SHORTS] = {&ulna_multiply_shorts_portable, NULL}}},
#if defined(__x86_64__)
    [ULNA_ISA_AVX2] = {ULNA_ISA_AVX2,
                       {[ULNA_FLOATS] = {&ulna_multiply_floats_avx2, &ulna_depthwise_floats_avx2},
                        [ULNA_SHORTS] = {&ulna_multiply_shorts_avx2, NULL}}},
    [ULNA_ISA_AVXVNNI] = {ULNA_ISA_AVX2,
                          {[ULNA_SHORTS] = {&ulna_multiply_shorts_avxvnni, NULL},
                           [ULNA_BYTES] = {&ulna_multiply_bytes_avxvnni,
                                           &ulna_depthwise_bytes_avxvnni}}},
    [ULNA_ISA_AVX512] = {ULNA_ISA_AVX512,
                         {[ULNA_FLOATS] = {&ulna_multiply_floats_avx512,
                                           &ulna_depthwise_floats_avx512},
                          [ULNA_SHORTS] = {&ulna_multiply_shorts_avx512, NULL}}},
    [ULNA_ISA_AVX512VNNI] = {ULNA_ISA_AVX512,
                             {[ULNA_SHORTS] = {&ulna_multiply_shorts_avx512vnni, NULL},
                              [ULNA_BYTES] = {&ulna_multiply_bytes_avx512vnni,
                                              &ulna_depthwise_bytes_avx512vnni}}},
    [ULNA_ISA_AVX512BF16] = {ULNA_ISA_AVX512VNNI,
                             {[ULNA_BFLOATS] = {&ulna_multiply_bfloats_avx512bf16, NULL}}},
    [ULNA_ISA_AMX] = {ULNA_ISA_AVX512BF16,
                      {[ULNA_BYTES] = {&ulna_multiply_bytes_amx, &ulna_depthwise_bytes_avx512vnni},
                       [ULNA_BFLOATS] = {&ulna_multiply_bfloats_amx, NULL}}},
#elif defined(__aarch64__) || defined(__arm__)
    [ULNA_ISA_NEON] = {ULNA_ISA_NEON,
                       {[ULNA_FLOATS] = {&ulna_multiply_floats_neon, &ulna_depthwise_floats_neon},
                        [ULNA_SHORTS] = {&ulna_multiply_shorts_neon, NULL}}},
#endif
#if defined(__aarch64__)
    [ULNA_ISA_NEONFP16] = {ULNA_ISA_NEON, {[ULNA_HALVES] = {&ulna_multiply_halves_neonfp16, NULL}}},
    [ULNA_ISA_NEONDOT] = {ULNA_ISA_NEONFP16,
                          {[ULNA_BYTES] = {&ulna_multiply_bytes_neondot,
                                           &ulna_depthwise_bytes_neondot}}},
    [ULNA_ISA_NEONI8MM] = {ULNA_ISA_NEONDOT,
                           {[ULNA_BYTES] = {&ulna_multiply_bytes_neoni8mm,
                                            &ulna_depthwise_bytes_neondot}}},
    [ULNA_ISA_NEONBF16] = {ULNA_ISA_NEONI8MM,
                           {[ULNA_BFLOATS] = {&ulna_multiply_bfloats_neonbf16, NULL}}},
#endif
};

ulna_product_kernels ulna_product_kernels_for(ulna_isa isa, ulna_words words) {
    while (!sets[isa].variants[words].multiply && sets[isa].extends != isa)
        isa = sets[isa].extends;
    variant found = sets[isa].variants[words];
    return (ulna_product_kernels){
        .multiply = found.multiply,
        .depthwise = found.depthwise,
        .stage = ULNA_KERNELS_FOR(stage, isa),
        .finish = ULNA_KERNELS_FOR(finish, isa),
        .speed = found.multiply ? 2.0 * (double)found.multiply->products : 0,
    };
}

const ulna_outlier_kernels *ulna_outlier_kernels_for(ulna_isa isa) {
#if defined(__x86_64__)
    extern const ulna_outlier_kernels ulna_outlier_bytes_avx2;
    if (isa == ULNA_ISA_AVX2)
        return &ulna_outlier_bytes_avx2;
#endif
    (void)isa;
    return NULL;
}

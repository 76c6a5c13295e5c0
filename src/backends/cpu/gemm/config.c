#include "backends/cpu/gemm/config.h"

/* The variants that kernels.cmake builds. */

extern const ulna_gemm_kernels ulna_gemm_f32_portable, ulna_gemm_int16_portable;
extern const ulna_depthwise_kernels ulna_depthwise_f32_portable;

#if defined(__x86_64__)
extern const ulna_gemm_kernels ulna_gemm_f32_avx2, ulna_gemm_int16_avx2, ulna_gemm_int16_avxvnni,
    ulna_gemm_int8_avxvnni, ulna_gemm_f32_avx512, ulna_gemm_int16_avx512,
    ulna_gemm_int16_avx512vnni, ulna_gemm_int8_avx512vnni, ulna_gemm_bf16_avx512bf16,
    ulna_gemm_int8_amx, ulna_gemm_bf16_amx;
extern const ulna_depthwise_kernels ulna_depthwise_f32_avx2, ulna_depthwise_int8_avxvnni,
    ulna_depthwise_f32_avx512, ulna_depthwise_int8_avx512vnni;
#elif defined(__aarch64__) || defined(__arm__)
extern const ulna_gemm_kernels ulna_gemm_f32_neon, ulna_gemm_int16_neon;
extern const ulna_depthwise_kernels ulna_depthwise_f32_neon;
#endif
#if defined(__aarch64__)
extern const ulna_gemm_kernels ulna_gemm_f16_neonfp16, ulna_gemm_int8_neondot,
    ulna_gemm_int8_neoni8mm, ulna_gemm_bf16_neonbf16;
extern const ulna_depthwise_kernels ulna_depthwise_int8_neondot;
#endif

typedef struct variant {
    const ulna_gemm_kernels *gemm;
    const ulna_depthwise_kernels *depthwise;
} variant;

typedef struct instruction_set {
    ulna_isa extends; /* whose kernels serve where it has none, or itself */
    variant variants[ULNA_GEMM_TYPE_COUNT];
} instruction_set;

static const instruction_set sets[ULNA_ISA_COUNT] = {
    [ULNA_ISA_PORTABLE] = {ULNA_ISA_PORTABLE,
                           {[ULNA_GEMM_F32] = {&ulna_gemm_f32_portable,
                                               &ulna_depthwise_f32_portable},
                            [ULNA_GEMM_INT16] = {&ulna_gemm_int16_portable, NULL}}},
#if defined(__x86_64__)
    [ULNA_ISA_AVX2] = {ULNA_ISA_AVX2,
                       {[ULNA_GEMM_F32] = {&ulna_gemm_f32_avx2, &ulna_depthwise_f32_avx2},
                        [ULNA_GEMM_INT16] = {&ulna_gemm_int16_avx2, NULL}}},
    [ULNA_ISA_AVXVNNI] = {ULNA_ISA_AVX2,
                          {[ULNA_GEMM_INT16] = {&ulna_gemm_int16_avxvnni, NULL},
                           [ULNA_GEMM_INT8] = {&ulna_gemm_int8_avxvnni,
                                               &ulna_depthwise_int8_avxvnni}}},
    [ULNA_ISA_AVX512] = {ULNA_ISA_AVX512,
                         {[ULNA_GEMM_F32] = {&ulna_gemm_f32_avx512, &ulna_depthwise_f32_avx512},
                          [ULNA_GEMM_INT16] = {&ulna_gemm_int16_avx512, NULL}}},
    [ULNA_ISA_AVX512VNNI] = {ULNA_ISA_AVX512,
                             {[ULNA_GEMM_INT16] = {&ulna_gemm_int16_avx512vnni, NULL},
                              [ULNA_GEMM_INT8] = {&ulna_gemm_int8_avx512vnni,
                                                  &ulna_depthwise_int8_avx512vnni}}},
    [ULNA_ISA_AVX512BF16] = {ULNA_ISA_AVX512VNNI,
                             {[ULNA_GEMM_BF16] = {&ulna_gemm_bf16_avx512bf16, NULL}}},
    [ULNA_ISA_AMX] = {ULNA_ISA_AVX512BF16,
                      {[ULNA_GEMM_INT8] = {&ulna_gemm_int8_amx, &ulna_depthwise_int8_avx512vnni},
                       [ULNA_GEMM_BF16] = {&ulna_gemm_bf16_amx, NULL}}},
#elif defined(__aarch64__) || defined(__arm__)
    [ULNA_ISA_NEON] = {ULNA_ISA_NEON,
                       {[ULNA_GEMM_F32] = {&ulna_gemm_f32_neon, &ulna_depthwise_f32_neon},
                        [ULNA_GEMM_INT16] = {&ulna_gemm_int16_neon, NULL}}},
#endif
#if defined(__aarch64__)
    [ULNA_ISA_NEONFP16] = {ULNA_ISA_NEON, {[ULNA_GEMM_F16] = {&ulna_gemm_f16_neonfp16, NULL}}},
    [ULNA_ISA_NEONDOT] = {ULNA_ISA_NEONFP16,
                          {[ULNA_GEMM_INT8] = {&ulna_gemm_int8_neondot,
                                               &ulna_depthwise_int8_neondot}}},
    [ULNA_ISA_NEONI8MM] = {ULNA_ISA_NEONDOT,
                           {[ULNA_GEMM_INT8] = {&ulna_gemm_int8_neoni8mm,
                                                &ulna_depthwise_int8_neondot}}},
    [ULNA_ISA_NEONBF16] = {ULNA_ISA_NEONI8MM,
                           {[ULNA_GEMM_BF16] = {&ulna_gemm_bf16_neonbf16, NULL}}},
#endif
};

ulna_gemm_config ulna_gemm_config_for(ulna_isa isa, ulna_gemm_type gemm_type) {
    while (!sets[isa].variants[gemm_type].gemm && sets[isa].extends != isa)
        isa = sets[isa].extends;
    variant found = sets[isa].variants[gemm_type];
    return (ulna_gemm_config){
        .gemm = found.gemm,
        .depthwise = found.depthwise,
        .pack = ULNA_KERNELS_FOR(pack, isa),
        .epilogue = ULNA_KERNELS_FOR(epilogue, isa),
        .speed = found.gemm ? 2.0 * (double)found.gemm->multiply_adds : 0,
    };
}

const ulna_outlier_kernels *ulna_outlier_kernels_for(ulna_isa isa) {
#if defined(__x86_64__)
    extern const ulna_outlier_kernels ulna_outlier_int8_avx2;
    if (isa == ULNA_ISA_AVX2)
        return &ulna_outlier_int8_avx2;
#endif
    (void)isa;
    return NULL;
}

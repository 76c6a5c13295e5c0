/* The processor's optional instructions, as far as the system lets a program use them. */
#ifndef ULNA_BASE_OS_PROCESSOR_H
#define ULNA_BASE_OS_PROCESSOR_H

#include <stdint.h>

/* A set of the bits below. None of them implies another. */
typedef uint32_t ulna_features;

enum {
    /* x86-64 */
    ULNA_FEATURE_PCLMUL = 1 << 0,
    ULNA_FEATURE_AVX2 = 1 << 1, /* with FMA and F16C */
    ULNA_FEATURE_AVX_VNNI = 1 << 2,
    ULNA_FEATURE_AVX512 = 1 << 3, /* F, BW, DQ and VL */
    ULNA_FEATURE_AVX512_VNNI = 1 << 4,
    ULNA_FEATURE_AVX512_BF16 = 1 << 5,
    ULNA_FEATURE_AMX = 1 << 6,  /* tiles, for int8 and bf16 */
    ULNA_FEATURE_ZEN5 = 1 << 7, /* AMD's Zen 5 or later: two additions beside two multiply-adds */

    /* Arm. A 32-bit program can have only the first. */
    ULNA_FEATURE_NEON = 1 << 16,
    ULNA_FEATURE_ARM_CRC32 = 1 << 17,
    ULNA_FEATURE_NEON_FP16 = 1 << 18,
    ULNA_FEATURE_NEON_DOT = 1 << 19,
    ULNA_FEATURE_NEON_I8MM = 1 << 20,
    ULNA_FEATURE_NEON_BF16 = 1 << 21,
    ULNA_FEATURE_SME2 = 1 << 22,
    /* These two hold if any core is of that kind. See core_kinds.h. */
    ULNA_FEATURE_IN_ORDER = 1 << 23,
    ULNA_FEATURE_OUT_OF_ORDER = 1 << 24,
};

/* Gives those of the `wanted` features that every core has. Ask only for what you would use:
 * AVX-VNNI and AMX each cost a CPUID instruction, which is slow in a virtual machine, and asking
 * for AMX makes the process's signal frames larger for good. */
ulna_features ulna_processor_features(ulna_features wanted);

#endif

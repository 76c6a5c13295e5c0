/* Instruction sets: which one to use, and finding the kernels that were compiled for it. */
#ifndef ULNA_CPU_ISA_H
#define ULNA_CPU_ISA_H

#include "base/status.h"

/* ULNA_ISA allows the named set and those before it. */
typedef enum ulna_isa {
    ULNA_ISA_PORTABLE,
#if defined(__x86_64__)
    ULNA_ISA_AVX2,
    ULNA_ISA_AVXVNNI,
    ULNA_ISA_AVX512,
    ULNA_ISA_AVX512VNNI,
    ULNA_ISA_AVX512BF16,
    ULNA_ISA_AMX,
#elif defined(__aarch64__)
    ULNA_ISA_NEON,
    ULNA_ISA_NEONFP16,
    ULNA_ISA_NEONDOT,
    ULNA_ISA_NEONI8MM,
    ULNA_ISA_NEONBF16,
#elif defined(__arm__)
    ULNA_ISA_NEON,
#endif
    ULNA_ISA_COUNT
} ulna_isa;

/* Do the sets after the portable one flush subnormals, whatever the floating-point mode? */
#if defined(__arm__)
#define ULNA_VECTORS_ALWAYS_FLUSH true
#else
#define ULNA_VECTORS_ALWAYS_FLUSH false
#endif

/* The best set that the processor has and the environment variable ULNA_ISA allows. */
ulna_status ulna_isa_choose(ulna_isa *isa, ulna_error *error);
const char *ulna_isa_name(ulna_isa isa);

/* The bytes of one core's second-level cache, or a cautious guess. */
int64_t ulna_core_cache_size(void);

/* Each file in kernels/ is compiled once for each width of vector, and defines one table of
 * functions: `const ulna_NAME_kernels ULNA_KERNELS(NAME)`. Its header declares them all with
 * ULNA_DECLARE_KERNELS(NAME), and a step picks one with ULNA_KERNELS_FOR(NAME, isa). */
#if defined(__x86_64__)
#define ULNA_DECLARE_KERNELS(name)                                                                 \
    extern const ulna_##name##_kernels ulna_##name##_portable, ulna_##name##_avx2,                 \
        ulna_##name##_avx512
#define ULNA_KERNELS_FOR(name, isa)                                                                \
    ((isa) >= ULNA_ISA_AVX512 ? &ulna_##name##_avx512                                              \
     : (isa) >= ULNA_ISA_AVX2 ? &ulna_##name##_avx2                                                \
                              : &ulna_##name##_portable)
#elif defined(__aarch64__) || defined(__arm__)
#define ULNA_DECLARE_KERNELS(name)                                                                 \
    extern const ulna_##name##_kernels ulna_##name##_portable, ulna_##name##_neon
#define ULNA_KERNELS_FOR(name, isa)                                                                \
    ((isa) >= ULNA_ISA_NEON ? &ulna_##name##_neon : &ulna_##name##_portable)
#else
#define ULNA_DECLARE_KERNELS(name) extern const ulna_##name##_kernels ulna_##name##_portable
#define ULNA_KERNELS_FOR(name, isa) ((void)(isa), &ulna_##name##_portable)
#endif

/* The build defines ULNA_VARIANT for the files that it compiles more than once. */
#define ULNA_KERNELS(name) ULNA_NAME_KERNELS(name, ULNA_VARIANT)
#define ULNA_NAME_KERNELS(name, variant) ULNA_PASTE_KERNELS(name, variant)
#define ULNA_PASTE_KERNELS(name, variant) ulna_##name##_##variant

#endif

#include "base/os/processor.h"

#include <stdbool.h>

#if defined(__x86_64__)

#include <cpuid.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Every processor with AVX2 has this leaf of CPUID, and gives zeros for a subleaf that it lacks. */
enum {
    EXTENDED_FEATURES_LEAF = 7
};

/* The compiler's run-time library has read these once, when the program started. */
static ulna_features cached_features(void) {
    ulna_features features = 0;
    if (__builtin_cpu_supports("pclmul"))
        features |= ULNA_FEATURE_PCLMUL;
    /* Older compilers cannot ask for F16C, but it came before both of these. */
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        features |= ULNA_FEATURE_AVX2;
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl"))
        features |= ULNA_FEATURE_AVX512;
    if (__builtin_cpu_supports("avx512vnni"))
        features |= ULNA_FEATURE_AVX512_VNNI;
    if (__builtin_cpu_supports("avx512bf16"))
        features |= ULNA_FEATURE_AVX512_BF16;
    /* Older compilers do not know the family, but it is AMD's first with this instruction. */
    if (__builtin_cpu_is("amd") && __builtin_cpu_supports("avx512vp2intersect"))
        features |= ULNA_FEATURE_ZEN5;
    return features;
}

static bool has_avx_vnni(void) {
    enum {
        AVX_VNNI = 1 << 4
    };
    unsigned eax, ebx, ecx, edx;
    __cpuid_count(EXTENDED_FEATURES_LEAF, 1, eax, ebx, ecx, edx);
    return eax & AVX_VNNI;
}

/* Linux lets a process use AMX only once it has asked. */
static bool may_use_amx(void) {
#if defined(__linux__)
    enum {
        AMX_BF16_TILE_AND_INT8 = 1 << 22 | 1 << 24 | 1 << 25,
        REQUEST_PERMISSION = 0x1023, /* ARCH_REQ_XCOMP_PERM */
        TILE_DATA = 18,              /* XFEATURE_XTILEDATA */
    };
    unsigned eax, ebx, ecx, edx;
    __cpuid_count(EXTENDED_FEATURES_LEAF, 0, eax, ebx, ecx, edx);
    return (~edx & AMX_BF16_TILE_AND_INT8) == 0 &&
           syscall(SYS_arch_prctl, REQUEST_PERMISSION, TILE_DATA) == 0;
#else
    return false;
#endif
}

ulna_features ulna_processor_features(ulna_features wanted) {
    ulna_features features = cached_features();
    if (wanted & ULNA_FEATURE_AVX_VNNI && features & ULNA_FEATURE_AVX2 && has_avx_vnni())
        features |= ULNA_FEATURE_AVX_VNNI;
    if (wanted & ULNA_FEATURE_AMX && features & ULNA_FEATURE_AVX512 && may_use_amx())
        features |= ULNA_FEATURE_AMX;
    return features & wanted;
}

#elif defined(__aarch64__) || defined(__arm__)

#include <sys/auxv.h>

#include "base/numbers.h"
#include "base/os/core_kinds.h"

/* Older C libraries lack the names of these bits. */
static const struct {
    ulna_features feature;
    unsigned long entry; /* of the auxiliary vector */
    int bit;
} capabilities[] = {
#if defined(__aarch64__)
    {ULNA_FEATURE_NEON, AT_HWCAP, 1},        {ULNA_FEATURE_ARM_CRC32, AT_HWCAP, 7},
    {ULNA_FEATURE_NEON_FP16, AT_HWCAP, 10},  {ULNA_FEATURE_NEON_DOT, AT_HWCAP, 20},
    {ULNA_FEATURE_NEON_I8MM, AT_HWCAP2, 13}, {ULNA_FEATURE_NEON_BF16, AT_HWCAP2, 14},
    {ULNA_FEATURE_SME2, AT_HWCAP2, 37},
#else
    {ULNA_FEATURE_NEON, AT_HWCAP, 12},
#endif
};

ulna_features ulna_processor_features(ulna_features wanted) {
    ulna_features features = 0;
    for (size_t i = 0; i < ULNA_COUNT_OF(capabilities); i++)
        if (getauxval(capabilities[i].entry) >> capabilities[i].bit & 1)
            features |= capabilities[i].feature;
    if (wanted & ULNA_FEATURE_IN_ORDER) {
        const ulna_core_kinds *kinds = ulna_machine_core_kinds();
        features |= kinds->has_in_order ? ULNA_FEATURE_IN_ORDER : 0;
        features |= kinds->has_others ? ULNA_FEATURE_OUT_OF_ORDER : 0;
    }
    return features & wanted;
}

#else

ulna_features ulna_processor_features(ulna_features wanted) {
    (void)wanted;
    return 0;
}

#endif

#include "backends/cpu/isa.h"

#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "base/numbers.h"
#include "base/os/cores.h"

#if defined(__x86_64__)
#include <cpuid.h>
#include <sys/syscall.h>
#elif defined(__aarch64__) || defined(__arm__)
#include <sys/auxv.h>
#endif

static const char *const names[ULNA_ISA_COUNT] = {
    "portable",
#if defined(__x86_64__)
    "avx2",     "avxvnni", "avx512", "avx512vnni", "avx512bf16", "amx",
#elif defined(__aarch64__)
    "neon",     "neonfp16", "neondot", "neoni8mm", "neonbf16",
#elif defined(__arm__)
    "neon",
#endif
};

const char *ulna_isa_name(ulna_isa isa) {
    return names[isa];
}

#if defined(ULNA_SIMULATE_X86)

static bool processor_has(ulna_isa isa) {
    return isa == ULNA_ISA_PORTABLE || __builtin_cpu_supports("avx2");
}

#elif defined(__x86_64__)

/* Older compilers cannot ask for it by name. */
static bool has_avx_vnni(void) {
    unsigned eax, ebx, ecx, edx;
    return __get_cpuid_count(7, 1, &eax, &ebx, &ecx, &edx) && (eax >> 4 & 1U);
}

/* Linux lets a process use AMX only once it has asked, since its signal frames then grow. */
static bool may_use_amx(void) {
#if defined(__linux__)
    enum {
        BFLOATS_TILES_AND_BYTES = 1 << 22 | 1 << 24 | 1 << 25,
        REQUEST_PERMISSION = 0x1023,
        TILE_DATA = 18
    };
    unsigned eax, ebx, ecx, edx;
    return __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) &&
           (~edx & BFLOATS_TILES_AND_BYTES) == 0 &&
           syscall(SYS_arch_prctl, REQUEST_PERMISSION, TILE_DATA) == 0;
#else
    return false;
#endif
}

static bool processor_has(ulna_isa isa) {
    switch (isa) {
    case ULNA_ISA_AVX2: /* F16C, which the kernels also use, came before either */
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    case ULNA_ISA_AVXVNNI:
        return processor_has(ULNA_ISA_AVX2) && has_avx_vnni();
    case ULNA_ISA_AVX512:
        return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512vl");
    case ULNA_ISA_AVX512VNNI:
        return processor_has(ULNA_ISA_AVX512) && __builtin_cpu_supports("avx512vnni");
    case ULNA_ISA_AVX512BF16:
        return processor_has(ULNA_ISA_AVX512VNNI) && __builtin_cpu_supports("avx512bf16");
    case ULNA_ISA_AMX:
        return processor_has(ULNA_ISA_AVX512BF16) && may_use_amx();
    default:
        return isa == ULNA_ISA_PORTABLE;
    }
}

#elif defined(__aarch64__)

/* Linux reports only what all cores have. Older C libraries lack the names of these bits. */
static bool processor_has(ulna_isa isa) {
    static const struct {
        unsigned long word, bit;
    } features[ULNA_ISA_COUNT] = {
        [ULNA_ISA_NEON] = {AT_HWCAP, 1},       [ULNA_ISA_NEONFP16] = {AT_HWCAP, 10},
        [ULNA_ISA_NEONDOT] = {AT_HWCAP, 20},   [ULNA_ISA_NEONI8MM] = {AT_HWCAP2, 13},
        [ULNA_ISA_NEONBF16] = {AT_HWCAP2, 14},
    };
    for (; isa > ULNA_ISA_PORTABLE; isa--)
        if (!(getauxval(features[isa].word) >> features[isa].bit & 1))
            return false;
    return true;
}

#elif defined(__arm__)

static bool processor_has(ulna_isa isa) {
    enum {
        NEON_BIT = 12
    };
    return isa == ULNA_ISA_PORTABLE || (getauxval(AT_HWCAP) >> NEON_BIT & 1);
}

#else

static bool processor_has(ulna_isa isa) {
    return isa == ULNA_ISA_PORTABLE;
}

#endif

static ulna_status read_cap(ulna_isa *cap, ulna_error *error) {
    const char *wanted = getenv("ULNA_ISA");
    for (*cap = ULNA_ISA_COUNT - 1; wanted && *wanted && strcasecmp(wanted, names[*cap]) != 0;
         (*cap)--) {
        if (*cap > ULNA_ISA_PORTABLE)
            continue;
        ulna_error_set(error, ULNA_ERROR_ARGUMENT, "ULNA_ISA is '%s', but must be one of:", wanted);
        for (size_t i = 0; i < ULNA_COUNT_OF(names); i++)
            ulna_error_append(error, " %s", names[i]);
        return ULNA_ERROR_ARGUMENT;
    }
    return ULNA_OK;
}

ulna_status ulna_isa_choose(ulna_isa *isa, ulna_error *error) {
    ULNA_TRY(read_cap(isa, error));
    while (!processor_has(*isa))
        (*isa)--;
    return ULNA_OK;
}

int64_t ulna_core_cache_size(void) {
    enum {
        SMALLEST = 256 << 10,
        LARGEST = 1 << 20 /* a larger one is often shared by a cluster of cores */
    };
    return ulna_clamp((int64_t)ulna_l2_cache_size(), SMALLEST, LARGEST);
}

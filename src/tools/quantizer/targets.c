#include "tools/quantizer/targets.h"

#include "base/ascii.h"
#include "base/numbers.h"

#if ULNA_WITH_CPU
#include "backends/cpu/kernel_set.h"
#endif

/* clang-format off */
static const ulna_target targets[] = {
    /* name     lanes  f32 int16 int8 blocks depthwise */
    {"portable",    4,   4,   4,    4,    3,    2,  0,  ULNA_INT8,  false},
    {"avx2",        8,  16,  28,   32,   26,    8,  0,  ULNA_UINT8, true},
    {"avxvnni",     8,  16,  32,   64,   44,    8, 14,  ULNA_UINT8, false},
    {"avx512",     16,  32,  48,   48,   44,   14,  0,  ULNA_UINT8, false},
    {"avx512vnni", 16,  32,  64,  128,   88,   14, 26,  ULNA_UINT8, false},
    {"avx512bf16", 16,  32,  64,  128,   88,   14, 26,  ULNA_UINT8, false},
    {"zen5",       16,  36,  64,  128,   88,   14, 26,  ULNA_UINT8, false},
    {"amx",        16,  32,  64,  400,  200,   14, 26,  ULNA_UINT8, false},
    {"neon",        4,   6,   8,    8,    7,    3,  0,  ULNA_INT8,  false},
    {"neonfp16",    4,   8,   8,    8,    7,    4,  0,  ULNA_INT8,  false},
    {"neondot",     4,   8,   8,   32,   22,    4,  8,  ULNA_INT8,  false},
    {"inorder",     4,   4,   4,   16,   11,    2,  4,  ULNA_INT8,  false},
    {"biglittle",   4,   8,   8,   32,   22,    4,  8,  ULNA_INT8,  false},
    {"neoni8mm",    4,   8,   8,   64,   36,    4,  8,  ULNA_INT8,  false},
    {"neonbf16",    4,   8,   8,   64,   36,    4,  8,  ULNA_INT8,  false},
    {"sme2",        4,  64,   8,  256,   50,    4,  8,  ULNA_INT8,  false},
};
/* clang-format on */

static ulna_status name_this_machine(const char **name, ulna_error *error) {
#if ULNA_WITH_CPU
    ulna_kernel_set kernels;
    ULNA_TRY(ulna_choose_kernels(&kernels, error));
    *name = kernels.isa;
    return ULNA_OK;
#else
    (void)name;
    return ulna_fail(error, ULNA_ERROR_ARGUMENT, "this build has no cpu back end; name a target");
#endif
}

ulna_status ulna_find_target(const char *name, const ulna_target **target, ulna_error *error) {
    if (!name)
        ULNA_TRY(name_this_machine(&name, error));
    for (size_t i = 0; i < ULNA_COUNT_OF(targets); i++) {
        *target = &targets[i];
        if (ulna_equal_ignoring_case(targets[i].name, name))
            return ULNA_OK;
    }
    ulna_error_set(error, ULNA_ERROR_ARGUMENT, "the target is '%s', but must be one of:", name);
    for (size_t i = 0; i < ULNA_COUNT_OF(targets); i++)
        ulna_error_append(error, " %s", targets[i].name);
    return ULNA_ERROR_ARGUMENT;
}

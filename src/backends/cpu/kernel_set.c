#include "backends/cpu/kernel_set.h"

#include <ctype.h>
#include <stdlib.h>

#include "kernel_list.inc"

typedef enum isa_index {
#define INDEX(name, ...) ISA_##name,
    ULNA_FOR_EACH_ISA(INDEX) ISA_COUNT
} isa_index;

static const struct {
    const char *name;
    isa_index base; /* the set whose vector header it uses */
    ulna_features needs;
} isas[ISA_COUNT] = {
#define ROW(name, base, needs) {#name, ISA_##base, needs},
    ULNA_FOR_EACH_ISA(ROW)};

static bool has_all(ulna_features features, ulna_features needs) {
    return (needs & ~features) == 0;
}

/* The last set that has a vector header of its own, and that the features suffice for. */
static isa_index best_base(ulna_features features) {
    isa_index best = ISA_portable;
    for (isa_index isa = ISA_portable; isa < ISA_COUNT; isa++)
        if (isas[isa].base == isa && has_all(features, isas[isa].needs))
            best = isa;
    return best;
}

/* If a variant can join the set, notes what it needs and gives true. */
static bool admit(ulna_kernel_set *set, isa_index base, ulna_features features, isa_index isa,
                  ulna_features needs) {
    if (isas[isa].base != base || !has_all(features, needs))
        return false;
    set->isa = isas[isa].name;
    set->features |= needs;
    return true;
}

ulna_kernel_set ulna_kernels_for(ulna_features features) {
    const isa_index base = best_base(features);
    ulna_kernel_set set = {0};
#define OFFER(name, operation, field, type, tile, isa, needs)                                      \
    if (admit(&set, base, features, ISA_##isa, needs))                                             \
        set.field = &(name);
    ULNA_FOR_EACH_KERNEL(OFFER)
    return set;
}

static bool names_match(const char *any_case, const char *lower_case) {
    while (*lower_case && tolower((unsigned char)*any_case) == *lower_case)
        any_case++, lower_case++;
    return !*any_case && !*lower_case;
}

/* The last set that ULNA_ISA allows. */
static ulna_status read_cap(isa_index *cap, ulna_error *error) {
    const char *wanted = getenv("ULNA_ISA");
    if (!wanted || !*wanted)
        wanted = isas[ISA_COUNT - 1].name;
    for (*cap = ISA_portable; *cap < ISA_COUNT; (*cap)++)
        if (names_match(wanted, isas[*cap].name))
            return ULNA_OK;
    ulna_error_set(error, ULNA_ERROR_ARGUMENT, "ULNA_ISA is '%s', but must be one of:", wanted);
    for (isa_index isa = ISA_portable; isa < ISA_COUNT; isa++)
        ulna_error_append(error, " %s", isas[isa].name);
    return ULNA_ERROR_ARGUMENT;
}

static ulna_features features_up_to(isa_index cap) {
    ulna_features features = 0;
#define ALLOW(name, operation, field, type, tile, isa, needs)                                      \
    features |= cap >= ISA_##isa ? (needs) : 0;
    ULNA_FOR_EACH_KERNEL(ALLOW)
    return features;
}

static ulna_features available_among(ulna_features wanted) {
#if defined(ULNA_SIMULATE_X86)
    return ulna_processor_features(ULNA_FEATURE_AVX2) ? wanted : 0;
#else
    return ulna_processor_features(wanted);
#endif
}

ulna_status ulna_choose_kernels(ulna_kernel_set *kernels, ulna_error *error) {
    isa_index cap;
    ULNA_TRY(read_cap(&cap, error));
    *kernels = ulna_kernels_for(available_among(features_up_to(cap)));
    return ULNA_OK;
}

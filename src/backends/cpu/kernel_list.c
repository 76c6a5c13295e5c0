#include "backends/cpu/kernel_list.h"

#include <string.h>

#include "base/numbers.h"
#include "kernel_list.inc"

#define VARIANT(name, operation, field, type, tile, isa, needs)                                    \
    {#name, #operation, type, tile, #isa, needs, &(name), offsetof(ulna_kernel_set, field)},
const ulna_kernel_variant ulna_kernel_list[] = {ULNA_FOR_EACH_KERNEL(VARIANT)};
const size_t ulna_kernel_count = ULNA_COUNT_OF(ulna_kernel_list);

#define NAME(name, ...) #name,
const char *const ulna_isa_names[] = {ULNA_FOR_EACH_ISA(NAME)};
const size_t ulna_isa_count = ULNA_COUNT_OF(ulna_isa_names);

bool ulna_kernel_set_has(const ulna_kernel_set *set, const ulna_kernel_variant *variant) {
    const void *chosen;
    memcpy((void *)&chosen, (const char *)set + variant->field, sizeof chosen);
    return chosen == variant->functions;
}

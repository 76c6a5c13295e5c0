/* kernel_list.cmake as a table, for the tests and the benchmark. The library itself does not read
 * it, so the linker leaves it out of programs. */
#ifndef ULNA_CPU_KERNEL_LIST_H
#define ULNA_CPU_KERNEL_LIST_H

#include "backends/cpu/kernel_set.h"

typedef struct ulna_kernel_variant {
    const char *name, *operation;
    const char *type, *tile; /* empty for a kernel that takes its types as arguments */
    const char *isa;
    ulna_features needs;
    const void *functions; /* the operation's table, such as a ulna_gemm_kernels */
    size_t field;          /* the offset in a ulna_kernel_set where dispatch would put it */
} ulna_kernel_variant;

extern const ulna_kernel_variant ulna_kernel_list[];
extern const size_t ulna_kernel_count;

/* The values of ULNA_ISA, in order. */
extern const char *const ulna_isa_names[];
extern const size_t ulna_isa_count;

bool ulna_kernel_set_has(const ulna_kernel_set *set, const ulna_kernel_variant *variant);

#endif

/* Naming the variant that a kernel's source is being compiled as.
 *
 * The build compiles each source once for each of its variants in kernel_list.cmake. A source
 * defines one table of functions: `const ulna_OPERATION_kernels ULNA_KERNELS(OPERATION)`. */
#ifndef ULNA_CPU_KERNELS_VARIANT_H
#define ULNA_CPU_KERNELS_VARIANT_H

#include <stdbool.h>
#include <stdint.h>

#include <ulna/ulna.h>

#define ULNA_KERNELS(operation) ULNA_NAME_KERNELS(operation, ULNA_VARIANT)
#define ULNA_NAME_KERNELS(operation, variant) ULNA_PASTE_KERNELS(operation, variant)
#define ULNA_PASTE_KERNELS(operation, variant) ulna_##operation##_##variant

#endif

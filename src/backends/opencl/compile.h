/* Covering nodes with steps. These are the functions of ulna_backend. */
#ifndef ULNA_OPENCL_COMPILE_H
#define ULNA_OPENCL_COMPILE_H

#include "backends/opencl/backend.h"

ulna_status ocl_supports(void *instance, const ulna_node *node, ulna_error *reason);
ulna_status ocl_compile(void *instance, ulna_compiler *host_compiler, const ulna_node *const *nodes,
                        size_t node_count, ulna_error *error);

#endif

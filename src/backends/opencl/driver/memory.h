/* Buffers on a device. */
#ifndef ULNA_OPENCL_DRIVER_MEMORY_H
#define ULNA_OPENCL_DRIVER_MEMORY_H

#include <ulna/memory.h>

#include "backends/opencl/driver/device.h"

enum {
    /* The alignment of every operand, so that kernels can load whole vectors. Offsets are passed in
     * this unit. */
    OCL_VECTOR_SIZE = 16
};

/* `contents` may be NULL. */
ulna_status ocl_allocate(const ocl_device *device, size_t size, const void *contents,
                         cl_mem *memory, ulna_error *error);
/* Implements ulna_memory_domain.import(). */
ulna_status ocl_import(const ocl_device *device, const ulna_external *external, size_t size,
                       cl_mem *memory, ulna_error *error);
/* Must the driver be told when the host reads or writes this imported memory? */
bool ocl_may_be_mirrored(cl_mem memory);

#endif

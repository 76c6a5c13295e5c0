/* Copies to, from and on the device.
 *
 * Before version 1.1.0 of cl_arm_import_memory, the queue's commands for these refuse imported
 * memory with CL_INVALID_OPERATION. Only a kernel can reach it, so then a kernel copies. */
#ifndef ULNA_OPENCL_DRIVER_COPIES_H
#define ULNA_OPENCL_DRIVER_COPIES_H

#include "backends/opencl/driver/stream.h"

typedef struct ocl_place {
    cl_mem memory;
    size_t offset;
} ocl_place;

/* These only queue their work. */
ulna_status ocl_write(ocl_stream *stream, ocl_place target, const void *source, size_t size,
                      ulna_error *error);
ulna_status ocl_read(ocl_stream *stream, void *target, ocl_place source, size_t size,
                     ulna_error *error);
ulna_status ocl_copy(ocl_stream *stream, ocl_place target, ocl_place source, size_t size,
                     ulna_error *error);

#endif

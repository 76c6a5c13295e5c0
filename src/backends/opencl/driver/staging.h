/* A staging buffer of pinned host memory, for transfers to and from a device that has memory of its
 * own. A driver can copy that without a thread of its own, whose waking would take longer than a
 * small network. */
#ifndef ULNA_OPENCL_DRIVER_STAGING_H
#define ULNA_OPENCL_DRIVER_STAGING_H

#include <ulna/backend.h>

#include "backends/opencl/driver/device.h"

enum {
    OCL_MAX_STAGED_READS = 16 /* between two waits; the outputs beyond these are read directly */
};

/* It starts empty, as all zeros. */
typedef struct ocl_staging {
    cl_mem buffer;
    uint8_t *bytes;
    size_t capacity;
    size_t wanted; /* the bytes that transfers have asked for since the last wait */
    struct {
        void *target;
        size_t offset, size;
    } reads[OCL_MAX_STAGED_READS];
    size_t read_count;
} ocl_staging;

/* Gives the host memory to hand to the driver: a part of the buffer, or else the transfer's own. */
void *ocl_stage(ocl_staging *staging, const ulna_transfer *transfer);
/* Call this after a wait. It copies what was read to its targets. With `may_grow`, it makes room
 * for as many transfers next time. */
void ocl_staging_complete(ocl_staging *staging, const ocl_device *device, cl_command_queue queue,
                          bool may_grow);
void ocl_staging_release(ocl_staging *staging, cl_command_queue queue);

#endif

#include "backends/opencl/driver/staging.h"

#include <string.h>

#include "base/numbers.h"

enum {
    /* Beyond this, the extra copy costs more than it saves. */
    MAX_STAGED_SIZE = 4 << 20
};

void *ocl_stage(ocl_staging *staging, const ulna_transfer *transfer) {
    if (transfer->size > MAX_STAGED_SIZE ||
        (!transfer->to_domain && staging->read_count == OCL_MAX_STAGED_READS))
        return transfer->host;
    size_t offset = staging->wanted;
    staging->wanted += (size_t)ulna_round_up((int64_t)transfer->size, ULNA_ALIGNMENT);
    if (staging->wanted > staging->capacity)
        return transfer->host;
    if (transfer->to_domain)
        return memcpy(staging->bytes + offset, transfer->host, transfer->size);
    staging->reads[staging->read_count].target = transfer->host;
    staging->reads[staging->read_count].offset = offset;
    staging->reads[staging->read_count++].size = transfer->size;
    return staging->bytes + offset;
}

void ocl_staging_release(ocl_staging *staging, cl_command_queue queue) {
    if (staging->bytes) {
        clEnqueueUnmapMemObject(queue, staging->buffer, staging->bytes, 0, NULL, NULL);
        clFinish(queue);
    }
    if (staging->buffer)
        clReleaseMemObject(staging->buffer);
    *staging = (ocl_staging){0};
}

/* If this fails, transfers go on without staging. */
static void grow(ocl_staging *staging, const ocl_device *device, cl_command_queue queue,
                 size_t size) {
    ocl_staging_release(staging, queue);
    staging->buffer = clCreateBuffer(device->context, CL_MEM_ALLOC_HOST_PTR, size, NULL, NULL);
    if (staging->buffer)
        staging->bytes =
            clEnqueueMapBuffer(queue, staging->buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, size,
                               0, NULL, NULL, NULL);
    staging->capacity = staging->bytes ? size : 0;
}

void ocl_staging_complete(ocl_staging *staging, const ocl_device *device, cl_command_queue queue,
                          bool may_grow) {
    for (size_t i = 0; i < staging->read_count; i++)
        memcpy(staging->reads[i].target, staging->bytes + staging->reads[i].offset,
               staging->reads[i].size);
    if (may_grow && staging->wanted > staging->capacity)
        grow(staging, device, queue, staging->wanted);
    staging->wanted = staging->read_count = 0;
}

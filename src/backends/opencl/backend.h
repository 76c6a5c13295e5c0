/* The back end's instance, which serves one model. */
#ifndef ULNA_OPENCL_BACKEND_H
#define ULNA_OPENCL_BACKEND_H

#include "backends/opencl/driver/launch.h"
#include "backends/opencl/gemm/tuning.h"
#include "base/arena.h"

typedef enum ocl_switch {
    OCL_AUTO,
    OCL_OFF,
    OCL_ON,
} ocl_switch;

typedef struct ocl_upload_entry {
    cl_mem buffer;
    uint64_t key;
} ocl_upload_entry;

typedef struct ocl_backend {
    const ulna_host *host;
    ocl_device device;
    ocl_cache cache;
    ocl_programs programs;
    ocl_tuning tuning;
    ulna_memory_domain domain;

    bool fast_math;
    ocl_switch specialize, winograd, tensor_cores;

    /* These are used only while compiling, and hold what the steps refer to. */
    ocl_stream *uploads;
    ulna_arena arena;
    ocl_upload_entry *weights;
    size_t weight_count;
} ocl_backend;

static inline bool ocl_uses_tensor_cores(const ocl_backend *backend) {
    return backend->device.has_tensor_cores && backend->tensor_cores != OCL_OFF;
}

#endif

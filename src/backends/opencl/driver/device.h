/* Finding a device, and what it can do. */
#ifndef ULNA_OPENCL_DRIVER_DEVICE_H
#define ULNA_OPENCL_DRIVER_DEVICE_H

#include "backends/opencl/driver/errors.h"

typedef struct ocl_device {
    cl_platform_id platform;
    cl_device_id id;
    cl_context context; /* set by ocl_device_init() */
    char name[128], version[128], driver[128];
    cl_device_type type;
    cl_uint compute_units, cache_line_size;
    size_t group_limit; /* the most threads in a work group */
    cl_ulong local_size, buffer_limit;
    bool shares_host_memory, divides_exactly;
    bool builds_side_by_side; /* several threads may build programs at once */
    bool is_nvidia;
    bool has_tensor_cores; /* and NVIDIA's other instructions of that time, which kernels spell out
                            */
    bool has_khronos_dot, has_arm_dot;         /* products of four bytes */
    bool imports_host_memory, imports_dma_buf; /* by Arm's extension */
} ocl_device;

/* What the user has asked for. Any of these may be NULL. */
typedef struct ocl_device_request {
    const char *choice; /* "gpu", "cpu", a number in the list, or a part of a name */
    cl_context context;
    cl_device_id id;
} ocl_device_request;

/* Lists every device of every platform with its number, or says why there is none. */
ulna_status ocl_describe_devices(char *text, size_t capacity, ulna_error *error);

ulna_status ocl_device_init(ocl_device *device, ocl_device_request request, ulna_error *error);
void ocl_device_release(ocl_device *device);

/* A simulator claims to be of every type, and is treated as a GPU. */
static inline bool ocl_is_cpu_device(const ocl_device *device) {
    return (device->type & (CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU)) == CL_DEVICE_TYPE_CPU;
}

#endif

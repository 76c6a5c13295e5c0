#include "backends/opencl/driver/errors.h"

#include "base/numbers.h"

#define CAUSE(code, text)                                                                          \
    { code, text " (" #code ")" }

static const struct {
    cl_int code;
    const char *text;
} causes[] = {
    CAUSE(CL_DEVICE_NOT_AVAILABLE, "the device is busy or gone"),
    CAUSE(CL_COMPILER_NOT_AVAILABLE, "the driver has no compiler"),
    CAUSE(CL_MEM_OBJECT_ALLOCATION_FAILURE, "the device is out of memory"),
    CAUSE(CL_OUT_OF_RESOURCES, "the device is out of resources, or has faulted"),
    CAUSE(CL_OUT_OF_HOST_MEMORY, "the driver is out of memory"),
    CAUSE(CL_BUILD_PROGRAM_FAILURE, "the driver's compiler failed"),
    CAUSE(CL_INVALID_DEVICE, "the device is not valid, or not the context's"),
    CAUSE(CL_INVALID_CONTEXT, "the context is not valid"),
    CAUSE(CL_INVALID_COMMAND_QUEUE, "the queue is not valid"),
    CAUSE(CL_INVALID_MEM_OBJECT, "the buffer is not valid"),
    CAUSE(CL_INVALID_BUFFER_SIZE, "the device allows no buffer so large"),
    CAUSE(CL_INVALID_WORK_GROUP_SIZE, "the work group is too large for the device"),
};

bool ocl_is_out_of_memory(cl_int code) {
    return code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_HOST_MEMORY ||
           code == CL_INVALID_BUFFER_SIZE;
}

void ocl_explain(cl_int code, const char *action, ulna_error *error) {
    ulna_error_set(error, ULNA_ERROR_BACKEND, "cannot %s: OpenCL's error %d", action, code);
    for (size_t i = 0; i < ULNA_COUNT_OF(causes); i++)
        if (causes[i].code == code)
            ulna_error_set(error,
                           ocl_is_out_of_memory(code) ? ULNA_ERROR_MEMORY : ULNA_ERROR_BACKEND,
                           "cannot %s: %s", action, causes[i].text);
}

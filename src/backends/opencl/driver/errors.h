/* OpenCL's error codes as Ulna's errors. */
#ifndef ULNA_OPENCL_DRIVER_ERRORS_H
#define ULNA_OPENCL_DRIVER_ERRORS_H

#include <CL/cl.h>

#include "base/status.h"

/* Fills `error` with "cannot `action`: " and the cause. */
void ocl_explain(cl_int code, const char *action, ulna_error *error);
bool ocl_is_out_of_memory(cl_int code);

static inline ulna_status ocl_check(cl_int code, const char *action, ulna_error *error) {
    if (code == CL_SUCCESS)
        return ULNA_OK;
    ocl_explain(code, action, error);
    return ocl_is_out_of_memory(code) ? ULNA_ERROR_MEMORY : ULNA_ERROR_BACKEND;
}

#endif

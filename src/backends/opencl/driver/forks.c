#include "backends/opencl/driver/forks.h"

ulna_status ocl_refuse_if_forked(ulna_error *error) {
    if (!ulna_is_forked())
        return ULNA_OK;
    return ulna_fail(error, ULNA_ERROR_BACKEND,
                     "OpenCL cannot be used in a forked child of a process that has used it; fork "
                     "before the first use, or spawn a new process");
}

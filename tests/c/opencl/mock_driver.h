/* Stands between the plug-in and OpenCL, to count calls, to fail, and to play other hardware. */
#ifndef ULNA_TESTS_OPENCL_MOCK_DRIVER_H
#define ULNA_TESTS_OPENCL_MOCK_DRIVER_H

#include <CL/cl.h>
#include <stdbool.h>

typedef struct mock_driver {
    bool fails_to_build;
    bool is_out_of_memory;
    bool has_gpu_last;    /* on a platform of its own; it can only be listed */
    bool imports_dma_buf; /* by Arm's extension, which takes any file that can be mapped */
    bool has_own_memory;
    int wait_count, argument_count, import_count;
} mock_driver;

extern mock_driver mock;

#endif

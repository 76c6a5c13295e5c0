/* Stands between the plug-in and OpenCL, to count calls, to fail, and to play other hardware. */
#ifndef ULNA_TESTS_OPENCL_MOCK_DRIVER_H
#define ULNA_TESTS_OPENCL_MOCK_DRIVER_H

#include <CL/cl.h>
#include <stdbool.h>

typedef struct mock_driver {
    bool fails_to_build;
    bool is_out_of_memory;
    bool has_gpu_last; /* on a platform of its own; it can only be listed */
    bool has_own_memory;
    /* It has cl_arm_import_memory 1.0.0, so the queue cannot read, write or copy what is imported.
     * That takes any file that can be mapped for a dma-buf. */
    bool has_arm_imports;
    bool lacks_consistency_property;
    bool has_dma_bufs;  /* the system says that every file is one */
    size_t group_limit; /* of each kernel, unless it is 0 */
    int wait_count, argument_count;
    int import_count, consistent_import_count, host_import_count;
} mock_driver;

extern mock_driver mock;

#endif

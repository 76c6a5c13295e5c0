/* A session's queue of commands. The functions on `void *` are those of ulna_memory_domain. */
#ifndef ULNA_OPENCL_DRIVER_STREAM_H
#define ULNA_OPENCL_DRIVER_STREAM_H

#include "backends/opencl/driver/staging.h"

/* An int32 on the device that a kernel sets when an index is out of range. */
typedef struct ocl_error_flag {
    cl_mem memory;
    cl_int value;
    const char *node_name;
    struct ocl_error_flag *next;
} ocl_error_flag;

typedef struct ocl_stream {
    const ocl_device *device;
    cl_command_queue queue; /* one of the next two */
    cl_command_queue main_queue, timed_queue;
    cl_event event;                      /* of the last command, while the timer runs */
    uint64_t timed_ns;                   /* of those before it */
    size_t queued_count, transfer_count; /* since the last wait */
    ocl_error_flag *error_flags;         /* to check at the next wait */
    ocl_staging staging;
    cl_kernel copier; /* made when it is first needed */
} ocl_stream;

/* `queue` is the user's, or NULL. */
ulna_status ocl_stream_create(const ocl_device *device, cl_command_queue queue,
                              ocl_stream **created, ulna_error *error);
void ocl_stream_destroy(void *stream);

/* Call this once for each command, and give it the result as its event. */
cl_event *ocl_stream_event(ocl_stream *stream);
/* Makes the next wait fail if the commands so far have set the flag. */
ulna_status ocl_stream_watch(ocl_stream *stream, ocl_error_flag *error_flag, ulna_error *error);

ulna_status ocl_stream_transfer(void *stream, const ulna_transfer *transfer, ulna_error *error);
ulna_status ocl_stream_wait(void *stream, ulna_error *error);
void ocl_stream_start_timer(void *stream);
uint64_t ocl_stream_stop_timer(void *stream);

#endif

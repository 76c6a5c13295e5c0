#include "backends/opencl/driver/stream.h"

#include <stdlib.h>

#include "backends/opencl/driver/copies.h"
#include "backends/opencl/driver/forks.h"
#include "backends/opencl/driver/memory.h"

enum {
    /* Mobile drivers hold commands back until a flush, and the GPU would idle meanwhile. */
    COMMANDS_PER_FLUSH = 24
};

static ulna_status adopt_queue(const ocl_device *device, cl_command_queue queue,
                               ulna_error *error) {
    cl_context context = NULL;
    cl_device_id id = NULL;
    cl_command_queue_properties properties = 0;
    clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL);
    clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof id, &id, NULL);
    clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL);
    if (context != device->context || id != device->id)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT,
                         "the queue is not of the model's context and device; give the model those "
                         "as the handles 'opencl.context' and 'opencl.device'");
    if (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "the queue must run its commands in order");
    return ocl_check(clRetainCommandQueue(queue), "retain the queue", error);
}

ulna_status ocl_stream_create(const ocl_device *device, cl_command_queue queue,
                              ocl_stream **created, ulna_error *error) {
    ULNA_TRY(ocl_refuse_if_forked(error));
    cl_int code = CL_SUCCESS;
    if (queue)
        ULNA_TRY(adopt_queue(device, queue, error));
    else
        queue = clCreateCommandQueue(device->context, device->id, 0, &code);
    ULNA_TRY(ocl_check(code, "make a queue", error));
    *created = malloc(sizeof **created);
    if (!*created) {
        clReleaseCommandQueue(queue);
        return ulna_out_of_memory(error);
    }
    **created = (ocl_stream){.device = device, .queue = queue, .main_queue = queue};
    return ULNA_OK;
}

void ocl_stream_destroy(void *stream) {
    ocl_stream *s = stream;
    if (ulna_is_forked())
        return;
    if (s->copier)
        clReleaseKernel(s->copier);
    ocl_staging_release(&s->staging, s->main_queue);
    clReleaseCommandQueue(s->main_queue);
    if (s->timed_queue)
        clReleaseCommandQueue(s->timed_queue);
    free(s);
}

static void add_last_time(ocl_stream *stream) {
    if (!stream->event)
        return;
    cl_ulong start = 0, end = 0;
    clWaitForEvents(1, &stream->event);
    clGetEventProfilingInfo(stream->event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
    clGetEventProfilingInfo(stream->event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
    clReleaseEvent(stream->event);
    stream->event = NULL;
    stream->timed_ns += end > start ? end - start : 0;
}

cl_event *ocl_stream_event(ocl_stream *stream) {
    if (++stream->queued_count % COMMANDS_PER_FLUSH == 0 && stream->device->shares_host_memory)
        clFlush(stream->queue);
    if (stream->queue != stream->timed_queue)
        return NULL;
    add_last_time(stream);
    return &stream->event;
}

ulna_status ocl_stream_watch(ocl_stream *stream, ocl_error_flag *error_flag, ulna_error *error) {
    ULNA_TRY(
        ocl_check(clEnqueueReadBuffer(stream->queue, error_flag->memory, CL_FALSE, 0,
                                      sizeof error_flag->value, &error_flag->value, 0, NULL, NULL),
                  "read from the device", error));
    error_flag->next = stream->error_flags;
    stream->error_flags = error_flag;
    return ULNA_OK;
}

/* A copy between a buffer and the memory that it was made from is the standard way to synchronize
 * the two, and moves nothing where they are one. */
ulna_status ocl_stream_transfer(void *stream, const ulna_transfer *transfer, ulna_error *error) {
    ocl_stream *s = stream;
    const ulna_transfer *t = transfer;
    ULNA_TRY(ocl_refuse_if_forked(error));
    if (t->is_shared && !ocl_may_be_mirrored(t->memory))
        return ULNA_OK;
    void *host = s->device->shares_host_memory ? t->host : ocl_stage(&s->staging, t);
    s->transfer_count++;
    ocl_place place = {t->memory, t->offset};
    return t->to_domain ? ocl_write(s, place, host, t->size, error)
                        : ocl_read(s, host, place, t->size, error);
}

ulna_status ocl_stream_wait(void *stream, ulna_error *error) {
    ocl_stream *s = stream;
    ULNA_TRY(ocl_refuse_if_forked(error));
    ulna_status status = ocl_check(clFinish(s->queue), "finish the device's work", error);
    for (ocl_error_flag *error_flag = s->error_flags; error_flag && status != ULNA_ERROR_BACKEND;
         error_flag = error_flag->next) {
        if (!error_flag->value)
            continue;
        status = ulna_fail(error, ULNA_ERROR_INVALID, "an index for node '%s' is out of range",
                           error_flag->node_name);
        clEnqueueWriteBuffer(s->queue, error_flag->memory, CL_TRUE, 0, sizeof(cl_int), &(cl_int){0},
                             0, NULL, NULL);
    }
    /* Streams that only ever copy, such as those for weights, do without staging. */
    ocl_staging_complete(&s->staging, s->device, s->queue,
                         status == ULNA_OK && s->queued_count > s->transfer_count);
    s->error_flags = NULL;
    s->queued_count = s->transfer_count = 0;
    return status;
}

/* Profiling slows a queue, so timed commands have one of their own. If that cannot be made, all
 * times are 0. */
void ocl_stream_start_timer(void *stream) {
    ocl_stream *s = stream;
    if (ulna_is_forked())
        return;
    clFinish(s->main_queue);
    s->timed_ns = 0;
    if (!s->timed_queue)
        s->timed_queue = clCreateCommandQueue(s->device->context, s->device->id,
                                              CL_QUEUE_PROFILING_ENABLE, NULL);
    s->queue = s->timed_queue ? s->timed_queue : s->main_queue;
}

uint64_t ocl_stream_stop_timer(void *stream) {
    ocl_stream *s = stream;
    if (ulna_is_forked())
        return 0;
    add_last_time(s);
    s->queue = s->main_queue;
    return s->timed_ns;
}

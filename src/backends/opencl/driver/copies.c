#include "backends/opencl/driver/copies.h"

#include "backends/opencl/driver/kernels.h"
#include "backends/opencl/driver/memory.h"

static ulna_status build_copier(ocl_stream *stream, ulna_error *error) {
    const char *source = ocl_source_copy;
    const ocl_device *device = stream->device;
    cl_int code = CL_SUCCESS;
    cl_program program = clCreateProgramWithSource(device->context, 1, &source, NULL, &code);
    if (code == CL_SUCCESS)
        code = clBuildProgram(program, 1, &device->id, NULL, NULL, NULL);
    if (code == CL_SUCCESS)
        stream->copier = clCreateKernel(program, "copy", &code);
    if (program)
        clReleaseProgram(program);
    return ocl_check(code, "build the kernel that copies imported memory", error);
}

static cl_int set_place(cl_kernel kernel, cl_uint first_argument, ocl_place place) {
    cl_ulong offset = place.offset;
    cl_int code = clSetKernelArg(kernel, first_argument, sizeof place.memory, &place.memory);
    return code == CL_SUCCESS ? clSetKernelArg(kernel, first_argument + 1, sizeof offset, &offset)
                              : code;
}

static ulna_status copy_by_kernel(ocl_stream *stream, ocl_place target, ocl_place source,
                                  size_t size, ulna_error *error) {
    if (!stream->copier)
        ULNA_TRY(build_copier(stream, error));
    cl_int code = set_place(stream->copier, 0, target);
    if (code == CL_SUCCESS)
        code = set_place(stream->copier, 2, source);
    if (code == CL_SUCCESS)
        code = clEnqueueNDRangeKernel(stream->queue, stream->copier, 1, NULL, &size, NULL, 0, NULL,
                                      ocl_stream_event(stream));
    return ocl_check(code, "copy imported memory", error);
}

static bool needs_kernel(const ocl_stream *stream, cl_int code) {
    const ocl_device *device = stream->device;
    return code == CL_INVALID_OPERATION && (device->imports_host_memory || device->imports_dma_buf);
}

ulna_status ocl_write(ocl_stream *stream, ocl_place target, const void *source, size_t size,
                      ulna_error *error) {
    cl_int code = clEnqueueWriteBuffer(stream->queue, target.memory, CL_FALSE, target.offset, size,
                                       source, 0, NULL, ocl_stream_event(stream));
    if (!needs_kernel(stream, code))
        return ocl_check(code, "write to the device", error);
    ocl_place between = {0};
    ULNA_TRY(ocl_allocate(stream->device, size, source, &between.memory, error));
    ulna_status status = copy_by_kernel(stream, target, between, size, error);
    clReleaseMemObject(between.memory); /* it lasts until the queue is done with it */
    return status;
}

static cl_int enqueue_read(ocl_stream *stream, void *target, ocl_place source, size_t size) {
    return clEnqueueReadBuffer(stream->queue, source.memory, CL_FALSE, source.offset, size, target,
                               0, NULL, ocl_stream_event(stream));
}

ulna_status ocl_read(ocl_stream *stream, void *target, ocl_place source, size_t size,
                     ulna_error *error) {
    cl_int code = enqueue_read(stream, target, source, size);
    if (needs_kernel(stream, code)) {
        ocl_place between = {0};
        ULNA_TRY(ocl_allocate(stream->device, size, NULL, &between.memory, error));
        ulna_status status = copy_by_kernel(stream, between, source, size, error);
        if (status == ULNA_OK)
            code = enqueue_read(stream, target, between, size);
        clReleaseMemObject(between.memory);
        ULNA_TRY(status);
    }
    return ocl_check(code, "read from the device", error);
}

ulna_status ocl_copy(ocl_stream *stream, ocl_place target, ocl_place source, size_t size,
                     ulna_error *error) {
    cl_int code = clEnqueueCopyBuffer(stream->queue, source.memory, target.memory, source.offset,
                                      target.offset, size, 0, NULL, ocl_stream_event(stream));
    return needs_kernel(stream, code) ? copy_by_kernel(stream, target, source, size, error)
                                      : ocl_check(code, "copy on the device", error);
}

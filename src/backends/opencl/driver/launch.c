#include "backends/opencl/driver/launch.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

#include "backends/opencl/driver/memory.h"
#include "base/float16.h"
#include "ops/matrix/kv_cache.h"

enum {
    FIRST_CAPACITY = 2048 /* holds the definitions of most launches */
};

void ocl_launch_begin(ocl_launch *launch, const ocl_kernel *kernel, int lanes,
                      bool is_specialized) {
    *launch = (ocl_launch){
        .kernel = kernel,
        .definitions = malloc(FIRST_CAPACITY),
        .definitions_capacity = FIRST_CAPACITY,
        .lanes = lanes,
        .is_specialized = is_specialized,
        .number_count = OCL_MAX_OPERANDS,
        .global = {1, 1, 1},
        .local = {1, 1, 1},
    };
    ocl_define(launch, "LANES", lanes);
}

static void grow_definitions(ocl_launch *launch, size_t capacity) {
    char *grown = realloc(launch->definitions, capacity);
    if (!grown)
        free(launch->definitions);
    launch->definitions = grown;
    launch->definitions_capacity = capacity;
}

void ocl_print(ocl_launch *launch, const char *format, ...) {
    while (launch->definitions) {
        const size_t used = launch->definitions_size, room = launch->definitions_capacity - used;
        va_list arguments;
        va_start(arguments, format);
        const size_t length =
            (size_t)vsnprintf(launch->definitions + used, room, format, arguments);
        va_end(arguments);
        if (length < room) {
            launch->definitions_size += length;
            return;
        }
        grow_definitions(launch, 2 * (used + length));
    }
}

/* Passes a number as an argument, unless a literal is wanted or there is no more room. */
static ocl_expression number(ocl_launch *launch, const char *conversion, cl_int value,
                             bool is_literal) {
    ocl_expression term;
    if (is_literal || launch->number_count == OCL_MAX_NUMBERS) {
        snprintf(term.text, sizeof term.text, "%s((int)%d)", conversion, value);
    } else {
        snprintf(term.text, sizeof term.text, "%s(j.numbers.at[%zu])", conversion,
                 launch->number_count);
        launch->numbers[launch->number_count++] = value;
    }
    return term;
}

ocl_expression ocl_integer(ocl_launch *launch, int64_t value) {
    return number(launch, "", (cl_int)value, launch->is_specialized);
}

/* A literal would gain nothing, and quantized layers of one shape could not share a program. */
ocl_expression ocl_real(ocl_launch *launch, float value) {
    return number(launch, "as_float", (cl_int)ulna_float_to_bits(value), false);
}

ocl_expression ocl_macro_name(const char *prefix, const char *name) {
    ocl_expression macro;
    snprintf(macro.text, sizeof macro.text, "%s_%s", prefix, name);
    return macro;
}

void ocl_define(ocl_launch *launch, const char *name, int64_t value) {
    ocl_print(launch, "#define %s %" PRId64 "\n", name, value);
}

void ocl_define_size(ocl_launch *launch, const char *name, int64_t value) {
    ocl_print(launch, "#define %s %s\n", name, ocl_integer(launch, value).text);
}

void ocl_define_real(ocl_launch *launch, const char *name, float value) {
    ocl_print(launch, "#define %s %s\n", name, ocl_real(launch, value).text);
}

void ocl_add_operand(ocl_launch *launch, const char *name, ocl_operand operand) {
    if (operand.location == OCL_ABSENT)
        return;
    ocl_print(launch, "#define HAS_%s\n", name);
    /* Each buffer among a kernel's arguments makes it slower to start. */
    size_t owner = 0;
    while (owner < launch->operand_count &&
           (!operand.buffer || launch->operands[owner].buffer != operand.buffer))
        owner++;
    launch->owners[launch->operand_count] = owner;
    launch->names[launch->operand_count] = name;
    launch->operands[launch->operand_count++] = operand;
}

ulna_status ocl_add_table(ocl_launch *launch, const ocl_device *device, const void *bytes,
                          size_t size, ulna_error *error) {
    ULNA_TRY(ocl_allocate(device, size, bytes, &launch->table, error));
    ocl_add_operand(launch, "table", (ocl_operand){OCL_BUFFER, .buffer = launch->table});
    return ULNA_OK;
}

void ocl_launch_groups(ocl_launch *launch, int64_t groups, int64_t threads) {
    ocl_define(launch, "THREADS", threads);
    launch->global[0] = (size_t)(groups * threads);
    launch->local[0] = (size_t)threads;
}

static void print_operand(ocl_launch *launch, size_t index) {
    const ocl_operand *operand = &launch->operands[index];
    ocl_print(launch, " AS(%s, buffer%zu, %zu, %d, ", launch->names[index], launch->owners[index],
              index, operand->type);
    if (operand->scale == 0) {
        ocl_print(launch, "1, 1, 0)");
        return;
    }
    ocl_print(launch, "%s, ", operand->scale == 1 ? "1" : ocl_real(launch, operand->scale).text);
    ocl_print(launch, "%s, ", ocl_real(launch, 1 / operand->scale).text);
    ocl_print(launch, "%s)", ocl_real(launch, (float)operand->zero_point).text);
}

ulna_status ocl_launch_end(ocl_launch *launch, ulna_error *error) {
    ocl_print(launch, "#define BUFFERS");
    for (size_t i = 0; i < launch->operand_count; i++)
        if (launch->owners[i] == i)
            ocl_print(launch, " , global uint4 *buffer%zu", i);
    ocl_print(launch, "\n#define OPERANDS(AS)");
    int64_t types = 0;
    for (size_t i = 0; i < launch->operand_count; i++) {
        print_operand(launch, i);
        types |= launch->operands[i].type ? INT64_C(1) << launch->operands[i].type : 0;
    }
    ocl_print(launch, "\n#define NUMBER_COUNT %zu\n", launch->number_count);
    ocl_define(launch, "TYPES", types);
    launch->is_ended = true;
    return launch->definitions ? ULNA_OK : ulna_out_of_memory(error);
}

static cl_mem locate(const ocl_operand *operand, const ulna_step_call *call, size_t *offset) {
    *offset = operand->offset;
    if (operand->location == OCL_BUFFER)
        return operand->buffer;
    if (operand->location == OCL_KV_CACHE)
        return call->kv_cache->memory;
    if (operand->location == OCL_SCRATCH) {
        *offset += call->scratch_offset;
        return call->scratch_memory;
    }
    const ulna_value *value =
        (operand->location == OCL_INPUT ? call->inputs : call->outputs)[operand->index];
    *offset += value->offset;
    return value->memory;
}

ulna_status ocl_launch_load(ocl_launch *launch, const ocl_device *device, cl_program program,
                            size_t *group_limit, ulna_error *error) {
    cl_int code = CL_SUCCESS;
    launch->handle = clCreateKernel(program, launch->kernel->name, &code);
    /* NVIDIA's compiler fits a kernel's registers to its required group size, while its driver
     * may still answer with a lower limit. */
    *group_limit = device->group_limit;
    if (code == CL_SUCCESS && !device->is_nvidia)
        code = clGetKernelWorkGroupInfo(launch->handle, device->id, CL_KERNEL_WORK_GROUP_SIZE,
                                        sizeof *group_limit, group_limit, NULL);
    return ocl_check(code, "make a kernel", error);
}

ulna_status ocl_launch_bind(ocl_launch *launch, const ulna_step_call *call, ulna_error *error) {
    cl_int code = CL_SUCCESS;
    for (cl_uint i = 0, argument = 1; i < launch->operand_count && code == CL_SUCCESS; i++) {
        size_t offset = 0;
        cl_mem memory = locate(&launch->operands[i], call, &offset);
        launch->numbers[i] = (cl_int)(offset / OCL_VECTOR_SIZE);
        if (launch->owners[i] == i)
            code = clSetKernelArg(launch->handle, argument++, sizeof memory, &memory);
    }
    if (code == CL_SUCCESS)
        code = clSetKernelArg(launch->handle, 0, launch->number_count * sizeof(cl_int),
                              launch->numbers);
    return ocl_check(code, "set a kernel's arguments", error);
}

ulna_status ocl_launch_run(ocl_launch *launch, ocl_stream *stream, ulna_error *error) {
    ULNA_TRY(
        ocl_check(clEnqueueNDRangeKernel(stream->queue, launch->handle, 3, NULL, launch->global,
                                         launch->local, 0, NULL, ocl_stream_event(stream)),
                  "start a kernel", error));
    return launch->error_flag.node_name ? ocl_stream_watch(stream, &launch->error_flag, error)
                                        : ULNA_OK;
}

void ocl_launch_release(ocl_launch *launch) {
    free(launch->definitions);
    if (launch->handle)
        clReleaseKernel(launch->handle);
    if (launch->table)
        clReleaseMemObject(launch->table);
}

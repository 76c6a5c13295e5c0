/* Making a step's launch list, and the helpers with which rules add to it. */
#include <stdlib.h>

#include "backends/opencl/step.h"
#include "backends/opencl/steps/words.h"
#include "graph/element.h"
#include "ops/matrix/kv_cache.h"

enum {
    SCRATCH_ALIGNMENT = 128, /* the largest cache line of any device */
    /* Four of NVIDIA's warps. Mobile GPUs allow more than 64 threads only to kernels that use few
     * registers. */
    NVIDIA_GROUP_SIZE = 128,
    OTHER_GROUP_SIZE = 64,
};

bool ocl_is_real(const ulna_tensor *tensor) {
    size_t bits = ulna_type_bits(tensor->type);
    return tensor->type == ULNA_FLOAT32 || tensor->type == ULNA_FLOAT16 ||
           (tensor->quant.count == 1 && (bits == 8 || bits == 16));
}

ulna_value ocl_value_of(const ocl_launch_list *list, const ulna_tensor *tensor) {
    return list->call ? list->call->values[tensor->id] : ulna_tensor_value(tensor);
}

ulna_shape ocl_shape_of(const ocl_launch_list *list, const ulna_tensor *tensor) {
    return ocl_value_of(list, tensor).shape;
}

void ocl_read_inputs(const ocl_launch_list *list, const ulna_node *node, ocl_inputs *inputs) {
    *inputs = (ocl_inputs){0};
    for (size_t i = 0; i < node->input_count && i < ULNA_COUNT_OF(inputs->at); i++) {
        if (!node->inputs[i])
            continue;
        inputs->values[i] = ocl_value_of(list, node->inputs[i]);
        inputs->at[i] = &inputs->values[i];
    }
}

static ocl_operand operand_at(const ocl_launch_list *list, size_t index) {
    const ocl_step *step = list->step;
    const ulna_tensor *tensor = step->operands[index];
    ulna_shape shape = ocl_shape_of(list, tensor);
    bool is_input = index < step->input_count;
    return (ocl_operand){
        .location = is_input ? OCL_INPUT : OCL_OUTPUT,
        .index = is_input ? index : index - step->input_count,
        .size = ulna_type_bytes(step->types[index], ulna_shape_count(&shape)),
        .type = step->types[index],
        .scale = tensor->quant.count ? tensor->quant.scales[0] : 0,
        .zero_point = tensor->quant.count ? tensor->quant.zero_points[0] : 0,
    };
}

ocl_operand ocl_operand_of(const ocl_launch_list *list, const ulna_tensor *tensor) {
    for (size_t i = 0; i < list->step->input_count + list->step->output_count; i++)
        if (list->step->operands[i] == tensor)
            return operand_at(list, i);
    return (ocl_operand){OCL_ABSENT};
}

ocl_operand ocl_result_of(const ocl_launch_list *list) {
    return operand_at(list, list->step->input_count);
}

static ulna_status check_count(int64_t count, ulna_error *error) {
    if (count >= 0 && count <= OCL_MAX_ELEMENTS)
        return ULNA_OK;
    return ulna_fail(error, ULNA_ERROR_LIMIT,
                     "the opencl back end takes tensors of at most %d elements", OCL_MAX_ELEMENTS);
}

ulna_status ocl_allocate_scratch(ocl_launch_list *list, int64_t count, ocl_operand *scratch) {
    ULNA_TRY(check_count(count, list->error));
    *scratch = (ocl_operand){OCL_SCRATCH, .offset = list->scratch_size,
                             .size = (size_t)count * sizeof(float), .type = ULNA_FLOAT32};
    list->scratch_size += (size_t)ulna_round_up((int64_t)scratch->size, SCRATCH_ALIGNMENT);
    return ULNA_OK;
}

/* A CPU device takes long to build each program, and gains little from literal sizes. */
static bool specializes(const ocl_step *step) {
    const ocl_backend *backend = step->backend;
    if (backend->specialize != OCL_AUTO)
        return backend->specialize == OCL_ON;
    return step->is_static && !ocl_is_cpu_device(&backend->device);
}

ulna_status ocl_add_launch(ocl_launch_list *list, const ocl_kernel *kernel, int lanes,
                           ocl_launch **launch) {
    *launch = malloc(sizeof **launch);
    if (!*launch)
        return ulna_out_of_memory(list->error);
    ocl_launch_begin(*launch, kernel, lanes, specializes(list->step));
    const ocl_backend *backend = list->step->backend;
    ocl_define(*launch, "HAS_PTX", backend->device.has_tensor_cores);
    /* The standard says nothing of how coarse native functions may be, and NVIDIA does. */
    ocl_define(*launch, "USES_NATIVE_MATH", backend->fast_math && backend->device.is_nvidia);
    *(list->last ? &list->last->next : &list->first) = *launch;
    list->last = *launch;
    return ULNA_OK;
}

void ocl_prefer_shared_program(const ocl_launch_list *list, ocl_launch *launch) {
    launch->is_specialized = list->step->backend->specialize == OCL_ON;
    launch->prefers_sharing = !launch->is_specialized;
}

int64_t ocl_default_group_size(const ocl_launch_list *list) {
    int64_t threads = list->step->backend->device.is_nvidia ? NVIDIA_GROUP_SIZE : OTHER_GROUP_SIZE;
    while (threads > 1 && threads > (int64_t)list->group_limit)
        threads /= 2;
    return threads;
}

ulna_status ocl_add_flat_launch(ocl_launch_list *list, const ocl_kernel *kernel, int lanes,
                                int64_t count, ocl_launch **launch) {
    int64_t threads = ocl_default_group_size(list);
    ULNA_TRY(ocl_add_launch(list, kernel, lanes, launch));
    ocl_define_size(*launch, "COUNT", count);
    ocl_launch_groups(*launch, ulna_divide_up(count / lanes, threads), threads);
    return ULNA_OK;
}

static ulna_status define_launches(ocl_launch_list *list) {
    const ocl_step *step = list->step;
    int64_t results = 0;
    for (size_t i = 0; i < step->input_count + step->output_count; i++) {
        ulna_shape shape = ocl_shape_of(list, step->operands[i]);
        ULNA_TRY(
            check_count(ulna_shape_count(&shape) * ocl_words_of(step->operands[i]), list->error));
        results += i < step->input_count ? 0 : ulna_shape_count(&shape);
    }
    if (results > 0)
        ULNA_TRY(step->rule->add_launches(list));
    for (ocl_launch *launch = list->first; launch; launch = launch->next)
        if (!launch->is_ended)
            ULNA_TRY(ocl_launch_end(launch, list->error));
    return ULNA_OK;
}

/* Builds the kernels. Lowers `group_limit` if one cannot have work groups as large as its launch
 * wants. */
static ulna_status load_kernels(const ocl_launch_list *list, size_t *group_limit) {
    ocl_backend *backend = list->step->backend;
    for (ocl_launch *launch = list->first; launch; launch = launch->next) {
        cl_program program = NULL;
        size_t allowed = 0, wanted = launch->local[0];
        ULNA_TRY(
            ocl_programs_get(&backend->programs, ocl_source_of(launch), &program, list->error));
        ULNA_TRY(ocl_launch_load(launch, &backend->device, program, &allowed, list->error));
        if (wanted <= allowed)
            continue;
        if (allowed == 0 || allowed >= list->group_limit)
            return ulna_fail(list->error, ULNA_ERROR_BACKEND,
                             "kernel '%s' needs work groups of %zu threads, but %s allows it %zu",
                             launch->kernel->name, wanted, backend->device.name, allowed);
        *group_limit = allowed;
        break;
    }
    return ULNA_OK;
}

/* A kernel's own limit is known only once it is built, so a list may take several tries. */
ulna_status ocl_build_launch_list(ocl_launch_list *list) {
    const ocl_launch_list blank = {.step = list->step, .call = list->call, .error = list->error};
    for (size_t group_limit = list->step->backend->device.group_limit;;) {
        list->group_limit = group_limit;
        list->cache_type =
            list->call && list->call->kv_cache ? list->call->kv_cache->type : ULNA_FLOAT32;
        ULNA_TRY(define_launches(list));
        ULNA_TRY(load_kernels(list, &group_limit));
        if (group_limit == list->group_limit)
            return ULNA_OK;
        ocl_release_launch_list(list);
        *list = blank;
        list->first = NULL; /* as it is already, but clang-tidy cannot see that */
    }
}

void ocl_release_launch_list(ocl_launch_list *list) {
    for (ocl_launch *launch = list->first, *next; launch; launch = next) {
        next = launch->next;
        ocl_launch_release(launch);
        free(launch);
    }
    *list = (ocl_launch_list){0};
}

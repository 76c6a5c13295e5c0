/* How a step is reshaped, bound and run in a session. Its state there is its launch list. */
#include "backends/opencl/step.h"

#include "backends/opencl/driver/copies.h"
#include "backends/opencl/driver/forks.h"
#include "ops/matrix/cached_attention.h"

static void release_state(ulna_step_call *call) {
    if (!ulna_is_forked())
        ocl_release_launch_list(call->state);
}

static ulna_status reshape(ulna_step_call *call) {
    const ocl_step *step = call->compiled;
    ocl_launch_list *list = call->state;
    ULNA_TRY(ocl_refuse_if_forked(call->error));
    ocl_release_launch_list(list);
    *list = (ocl_launch_list){.step = step, .call = call, .error = call->error};
    for (size_t i = 0; i < step->output_count; i++) {
        const ulna_tensor *output = step->operands[step->input_count + i];
        ocl_operand stored = ocl_operand_of(list, output);
        if (stored.type != output->type)
            call->host->store_privately(call, call->outputs[i], stored.size);
    }
    ULNA_TRY(ocl_build_launch_list(list));
    call->scratch_size = list->scratch_size;
    return ULNA_OK;
}

static ulna_status bind(ulna_step_call *call) {
    const ocl_launch_list *list = call->state;
    ULNA_TRY(ocl_refuse_if_forked(call->error));
    for (ocl_launch *launch = list->first; launch; launch = launch->next)
        ULNA_TRY(ocl_launch_bind(launch, call, call->error));
    return ULNA_OK;
}

static ulna_status copy_unless_shared(const ulna_step_call *call, size_t size) {
    const ulna_value *x = call->inputs[0], *y = call->outputs[0];
    if (x->memory == y->memory && x->offset == y->offset)
        return ULNA_OK;
    return ocl_copy(call->stream, (ocl_place){y->memory, y->offset},
                    (ocl_place){x->memory, x->offset}, size, call->error);
}

/* A cache may get another type, or grow, with no reshape. The scratch depends on neither. */
static ulna_status follow_cache(ulna_step_call *call) {
    ocl_launch_list *list = call->state;
    const ulna_kv_cache *cache = call->kv_cache;
    const ocl_step *step = call->compiled;
    const int64_t tokens = call->values[step->node->outputs[0]->id].shape.dims[ULNA_CACHED_TOKENS];
    if (ulna_kv_cache_size(cache, cache->length + tokens) >
        OCL_MAX_ELEMENTS * ulna_kv_element_size(cache->type))
        return ulna_fail(call->error, ULNA_ERROR_LIMIT,
                         "the opencl back end takes caches of at most %d elements",
                         OCL_MAX_ELEMENTS);
    if (list->cache_type == cache->type)
        return ULNA_OK;
    ocl_release_launch_list(list);
    *list = (ocl_launch_list){.step = call->compiled, .call = call, .error = call->error};
    ulna_status status = ocl_build_launch_list(list);
    status = status == ULNA_OK ? bind(call) : status;
    if (status != ULNA_OK)
        ocl_release_launch_list(list);
    return status;
}

static ulna_status run(ulna_step_call *call) {
    const ocl_launch_list *list = call->state;
    ULNA_TRY(ocl_refuse_if_forked(call->error));
    if (call->kv_cache)
        ULNA_TRY(follow_cache(call));
    if (list->is_view)
        return copy_unless_shared(call, ocl_result_of(list).size);
    for (ocl_launch *launch = list->first; launch; launch = launch->next)
        ULNA_TRY(ocl_launch_run(launch, call->stream, call->error));
    return ULNA_OK;
}

bool ocl_step_covers(const ocl_step *step, const ulna_node *node) {
    for (size_t i = 0; i < step->node_count; i++)
        if (step->nodes[i] == node)
            return true;
    return false;
}

void ocl_add_feeder(ocl_step *step, const ulna_node *node) {
    for (size_t i = step->node_count++; i > 0; i--)
        step->nodes[i] = step->nodes[i - 1];
    step->nodes[0] = node;
}

ulna_status ocl_add_step(const ocl_compiler *compiler, const ocl_step *step) {
    ulna_step_desc desc = {
        .size = sizeof desc,
        .kernel = step->kernel,
        .nodes = step->nodes,
        .node_count = step->node_count,
        .inputs = step->operands,
        .input_count = step->input_count,
        .outputs = step->operands + step->input_count,
        .output_count = step->output_count,
        .compiled = step,
        .state_size = sizeof(ocl_launch_list),
        .reshape = reshape,
        .bind = bind,
        .run = run,
        .release_state = release_state,
    };
    return step->backend->host->add_step(compiler->host_compiler, &desc, compiler->error);
}

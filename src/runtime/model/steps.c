/* Recording the steps that back ends and the runtime make. */
#include <stdio.h>
#include <string.h>

#include "base/interruption.h"
#include "ops/matrix/cached_attention.h"
#include "runtime/model.h"

static ulna_status check_operands(const ulna_graph *graph, const ulna_step_desc *desc,
                                  ulna_error *error) {
    for (size_t i = 0; i < desc->input_count; i++)
        if (!desc->inputs || (desc->inputs[i] && desc->inputs[i]->graph != graph))
            return ulna_fail(error, ULNA_ERROR_BACKEND, "step '%s' cannot read its input %zu",
                             desc->kernel, i);
    for (size_t i = 0; i < desc->output_count; i++)
        if (!desc->outputs || !desc->outputs[i] || desc->outputs[i]->graph != graph ||
            !desc->outputs[i]->producer)
            return ulna_fail(error, ULNA_ERROR_BACKEND, "step '%s' cannot write its output %zu",
                             desc->kernel, i);
    return ULNA_OK;
}

/* Makes a step with a deep copy of the description. Returns NULL if memory runs out. */
static ulna_step *make_step(ulna_compiler *compiler, const ulna_step_desc *desc,
                            ulna_step_kind kind) {
    ulna_arena *arena = &compiler->model->arena;
    ulna_step *step = ULNA_NEW(arena, ulna_step, 1);
    if (!step)
        return NULL;
    *step = (ulna_step){.desc = *desc, .kind = kind, .unplaced_nodes = desc->node_count};
    step->desc.kernel = ulna_arena_text(arena, desc->kernel, strlen(desc->kernel));
    step->desc.nodes = ulna_arena_copy(arena, desc->nodes, desc->node_count, sizeof(void *));
    step->desc.inputs = ulna_arena_copy(arena, desc->inputs, desc->input_count, sizeof(void *));
    step->desc.outputs = ulna_arena_copy(arena, desc->outputs, desc->output_count, sizeof(void *));
    step->input_slots = ULNA_NEW(arena, size_t, desc->input_count);
    step->output_slots = ULNA_NEW(arena, size_t, desc->output_count);
    step->info = (ulna_step_info){
        .backend = compiler->assignee ? compiler->assignee->backend->name : "runtime",
        .kernel = step->desc.kernel,
        .nodes = step->desc.nodes,
        .node_count = desc->node_count,
    };
    bool is_whole = step->desc.kernel && step->desc.nodes && step->desc.inputs &&
                    step->desc.outputs && step->input_slots && step->output_slots;
    return is_whole ? step : NULL;
}

static ulna_status record(ulna_compiler *compiler, const ulna_step_desc *desc, ulna_step_kind kind,
                          ulna_error *error) {
    const ulna_program *program = compiler->program;
    ULNA_TRY(ulna_check_interruption(compiler->interruption, error));
    ULNA_TRY(check_operands(program->graph, desc, error));
    ulna_step *step = make_step(compiler, desc, kind);
    if (!step)
        return ulna_out_of_memory(error);
    step->device = kind == ULNA_STEP_BACKEND ? compiler->assignee->device : NULL;
    for (size_t i = 0; i < desc->node_count; i++) {
        const ulna_node *node = desc->nodes[i];
        ulna_node_info *info = node->graph == program->graph ? &program->nodes[node->id] : NULL;
        if (!info || info->step || (compiler->assignee && info->batch != compiler->batch))
            return ulna_fail(error, ULNA_ERROR_BACKEND, "step '%s' cannot cover node '%s'",
                             desc->kernel, node->name);
        info->step = step;
        if (node->op == ULNA_OP_CACHED_ATTENTION) {
            /* The runtime checks the position, wherever the step runs. */
            ulna_slot *position = &program->slots[node->inputs[ULNA_CACHED_POSITION]->id];
            position->is_read = position->is_read_on_host = true;
            step->cached_attention = node;
        }
        step->segment = info->segment;
        step->dependence = info->dependence;
        step->sets_own_shapes = info->sets_own_shapes;
        step->info.declined = step->info.declined ? step->info.declined : info->declined;
    }
    return ULNA_OK;
}

ulna_status ulna_add_step(ulna_compiler *compiler, const ulna_step_desc *desc, ulna_error *error) {
    ulna_step_desc full;
    ULNA_TRY(ULNA_READ_SIZED(ulna_step_desc, &full, desc, error));
    if (!full.kernel || !full.nodes || full.node_count == 0 || !full.run)
        return ulna_fail(error, ULNA_ERROR_BACKEND,
                         "a step needs a kernel's name, a node and a run function");
    return record(compiler, &full, ULNA_STEP_BACKEND, error);
}

ulna_status ulna_add_node_step(ulna_compiler *compiler, const ulna_node *node, ulna_step_kind kind,
                               ulna_error *error) {
    const ulna_op_def *def = ulna_node_def(node);
    const char *family = kind == ULNA_STEP_SHAPE        ? "shape:"
                         : kind == ULNA_STEP_CONTROL    ? ""
                         : node->custom                 ? "custom:"
                         : def->flags & ULNA_OP_IS_VIEW ? "view:"
                                                        : "reference:";
    char kernel[128];
    snprintf(kernel, sizeof kernel, "%s%s", family, node->custom ? node->custom->name : def->name);
    ulna_step_desc desc = {
        .kernel = kernel,
        .nodes = &node,
        .node_count = 1,
        .inputs = (const ulna_tensor *const *)node->inputs,
        .input_count = node->input_count,
        .outputs = (const ulna_tensor *const *)node->outputs,
        .output_count = node->output_count,
    };
    return record(compiler, &desc, kind, error);
}

ulna_step *ulna_make_transfer(ulna_compiler *compiler, const ulna_step *served,
                              const ulna_edge_info *edge) {
    bool is_inward = edge->to == served->device->backend;
    ulna_step_desc desc = {
        .kernel = ulna_transfer_kernel(is_inward, edge->strategy),
        .nodes = &served->desc.nodes[is_inward ? 0 : served->desc.node_count - 1],
        .node_count = 1,
        .inputs = &edge->tensor,
        .input_count = 1,
        .outputs = &edge->tensor,
        .output_count = 1,
    };
    ulna_step *step = make_step(compiler, &desc, ULNA_STEP_TRANSFER);
    if (step) {
        step->info.edge = edge;
        step->segment = served->segment;
        step->dependence = served->dependence;
        step->device = served->device;
    }
    return step;
}

const char *ulna_transfer_kernel(bool is_inward, ulna_edge_strategy strategy) {
    static const char *const names[][2] = {
        [ULNA_EDGE_DIRECT] = {"direct:to_buffer", "direct:from_buffer"},
        [ULNA_EDGE_IMPORTED] = {"import:to_host", "import:to_domain"},
        [ULNA_EDGE_COPIED] = {"copy:to_host", "copy:to_domain"},
    };
    return names[strategy][is_inward];
}

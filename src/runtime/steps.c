/* Recording the steps that back ends make, and putting them in running order. */
#include <stdio.h>
#include <string.h>

#include "runtime/model.h"

static ulna_status check_step(const ulna_compiler *compiler, const ulna_step_desc *desc,
                              ulna_error *error) {
    if (!desc->kernel || !desc->nodes || desc->node_count == 0)
        return ulna_fail(error, ULNA_ERROR_BACKEND, "a step needs a kernel's name and a node");
    for (size_t i = 0; i < desc->node_count; i++) {
        const ulna_node *node = desc->nodes[i];
        if (node->graph != compiler->program->graph || compiler->program->nodes[node->id].step)
            return ulna_fail(error, ULNA_ERROR_BACKEND, "step '%s' cannot cover node '%s'",
                             desc->kernel, node->name);
    }
    return ULNA_OK;
}

static ulna_status record(ulna_compiler *compiler, const ulna_step_desc *desc, ulna_step_kind kind,
                          ulna_error *error) {
    ULNA_TRY(check_step(compiler, desc, error));
    ulna_arena *arena = &compiler->model->arena;
    ulna_step *step = ULNA_NEW(arena, ulna_step, 1);
    if (!step)
        return ulna_out_of_memory(error);
    *step = (ulna_step){.desc = *desc, .kind = kind, .unplaced_nodes = desc->node_count};
    step->desc.kernel = ulna_arena_text(arena, desc->kernel, strlen(desc->kernel));
    step->desc.nodes = ulna_arena_copy(arena, desc->nodes, desc->node_count, sizeof(void *));
    step->desc.inputs = ulna_arena_copy(arena, desc->inputs, desc->input_count, sizeof(void *));
    step->desc.outputs = ulna_arena_copy(arena, desc->outputs, desc->output_count, sizeof(void *));
    if (!step->desc.kernel || !step->desc.nodes || !step->desc.inputs || !step->desc.outputs)
        return ulna_out_of_memory(error);

    bool is_own = kind == ULNA_STEP_CONTROL || kind == ULNA_STEP_SHAPE;
    step->info = (ulna_step_info){
        .backend = is_own ? "runtime" : compiler->backend,
        .kernel = step->desc.kernel,
        .nodes = step->desc.nodes,
        .node_count = desc->node_count,
        .declined = compiler->program->nodes[desc->nodes[0]->id].declined,
    };
    for (size_t i = 0; i < desc->node_count; i++)
        compiler->program->nodes[desc->nodes[i]->id].step = step;
    return ULNA_OK;
}

ulna_status ulna_add_step(ulna_compiler *compiler, const ulna_step_desc *desc, ulna_error *error) {
    ulna_step_desc full;
    ULNA_TRY(ULNA_READ_SIZED(ulna_step_desc, &full, desc, error));
    if (!full.run)
        return ulna_fail(error, ULNA_ERROR_BACKEND, "a step needs a run function");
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

static bool accepts_stride(uint32_t mask, size_t operand) {
    return mask >> (operand < 31 ? operand : 31) & 1U;
}

static ulna_status note_read(ulna_program *program, const ulna_tensor *tensor, size_t step,
                             bool accepts_strides, ulna_error *error) {
    ulna_tensor_facts *facts = &program->tensors[tensor->id];
    if (tensor->producer && !facts->is_stored)
        return ulna_fail(error, ULNA_ERROR_BACKEND,
                         "tensor '%s' is needed, but no step has stored it", tensor->name);
    facts->is_read = true;
    facts->last_step = step;
    facts->may_stride &= accepts_strides;
    return ULNA_OK;
}

static ulna_status append(ulna_compiler *compiler, ulna_step *step, ulna_error *error) {
    ulna_model *model = compiler->model;
    ulna_program *program = compiler->program;
    const ulna_step_desc *desc = &step->desc;
    bool is_run = step->kind != ULNA_STEP_SHAPE;
    for (size_t i = 0; i < desc->input_count && is_run; i++)
        if (desc->inputs[i])
            ULNA_TRY(note_read(program, desc->inputs[i], program->step_count,
                               accepts_stride(desc->strided_inputs, i), error));
    for (size_t i = 0; i < desc->output_count; i++) {
        ulna_tensor_facts *facts = &program->tensors[desc->outputs[i]->id];
        facts->is_stored = true;
        facts->last_step = program->step_count;
        facts->may_stride = accepts_stride(desc->strided_outputs, i) && !facts->is_exported;
    }
    step->info.index = model->step_count;
    if (!ULNA_APPEND(&model->arena, model->steps, model->step_count, step) ||
        (is_run && !ULNA_APPEND(&model->arena, program->steps, program->step_count, step)))
        return ulna_out_of_memory(error);
    return ULNA_OK;
}

ulna_status ulna_order_steps(ulna_compiler *compiler, ulna_error *error) {
    ulna_program *program = compiler->program;
    for (size_t i = 0; i < program->segment_count; i++) {
        ulna_segment *segment = &program->segments[i];
        segment->first_step = program->step_count;
        for (const ulna_node *node = segment->first_node; node != segment->end_node;
             node = node->next) {
            ulna_step *step = program->nodes[node->id].step;
            if (--step->unplaced_nodes == 0)
                ULNA_TRY(append(compiler, step, error));
        }
        segment->end_step = program->step_count;
    }
    for (size_t i = 0; i < program->graph->output_count; i++)
        ULNA_TRY(note_read(program, program->graph->outputs[i].tensor, SIZE_MAX, false, error));
    return ULNA_OK;
}

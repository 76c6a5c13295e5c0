/* Telling how much memory a session takes, and the shapes and places of its tensors. */
#include <string.h>

#include "runtime/session/allocations.h"

const ulna_shape *ulna_session_tensor_shape(const ulna_session *session,
                                            const ulna_tensor *tensor) {
    return &session->frames[tensor->graph->index].values[tensor->id].shape;
}

static size_t count_uploaded_bytes(const ulna_program *program) {
    size_t bytes = 0;
    for (size_t i = 0; i < program->slot_count; i++)
        if (program->slots[i].constant)
            bytes += ulna_tensor_value(program->slots[i].tensor).size;
    return bytes;
}

void ulna_session_report_memory(const ulna_session *session, ulna_memory_report *report) {
    size_t bytes[ULNA_PURPOSE_COUNT] = {0};
    for (const ulna_session_buffer *buffer = session->buffers; buffer; buffer = buffer->next)
        bytes[buffer->purpose] += buffer->size;
    ulna_memory_report full = {
        .size = report->size,
        .arena_bytes = bytes[ULNA_FOR_TENSORS],
        .live_bytes = bytes[ULNA_FOR_TENSORS],
        .scratch_bytes = bytes[ULNA_FOR_SCRATCH],
        .input_bytes = bytes[ULNA_FOR_INPUTS],
        .variable_bytes = bytes[ULNA_FOR_VARIABLES],
    };
    const ulna_model *model = session->model;
    for (size_t i = 0; i < model->graph->module->graph_count; i++) {
        full.weight_bytes += count_uploaded_bytes(&model->programs[i]);
        for (size_t domain = 0; domain < model->domain_count; domain++) {
            const ulna_tensor_arena *arena = &session->frames[i].arenas[domain];
            full.arena_bytes += arena->most_tensor_bytes;
            full.live_bytes += arena->most_live_bytes;
            full.scratch_bytes += arena->most_scratch_bytes;
        }
    }
    full.weight_bytes += model->cached_bytes;
    for (size_t i = 0; i < model->slab_count; i++)
        full.weight_bytes += model->slabs[i].used;
    memcpy(report, &full, report->size < sizeof full ? report->size : sizeof full);
}

static void visit_segment(const ulna_frame *frame, const ulna_segment *segment,
                          ulna_placement_fn *visit, void *user) {
    ulna_step *const *steps = frame->program->steps;
    FOR_EACH_RESULT (result, segment) {
        ulna_allocation *allocation = &frame->allocations[result];
        size_t offset = 0;
        const ulna_allocation *root = ulna_find_root(allocation, segment, &offset);
        if (!ulna_has_block(root, segment))
            continue;
        const ulna_slot *slot = ulna_allocation_slot(frame, allocation);
        size_t last = allocation->last_step - (allocation->last_step == segment->end_step);
        ulna_placement placement = {
            .tensor = slot->tensor,
            .backend = slot->device ? slot->device->backend : NULL,
            .offset = root->offset + offset,
            .size = allocation->size,
            .first_step = steps[allocation->first_step]->info.index,
            .last_step = steps[last]->info.index,
            .owner = root == allocation ? NULL : ulna_allocation_slot(frame, root)->tensor,
        };
        visit(user, &placement);
    }
}

void ulna_session_visit_plan(const ulna_session *session, ulna_placement_fn *visit, void *user) {
    for (size_t i = 0; i < session->model->graph->module->graph_count; i++) {
        const ulna_frame *frame = &session->frames[i];
        for (size_t index = 0; index < frame->program->segment_count; index++)
            if (frame->segments[index].is_ready)
                visit_segment(frame, &frame->program->segments[index], visit, user);
    }
}

/* Inferring a segment's shapes and evaluating its shape arithmetic.
 *
 * Changes spread from the segment's inputs to their dependents, and stop at a node whose outputs
 * come out as they were.
 */
#include <string.h>

#include "runtime/session.h"

enum {
    /* Shape arithmetic up to this size, 32 int64s, is compared with its earlier value. What is
     * longer is rare, and counts as changed. */
    MOST_COMPARED_BYTES = 256,
};

typedef enum change {
    NO_CHANGE,
    NEW_DATA,
    NEW_SHAPE,
} change;

static size_t id_of(const ulna_frame *frame, const ulna_value *value) {
    return (size_t)(value - frame->values);
}

static void spread(ulna_frame *frame, size_t segment, size_t id, change what) {
    const ulna_program *program = frame->program;
    if (what == NEW_SHAPE)
        frame->reshaped_at[id] = frame->reshape_count;
    const ulna_dependent *end = &program->dependents[program->first_dependents[id + 1]];
    for (const ulna_dependent *d = &program->dependents[program->first_dependents[id]]; d < end;
         d++) {
        bool *marks =
            d->kind == ULNA_STEP_READS_SHAPE ? frame->needs_reshape : frame->needs_inference;
        if (d->segment == segment && (what == NEW_SHAPE || d->kind == ULNA_NODE_READS_DATA))
            marks[d->index] = true;
    }
}

static change change_of_input(const ulna_frame *frame, size_t segment, size_t index) {
    const ulna_segment_input *input = &frame->program->segments[segment].inputs[index];
    const ulna_value *now = &frame->values[input->tensor->id];
    const ulna_value *before = &frame->segments[segment].inputs[index].value;
    if (!ulna_shape_equal(&now->shape, &before->shape))
        return NEW_SHAPE;
    return input->watch_data && memcmp(now->data, before->data, now->size) != 0 ? NEW_DATA
                                                                                : NO_CHANGE;
}

bool ulna_segment_inputs_changed(const ulna_frame *frame, size_t index) {
    for (size_t i = 0; i < frame->program->segments[index].input_count; i++)
        if (change_of_input(frame, index, i) != NO_CHANGE)
            return true;
    return false;
}

static ulna_status take_inputs(ulna_frame *frame, size_t index, bool is_full) {
    const ulna_segment *segment = &frame->program->segments[index];
    for (size_t i = 0; i < segment->input_count; i++) {
        change what = is_full ? NEW_SHAPE : change_of_input(frame, index, i);
        if (what == NO_CHANGE)
            continue;
        spread(frame, index, segment->inputs[i].tensor->id, what);
        ulna_owned_value *copy = &frame->segments[index].inputs[i];
        const ulna_value *now = &frame->values[segment->inputs[i].tensor->id];
        copy->value.shape = now->shape;
        if (segment->inputs[i].watch_data)
            ULNA_TRY(ulna_copy_value(frame->session, &copy->memory, ULNA_FOR_SCRATCH, &copy->value,
                                     now));
    }
    return ULNA_OK;
}

/* A shape rule may look at any input that has data, and the segment's steps have yet to run. */
static void hide_unwritten_inputs(ulna_frame *frame, const ulna_call *call, size_t segment) {
    const ulna_segment *own = &frame->program->segments[segment];
    for (size_t i = 0; i < call->input_count; i++)
        if (call->inputs[i] && frame->allocations[id_of(frame, call->inputs[i])].segment == own)
            frame->values[id_of(frame, call->inputs[i])].data = NULL;
}

static ulna_status check_output(const ulna_frame *frame, ulna_call *call, size_t index) {
    ulna_value *output = call->outputs[index];
    const ulna_shape *compiled = &call->node->outputs[index]->shape;
    ULNA_TRY(ulna_checked_size(frame->session->model->runtime, output->type, &output->shape,
                               &output->size, call->error));
    ULNA_TRY(ulna_quant_check_shape(&output->quant, &output->shape, call->error));
    /* Passes and back ends relied on what was inferred when the model was compiled. */
    if (!ulna_shape_compatible(&output->shape, compiled))
        return ulna_fail(call->error, ULNA_ERROR_INVALID, "gives %s, but was compiled for %s",
                         ulna_shape_text(&output->shape).text, ulna_shape_text(compiled).text);
    return ULNA_OK;
}

static ulna_status apply_shape_rule(ulna_frame *frame, ulna_call *call, size_t segment,
                                    bool is_full) {
    const ulna_node *node = call->node;
    call->scratch_size = 0;
    for (size_t i = 0; i < call->output_count; i++) {
        frame->session->old_shapes[i] = call->outputs[i]->shape;
        call->outputs[i]->shape = (ulna_shape){.rank = ULNA_UNKNOWN};
        call->outputs[i]->data = NULL;
    }
    ULNA_TRY(ulna_node_def(node)->infer(call));
    for (size_t i = 0; i < call->output_count; i++) {
        if (!is_full && ulna_shape_equal(&call->outputs[i]->shape, &frame->session->old_shapes[i]))
            continue;
        ULNA_TRY(check_output(frame, call, i));
        spread(frame, segment, id_of(frame, call->outputs[i]), NEW_SHAPE);
    }
    return ULNA_OK;
}

static ulna_status run_kernel(ulna_frame *frame, ulna_call *call) {
    ulna_session *session = frame->session;
    bool has_elements = call->output_count == 0;
    for (size_t i = 0; i < call->output_count; i++) {
        ulna_session_buffer *buffer = &frame->buffers[id_of(frame, call->outputs[i])];
        ULNA_TRY(ulna_grow_buffer(session, buffer, call->outputs[i]->size, ULNA_FOR_TENSORS));
        call->outputs[i]->data = buffer->place.bytes;
        has_elements |= call->outputs[i]->size > 0;
    }
    ULNA_TRY(ulna_grow_buffer(session, &session->scratch, call->scratch_size, ULNA_FOR_SCRATCH));
    call->scratch = session->scratch.place.bytes;
    if (has_elements)
        ULNA_TRY(ulna_node_def(call->node)->run(call));
    return ulna_session_check_interruption(session);
}

static ulna_status evaluate(ulna_frame *frame, ulna_call *call, size_t segment) {
    uint8_t before[MOST_COMPARED_BYTES];
    bool compares = call->output_count == 1 && call->outputs[0]->size <= sizeof before &&
                    frame->reshaped_at[id_of(frame, call->outputs[0])] != frame->reshape_count;
    if (compares)
        memcpy(before, frame->buffers[id_of(frame, call->outputs[0])].place.bytes,
               call->outputs[0]->size);
    ULNA_TRY(run_kernel(frame, call));
    if (compares && memcmp(before, call->outputs[0]->data, call->outputs[0]->size) == 0)
        return ULNA_OK;
    for (size_t i = 0; i < call->output_count; i++) {
        frame->versions[id_of(frame, call->outputs[i])]++;
        spread(frame, segment, id_of(frame, call->outputs[i]), NEW_DATA);
    }
    return ULNA_OK;
}

static ulna_status infer_node(ulna_frame *frame, size_t id, bool is_full) {
    ulna_call *call = &frame->calls[id];
    const ulna_node_info *info = &frame->program->nodes[id];
    if (info->is_shape_arithmetic) {
        ULNA_TRY(apply_shape_rule(frame, call, info->segment, is_full));
        return evaluate(frame, call, info->segment);
    }
    frame->needs_reshape[info->step_index] = true;
    hide_unwritten_inputs(frame, call, info->segment);
    return info->sets_own_shapes ? ULNA_OK : apply_shape_rule(frame, call, info->segment, is_full);
}

ulna_status ulna_infer_segment(ulna_frame *frame, size_t index, bool is_full) {
    const ulna_segment *segment = &frame->program->segments[index];
    ULNA_TRY(take_inputs(frame, index, is_full));
    for (size_t i = 0; i < segment->node_count; i++) {
        size_t id = segment->node_ids[i];
        if (!is_full && !frame->needs_inference[id])
            continue;
        frame->needs_inference[id] = false;
        ulna_status status = infer_node(frame, id, is_full);
        if (status != ULNA_OK) {
            ulna_error_name_node(&frame->session->error, frame->calls[id].node);
            return status;
        }
    }
    return ULNA_OK;
}

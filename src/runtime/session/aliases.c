/* Letting tensors share memory, as views or in place, where steps suggest it and it is safe. */
#include "runtime/session/allocations.h"

void ulna_suggest_view(ulna_step_call *call, const ulna_value *part, const ulna_value *whole,
                       size_t offset, int64_t row_stride) {
    ulna_step_state *state = (ulna_step_state *)call;
    const ulna_frame *frame = state->frame;
    ulna_view_hint hint = {ulna_allocation_of(frame, part), ulna_allocation_of(frame, whole),
                           offset, row_stride == ulna_shape_last(&part->shape) ? 0 : row_stride};
    const ulna_slot *slot = ulna_allocation_slot(frame, hint.part);
    /* A narrow type's memory need not be aligned for a wider one. */
    bool is_aligned = ulna_type_bits(part->type) <= ulna_type_bits(whole->type);
    if (is_aligned && !slot->is_persistent && (hint.row_stride == 0 || slot->may_stride) &&
        !frame->session->planner.forbids_aliasing &&
        state->hint_count < ulna_most_view_hints(state->step))
        state->hints[state->hint_count++] = hint;
}

/* The first and the last suggestion for each output are kept. */
void ulna_suggest_in_place(ulna_step_call *call, const ulna_value *output,
                           const ulna_value *input) {
    const ulna_frame *frame = ((const ulna_step_state *)call)->frame;
    ulna_allocation *allocation = ulna_allocation_of(frame, output);
    if (!frame->session->planner.forbids_aliasing &&
        !ulna_allocation_slot(frame, allocation)->is_persistent)
        allocation->may_overwrite[allocation->may_overwrite[0] != NULL] =
            ulna_allocation_of(frame, input);
}

void ulna_store_privately(ulna_step_call *call, const ulna_value *output, size_t size) {
    ulna_allocation *allocation =
        ulna_allocation_of(((const ulna_step_state *)call)->frame, output);
    allocation->size = size;
    allocation->is_private = true;
}

ulna_allocation *ulna_follow_parents(ulna_allocation *view, const ulna_segment *segment,
                                     size_t *offset) {
    ulna_allocation *root = view;
    size_t distance = 0;
    for (; root->segment == segment && root->parent; root = root->parent)
        distance += root->offset;
    *offset += distance;
    /* Concatenations may nest to any depth, so the path is compressed for the next search. */
    while (view->parent != root) {
        ulna_allocation *parent = view->parent;
        size_t rest = distance - view->offset;
        view->parent = root;
        view->offset = distance;
        view = parent;
        distance = rest;
    }
    return root;
}

/* Makes every result a root, with the lifetime that its slot has. */
static void separate(ulna_frame *frame, const ulna_segment *segment) {
    FOR_EACH_RESULT (result, segment) {
        ulna_allocation *allocation = &frame->allocations[result];
        const ulna_slot *slot = &frame->program->slots[result];
        allocation->segment = slot->is_external ? NULL : segment;
        allocation->parent = NULL;
        allocation->row_stride = 0;
        allocation->has_views = false;
        allocation->needs_own_buffer = slot->needs_own_buffer;
        allocation->holds_output = slot->last_step == SIZE_MAX;
        allocation->target = slot->is_persistent ? NULL : allocation->port;
        allocation->first_step = slot->first_step;
        allocation->last_step =
            slot->last_step < segment->end_step ? slot->last_step : segment->end_step;
    }
}

/* Makes one root a view into another, whose lifetime then covers both. */
static void adopt(ulna_allocation *root, ulna_allocation *view, size_t offset) {
    view->parent = root;
    view->offset = offset;
    if (root->segment != view->segment)
        return;
    root->has_views = true;
    root->needs_own_buffer |= view->needs_own_buffer;
    root->holds_output |= view->holds_output;
    root->target = view->target ? view->target : root->target;
    if (view->first_step < root->first_step)
        root->first_step = view->first_step;
    if (view->last_step > root->last_step)
        root->last_step = view->last_step;
}

static size_t bits_of(const ulna_frame *frame, const ulna_allocation *allocation) {
    return ulna_type_bits(ulna_allocation_value(frame, allocation)->type);
}

/* A tree with a bound output moves into the user's buffer as a whole. So the output must fill it,
 * suit its alignment and be its only output, and the tree must hold nothing that persists. */
static bool suits_bindings(const ulna_frame *frame, const ulna_allocation *view,
                           const ulna_allocation *root) {
    if (root->target)
        return !view->holds_output;
    return !view->target || (!root->holds_output && view->size == root->size &&
                             bits_of(frame, view) == bits_of(frame, root) &&
                             !ulna_allocation_slot(frame, root)->is_persistent);
}

static void grant_view(const ulna_frame *frame, const ulna_segment *segment,
                       const ulna_view_hint *hint) {
    ulna_allocation *view = hint->part, *whole = hint->whole;
    size_t offset = hint->offset;
    ulna_allocation *root = ulna_find_root(whole, segment, &offset);
    if (view->segment != segment || view->parent || view == root || whole->row_stride != 0 ||
        (hint->row_stride != 0 && view->has_views) || !suits_bindings(frame, view, root))
        return;
    /* An output must not change when its user writes the next input, and an observer that writes
     * must reach neither an input nor a constant. */
    if (root->segment != segment && (view->holds_output || frame->session->observer))
        return;
    adopt(root, view, offset);
    if (whole->segment == segment)
        whole->has_views = true;
    view->row_stride = hint->row_stride;
}

static bool can_overwrite(const ulna_frame *frame, const ulna_segment *segment, size_t step,
                          const ulna_allocation *output, ulna_allocation *input) {
    const ulna_allocation *root = ulna_root_of(input, segment);
    if (output->segment != segment || output->target || output->first_step != step ||
        !ulna_has_block(root, segment) || root->last_step != step || root->size != output->size ||
        input->size != output->size)
        return false;
    const ulna_step_call *call = &frame->steps[step].call;
    size_t sharers = 0;
    for (size_t i = 0; i < call->input_count; i++)
        sharers += call->inputs[i] &&
                   ulna_root_of(ulna_allocation_of(frame, call->inputs[i]), segment) == root;
    for (size_t i = 0; i < call->output_count; i++)
        sharers += ulna_root_of(ulna_allocation_of(frame, call->outputs[i]), segment) == root;
    return sharers == 1;
}

static void grant_overwrite(const ulna_frame *frame, const ulna_segment *segment, size_t step,
                            ulna_allocation *output) {
    for (size_t i = 0; i < ULNA_COUNT_OF(output->may_overwrite) && !output->parent; i++) {
        ulna_allocation *input = output->may_overwrite[i];
        if (input && can_overwrite(frame, segment, step, output, input))
            adopt(ulna_root_of(input, segment), output, 0);
    }
}

bool ulna_grant_aliases(ulna_frame *frame, const ulna_segment *segment) {
    separate(frame, segment);
    for (size_t step = segment->first_step; step < segment->end_step; step++)
        for (size_t i = 0; i < frame->steps[step].hint_count; i++)
            grant_view(frame, segment, &frame->steps[step].hints[i]);
    /* Only now that all views are known is it clear how long each root must last. */
    bool has_new_strides = false;
    FOR_EACH_RESULT (result, segment) {
        ulna_allocation *allocation = &frame->allocations[result];
        if (allocation->may_overwrite[0])
            grant_overwrite(frame, segment, frame->program->slots[result].first_step, allocation);
        if (frame->values[result].row_stride != allocation->row_stride) {
            frame->values[result].row_stride = allocation->row_stride;
            frame->reshaped_at[result] = frame->reshape_count;
            has_new_strides = true;
        }
    }
    return has_new_strides;
}

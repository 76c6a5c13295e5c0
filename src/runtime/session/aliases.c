/* Granting the steps' wishes for tensors that share memory. */
#include "runtime/session/allocations.h"

ulna_allocation *ulna_find_root(ulna_allocation *allocation, const ulna_segment *segment,
                                size_t *offset) {
    ulna_allocation *root = allocation;
    size_t distance = 0;
    for (; root->segment == segment && root->parent; root = root->parent)
        distance += root->offset;
    *offset += distance;
    /* Concatenations may nest to any depth, so the way is shortened for the next search. */
    while (allocation != root && allocation->parent != root) {
        ulna_allocation *parent = allocation->parent;
        size_t rest = distance - allocation->offset;
        allocation->parent = root;
        allocation->offset = distance;
        allocation = parent;
        distance = rest;
    }
    return root;
}

/* Makes a root a view into another, whose life then regions both. */
static void adopt(ulna_allocation *root, ulna_allocation *view, size_t offset) {
    view->parent = root;
    view->offset = offset;
    if (root->segment != view->segment)
        return;
    root->has_views = true;
    root->needs_own_buffer |= view->needs_own_buffer;
    root->holds_output |= view->holds_output;
    root->target = view->target ? view->target : root->target;
    if (view->block.first_step < root->block.first_step)
        root->block.first_step = view->block.first_step;
    if (view->block.last_step > root->block.last_step)
        root->block.last_step = view->block.last_step;
}

static size_t bits_of(const ulna_frame *frame, const ulna_allocation *allocation) {
    return ulna_type_bits(ulna_allocation_value(frame, allocation)->type);
}

/* A tree with a bound output moves into the buffer as a whole. So the output must fill it, suit its
 * alignment, and be the only one there. */
static bool suits_bindings(const ulna_frame *frame, const ulna_allocation *view,
                           const ulna_allocation *root) {
    if (root->target)
        return !view->holds_output;
    return !view->target || (!root->holds_output && view->size == root->size &&
                             bits_of(frame, view) == bits_of(frame, root));
}

void ulna_suggest_view(ulna_step_call *call, const ulna_value *part, const ulna_value *whole,
                       size_t offset, int64_t row_stride) {
    const ulna_step_state *state = (const ulna_step_state *)call;
    const ulna_frame *frame = state->frame;
    const ulna_segment *segment = &frame->program->segments[state->step->segment];
    ulna_allocation *view = ulna_allocation_of(frame, part),
                    *parent = ulna_allocation_of(frame, whole);
    ulna_allocation *root = ulna_find_root(parent, segment, &offset);
    if (frame->session->planner.forbids_aliasing || view->segment != segment || view->parent ||
        view == root || whole->row_stride != 0 || !suits_bindings(frame, view, root))
        return;
    if (row_stride == ulna_shape_last(&part->shape))
        row_stride = 0;
    if (row_stride != 0 && (view->has_views || !ulna_allocation_slot(frame, view)->may_stride))
        return;
    /* An output must not change when its user writes the next input, and an observer that writes
     * must reach neither an input nor a constant. */
    if (root->segment != segment && (view->holds_output || frame->session->observer))
        return;
    /* A narrow type's memory need not be aligned for a wider one. */
    if (bits_of(frame, view) > bits_of(frame, parent))
        return;
    adopt(root, view, offset);
    if (parent->segment == segment)
        parent->has_views = true;
    ulna_allocation_value(frame, view)->row_stride = row_stride;
}

void ulna_suggest_in_place(ulna_step_call *call, const ulna_value *output,
                           const ulna_value *input) {
    const ulna_frame *frame = ((const ulna_step_state *)call)->frame;
    ulna_allocation **wishes = ulna_allocation_of(frame, output)->may_overwrite;
    if (!frame->session->planner.forbids_aliasing)
        wishes[wishes[0] != NULL] = ulna_allocation_of(frame, input);
}

void ulna_store_privately(ulna_step_call *call, const ulna_value *output, size_t size) {
    ulna_allocation *allocation =
        ulna_allocation_of(((const ulna_step_state *)call)->frame, output);
    allocation->size = size;
    allocation->is_private = true;
}

static bool can_overwrite(const ulna_frame *frame, const ulna_segment *segment, size_t step,
                          const ulna_allocation *output, ulna_allocation *input) {
    const ulna_allocation *root = ulna_root_of(input, segment);
    if (output->segment != segment || output->target || output->block.first_step != step ||
        !ulna_has_block(root, segment) || root->block.last_step != step ||
        root->size != output->size || input->size != output->size)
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

void ulna_grant_overwrites(const ulna_frame *frame, const ulna_segment *segment) {
    ulna_allocation *allocation;
    FOR_EACH_RESULT (allocation, frame, segment) {
        for (size_t i = 0; i < ULNA_COUNT_OF(allocation->may_overwrite) && !allocation->parent;
             i++) {
            ulna_allocation *input = allocation->may_overwrite[i];
            if (input && can_overwrite(frame, segment, step, allocation, input))
                adopt(ulna_root_of(input, segment), allocation, 0);
        }
    }
}

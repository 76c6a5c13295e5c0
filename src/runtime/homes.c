/* Deciding which tensors share memory, and where each lives. */
#include "runtime/session.h"

/* The tensors that a segment's steps make. A control step that sets its own shapes has none. */
#define FOR_EACH_RESULT(home, frame, segment)                                                      \
    for (size_t step = (segment)->first_step; step < (segment)->end_step; step++)                  \
        for (size_t result = 0;                                                                    \
             result < result_count(frame, step) &&                                                 \
             ((home) = home_of(frame, (frame)->steps[step].call.outputs[result]));                 \
             result++)

static size_t result_count(const ulna_frame *frame, size_t step) {
    const ulna_step_desc *desc = &frame->program->steps[step]->desc;
    return frame->program->nodes[desc->nodes[0]->id].sets_own_shapes ? 0 : desc->output_count;
}

static ulna_home *home_of(const ulna_frame *frame, const ulna_value *value) {
    return &frame->homes[value - frame->values];
}

static ulna_value *value_of(const ulna_frame *frame, const ulna_home *home) {
    return &frame->values[home - frame->homes];
}

static const ulna_tensor_facts *facts_of(const ulna_frame *frame, const ulna_home *home) {
    return &frame->program->tensors[home - frame->homes];
}

/* Stops at a tensor that `segment` does not plan. Adds the distance from there to `offset`. */
static ulna_home *find_root(ulna_home *home, const ulna_segment *segment, size_t *offset) {
    for (; home->segment == segment && home->parent; home = home->parent)
        *offset += home->offset;
    return home;
}

static ulna_home *root_of(ulna_home *home, const ulna_segment *segment) {
    return find_root(home, segment, &(size_t){0});
}

void ulna_clear_homes(ulna_frame *frame, const ulna_segment *segment) {
    ulna_home *home;
    FOR_EACH_RESULT (home, frame, segment) {
        const ulna_tensor_facts *facts = facts_of(frame, home);
        size_t last = facts->last_step < segment->end_step ? facts->last_step : segment->end_step;
        *home = (ulna_home){
            .segment = segment,
            .is_exported = facts->is_exported,
            .block = {.first = step, .last = last},
            .own = home->own,
        };
    }
}

/* Makes a root a view into another, whose life then spans both. */
static void adopt(ulna_home *root, ulna_home *view, size_t offset) {
    view->parent = root;
    view->offset = offset;
    if (root->segment != view->segment)
        return;
    root->has_views = true;
    root->is_exported |= view->is_exported;
    if (view->block.first < root->block.first)
        root->block.first = view->block.first;
    if (view->block.last > root->block.last)
        root->block.last = view->block.last;
}

static const ulna_segment *segment_of(const ulna_step_state *state) {
    const ulna_program *program = state->frame->program;
    return &program->segments[program->nodes[state->step->desc.nodes[0]->id].segment];
}

void ulna_suggest_view(ulna_step_call *call, const ulna_value *part, const ulna_value *whole,
                       size_t offset, int64_t row_stride) {
    const ulna_step_state *state = (const ulna_step_state *)call;
    const ulna_frame *frame = state->frame;
    const ulna_segment *segment = segment_of(state);
    ulna_home *view = home_of(frame, part);
    ulna_home *root = find_root(home_of(frame, whole), segment, &offset);
    if (view->segment != segment || view->parent || view == root || whole->row_stride != 0)
        return;
    if (row_stride == ulna_shape_last(&part->shape))
        row_stride = 0;
    if (row_stride != 0 && (view->has_views || !facts_of(frame, view)->may_stride))
        return;
    /* An output must not change when its user writes the next input. */
    if (root->segment != segment && facts_of(frame, view)->last_step == SIZE_MAX)
        return;
    /* A narrow type's memory need not be aligned for a wider one. */
    if (ulna_type_bits(part->type) > ulna_type_bits(whole->type))
        return;
    adopt(root, view, offset);
    if (home_of(frame, whole)->segment == segment)
        home_of(frame, whole)->has_views = true;
    value_of(frame, view)->row_stride = row_stride;
}

void ulna_suggest_in_place(ulna_step_call *call, const ulna_value *output,
                           const ulna_value *input) {
    const ulna_frame *frame = ((const ulna_step_state *)call)->frame;
    ulna_home **wishes = home_of(frame, output)->may_overwrite;
    wishes[wishes[0] != NULL] = home_of(frame, input);
}

static bool can_overwrite(const ulna_frame *frame, const ulna_segment *segment, size_t step,
                          const ulna_home *output, ulna_home *input) {
    const ulna_home *root = root_of(input, segment);
    size_t size = value_of(frame, output)->size;
    if (root->segment != segment || root->is_exported || root->block.last != step ||
        value_of(frame, root)->size != size || value_of(frame, input)->size != size ||
        output->block.first != step)
        return false;
    const ulna_step_call *call = &frame->steps[step].call;
    size_t sharers = 0;
    for (size_t i = 0; i < call->input_count; i++)
        sharers += call->inputs[i] && root_of(home_of(frame, call->inputs[i]), segment) == root;
    for (size_t i = 0; i < call->output_count; i++)
        sharers += root_of(home_of(frame, call->outputs[i]), segment) == root;
    return sharers == 1;
}

/* Only now are all views known, and with them how long each root must last. */
static void grant_overwrites(const ulna_frame *frame, const ulna_segment *segment) {
    ulna_home *home;
    FOR_EACH_RESULT (home, frame, segment) {
        for (size_t i = 0; i < ULNA_COUNT_OF(home->may_overwrite) && !home->parent; i++) {
            ulna_home *input = home->may_overwrite[i];
            if (input && can_overwrite(frame, segment, step, home, input))
                adopt(root_of(input, segment), home, 0);
        }
    }
}

ulna_status ulna_settle_homes(ulna_frame *frame, size_t index) {
    ulna_session *session = frame->session;
    const ulna_segment *segment = &frame->program->segments[index];
    ulna_segment_state *state = &frame->segments[index];
    grant_overwrites(frame, segment);

    size_t block_count = 0, total = 0;
    state->borrower_count = 0;
    state->arena = NULL;
    ulna_home *home;
    FOR_EACH_RESULT (home, frame, segment) {
        size_t size = value_of(frame, home)->size;
        if (root_of(home, segment)->segment != segment) {
            state->borrowers[state->borrower_count++] = (size_t)(home - frame->homes);
        } else if (!home->parent && home->is_exported) {
            ULNA_TRY(ulna_reserve_grow(session, &home->own, size, ULNA_FOR_TENSORS));
        } else if (!home->parent) {
            home->block.size = (size_t)ulna_round_up((int64_t)size, ULNA_ALIGNMENT);
            frame->blocks[block_count++] = &home->block;
            if (!ulna_checked_add(total, home->block.size, &total))
                return ulna_out_of_memory(&session->error);
        }
    }
    ulna_plan plan = ulna_plan_blocks(frame->blocks, block_count);
    ULNA_TRY(ulna_reserve_grow(session, &frame->arena, plan.arena_bytes, ULNA_FOR_TENSORS));
    if (plan.live_bytes > frame->live_bytes)
        frame->live_bytes = plan.live_bytes;
    return ULNA_OK;
}

static void bind(const ulna_frame *frame, const ulna_segment *segment, ulna_home *home) {
    size_t offset = 0;
    const ulna_home *root = find_root(home, segment, &offset);
    uint8_t *memory = root->segment != segment ? value_of(frame, root)->data
                      : root->is_exported      ? root->own.bytes
                                               : frame->arena.bytes + root->block.offset;
    value_of(frame, home)->data = memory + offset;
}

void ulna_bind_homes(ulna_frame *frame, size_t index) {
    const ulna_segment *segment = &frame->program->segments[index];
    ulna_segment_state *state = &frame->segments[index];
    if (state->arena == frame->arena.bytes) {
        for (size_t i = 0; i < state->borrower_count; i++)
            bind(frame, segment, &frame->homes[state->borrowers[i]]);
        return;
    }
    ulna_home *home;
    FOR_EACH_RESULT (home, frame, segment) {
        bind(frame, segment, home);
    }
    state->arena = frame->arena.bytes;
}

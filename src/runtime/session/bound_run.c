/* What a run does about bound buffers: it works in them where it can, and copies where it must. */
#include "base/os/clock.h"
#include "runtime/session.h"

/* Tells the frame which of its tensors are bound. A plan depends on that, not on the buffers. */
static void review_bindings(ulna_entry *entry) {
    ulna_frame *frame = entry->frame;
    for (size_t i = 0; i < entry->input_count + entry->output_count; i++) {
        ulna_terminal *terminal = &entry->inputs[i];
        ulna_home *home = &frame->homes[terminal->slot->tensor->id];
        /* Of the terminals that share a tensor, the first to be bound has it. */
        bool may_claim = terminal->is_input || terminal->slot->tensor->producer;
        if (home->terminal == terminal ? !terminal->buffer
                                       : terminal->buffer && !home->terminal && may_claim) {
            home->terminal = terminal->buffer ? terminal : NULL;
            if (!terminal->is_input)
                ulna_frame_forget_plans(frame);
        }
    }
    ulna_mark_overlaps(entry);
    entry->has_new_bindings = false;
}

const ulna_buffer *ulna_usable_buffer(const ulna_session *session, const ulna_terminal *terminal,
                                      size_t size) {
    /* An entry point may also be called as a subgraph, and its bindings mean nothing there. */
    bool is_usable = session->depth == 0 && terminal && terminal->buffer && !terminal->obstacle &&
                     !terminal->overlaps && size <= terminal->buffer->info.bytes;
    return is_usable ? terminal->buffer : NULL;
}

static ulna_status check_fit(ulna_session *session, const ulna_terminal *terminal) {
    const ulna_value *value = &terminal->value;
    const ulna_buffer_info *info = &terminal->buffer->info;
    if (info->type == ULNA_TYPE_UNKNOWN ? value->size <= info->bytes
                                        : ulna_shape_equal(&value->shape, &info->shape))
        return ULNA_OK;
    return ulna_fail(
        &session->error, ULNA_ERROR_ARGUMENT,
        "%s '%s' is %s and takes %zu bytes, but its buffer is %s and has %zu",
        ulna_side_of(terminal), value->name, ulna_shape_text(&value->shape).text, value->size,
        info->type == ULNA_TYPE_UNKNOWN ? "raw" : ulna_shape_text(&info->shape).text, info->bytes);
}

static ulna_status copy(ulna_session *session, ulna_terminal *terminal, void *bytes,
                        const char *why) {
    size_t size = terminal->value.size;
    if (size == 0)
        return ULNA_OK;
    ULNA_TRY(ulna_note_copy(session, terminal, why));
    uint64_t start = session->profiler ? ulna_now_ns() : 0;
    ULNA_TRY(terminal->is_input
                 ? ulna_buffer_read(terminal->buffer, bytes, size, &session->error)
                 : ulna_buffer_write(terminal->buffer, bytes, size, &session->error));
    if (session->profiler)
        ulna_profile_binding_copy(session, terminal, start);
    return ULNA_OK;
}

static ulna_status take_input(ulna_session *session, size_t index) {
    ulna_terminal *input = &session->selected->inputs[index];
    ULNA_TRY(check_fit(session, input));
    ulna_value argument = input->value;
    argument.data = input->buffer->place.bytes;
    if (input->obstacle) {
        ULNA_TRY(ulna_reserve_grow(session, &input->memory, argument.size, ULNA_FOR_INPUTS));
        argument.data = input->memory.place.bytes;
        ULNA_TRY(copy(session, input, argument.data, input->obstacle));
    }
    return ulna_frame_bind_input(session->selected->frame, index, &argument);
}

static ulna_access access_of(const ulna_terminal *terminal) {
    return terminal->is_input ? ULNA_READ : ULNA_READ_WRITE;
}

ulna_status ulna_take_bound_inputs(ulna_session *session) {
    ulna_entry *entry = session->selected;
    if (entry->has_new_bindings)
        review_bindings(entry);
    for (size_t i = 0; i < entry->input_count + entry->output_count; i++) {
        ulna_terminal *terminal = &entry->inputs[i];
        if (!terminal->buffer)
            continue;
        terminal->why_copied = NULL;
        terminal->is_in_domain = false;
        ULNA_TRY(
            ulna_shared_file_begin(&terminal->buffer->file, access_of(terminal), &session->error));
        if (terminal->is_input)
            ULNA_TRY(take_input(session, i));
    }
    return ULNA_OK;
}

ulna_status ulna_deliver_bound_outputs(ulna_session *session) {
    const ulna_entry *entry = session->selected;
    for (size_t i = 0; i < entry->output_count; i++) {
        ulna_terminal *output = &entry->outputs[i];
        if (!output->buffer)
            continue;
        ULNA_TRY(check_fit(session, output));
        const char *why = output->obstacle   ? output->obstacle
                          : output->overlaps ? "the buffer overlaps another that is bound"
                                             : "another output is the same tensor";
        if (output->is_in_domain)
            output->value.data = NULL;
        else if (output->value.data != output->buffer->place.bytes)
            ULNA_TRY(copy(session, output, output->value.data, why));
    }
    return ULNA_OK;
}

void ulna_leave_buffers(const ulna_session *session) {
    const ulna_entry *entry = session->selected;
    for (size_t i = 0; i < entry->input_count + entry->output_count; i++)
        if (entry->inputs[i].buffer)
            ulna_shared_file_end(&entry->inputs[i].buffer->file, access_of(&entry->inputs[i]));
}

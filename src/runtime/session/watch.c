/* Telling the profiler and the observer about each step. */
#include <string.h>

#include "base/os/clock.h"
#include "runtime/session/allocations.h"

void ulna_session_set_profiler(ulna_session *session, ulna_profile_fn *profiler, void *user) {
    session->profiler = profiler;
    session->profiler_user = user;
    session->reshape_ns = 0;
}

void ulna_session_set_observer(ulna_session *session, ulna_observer_fn *observer, void *user) {
    /* Some views are granted only without an observer, and it may have changed cached results. */
    if (!observer != !session->observer)
        ulna_session_forget_results(session);
    session->observer = observer;
    session->observer_user = user;
}

static double count_operations(const ulna_call *call) {
    const ulna_op_def *def = ulna_node_def(call->node);
    if (def->operations)
        return def->operations(call);
    if (call->output_count == 0 || def->flags & (ULNA_OP_IS_VIEW | ULNA_OP_CONTROLS))
        return 0;
    return (double)ulna_shape_count(&call->outputs[0]->shape);
}

static ulna_type arithmetic_type(const ulna_node *node) {
    const ulna_conv_attrs *conv = node->op == ULNA_OP_CONV ? node->attrs : NULL;
    const ulna_matmul_attrs *matmul = node->op == ULNA_OP_MATMUL ? node->attrs : NULL;
    if ((conv && conv->dynamic_range) || (matmul && matmul->dynamic_range))
        return ULNA_INT8;
    return node->input_count > 0 && node->inputs[0] ? node->inputs[0]->type : ULNA_TYPE_UNKNOWN;
}

static void describe_work(const ulna_step_state *state, ulna_profile_event *event) {
    const ulna_step_desc *desc = &state->step->desc;
    double most = 0;
    for (size_t n = 0; n < desc->node_count; n++) {
        const ulna_call *call = &state->frame->calls[desc->nodes[n]->id];
        double operations = count_operations(call);
        event->operations += operations;
        if (operations >= most) {
            most = operations;
            event->type = arithmetic_type(call->node);
        }
        for (size_t i = 0; i < call->input_count; i++)
            if (call->inputs[i] && call->node->inputs[i]->is_constant)
                event->bytes += call->inputs[i]->size;
    }
    for (size_t i = 0; i < desc->input_count; i++)
        if (desc->inputs[i] && !desc->inputs[i]->is_constant)
            event->bytes += state->call.inputs[i]->size;
    for (size_t i = 0; i < desc->output_count; i++)
        event->bytes += state->call.outputs[i]->size;
}

static void profile(const ulna_step_state *state, uint64_t start, uint64_t duration,
                    uint64_t reshape_ns) {
    const ulna_session *session = state->frame->session;
    ulna_profile_event event = {
        .step = &state->step->info,
        .kernel = state->call.kernel,
        .start_ns = start,
        .duration_ns = duration,
        .depth = session->depth,
        .reshape_ns = reshape_ns,
    };
    if (state->step->kind == ULNA_STEP_TRANSFER)
        event.bytes = ulna_transfer_bytes_copied(state);
    else
        describe_work(state, &event);
    session->profiler(session->profiler_user, &event);
}

void ulna_profile_binding_copy(const ulna_session *session, const ulna_session_port *port,
                               uint64_t start_ns) {
    static const ulna_step_info steps[] = {{SIZE_MAX, "runtime", .kernel = "copy:output"},
                                           {SIZE_MAX, "runtime", .kernel = "copy:input"}};
    ulna_profile_event event = {
        .step = &steps[port->is_input],
        .kernel = steps[port->is_input].kernel,
        .start_ns = start_ns,
        .duration_ns = ulna_now_ns() - start_ns,
        .bytes = port->value.size,
    };
    session->profiler(session->profiler_user, &event);
}

/* Copies between a value, which may be strided or in a domain, and dense memory on the host. */
static ulna_status exchange(ulna_session *session, const ulna_device *device,
                            const ulna_value *value, uint8_t *dense, bool to_value) {
    int64_t length = ulna_shape_last(&value->shape);
    size_t row = value->row_stride ? ulna_type_bytes(value->type, length) : value->size;
    size_t stride = ulna_type_bytes(value->type, value->row_stride);
    for (size_t i = 0; i * row < value->size; i++) {
        ulna_place place = ulna_place_plus(ulna_place_of(value), i * stride);
        uint8_t *host = dense + i * row;
        ulna_transfer transfer = {place.memory, place.offset, host, row, .to_domain = to_value};
        if (place.bytes)
            memcpy(to_value ? place.bytes : host, to_value ? host : place.bytes, row);
        else
            ULNA_TRY(ulna_stream_transfer(session, device, &transfer));
    }
    return device ? ulna_stream_wait(session, device) : ULNA_OK;
}

/* The observer gets a dense copy, which is written back if it changes. */
static ulna_status observe(ulna_frame *frame, const ulna_step *step, size_t output) {
    ulna_session *session = frame->session;
    const ulna_value *value = &frame->values[step->output_slots[output]];
    if (ulna_allocation_of(frame, value)->is_private)
        return ULNA_OK;
    ULNA_TRY(ulna_grow_buffer(session, &session->observed, 2 * value->size, ULNA_FOR_SCRATCH));
    uint8_t *bytes = session->observed.place.bytes;
    ULNA_TRY(exchange(session, step->device, value, bytes, false));
    const void *original = memcpy(bytes + value->size, bytes, value->size);

    ulna_value dense = *value;
    dense.row_stride = 0;
    ulna_put_at(&dense, (ulna_place){.bytes = bytes});
    ULNA_TRY(session->observer(session->observer_user, &step->info, step->desc.outputs[output],
                               &dense, &session->error));
    /* Shapes have been inferred from shape arithmetic, so it must stay as it is. */
    if (step->kind == ULNA_STEP_SHAPE || memcmp(original, bytes, value->size) == 0)
        return ULNA_OK;
    return exchange(session, step->device, value, bytes, true);
}

static ulna_status observe_outputs(ulna_frame *frame, const ulna_step *step) {
    for (size_t i = 0; frame->session->observer && i < step->desc.output_count; i++)
        ULNA_TRY(observe(frame, step, i));
    return ULNA_OK;
}

ulna_status ulna_observe_shape_arithmetic(ulna_frame *frame, const ulna_segment *segment) {
    for (const ulna_node *node = segment->first_node; node != segment->end_node;
         node = node->next) {
        const ulna_step *step = frame->program->nodes[node->id].step;
        if (step->kind == ULNA_STEP_SHAPE)
            ULNA_TRY(observe_outputs(frame, step));
    }
    return ULNA_OK;
}

static ulna_status run_profiled(ulna_step_state *state) {
    /* This is taken before the step runs, since the steps of a loop's body report their own. */
    uint64_t reshape_ns = state->frame->session->reshape_ns;
    state->frame->session->reshape_ns = 0;
    const ulna_device *device = state->step->device;
    bool has_timer = device && device->domain.start_timer;
    if (has_timer)
        device->domain.start_timer(state->call.stream);
    uint64_t start = ulna_now_ns();
    ulna_status status = state->run(&state->call);
    if (status == ULNA_OK && device)
        status = ulna_stream_wait(state->frame->session, device);
    else if (device)
        ulna_drain_streams(state->frame->session);
    uint64_t duration =
        has_timer ? device->domain.stop_timer(state->call.stream) : ulna_now_ns() - start;
    if (status == ULNA_OK && state->frame->session->profiler)
        profile(state, start, duration, reshape_ns);
    return status;
}

ulna_status ulna_run_watched(ulna_step_state *state) {
    ULNA_TRY(state->frame->session->profiler ? run_profiled(state) : state->run(&state->call));
    /* A kernel that gave up has left nothing fit to observe. */
    ULNA_TRY(ulna_session_check_interruption(state->frame->session));
    return state->step->kind == ULNA_STEP_TRANSFER ? ULNA_OK
                                                   : observe_outputs(state->frame, state->step);
}

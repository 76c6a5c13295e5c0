/* Telling the profiler and the observer about each step. */
#include <string.h>

#include "base/clock.h"
#include "runtime/session.h"

void ulna_session_set_profiler(ulna_session *session, ulna_profile_fn *profiler, void *user) {
    session->profiler = profiler;
    session->profiler_user = user;
}

void ulna_session_set_observer(ulna_session *session, ulna_observer_fn *observer, void *user) {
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

static void profile(const ulna_step_state *state, uint64_t start, uint64_t end) {
    const ulna_session *session = state->frame->session;
    const ulna_step_desc *desc = &state->step->desc;
    ulna_profile_event event = {
        .step = &state->step->info,
        .kernel = state->call.kernel,
        .start_ns = start,
        .duration_ns = end - start,
        .depth = session->depth,
    };
    double most = 0;
    for (size_t n = 0; n < desc->node_count; n++) {
        const ulna_call *call = &state->frame->calls[desc->nodes[n]->id];
        double operations = count_operations(call);
        event.operations += operations;
        if (operations >= most) {
            most = operations;
            event.type = arithmetic_type(call->node);
        }
        for (size_t i = 0; i < call->input_count; i++)
            if (call->inputs[i] && call->node->inputs[i]->is_constant)
                event.bytes += call->inputs[i]->size;
    }
    for (size_t i = 0; i < desc->input_count; i++)
        if (desc->inputs[i] && !desc->inputs[i]->is_constant)
            event.bytes += state->call.inputs[i]->size;
    for (size_t i = 0; i < desc->output_count; i++)
        event.bytes += state->call.outputs[i]->size;
    session->profiler(session->profiler_user, &event);
}

static void copy_rows(const ulna_value *to, const ulna_value *from) {
    int64_t length = ulna_shape_last(&from->shape);
    size_t row = ulna_type_bytes(from->type, length);
    size_t to_stride = ulna_type_bytes(to->type, to->row_stride ? to->row_stride : length);
    size_t from_stride = ulna_type_bytes(from->type, from->row_stride ? from->row_stride : length);
    for (size_t i = 0; i * row < from->size; i++)
        memcpy((uint8_t *)to->data + i * to_stride, (const uint8_t *)from->data + i * from_stride,
               row);
}

static ulna_status observe(const ulna_step_state *state, size_t output) {
    ulna_session *session = state->frame->session;
    const ulna_value *value = state->call.outputs[output];
    /* The observer gets a copy: the tensor may be strided, or a view of a read-only constant. */
    ulna_value dense = *value;
    dense.row_stride = 0;
    ULNA_TRY(ulna_reserve_grow(session, &session->observed, 2 * value->size, ULNA_FOR_SCRATCH));
    dense.data = session->observed.bytes;
    copy_rows(&dense, value);
    const void *original = memcpy(session->observed.bytes + value->size, dense.data, value->size);

    ULNA_TRY(session->observer(session->observer_user, &state->step->info,
                               state->step->desc.outputs[output], &dense, &session->error));
    if (memcmp(original, dense.data, value->size) != 0)
        copy_rows(value, &dense);
    return ULNA_OK;
}

ulna_status ulna_run_watched(ulna_step_state *state, ulna_status (*run)(ulna_step_state *)) {
    const ulna_session *session = state->frame->session;
    uint64_t start = ulna_now_ns();
    ULNA_TRY(run(state));
    if (session->profiler)
        profile(state, start, ulna_now_ns());
    for (size_t i = 0; session->observer && i < state->call.output_count; i++)
        ULNA_TRY(observe(state, i));
    return ULNA_OK;
}

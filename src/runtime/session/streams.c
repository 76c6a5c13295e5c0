/* A session's streams in memory domains, and the steps that run on them. */
#include "runtime/session.h"

static ulna_status check_handles(ulna_session *session, const ulna_session_options *options) {
    const ulna_model *model = session->model;
    for (size_t i = 0; i < options->handle_count; i++) {
        const char *key = options->handles ? options->handles[i].key : NULL;
        bool is_known = false;
        for (size_t domain = 1; domain < model->domain_count; domain++)
            is_known |= ulna_key_for(model->domains[domain]->backend, key) != NULL;
        if (!is_known)
            return ulna_fail(
                &session->error, ULNA_ERROR_ARGUMENT,
                "handle '%s' is for none of the model's back ends with a memory domain",
                key ? key : "");
    }
    return ULNA_OK;
}

static ulna_status name_backend(ulna_session *session, const ulna_device *device,
                                ulna_status status) {
    if (status != ULNA_OK)
        ulna_error_prefix(&session->error, "back end '%s'", device->backend);
    return status;
}

ulna_status ulna_create_streams(ulna_session *session, const ulna_session_options *options) {
    const ulna_model *model = session->model;
    ULNA_TRY(check_handles(session, options));
    ulna_handle *own = ULNA_NEW(&session->arena, ulna_handle, options->handle_count);
    session->streams = ULNA_NEW(&session->arena, ulna_stream, model->domain_count);
    if (!own || !session->streams)
        return ulna_out_of_memory(&session->error);
    for (size_t domain = 1; domain < model->domain_count; domain++) {
        ulna_stream *stream = &session->streams[domain];
        ulna_device *device = stream->device = model->domains[domain];
        size_t count =
            ulna_handles_for(device->backend, options->handles, options->handle_count, own);
        ULNA_TRY(name_backend(session, device,
                              device->domain.open_stream(device->instance, own, count,
                                                         &stream->handle, &session->error)));
        stream->has_handle = true;
    }
    return ULNA_OK;
}

void ulna_destroy_streams(ulna_session *session) {
    for (size_t domain = 0; session->streams && domain < session->model->domain_count; domain++) {
        const ulna_stream *stream = &session->streams[domain];
        if (stream->has_handle)
            stream->device->domain.close_stream(stream->handle);
        ulna_buffer_release(stream->arena);
    }
}

ulna_status ulna_stream_transfer(ulna_session *session, const ulna_device *device,
                                 const ulna_transfer *transfer) {
    ulna_stream *stream = &session->streams[device->index];
    stream->is_busy = true;
    return name_backend(session, device,
                        device->domain.transfer(stream->handle, transfer, &session->error));
}

ulna_status ulna_stream_wait(ulna_session *session, const ulna_device *device) {
    ulna_stream *stream = &session->streams[device->index];
    if (!stream->is_busy)
        return ULNA_OK;
    stream->is_busy = false;
    return name_backend(session, device, device->domain.wait(stream->handle, &session->error));
}

void ulna_drain_streams(ulna_session *session) {
    for (size_t domain = 1; domain < session->model->domain_count; domain++) {
        ulna_stream *stream = &session->streams[domain];
        if (stream->is_busy)
            stream->device->domain.wait(stream->handle, &(ulna_error){0});
        stream->is_busy = false;
    }
}

static void note_place(ulna_step_state *state, size_t index, ulna_place place) {
    state->is_bound &= ulna_place_equal(state->bound_places[index], place);
    state->bound_places[index] = place;
}

static ulna_status bind_if_moved(ulna_step_state *state) {
    ulna_step_call *call = &state->call;
    for (size_t i = 0; i < call->input_count; i++)
        if (call->inputs[i])
            note_place(state, i, ulna_place_of(call->inputs[i]));
    for (size_t i = 0; i < call->output_count; i++)
        note_place(state, call->input_count + i, ulna_place_of(call->outputs[i]));
    note_place(state, call->input_count + call->output_count,
               (ulna_place){NULL, call->scratch_memory, call->scratch_offset});

    size_t release_count = atomic_load(&state->step->device->release_count);
    if (state->is_bound && state->bound_release_count == release_count)
        return ULNA_OK;
    state->bound_release_count = release_count;
    ulna_status status = state->step->desc.bind(call);
    state->is_bound = status == ULNA_OK;
    return status;
}

ulna_status ulna_enqueue_step(ulna_step_state *state) {
    const ulna_step *step = state->step;
    if (step->kind == ULNA_STEP_TRANSFER)
        return ulna_run_transfer(state);
    if (step->desc.bind)
        ULNA_TRY(bind_if_moved(state));
    state->frame->session->streams[step->device->index].is_busy = true;
    return step->desc.run(&state->call);
}

ulna_status ulna_run_in_domain(ulna_step_call *call) {
    ulna_step_state *state = (ulna_step_state *)call;
    if (!state->is_empty)
        ULNA_TRY(state->step->cached_attention ? ulna_run_with_kv_cache(call)
                                               : ulna_enqueue_step(state));
    return state->step->ends_with_wait
               ? ulna_stream_wait(state->frame->session, state->step->device)
               : ULNA_OK;
}

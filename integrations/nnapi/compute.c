#include "nnapi/compute.h"

#include <stdlib.h>
#include <string.h>

#include "base/os/clock.h"
#include "nnapi/memory.h"

static ANeuralNetworksMemoryDesc *desc_of(const nn_argument *argument) {
    return argument->memory ? argument->memory->desc : NULL;
}

int nn_begin(ANeuralNetworksExecution *execution) {
    const ANeuralNetworksModel *model = execution->compilation->model;
    nn_phase phase = execution->phase;
    if (phase == NN_COMPUTING || (phase == NN_COMPLETED && !execution->is_reusable))
        return nn_fail(BAD_STATE, "the execution is running, or has run and is not reusable");
    for (size_t i = 0; i < model->inputs.count; i++) {
        const ANeuralNetworksMemoryDesc *desc = desc_of(&execution->inputs[i]);
        if (!execution->inputs[i].is_set)
            return nn_fail(BAD_DATA, "input %zu is not set", i);
        if (desc && !desc->is_written)
            return nn_fail(OP_FAILED, "the memory of input %zu has never been written", i);
    }
    for (size_t i = 0; i < model->outputs.count; i++)
        if (!execution->outputs[i].is_set)
            return nn_fail(BAD_DATA, "output %zu is not set", i);
    if (!atomic_compare_exchange_strong(&execution->phase, &phase, NN_COMPUTING))
        return nn_fail(BAD_STATE, "the execution is running");
    execution->started_ns = ulna_now_ns();
    return NN_OK;
}

int nn_complete(ANeuralNetworksExecution *execution, int result) {
    for (size_t i = 0; i < execution->compilation->model->outputs.count; i++)
        if (desc_of(&execution->outputs[i]))
            desc_of(&execution->outputs[i])->is_written = result == NN_OK;
    execution->result = result;
    execution->phase = NN_COMPLETED;
    return result;
}

static ulna_status bind_arguments(const ANeuralNetworksExecution *execution,
                                  nn_cached_session *borrowed, ulna_error *error) {
    const ANeuralNetworksModel *model = execution->compilation->model;
    for (size_t i = 0, fed = 0; i < model->inputs.count; i++) {
        const nn_argument *input = &execution->inputs[i];
        if (nn_is_fed(nn_operand_at(model, model->inputs, i), input))
            ULNA_TRY(ulna_bind_client_input(borrowed->session, fed++, &borrowed->bindings[i],
                                            &input->shape, input->data, input->capacity, error));
    }
    ULNA_TRY(ulna_session_prepare(borrowed->session, error));
    for (size_t i = 0; i < model->outputs.count; i++) {
        const nn_argument *output = &execution->outputs[i];
        size_t size = nn_size_of(nn_operand_at(model, model->outputs, i)->type.code,
                                 &ulna_session_output(borrowed->session, i)->shape);
        bool fits = size != SIZE_MAX && size <= output->capacity;
        ULNA_TRY(ulna_bind_client_output(borrowed->session, i,
                                         &borrowed->bindings[model->inputs.count + i],
                                         fits ? output->data : NULL, output->capacity, error));
    }
    return ULNA_OK;
}

static int collect_outputs(ANeuralNetworksExecution *execution, const ulna_session *session) {
    const ANeuralNetworksModel *model = execution->compilation->model;
    int result = NN_OK;
    for (size_t i = 0; i < model->outputs.count; i++) {
        nn_argument *output = &execution->outputs[i];
        const ulna_value *value = ulna_session_output(session, i);
        bool is_tensor = nn_is_tensor(nn_operand_at(model, model->outputs, i)->type.code);
        output->result = is_tensor && value->shape.rank == 0 ? (ulna_shape){1, {1}} : value->shape;
        output->is_too_small = output->data && value->size > output->capacity;
        if (output->data && !ulna_shape_compatible(&output->result, &output->shape))
            return nn_fail(OP_FAILED, "output %zu is %s, but is declared as %s", i,
                           ulna_shape_text(&output->result).text,
                           ulna_shape_text(&output->shape).text);
        if (output->is_too_small)
            result = ANEURALNETWORKS_OUTPUT_INSUFFICIENT_SIZE;
        else if (output->data && value->data && value->data != output->data)
            memmove(output->data, value->data, value->size);
    }
    return result;
}

/* The time that is left of a limit, which is at least 1; or UINT64_MAX if there is no limit. */
static uint64_t time_left(uint64_t limit_ns, uint64_t since_ns, uint64_t now_ns) {
    uint64_t spent = now_ns - since_ns;
    return limit_ns == 0 ? UINT64_MAX : limit_ns > spent ? limit_ns - spent : 1;
}

int nn_compute(ANeuralNetworksExecution *execution, uint64_t timeout_ns) {
    uint64_t ready = ulna_now_ns();
    ulna_error error;
    nn_cached_session *borrowed;
    ulna_status status =
        nn_borrow_session(&execution->compilation->sessions, execution->inputs, &borrowed, &error);
    if (status != ULNA_OK)
        return nn_complete(execution, nn_result_of(status, &error, ANEURALNETWORKS_OP_FAILED));

    status = bind_arguments(execution, borrowed, &error);
    uint64_t start = ulna_now_ns();
    uint64_t own = time_left(execution->timeout_ns, execution->started_ns, start);
    uint64_t fenced = time_left(timeout_ns, ready, start);
    uint64_t left = own < fenced ? own : fenced;
    ulna_session_set_timeout(borrowed->session, left == UINT64_MAX ? 0 : left);
    if (status == ULNA_OK)
        status = ulna_session_run(borrowed->session, &error);
    uint64_t end = ulna_now_ns();
    int result = status == ULNA_OK ? collect_outputs(execution, borrowed->session)
                                   : nn_result_of(status, &error, ANEURALNETWORKS_OP_FAILED);
    nn_return_session(&execution->compilation->sessions, borrowed);

    uint64_t *durations = execution->durations_ns;
    durations[ANEURALNETWORKS_DURATION_ON_HARDWARE] = end - start;
    durations[ANEURALNETWORKS_DURATION_IN_DRIVER] = end - execution->started_ns;
    durations[ANEURALNETWORKS_FENCED_DURATION_ON_HARDWARE] = end - start;
    durations[ANEURALNETWORKS_FENCED_DURATION_IN_DRIVER] = end - ready;
    return nn_complete(execution, result);
}

int ANeuralNetworksExecution_compute(ANeuralNetworksExecution *execution) {
    NN_REQUIRE(execution);
    NN_TRY(nn_begin(execution));
    return nn_compute(execution, 0);
}

/* Bursts. A compilation caches sessions for all its executions, so a burst only enforces NNAPI's
 * rules. */

struct ANeuralNetworksBurst {
    const ANeuralNetworksCompilation *compilation;
    atomic_bool is_busy;
};

int ANeuralNetworksBurst_create(ANeuralNetworksCompilation *compilation,
                                ANeuralNetworksBurst **burst) {
    NN_REQUIRE(compilation && burst);
    *burst = NULL;
    NN_TRY(nn_require_finished(compilation->stage, "compilation"));
    if (!(*burst = calloc(1, sizeof **burst)))
        return nn_out_of_memory();
    (*burst)->compilation = compilation;
    return NN_OK;
}

void ANeuralNetworksBurst_free(ANeuralNetworksBurst *burst) {
    free(burst);
}

int ANeuralNetworksExecution_burstCompute(ANeuralNetworksExecution *execution,
                                          ANeuralNetworksBurst *burst) {
    NN_REQUIRE(execution && burst);
    if (burst->compilation != execution->compilation)
        return nn_fail(BAD_DATA, "the burst belongs to another compilation");
    if (atomic_exchange(&burst->is_busy, true))
        return nn_fail(BAD_STATE, "the burst is serving another execution");
    int result = ANeuralNetworksExecution_compute(execution);
    burst->is_busy = false;
    return result;
}

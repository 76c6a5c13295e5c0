/* The original graph runs on the reference back end, and every tensor is recorded. Then the
 * optimized model runs. Each tensor that it makes is compared with its record and replaced by it,
 * so that a layer answers for its own error alone. */
#include "runtime/session.h"
#include "tools/compare.h"
#include "tools/conditioning.h"
#include "tools/reference.h"
#include "tools/tolerances.h"

/* The values that a tensor of the original graph has had: a loop makes many. */
typedef struct tensor_record {
    ulna_value *values;
    size_t count;
} tensor_record;

/* The worst that a tensor did. */
typedef struct tensor_result {
    const char *name;
    const ulna_step_info *step;
    const ulna_step_info *unchecked; /* a step that feeds it, whose result was not compared */
    ulna_comparison worst;
    ulna_verdict verdict;
} tensor_result;

/* A tensor of the optimized graph. */
typedef struct tensor_progress {
    size_t times_made;
    tensor_result *result;
} tensor_progress;

typedef struct subgraph_check {
    const ulna_graph *original;
    tensor_record *records;    /* by the original's ids */
    tensor_progress *progress; /* by the optimized graph's */
    ulna_tolerances tolerances;
} subgraph_check;

typedef struct verifier {
    ulna_verify_options options;
    ulna_arena arena;
    ulna_session *tested, *reference;
    subgraph_check *subgraphs;
    tensor_result **results;
    size_t result_count;
    const tensor_result *first_fault;
} verifier;

static ulna_status append_value(verifier *v, tensor_record *record, const ulna_value *value,
                                ulna_error *error) {
    ulna_value copy = *value;
    copy.data = ulna_arena_copy(&v->arena, value->data, value->size, 1);
    if (!copy.data || !ULNA_APPEND(&v->arena, record->values, record->count, copy))
        return ulna_out_of_memory(error);
    return ULNA_OK;
}

/* No step makes a graph's inputs, so each is recorded along with the result of its first reader. */
static ulna_status record_tensor(void *user, const ulna_step_info *step, const ulna_tensor *tensor,
                                 const ulna_value *value, ulna_error *error) {
    (void)step;
    verifier *v = user;
    tensor_record *records = v->subgraphs[tensor->graph->index].records;
    const ulna_node *node = tensor->producer;
    const ulna_call *call = &v->reference->frames[tensor->graph->index].calls[node->id];
    for (size_t i = 0; i < node->input_count; i++) {
        const ulna_tensor *input = node->inputs[i];
        if (input && input->is_input && records[input->id].count == records[tensor->id].count)
            ULNA_TRY(append_value(v, &records[input->id], call->inputs[i], error));
    }
    return append_value(v, &records[tensor->id], value, error);
}

/* `*kept` is the tensor's result from the earlier rounds of a loop, or NULL. */
static ulna_status keep_worst(verifier *v, tensor_result **kept, const tensor_result *found,
                              ulna_error *error) {
    if (!*kept) {
        *kept = ulna_arena_copy(&v->arena, found, 1, sizeof *found);
        if (!*kept || !ULNA_APPEND(&v->arena, v->results, v->result_count, *kept))
            return ulna_out_of_memory(error);
    }
    const tensor_result *before = *kept;
    if (found->verdict > before->verdict ||
        (found->verdict == before->verdict && found->verdict != ULNA_VERDICT_WRONG &&
         found->worst.difference > before->worst.difference))
        **kept = *found;
    if (found->verdict == ULNA_VERDICT_WRONG && !v->first_fault)
        v->first_fault = *kept;
    return ULNA_OK;
}

/* One of the times that the reference ran a graph. */
typedef struct recorded_round {
    const tensor_record *records;
    size_t index;
} recorded_round;

static const ulna_value *value_in_round(const void *user, const ulna_tensor *tensor) {
    const recorded_round *round = user;
    const tensor_record *record = &round->records[tensor->id];
    return round->index < record->count ? &record->values[round->index] : NULL;
}

/* Fills in the comparison and the verdict. */
static ulna_status judge(verifier *v, const ulna_tensor *original, size_t round,
                         const ulna_value *actual, const ulna_value *expected, const uint8_t *order,
                         tensor_result *found, ulna_error *error) {
    subgraph_check *check = &v->subgraphs[original->graph->index];
    ulna_tolerance tolerance = ulna_tolerance_for(&check->tolerances, original, actual);
    ulna_error cause;
    if (ulna_compare(actual, expected, order, &tolerance, NULL, &found->worst, &cause) != ULNA_OK)
        return ulna_fail(error, ULNA_ERROR_BACKEND, "'%s' leaves the reference: %s", found->name,
                         cause.message);
    found->verdict = found->worst.agrees ? ULNA_VERDICT_AGREES : ULNA_VERDICT_WRONG;
    if (found->worst.agrees || tolerance.share < ulna_type_tolerance(ULNA_FLOAT32))
        return ULNA_OK;

    recorded_round recorded = {check->records, round};
    ulna_history history = {check->tolerances.is_corrected, value_in_round, &recorded};
    ulna_mismatch mismatch = {v->tested, original, actual, expected, order, &tolerance, history};
    bool is_explained = false;
    ULNA_TRY(ulna_explain_by_rounding(&mismatch, &is_explained, error));
    if (is_explained)
        found->verdict = ULNA_VERDICT_ILL_CONDITIONED;
    return ULNA_OK;
}

/* An importer's lowering leaves its inner tensors unnamed, but gives its nodes the file's name. */
static const char *name_of(const ulna_tensor *tensor) {
    const ulna_node *producer = tensor->producer;
    return *tensor->name || !producer || !producer->name ? tensor->name : producer->name;
}

/* A step that feeds `step` with a tensor that was not compared, or NULL. The passes make tensors
 * that the original graph lacks, and a back end may keep some private. */
static const ulna_step_info *find_unchecked_source(const verifier *v, const ulna_step_info *step) {
    for (size_t n = 0; n < step->node_count; n++) {
        const ulna_node *node = step->nodes[n];
        const tensor_progress *progress = v->subgraphs[node->graph->index].progress;
        for (size_t i = 0; i < node->input_count; i++) {
            const ulna_tensor *input = node->inputs[i];
            if (!input || !input->producer || progress[input->id].times_made > 0)
                continue;
            const ulna_step_info *source = ulna_model_step_of(v->tested->model, input->producer);
            if (source != step && v->tested->model->steps[source->index]->kind != ULNA_STEP_SHAPE)
                return source;
        }
    }
    return NULL;
}

static bool is_view(const verifier *v, const ulna_step_info *step) {
    return v->tested->model->steps[step->index]->kind == ULNA_STEP_REFERENCE &&
           ulna_node_def(step->nodes[0])->flags & ULNA_OP_IS_VIEW;
}

/* A view computes nothing, so what it shows is the work of the step that it views. */
static void attribute(const verifier *v, const ulna_step_info *step, tensor_result *found) {
    do {
        found->step = step;
        found->unchecked = step = find_unchecked_source(v, step);
    } while (step && is_view(v, found->step));
}

static ulna_status check_tensor(void *user, const ulna_step_info *step, const ulna_tensor *tensor,
                                const ulna_value *value, ulna_error *error) {
    verifier *v = user;
    if (tensor->origin == ULNA_UNKNOWN)
        return ULNA_OK;
    subgraph_check *check = &v->subgraphs[tensor->graph->index];
    const tensor_record *record = &check->records[tensor->origin];
    tensor_progress *progress = &check->progress[tensor->id];
    const ulna_tensor *original = check->original->tensors[tensor->origin];
    if (progress->times_made >= record->count || original->is_input)
        return ULNA_OK;

    size_t round = progress->times_made++;
    const ulna_value *expected = &record->values[round];
    tensor_result found = {.name = name_of(original)};
    attribute(v, step, &found);
    ULNA_TRY(judge(v, original, round, value, expected, tensor->origin_order, &found, error));
    ulna_overwrite(value, expected, tensor->origin_order);
    check->tolerances.is_corrected[original->id] = true;
    return keep_worst(v, &progress->result, &found, error);
}

/* This catches what no step made, such as an output that the passes folded into a constant. */
static ulna_status check_outputs(verifier *v, ulna_error *error) {
    const ulna_graph *graph = ulna_session_graph(v->reference);
    const bool *is_corrected = v->subgraphs[graph->index].tolerances.is_corrected;
    for (size_t i = 0; i < graph->output_count; i++) {
        const ulna_tensor *original = graph->outputs[i].tensor;
        const ulna_value *actual = ulna_session_output(v->tested, i);
        tensor_result found = {.name = actual->name}, *kept = NULL;
        ULNA_TRY(judge(v, original, 0, actual, ulna_session_output(v->reference, i), NULL, &found,
                       error));
        if (found.worst.difference > 0 || !is_corrected[original->id])
            ULNA_TRY(keep_worst(v, &kept, &found, error));
    }
    return ULNA_OK;
}

/* Gives the reference the tested session's entry point and inputs. */
static ulna_status feed_reference(const verifier *v, ulna_error *error) {
    const ulna_signature *signature = v->tested->signature;
    ULNA_TRY(
        ulna_session_select_signature(v->reference, signature ? signature->name : NULL, error));
    for (size_t i = 0; i < ulna_session_input_count(v->tested); i++) {
        const ulna_value *input = ulna_session_input(v->tested, i);
        ULNA_TRY(ulna_session_resize_input(v->reference, i, &input->shape, error));
        ULNA_TRY(ulna_session_set_input(v->reference, i, input->data, input->size, error));
    }
    return ULNA_OK;
}

static ulna_status create_reference(verifier *v, const ulna_graph *graph, ulna_error *error) {
    /* With one seed, both sessions draw the same random numbers. */
    ULNA_TRY(ulna_ensure_seed(v->tested, error));
    ULNA_TRY(ulna_create_reference_session(graph, v->tested, &v->reference, error));
    return feed_reference(v, error);
}

/* Guards the indices that the observers use, should a caller pass another graph. */
static bool could_stem_from(const ulna_module *optimized, const ulna_module *original) {
    /* A decoder has further graphs, which only a generator runs. */
    if (optimized->graph_count < original->graph_count)
        return false;
    for (size_t i = 0; i < original->graph_count; i++) {
        const ulna_graph *graph = optimized->graphs[i], *source = original->graphs[i];
        for (size_t id = 0; id < graph->tensor_count; id++)
            if (graph->tensors[id] && graph->tensors[id]->origin >= (int64_t)source->tensor_count)
                return false;
    }
    return true;
}

static ulna_status set_up(verifier *v, ulna_error *error) {
    const ulna_graph *tested = ulna_session_graph(v->tested);
    const ulna_graph *reference = ulna_session_graph(v->reference);
    const ulna_module *optimized = tested->module, *original = reference->module;
    if (!could_stem_from(optimized, original) || tested->output_count != reference->output_count)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT,
                         "the session's model was not compiled from this graph");
    v->subgraphs = ULNA_NEW(&v->arena, subgraph_check, original->graph_count);
    if (!v->subgraphs)
        return ulna_out_of_memory(error);
    for (size_t i = 0; i < original->graph_count; i++) {
        subgraph_check *check = &v->subgraphs[i];
        check->original = original->graphs[i];
        check->records = ULNA_NEW(&v->arena, tensor_record, check->original->tensor_count);
        check->progress = ULNA_NEW(&v->arena, tensor_progress, optimized->graphs[i]->tensor_count);
        if (!check->records || !check->progress ||
            !ulna_tolerances_init(&check->tolerances, check->original, v->options.share,
                                  v->tested->model->may_use_16_bits, &v->arena))
            return ulna_out_of_memory(error);
    }
    return ULNA_OK;
}

static ulna_status run_observed(verifier *v, ulna_session *session, ulna_observer_fn *observer,
                                ulna_error *error) {
    ulna_observer_fn *users_observer = session->observer;
    void *user = session->observer_user;
    ulna_session_reset(session);
    ulna_session_set_observer(session, observer, v);
    ulna_status status = ulna_session_run(session, error);
    ulna_session_set_observer(session, users_observer, user);
    return status;
}

static ulna_status report(const verifier *v, ulna_error *error) {
    size_t fault_count = 0;
    for (size_t i = 0; i < v->result_count; i++) {
        const tensor_result *result = v->results[i];
        fault_count += result->verdict == ULNA_VERDICT_WRONG;
        if (v->options.visit)
            v->options.visit(v->options.user, &(ulna_finding){result->name, result->step,
                                                              &result->worst, result->verdict});
    }
    const tensor_result *first = v->first_fault;
    if (!first)
        return ULNA_OK;
    ulna_error_set(error, ULNA_ERROR_BACKEND,
                   "%zu of %zu tensors leave the reference; the first is '%s', from %s: it holds "
                   "%.9g for %.9g, where a difference of %.3g is allowed",
                   fault_count, v->result_count, first->name,
                   first->step ? first->step->kernel : "a pass", first->worst.actual,
                   first->worst.expected, first->worst.allowed);
    if (first->unchecked)
        ulna_error_append(
            error, "; the fault may also lie in %s before it, whose result could not be compared",
            first->unchecked->kernel);
    return ULNA_ERROR_BACKEND;
}

static ulna_status verify(verifier *v, const ulna_graph *graph, ulna_error *error) {
    ULNA_TRY(create_reference(v, graph, error));
    ULNA_TRY(set_up(v, error));
    ULNA_TRY(run_observed(v, v->reference, record_tensor, error));
    ULNA_TRY(run_observed(v, v->tested, check_tensor, error));
    ULNA_TRY(check_outputs(v, error));
    return report(v, error);
}

ulna_status ulna_session_verify(ulna_session *session, const ulna_graph *graph,
                                const ulna_verify_options *options, ulna_error *error) {
    ULNA_TRY(ulna_require_session(session, error));
    if (session->selected->bound_count > 0)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT,
                         "a session cannot be verified while buffers are bound to it");
    verifier v = {.tested = session, .arena.runtime = session->model->runtime};
    ULNA_TRY(ULNA_READ_SIZED(ulna_verify_options, &v.options, options, error));
    ulna_status status = verify(&v, graph, error);
    ulna_session_release(v.reference);
    ulna_arena_release(&v.arena);
    return status;
}

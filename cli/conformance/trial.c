/* The graph is compiled with static shapes and then with dynamic ones. In each round two sessions
 * of that model run at once: one on a single thread in its own memory, and one on three threads in
 * buffers between guard pages. Both must agree with the reference back end. */
#include "conformance/trial.h"

#include "conformance/guard_pages.h"
#include "support/describe.h"
#include "support/value.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <ulna/queue.h>
#include <ulna/verify.h>

typedef enum round_kind {
    AS_BUILT,
    GROWN,
    EMPTY
} round_kind;

typedef struct trial {
    const candidate *backend;
    sketch sketch;
    ulna_model *model;
    ulna_session *reference, *plain, *guarded;
    ulna_queue *queue;
    size_t round_count;
    ulna_error *error;
} trial;

static ulna_shape shape_in_round(const sketch_input *input, round_kind kind) {
    ulna_shape shape = input->shape;
    for (int axis = 0; axis < input->dynamic_axes && kind == GROWN; axis++)
        shape.dims[axis] += 1 + axis;
    if (kind == EMPTY)
        shape.dims[0] = 0;
    return shape;
}

static void make_dimensions_dynamic(const sketch *s) {
    ulna_error error;
    for (size_t i = 0; i < ulna_graph_input_count(s->graph); i++) {
        ulna_shape shape = s->inputs[i].shape;
        for (int axis = 0; axis < s->inputs[i].dynamic_axes; axis++)
            shape.dims[axis] = ULNA_UNKNOWN;
        require(ulna_graph_set_input_shape(s->graph, i, &shape, &error), &error);
        require(ulna_graph_set_input_hint(s->graph, i, &s->inputs[i].shape, &error), &error);
    }
}

static void run_reference(trial *t, round_kind kind) {
    ulna_error error;
    /* Plain integers need a wide range to differ at all. */
    double bound = t->sketch.type == ULNA_INT32 ? 1000 : 2;
    for (size_t i = 0; i < ulna_session_input_count(t->reference); i++) {
        ulna_shape shape = shape_in_round(&t->sketch.inputs[i], kind);
        require(ulna_session_resize_input(t->reference, i, &shape, &error), &error);
        fill(&t->sketch, ulna_session_input(t->reference, i), -bound, bound);
    }
    require(ulna_session_run(t->reference, &error), &error);
}

/* Gives the buffers of the inputs, and then those of the outputs. */
static guarded_buffer *feed(const trial *t) {
    ulna_error error;
    bool guards_start = t->round_count % 2;
    size_t inputs = ulna_session_input_count(t->reference);
    size_t outputs = ulna_session_output_count(t->reference);
    guarded_buffer *buffers = allocate(inputs + outputs, sizeof *buffers);
    for (size_t i = 0; i < inputs; i++) {
        const ulna_value *input = ulna_session_input(t->reference, i);
        require(ulna_session_resize_input(t->plain, i, &input->shape, &error), &error);
        require(ulna_session_set_input(t->plain, i, input->data, input->size, &error), &error);
        buffers[i] = guarded_buffer_create(input, true, guards_start);
        require(ulna_session_bind_input(t->guarded, i, buffers[i].buffer, 0, &error), &error);
    }
    for (size_t i = 0; i < outputs; i++) {
        guarded_buffer *output = &buffers[inputs + i];
        *output = guarded_buffer_create(ulna_session_output(t->reference, i), false, guards_start);
        require(ulna_session_bind_output(t->guarded, i, output->buffer, 0, &error), &error);
    }
    return buffers;
}

static void remove_buffers(const trial *t, guarded_buffer *buffers) {
    size_t inputs = ulna_session_input_count(t->guarded);
    for (size_t i = 0; i < inputs + ulna_session_output_count(t->guarded); i++) {
        if (i < inputs)
            ulna_session_bind_input(t->guarded, i, NULL, 0, NULL);
        else
            ulna_session_bind_output(t->guarded, i - inputs, NULL, 0, NULL);
        guarded_buffer_release(&buffers[i]);
    }
    free(buffers);
}

static bool run_both(const trial *t) {
    ulna_job *jobs[2];
    require(ulna_queue_submit(t->queue, t->plain, NULL, &jobs[0], t->error), t->error);
    require(ulna_queue_submit(t->queue, t->guarded, NULL, &jobs[1], t->error), t->error);
    bool have_run = true;
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        have_run &= ulna_job_wait(jobs[i], t->error) == ULNA_OK;
        ulna_job_release(jobs[i]);
    }
    return have_run;
}

static ulna_tolerance tolerance_for(const trial *t, ulna_type type) {
    double roundings = t->sketch.roundings;
    double share = type == ULNA_FLOAT16 ? roundings * ulna_type_tolerance(type) : 0;
    return (ulna_tolerance){.size = sizeof(ulna_tolerance),
                            .share = fmax(share, t->backend->tolerance),
                            .lsbs = roundings};
}

static bool agrees(const trial *t, const ulna_session *session) {
    for (size_t i = 0; i < ulna_session_output_count(session); i++) {
        const ulna_value *expected = ulna_session_output(t->reference, i);
        ulna_tolerance tolerance = tolerance_for(t, expected->type);
        ulna_comparison worst = {.size = sizeof worst};
        if (ulna_value_compare(ulna_session_output(session, i), expected, &tolerance, &worst,
                               t->error) != ULNA_OK)
            return false;
        if (worst.agrees)
            continue;
        const ulna_node *node = ulna_graph_output(ulna_model_graph(t->model), i)->producer;
        const ulna_step_info *step = ulna_model_step_of(t->model, node);
        return REFUSE(t->error,
                      "output %zu, %s, is off by %.3g where %.3g is allowed, in round %zu %s; it "
                      "comes from kernel '%s', for %s %s with%s",
                      i, describe_tensor(expected->type, &expected->shape).text, worst.difference,
                      worst.allowed, t->round_count + 1,
                      session == t->plain ? "on one thread" : "on three threads in bound buffers",
                      step->kernel, describe_ops(step).text, describe_flow(step, NULL).text,
                      describe_attrs(step->nodes[0]).text);
    }
    return true;
}

static bool run_round(trial *t, round_kind kind) {
    run_reference(t, kind);
    guarded_buffer *buffers = feed(t);
    bool has_passed = run_both(t) && agrees(t, t->plain) && agrees(t, t->guarded);
    remove_buffers(t, buffers);
    t->round_count++;
    return has_passed;
}

static ulna_status create_session(ulna_model *model, size_t threads, ulna_session **session,
                                  ulna_error *error) {
    ulna_session_options options = {sizeof options, .threads = threads};
    return ulna_session_create(model, &options, session, error);
}

static void create_reference(trial *t) {
    ulna_error error;
    ulna_model *model = NULL;
    ulna_model_options options = {sizeof options, .backends = "reference", .skip_passes = true};
    require(ulna_graph_compile(t->sketch.graph, &options, &model, &error), &error);
    require(create_session(model, 1, &t->reference, &error), &error);
    ulna_model_release(model);
}

/* A back end may decline any node, but then must compile those that it has taken. */
static bool count_nodes(const trial *t, verdict *result) {
    const ulna_node *node = ulna_graph_first_node(ulna_model_graph(t->model));
    for (; node; node = node->next) {
        const ulna_step_info *step = ulna_model_step_of(t->model, node);
        result->nodes++;
        result->taken += strcmp(step->backend, t->backend->name) == 0;
        if (step->declined && strstr(step->declined, ": compiling failed: "))
            return REFUSE(t->error, "%s", step->declined);
        if (step->declined && !result->detail.message[0])
            set_message(&result->detail, "%s", step->declined);
    }
    return true;
}

static bool run_rounds(trial *t, const round_kind *rounds, size_t count, verdict *result) {
    t->model = NULL;
    t->plain = t->guarded = NULL;
    size_t taken_before = result->taken;
    bool has_passed = ulna_graph_compile(t->sketch.graph, t->backend->compiling, &t->model,
                                         t->error) == ULNA_OK &&
                      count_nodes(t, result) &&
                      create_session(t->model, 1, &t->plain, t->error) == ULNA_OK &&
                      create_session(t->model, 3, &t->guarded, t->error) == ULNA_OK;
    for (size_t i = 0; i < count && has_passed && result->taken > taken_before; i++)
        has_passed = run_round(t, rounds[i]);
    ulna_session_release(t->plain);
    ulna_session_release(t->guarded);
    ulna_model_release(t->model);
    return has_passed;
}

verdict try_case(const candidate *backend, const conformance_case *test, ulna_type type) {
    static const round_kind static_rounds[] = {AS_BUILT, AS_BUILT},
                            dynamic_rounds[] = {GROWN, EMPTY, AS_BUILT};
    verdict result = {0};
    ulna_error error;
    trial t = {backend, {.type = type, .seed = {1, type, 3}, .roundings = 1}, .error = &error};
    require(ulna_graph_create(backend->compiling->runtime, &t.sketch.graph, &error), &error);
    test->build(&t.sketch);
    add_outputs(&t.sketch);
    ulna_queue_options two_at_once = {sizeof two_at_once, .threads = 2};
    require(ulna_queue_create(&two_at_once, &t.queue, &error), &error);

    for (int is_dynamic = 0; is_dynamic < 2 && !result.has_failed; is_dynamic++) {
        if (is_dynamic)
            make_dimensions_dynamic(&t.sketch);
        create_reference(&t);
        result.has_failed =
            !(is_dynamic ? run_rounds(&t, dynamic_rounds, COUNT_OF(dynamic_rounds), &result)
                         : run_rounds(&t, static_rounds, COUNT_OF(static_rounds), &result));
        ulna_session_release(t.reference);
    }
    if (result.has_failed)
        result.detail = error;
    ulna_queue_release(t.queue);
    ulna_graph_release(t.sketch.graph);
    return result;
}

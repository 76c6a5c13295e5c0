/* The back end that writes each run of nodes as TOSA and then runs that file, and so shows what a
 * TOSA device would take and compute. TOSA's shapes are static, so that happens on reshaping. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backends/backends.h"
#include "backends/tosa/excerpt.h"
#include "base/interruption.h"

typedef struct part {
    ulna_excerpt excerpt;
    struct part *next;
} part;

typedef struct backend {
    const ulna_host *host;
    part *parts;
} backend;

static ulna_status describe(char *text, size_t capacity, ulna_error *error) {
    (void)error;
    snprintf(text, capacity, "lowers to TOSA 1.0, and runs that on the CPU");
    return ULNA_OK;
}

static ulna_status create(const ulna_backend_config *config, void **instance, ulna_error *error) {
    if (config->option_count > 0 || config->handle_count > 0)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "it takes neither options nor handles");
    backend *self = *instance = malloc(sizeof *self);
    if (!self)
        return ulna_out_of_memory(error);
    *self = (backend){.host = config->host};
    return ULNA_OK;
}

static void destroy(void *instance) {
    for (part *p = ((backend *)instance)->parts, *next; p; p = next) {
        next = p->next;
        ulna_graph_release(p->excerpt.graph);
        free(p);
    }
    free(instance);
}

static ulna_status check_operand(const ulna_tensor *x, ulna_error *reason) {
    if (!x || x->is_constant)
        return ULNA_OK;
    if (x->type == ULNA_INT64)
        return ulna_fail(reason, ULNA_ERROR_UNSUPPORTED, "TOSA's profiles have no int64");
    if (x->shape.rank == ULNA_UNKNOWN || ulna_shape_span(&x->shape, 1, x->shape.rank) < 0)
        return ulna_fail(reason, ULNA_ERROR_UNSUPPORTED,
                         "only a batch may be dynamic, but '%s' is %s", x->name,
                         ulna_shape_text(&x->shape).text);
    return ULNA_OK;
}

/* By trying it. */
static ulna_status supports(void *instance, const ulna_node *node, ulna_error *reason) {
    (void)instance;
    if (node->custom)
        return ulna_fail(reason, ULNA_ERROR_UNSUPPORTED, "a custom operator has no TOSA form");
    for (size_t i = 0; i < node->input_count; i++)
        ULNA_TRY(check_operand(node->inputs[i], reason));
    for (size_t i = 0; i < node->output_count; i++)
        ULNA_TRY(check_operand(node->outputs[i], reason));
    ulna_excerpt excerpt;
    ulna_graph *lowered = NULL;
    ulna_status status = ulna_excerpt_make(&node, 1, NULL, NULL, &excerpt, reason);
    if (status == ULNA_OK)
        status = ulna_excerpt_lower(&excerpt, NULL, &lowered, reason);
    ulna_graph_release(lowered);
    ulna_graph_release(excerpt.graph);
    return status;
}

/* A step's state is the session that runs its TOSA. */

static void release_state(ulna_step_call *call) {
    ulna_session **session = call->state;
    ulna_session_release(*session);
    *session = NULL;
}

static bool is_outer_run_interrupted(void *call) {
    return ulna_is_interrupted(((const ulna_step_call *)call)->interruption);
}

/* To the inner session, the outer run's deadline looks like a cancellation. */
static ulna_status blame_outer_run(ulna_step_call *call, ulna_status status) {
    return status == ULNA_ERROR_CANCELLED ? ulna_check_interruption(call->interruption, call->error)
                                          : status;
}

static ulna_status reshape(ulna_step_call *call) {
    release_state(call);
    bool has_elements = false;
    for (size_t i = 0; i < call->output_count; i++)
        has_elements |= ulna_shape_count(&call->outputs[i]->shape) > 0;
    if (!has_elements)
        return ULNA_OK;
    ulna_graph *lowered;
    ulna_model *model = NULL;
    ulna_model_options compiling = {.size = sizeof compiling,
                                    .threads = call->thread_count,
                                    .is_cancelled = is_outer_run_interrupted,
                                    .cancel_user = call};
    ulna_session_options running = {.size = sizeof running, .threads = call->thread_count};
    ulna_status status = ulna_excerpt_lower(call->compiled, call->inputs, &lowered, call->error);
    if (status == ULNA_OK)
        status = ulna_graph_compile(lowered, &compiling, &model, call->error);
    if (status == ULNA_OK)
        status = ulna_session_create(model, &running, call->state, call->error);
    ulna_model_release(model);
    ulna_graph_release(lowered);
    return blame_outer_run(call, status);
}

static ulna_status run(ulna_step_call *call) {
    ulna_session *session = *(ulna_session **)call->state;
    ulna_session_set_cancel_fn(session, is_outer_run_interrupted, call);
    for (size_t i = 0; i < call->input_count; i++) {
        const ulna_value *x = call->inputs[i];
        ULNA_TRY(ulna_session_set_input(session, i, x->data, x->size, call->error));
    }
    ULNA_TRY(blame_outer_run(call, ulna_session_run(session, call->error)));
    for (size_t i = 0; i < call->output_count; i++) {
        const ulna_value *y = ulna_session_output(session, i);
        memcpy(call->outputs[i]->data, y->data, y->size);
    }
    return ULNA_OK;
}

static ulna_status compile(void *instance, ulna_compiler *compiler, const ulna_node *const *nodes,
                           size_t node_count, ulna_error *error) {
    backend *self = instance;
    part *p = malloc(sizeof *p);
    if (!p)
        return ulna_out_of_memory(error);
    p->next = self->parts;
    self->parts = p;
    ULNA_TRY(ulna_excerpt_make(nodes, node_count, self->host, compiler, &p->excerpt, error));
    ulna_step_desc step = {
        .size = sizeof step,
        .kernel = "tosa",
        .nodes = nodes,
        .node_count = node_count,
        .inputs = p->excerpt.inputs,
        .input_count = p->excerpt.input_count,
        .outputs = p->excerpt.outputs,
        .output_count = p->excerpt.output_count,
        .compiled = &p->excerpt,
        .state_size = sizeof(ulna_session *),
        .reshape = reshape,
        .run = run,
        .release_state = release_state,
    };
    return self->host->add_step(compiler, &step, error);
}

const ulna_backend ulna_backend_tosa = {
    .size = sizeof(ulna_backend),
    .name = "tosa",
    .describe = describe,
    .create = create,
    .destroy = destroy,
    .supports = supports,
    .compile = compile,
    .flags = ULNA_BACKEND_KNOWS_ATTENTION_MASKS,
};

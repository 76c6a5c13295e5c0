/* Offering each node to the back ends, and having each compile the runs of nodes that it took. */
#include "runtime/model.h"

typedef struct node_run {
    const ulna_backend_instance *taker;
    const ulna_node **nodes;
    size_t count;
} node_run;

static ulna_status choose_backend(ulna_compiler *compiler, const ulna_node *node,
                                  const ulna_backend_instance **taker, ulna_error *error) {
    ulna_model *model = compiler->model;
    const char **declined = &compiler->program->nodes[node->id].declined;
    for (size_t i = 0; i < model->backend_count; i++) {
        *taker = &model->backends[i];
        ulna_error reason;
        reason.message[0] = '\0';
        if ((*taker)->backend->supports((*taker)->state, node, &reason) == ULNA_OK)
            return ULNA_OK;
        *declined = ulna_arena_format(&model->arena, "%s%s%s: %s", i ? *declined : "",
                                      i ? "; " : "", (*taker)->backend->name, reason.message);
        if (!*declined)
            return ulna_out_of_memory(error);
    }
    ulna_error_set(error, ULNA_ERROR_UNSUPPORTED,
                   "no back end takes it (%s); add 'reference' to the list", *declined);
    ulna_error_name_node(error, node);
    return ULNA_ERROR_UNSUPPORTED;
}

static ulna_status flush(ulna_compiler *compiler, node_run *run, ulna_error *error) {
    if (run->count == 0)
        return ULNA_OK;
    const ulna_backend *backend = run->taker->backend;
    compiler->backend = backend->name;
    ulna_error detail = {0};
    ulna_status status =
        backend->compile(run->taker->state, compiler, run->nodes, run->count, &detail);
    if (status != ULNA_OK)
        return ulna_fail(error, status, "back end '%s': %s", backend->name, detail.message);
    for (size_t i = 0; i < run->count; i++)
        if (!compiler->program->nodes[run->nodes[i]->id].step)
            return ulna_fail(error, ULNA_ERROR_BACKEND, "back end '%s' made no step for node '%s'",
                             backend->name, run->nodes[i]->name);
    run->count = 0;
    return ULNA_OK;
}

static ulna_status place(ulna_compiler *compiler, const ulna_node *node, node_run *run,
                         ulna_error *error) {
    if (compiler->program->nodes[node->id].is_shape_arithmetic)
        return ulna_add_node_step(compiler, node, ULNA_STEP_SHAPE, error);
    if (ulna_node_def(node)->flags & ULNA_OP_CONTROLS) {
        ULNA_TRY(flush(compiler, run, error));
        return ulna_add_node_step(compiler, node, ULNA_STEP_CONTROL, error);
    }
    const ulna_backend_instance *taker = NULL;
    ULNA_TRY(choose_backend(compiler, node, &taker, error));
    if (taker != run->taker)
        ULNA_TRY(flush(compiler, run, error));
    run->taker = taker;
    run->nodes[run->count++] = node;
    return ULNA_OK;
}

ulna_status ulna_partition(ulna_compiler *compiler, ulna_error *error) {
    const ulna_program *program = compiler->program;
    node_run run = {
        .nodes = ULNA_NEW(&compiler->model->arena, const ulna_node *, program->graph->next_node_id),
    };
    if (!run.nodes)
        return ulna_out_of_memory(error);
    for (size_t i = 0; i < program->segment_count; i++) {
        const ulna_segment *segment = &program->segments[i];
        for (const ulna_node *node = segment->first_node; node != segment->end_node;
             node = node->next)
            ULNA_TRY(place(compiler, node, &run, error));
        ULNA_TRY(flush(compiler, &run, error));
    }
    return ULNA_OK;
}

#include "tflite/compile.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include <ulna/inspect.h>

#include "tflite/translation.h"

static ulna_status build(const tfl_partition *p, tfl_translation *t, ulna_error *error) {
    for (size_t i = 0; i < p->input_count; i++) {
        tfl_tensor_view view = tfl_tensor_at(p, p->inputs[i].tensor);
        ULNA_TRY(tfl_add_input(t, p->inputs[i].tensor, &p->inputs[i].declared, error));
        ULNA_TRY(ulna_graph_set_input_hint(t->graph, i, &view.shape, error));
    }
    for (size_t i = 0; i < p->node_count; i++) {
        const tfl_node_view *node = &p->nodes[i];
        ulna_status status = tfl_translate(t, node, error);
        if (status != ULNA_OK) {
            ulna_error_prefix(error, "node %d (%s)", node->index, tfl_operator_name(node));
            return status;
        }
    }
    for (size_t i = 0; i < p->output_count; i++)
        ULNA_TRY(ulna_graph_add_output(t->graph, t->values[p->outputs[i].tensor], NULL, error));
    return ULNA_OK;
}

static void note_shapes(tfl_partition *p, const ulna_graph *graph) {
    for (size_t i = 0; i < p->output_count; i++)
        p->outputs[i].declared = graph->outputs[i].tensor->shape;
    /* With a dynamic input, this cannot be told from the graph, so what was found for static shapes
     * stands. */
    for (size_t i = 0; i < p->input_count; i++)
        if (!ulna_shape_is_known(&p->inputs[i].declared))
            return;
    p->depends_on_data = false;
    for (const ulna_node *node = graph->first_node; node; node = node->next)
        for (size_t i = 0; i < node->output_count; i++)
            p->depends_on_data |= !ulna_shape_is_known(&node->outputs[i]->shape);
}

static void write_text(void *file, const char *text, size_t length) {
    fwrite(text, 1, length, file);
}

/* Each model after the first gets a number after the path. */
static void write_dot(tfl_settings *settings, const ulna_model *model, ulna_arena *arena) {
    unsigned number = atomic_fetch_add(&settings->dot_count, 1);
    const char *path =
        number ? ulna_arena_format(arena, "%s.%u", settings->dot_path, number) : settings->dot_path;
    FILE *file = path ? fopen(path, "we") : NULL;
    if (file) {
        ulna_graph_write_dot(ulna_model_graph(model), model, write_text, file);
        bool has_failed = ferror(file);
        if (fclose(file) == 0 && !has_failed)
            return;
    }
    tfl_log(settings, ULNA_LOG_WARNING, "cannot write '%s': %s", path ? path : settings->dot_path,
            strerror(errno));
}

static ulna_status start_session(tfl_partition *p, ulna_error *error) {
    ulna_model_options compiling = p->settings->compiling;
    if (!p->settings->has_thread_count && p->host.thread_count)
        compiling.threads = p->host.thread_count(p->host.context);
    ulna_session_options running = {sizeof running, .threads = compiling.threads};
    ulna_model *model = NULL;
    tfl_translation t;
    ulna_status status = tfl_open_translation(&t, &p->host, compiling.runtime, error);
    if (status == ULNA_OK)
        status = build(p, &t, error);
    if (status == ULNA_OK)
        status = ulna_graph_compile(t.graph, &compiling, &model, error);
    if (status == ULNA_OK)
        status = ulna_session_create(model, &running, &p->session, error);
    if (status == ULNA_OK && p->settings->dot_path)
        write_dot(p->settings, model, &t.arena);
    if (status == ULNA_OK) {
        note_shapes(p, t.graph);
        tfl_log(p->settings, ULNA_LOG_DEBUG, "compiled %zu nodes for %zu thread(s)", p->node_count,
                ulna_session_thread_count(p->session));
    }
    ulna_model_release(model);
    tfl_close_translation(&t);
    return status;
}

static bool fits(const tfl_partition *p) {
    for (size_t i = 0; p->session && i < p->input_count; i++) {
        tfl_tensor_view view = tfl_tensor_at(p, p->inputs[i].tensor);
        if (!ulna_shape_compatible(&view.shape, &p->inputs[i].declared))
            return false;
    }
    return p->session != NULL;
}

static void declare_inputs(tfl_partition *p, bool keeps_old_shapes) {
    for (size_t i = 0; i < p->input_count; i++) {
        tfl_port *input = &p->inputs[i];
        ulna_shape now = tfl_tensor_at(p, input->tensor).shape;
        input->declared = keeps_old_shapes && now.rank == input->declared.rank
                              ? ulna_shape_common(&now, &input->declared)
                              : now;
        input->binding = (ulna_client_binding){0};
    }
    for (size_t i = 0; i < p->output_count; i++)
        p->outputs[i].binding = (ulna_client_binding){0};
}

ulna_status tfl_compile(tfl_partition *p, ulna_error *error) {
    if (fits(p))
        return ULNA_OK;
    if (p->session) {
        ulna_session_release(p->session);
        p->session = NULL;
        declare_inputs(p, true);
        if (start_session(p, error) == ULNA_OK)
            return ULNA_OK;
    }
    /* Some lowerings need static dimensions. */
    declare_inputs(p, false);
    return start_session(p, error);
}

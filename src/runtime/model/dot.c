/* Drawing a graph for Graphviz. It lives here because nodes are coloured by their steps. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "runtime/model.h"

enum {
    LABEL_WIDTH = 40 /* converters join the names of all that they fuse, to hundreds of letters */
};

typedef struct writer {
    ulna_write_fn *write;
    void *user;
    const ulna_model *model;
} writer;

/* For Ulna's own short texts. */
ULNA_PRINTF(2) static void print(const writer *w, const char *format, ...) {
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    w->write(w->user, text, strlen(text));
}

/* The length of the UTF-8 sequence that starts here, or 0 if it is not one. */
static size_t sequence_length(const unsigned char *text) {
    size_t length = *text < 0x80   ? 1
                    : *text < 0xc2 ? 0
                    : *text < 0xe0 ? 2
                    : *text < 0xf0 ? 3
                    : *text < 0xf5 ? 4
                                   : 0;
    for (size_t i = 1; i < length; i++)
        if ((text[i] & 0xc0) != 0x80)
            return 0;
    return length;
}

/* For names from a model, which must stay text inside a quoted label. */
static void print_text(const writer *w, const char *name, size_t most_letters) {
    const unsigned char *next = (const unsigned char *)name;
    for (size_t letters = 0; *next && letters < most_letters; letters++) {
        size_t length = sequence_length(next);
        if (length == 0 || *next < ' ' || *next == 0x7f)
            print(w, "?");
        else if (*next == '"' || *next == '\\')
            print(w, "\\%c", *next);
        else if (*next == '&')
            print(w, "&amp;");
        else
            w->write(w->user, (const char *)next, length);
        next += length > 0 ? length : 1;
    }
    if (*next)
        print(w, "...");
}

static void print_name(const writer *w, const char *name) {
    print_text(w, name, LABEL_WIDTH);
}

/* Closes a vertex's label. A browser shows its whole name under the pointer. */
static void finish_vertex(const writer *w, const char *name) {
    print(w, "\", tooltip=\"");
    print_text(w, name, SIZE_MAX);
    print(w, "\"];\n");
}

static void print_attr(const writer *w, const ulna_node *node, const ulna_attr_info *attr) {
    const void *field = (const char *)node->attrs + attr->offset;
    const int32_t *integers = field;
    uint32_t count = attr->count;
    while (count > 0 && integers[count - 1] == 0)
        count--;
    if (count == 0 && strcmp(attr->name, "kind") != 0)
        return;
    print(w, "\\n%s=", attr->name);
    for (uint32_t i = 0; i == 0 || i < count; i++) {
        if (attr->kind == ULNA_ATTR_ENUM)
            print(w, "%s%s", i ? "," : "", attr->choices[integers[i]]);
        else if (attr->kind == ULNA_ATTR_FLOAT)
            print(w, "%s%g", i ? "," : "", ((const float *)field)[i]);
        else
            print(w, "%s%d", i ? "," : "", integers[i]);
    }
}

static const char *colour_of(const ulna_model *model, const ulna_step_info *step) {
    static const char *const palette[] = {"#cfe8cf", "#f9dcb8", "#cddff5", "#e6d3ee"};
    for (size_t i = 0; step && i < model->backend_count; i++)
        if (strcmp(model->backends[i].backend->name, step->backend) == 0)
            return palette[i % ULNA_COUNT_OF(palette)];
    return "#eeeeee";
}

/* Draws an edge from wherever a tensor comes from to the vertex `kind``id`. */
static void print_edge(const writer *w, const ulna_tensor *tensor, char kind, size_t id) {
    size_t graph = tensor->graph->index;
    if (!tensor->is_constant)
        print(w, "    g%zu%c%zu -> g%zu%c%zu [label=\" %s%s\"];\n", graph,
              tensor->producer ? 'n' : 'i', tensor->producer ? tensor->producer->id : tensor->id,
              graph, kind, id, ulna_type_name(tensor->type), ulna_shape_text(&tensor->shape).text);
}

static void print_node(const writer *w, const ulna_node *node) {
    const ulna_step_info *step = w->model ? ulna_model_step_of(w->model, node) : NULL;
    print(w, "    g%zun%zu [fillcolor=\"%s\", label=\"%s\\n", node->graph->index, node->id,
          colour_of(w->model, step), ulna_op_name(node->op));
    print_name(w, node->name);
    for (const ulna_attr_info *attr = ulna_node_def(node)->attrs; attr && attr->name; attr++)
        print_attr(w, node, attr);
    if (step) {
        print(w, "\\n");
        print_name(w, step->backend);
        print(w, ": ");
        print_name(w, step->kernel);
    }
    finish_vertex(w, node->name);
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i])
            print_edge(w, node->inputs[i], 'n', node->id);
}

static void print_port(const writer *w, const ulna_port *port, char kind, size_t id) {
    print(w, "    g%zu%c%zu [shape=oval, fillcolor=white, label=\"", port->tensor->graph->index,
          kind, id);
    print_name(w, port->name);
    finish_vertex(w, port->name);
}

static void print_graph(const writer *w, const ulna_graph *graph) {
    for (size_t i = 0; i < graph->input_count; i++)
        print_port(w, &graph->inputs[i], 'i', graph->inputs[i].tensor->id);
    for (const ulna_node *node = graph->first_node; node; node = node->next)
        print_node(w, node);
    for (size_t i = 0; i < graph->output_count; i++) {
        print_port(w, &graph->outputs[i], 'o', i);
        print_edge(w, graph->outputs[i].tensor, 'o', i);
    }
}

void ulna_graph_write_dot(const ulna_graph *graph, const ulna_model *model, ulna_write_fn *write,
                          void *user) {
    writer w = {write, user, model};
    print(&w, "digraph ulna {\n"
              "    node [shape=box, style=\"filled,rounded\", fontname=Helvetica, fontsize=10];\n"
              "    edge [fontname=Helvetica, fontsize=9];\n");
    print_graph(&w, graph->module->graphs[0]);
    for (size_t i = 1; i < graph->module->graph_count; i++) {
        print(&w, "  subgraph cluster%zu {\n    label=\"subgraph %zu\";\n", i, i);
        print_graph(&w, graph->module->graphs[i]);
        print(&w, "  }\n");
    }
    print(&w, "}\n");
}

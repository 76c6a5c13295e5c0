#include "support/rewrites.h"

#include <stdio.h>
#include <string.h>

#include "graph/graph.h"
#include "support/baseline.h"
#include "support/listing.h"

enum {
    MOST_INPUTS = 8
};

ulna_tensor *conv_of(ulna_tensor *x, int64_t channels, int64_t size, ulna_window window,
                     ulna_layout layout) {
    int64_t depth = x->shape.dims[layout == ULNA_CHANNELS_FIRST ? 1 : 3];
    return NODE(x->graph, ULNA_OP_CONV, INPUTS(x, WEIGHTS(x, channels, size, size, depth)),
                ATTRS(conv, .window = window), .layout = layout);
}

ulna_tensor *dense_of(ulna_tensor *x, int64_t columns) {
    return matmul_of(x, WEIGHTS(x, ulna_shape_last(&x->shape), columns));
}

ulna_tensor *padded(ulna_tensor *x, ulna_shape amounts, double value) {
    ulna_tensor *pads = add_integers(x->graph, SHAPE(x->shape.rank, 2), amounts.dims);
    return NODE(x->graph, ULNA_OP_PAD, INPUTS(x, pads, value == 0 ? NULL : scalar_for(x, value)));
}

static void compare_at_size(runner run, const ulna_graph *graph, int64_t first_size) {
    ulna_shape shapes[MOST_INPUTS];
    assert_true(graph->input_count <= MOST_INPUTS);
    for (size_t i = 0; i < graph->input_count; i++) {
        shapes[i] = graph->inputs[i].tensor->shape;
        for (int axis = 0; axis < shapes[i].rank; axis++)
            if (shapes[i].dims[axis] == DYNAMIC)
                shapes[i].dims[axis] = first_size + 2 * axis;
    }
    baseline *expected = run_baseline(graph, shapes);
    if (!expected)
        fail_test("the graph does not run as it stands");
    assert_follows_baseline(run, expected);
    release_baseline(expected);
}

runner optimize(ulna_tensor *y) {
    ulna_graph *graph = y->graph;
    add_output(y);
    runner run = open_runner(graph, (run_setup){.backends = "reference"});
    compare_at_size(run, graph, 2);
    compare_at_size(run, graph, 1);
    ulna_graph_release(graph);
    return run;
}

typedef struct operator_list {
    char text[1024];
} operator_list;

static operator_list list_operators(const ulna_graph *graph) {
    operator_list list = {""};
    for (const ulna_node *node = graph->first_node; node; node = node->next) {
        size_t length = strlen(list.text);
        snprintf(list.text + length, sizeof list.text - length, "%s%s", length > 0 ? " " : "",
                 short_name_of(node));
    }
    return list;
}

void assert_operators(runner run, const char *expected) {
    const ulna_graph *graph = ulna_model_graph(run.model);
    if (strcmp(list_operators(graph).text, expected) == 0)
        return;
    print_graph(graph, NULL);
    fail_test("the operators are \"%s\", not \"%s\"", list_operators(graph).text, expected);
}

void assert_becomes(ulna_tensor *y, const char *operators) {
    runner run = optimize(y);
    assert_operators(run, operators);
    close_runner(run);
}

void assert_stays(ulna_tensor *y) {
    operator_list before = list_operators(y->graph);
    assert_becomes(y, before.text);
}

const ulna_node *find_node(runner run, ulna_op op) {
    const ulna_node *node = ulna_graph_first_node(ulna_model_graph(run.model));
    while (node && node->op != op)
        node = node->next;
    if (!node)
        fail_test("there is no %s", ulna_op_name(op));
    return node;
}

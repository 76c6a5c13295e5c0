/* Builds a small convolutional network through the API, and runs it on pictures of two sizes.
 *
 *     cc examples/build_network.c -Iinclude build/libulna.a -lm -pthread -o build_network
 *
 * The network tells horizontal lines from vertical ones: convolution, ReLU, mean and softmax.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <ulna/graph.h>

static ulna_error error;

static void check(ulna_status status) {
    if (status != ULNA_OK) {
        fprintf(stderr, "%s\n", error.message);
        exit(EXIT_FAILURE);
    }
}

static ulna_tensor *add_constant(ulna_graph *graph, ulna_type type, ulna_shape shape,
                                 const void *data) {
    ulna_tensor_desc desc = {.size = sizeof desc, .type = type, .shape = shape, .data = data};
    ulna_tensor *constant = NULL;
    check(ulna_graph_add_constant(graph, &desc, &constant, &error));
    return constant;
}

/* Adds a node that reads `x` and, unless it is NULL, `operand`. Ulna makes the output. */
static ulna_tensor *add_node(ulna_op op, const void *attrs, size_t attrs_size, ulna_tensor *x,
                             ulna_tensor *operand) {
    ulna_tensor *y = NULL;
    ulna_node_desc desc = {
        .size = sizeof desc,
        .op = op,
        .attrs = attrs,
        .attrs_size = attrs_size,
        .inputs = (ulna_tensor *[]){x, operand},
        .input_count = operand ? 2 : 1,
        .outputs = &y,
        .output_count = 1,
    };
    check(ulna_graph_add_node(x->graph, &desc, &error));
    return y;
}

static void add_network(ulna_graph *graph) {
    static const float filters[2][3][3] = {
        {{-1, -1, -1}, {2, 2, 2}, {-1, -1, -1}},
        {{-1, 2, -1}, {-1, 2, -1}, {-1, 2, -1}},
    };
    static const int32_t spatial_axes[] = {1, 2};

    ulna_tensor_desc picture = {
        .size = sizeof picture,
        .name = "picture",
        .type = ULNA_FLOAT32,
        .shape = {4, {1, ULNA_UNKNOWN, ULNA_UNKNOWN, 1}},
    };
    ulna_tensor *x = NULL;
    check(ulna_graph_add_input(graph, &picture, &x, &error));

    ulna_conv_attrs conv = {.window.padding = ULNA_PADDING_SAME};
    x = add_node(ULNA_OP_CONV, &conv, sizeof conv, x,
                 add_constant(graph, ULNA_FLOAT32, (ulna_shape){4, {2, 3, 3, 1}}, filters));

    ulna_unary_attrs relu = {.kind = ULNA_UNARY_CLAMP, .alpha = 0, .beta = INFINITY};
    x = add_node(ULNA_OP_UNARY, &relu, sizeof relu, x, NULL);

    ulna_reduce_attrs mean = {.kind = ULNA_REDUCE_MEAN};
    x = add_node(ULNA_OP_REDUCE, &mean, sizeof mean, x,
                 add_constant(graph, ULNA_INT32, (ulna_shape){1, {2}}, spatial_axes));

    ulna_softmax_attrs softmax = {.axis = -1, .beta = 2};
    x = add_node(ULNA_OP_SOFTMAX, &softmax, sizeof softmax, x, NULL);

    check(ulna_graph_add_output(graph, x, "scores", &error));
}

static void classify(ulna_session *session, int height, int width, const float *pixels) {
    ulna_shape shape = {4, {1, height, width, 1}};
    check(ulna_session_resize_input(session, 0, &shape, &error));
    check(ulna_session_set_input(session, 0, pixels, sizeof *pixels * height * width, &error));
    check(ulna_session_run(session, &error));
    const float *scores = ulna_session_output(session, 0)->data;
    printf("%d x %d: horizontal %.2f, vertical %.2f\n", height, width, scores[0], scores[1]);
}

int main(void) {
    ulna_graph *graph = NULL;
    ulna_model *model = NULL;
    ulna_session *session = NULL;
    check(ulna_graph_create(NULL, &graph, &error));
    add_network(graph);
    check(ulna_graph_compile(graph, NULL, &model, &error));
    ulna_graph_release(graph);
    check(ulna_session_create(model, NULL, &session, &error));

    classify(session, 3, 4, (const float[]){0, 0, 0, 0, 1, 1, 1, 1, 0, 0, 0, 0});
    classify(session, 2, 3, (const float[]){0, 1, 0, 0, 1, 0});

    ulna_session_release(session);
    ulna_model_release(model);
    return EXIT_SUCCESS;
}

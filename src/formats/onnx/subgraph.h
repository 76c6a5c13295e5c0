/* Writing subgraphs and loops. ONNX's bodies read enclosing graphs freely, whereas Ulna's are given
 * all that they read. */
#ifndef ULNA_FORMATS_ONNX_SUBGRAPH_H
#define ULNA_FORMATS_ONNX_SUBGRAPH_H

#include "base/name_map.h"
#include "formats/onnx/lowering.h"

typedef struct ulna_onnx_subgraph {
    const ulna_onnx_node *n;
    struct ulna_onnx_subgraph *outer;
    ulna_graph *graph, *outer_graph;
    int32_t index;
    ulna_name_map copies;   /* of outer tensors, by their addresses */
    ulna_tensor **captured; /* the outer graph's tensors that became inputs, in order */
    size_t captured_count;
} ulna_onnx_subgraph;

/* Subgraphs (file/subgraph.c) */

/* Between these two, the builder writes to a new subgraph. */
void ulna_onnx_enter(ulna_onnx_subgraph *subgraph, const ulna_onnx_node *n);
void ulna_onnx_leave(ulna_onnx_subgraph *subgraph);
/* A tensor of any enclosing graph as one of `subgraph`, which is NULL for the main graph. */
ulna_tensor *ulna_onnx_capture(ulna_onnx_subgraph *subgraph, ulna_tensor *tensor);
/* The same for the graph that is being written. */
ulna_tensor *ulna_onnx_capture_here(const ulna_onnx_node *n, ulna_tensor *tensor);

ulna_tensor *ulna_onnx_add_input(ulna_builder *b, ulna_graph *graph, const ulna_tensor *like);
void ulna_onnx_add_output(ulna_builder *b, ulna_tensor *tensor);

/* A tensor, or else a sequence. */
typedef struct ulna_onnx_operand {
    ulna_tensor *tensor;
    const struct ulna_onnx_sequence *sequence;
} ulna_onnx_operand;

/* Writes an ONNX graph into the present one. Gives its results, and stores how many there are. */
ulna_onnx_operand *ulna_onnx_inline_operands(const ulna_onnx_node *n, ulna_pb_bytes graph,
                                             const ulna_onnx_operand *arguments,
                                             size_t argument_count, size_t *result_count);
/* The same for a graph that takes and gives only tensors. */
ulna_tensor **ulna_onnx_inline(const ulna_onnx_node *n, ulna_pb_bytes graph,
                               ulna_tensor *const *arguments, size_t argument_count,
                               size_t *result_count);

/* The shapes that an ONNX graph declares for its results. */
const ulna_shape *ulna_onnx_result_shapes(const ulna_onnx_node *n, ulna_pb_bytes graph);
/* The rank that it declares for an input, or ULNA_UNKNOWN. */
int ulna_onnx_argument_rank(const ulna_onnx_node *n, ulna_pb_bytes graph, size_t index);

/* Loops (loop.c) */

typedef struct ulna_onnx_loop {
    /* Set these, and begin. */
    ulna_tensor *limit;     /* of the iterations, or NULL */
    ulna_tensor *condition; /* for the first iteration, or NULL */
    ulna_tensor *const *initial_states;
    size_t state_count;
    bool shapes_vary;
    bool flattens; /* each stack is a vector of all its items' elements, so items may differ */
    /* Optional, and set before the end: the shape that the file declares for each of the values. */
    const ulna_shape *declared_shapes;

    /* The body reads these. */
    ulna_tensor *iteration; /* an int64 scalar */
    ulna_tensor *proceeds;
    ulna_tensor **states;

    ulna_onnx_subgraph body;
} ulna_onnx_loop;

/* The builder then writes the body. Unless this gives false, the loop must be ended. */
bool ulna_onnx_begin_loop(ulna_onnx_loop *loop, const ulna_onnx_node *n);
/* `values` are the next states, and then any results that are to be stacked, one for each
 * iteration, on a new first axis. Gives the last states and the stacks, or NULL. */
ulna_tensor **ulna_onnx_end_loop(ulna_onnx_loop *loop, ulna_tensor *proceeds,
                                 ulna_tensor *const *values, size_t value_count);

#endif

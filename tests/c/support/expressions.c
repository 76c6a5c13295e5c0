#include "support/expressions.h"

#include <stdlib.h>

#include "support/random.h"

ulna_tensor *scalar_for(const ulna_tensor *neighbour, double value) {
    return add_constant(neighbour->graph, encoding_of(neighbour), SCALAR, REALS(value));
}

ulna_tensor *random_for(const ulna_tensor *neighbour, encoding form, ulna_shape shape, double low,
                        double high) {
    size_t count = (size_t)ulna_shape_count(&shape);
    double *reals = calloc(count + 1, sizeof *reals);
    if (!reals)
        fail_test("out of memory");
    for (size_t i = 0; i < count; i++)
        reals[i] = random_real(low, high);
    ulna_tensor *constant = add_constant(neighbour->graph, form, shape, (real_list){count, reals});
    free(reals);
    return constant;
}

ulna_tensor *list_for(const ulna_tensor *neighbour, ulna_shape list) {
    return add_integers(neighbour->graph, SHAPE(list.rank), list.dims);
}

encoding encoding_of(const ulna_tensor *tensor) {
    if (tensor->quant.count == 0)
        return PLAIN(tensor->type);
    return QUANTIZED(tensor->type, tensor->quant.scales[0], tensor->quant.zero_points[0]);
}

ulna_tensor *unary_of(ulna_unary_kind kind, ulna_tensor *x) {
    return NODE(x->graph, ULNA_OP_UNARY, INPUTS(x), ATTRS(unary, .kind = kind));
}

ulna_tensor *binary_of(ulna_binary_kind kind, ulna_tensor *a, ulna_tensor *b) {
    return NODE(a->graph, ULNA_OP_BINARY, INPUTS(a, b), ATTRS(binary, kind));
}

ulna_tensor *binary_with(ulna_binary_kind kind, ulna_tensor *x, double scalar) {
    return binary_of(kind, x, scalar_for(x, scalar));
}

ulna_tensor *reduction_of(ulna_reduce_kind kind, ulna_tensor *x, ulna_shape axes) {
    return NODE(x->graph, ULNA_OP_REDUCE, INPUTS(x, list_for(x, axes)),
                ATTRS(reduce, kind, .keep_dims = true));
}

ulna_tensor *clamp_of(ulna_tensor *x, float low, float high) {
    return NODE(x->graph, ULNA_OP_UNARY, INPUTS(x), ATTRS(unary, ULNA_UNARY_CLAMP, low, high));
}

ulna_tensor *matmul_of(ulna_tensor *a, ulna_tensor *b) {
    return NODE(a->graph, ULNA_OP_MATMUL, INPUTS(a, b));
}

ulna_tensor *softmax_of(ulna_tensor *x, int axis) {
    return NODE(x->graph, ULNA_OP_SOFTMAX, INPUTS(x), ATTRS(softmax, .axis = axis, .beta = 1));
}

ulna_tensor *converted(ulna_tensor *x, encoding form) {
    return NODE(x->graph, ULNA_OP_CONVERT, INPUTS(x), .result = form);
}

ulna_tensor *rounded(ulna_tensor *x, encoding form) {
    return converted(converted(x, form), F32);
}

ulna_tensor *moved(ulna_op op, ulna_tensor *x, ulna_shape list) {
    if (op == ULNA_OP_RESHAPE)
        return reshaped_to(x, list_for(x, list));
    return NODE(x->graph, op, INPUTS(x, list_for(x, list)));
}

ulna_tensor *add_to_inputs_graph(node_spec spec) {
    return add_node(spec.inputs[0]->graph, spec);
}

ulna_tensor *slice_of(ulna_tensor *x, int axis, int64_t start, int64_t end) {
    return NODE(x->graph, ULNA_OP_SLICE, INPUTS(x, SIZE(x, start), SIZE(x, end), SIZE(x, axis)));
}

ulna_tensor **split_of(ulna_tensor *x, int axis, size_t count) {
    ulna_tensor *along = add_constant(x->graph, I64, SCALAR, REALS(axis));
    ulna_tensor *first = NODE(x->graph, ULNA_OP_SPLIT, INPUTS(x, along), .result_count = count);
    return first->producer->outputs;
}

ulna_tensor *dimension_of(ulna_tensor *x, int axis) {
    ulna_tensor *shape = NODE(x->graph, ULNA_OP_SHAPE, INPUTS(x));
    ulna_tensor *index = add_constant(x->graph, I64, SCALAR, REALS(axis));
    return UNSQUEEZE(NODE(x->graph, ULNA_OP_GATHER, INPUTS(shape, index)), 0);
}

ulna_tensor *reshaped_to(ulna_tensor *x, ulna_tensor *shape) {
    return NODE(x->graph, ULNA_OP_RESHAPE, INPUTS(x, shape), ATTRS(reshape, .zero_copies = true));
}

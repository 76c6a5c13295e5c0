/* Shape arithmetic on extents: how the elements of a short vector follow from its inputs. */
#include "graph/match.h"
#include "passes/support/extents.h"

static const ulna_extent untraced = {0};

static bool is_size(ulna_extent extent) {
    return extent.is_traced && extent.factor >= 0;
}

static bool is_negative(ulna_extent extent) {
    return ulna_extent_is_known(extent) && extent.factor < 0;
}

/* Element `index` of an operand that may be broadcast. */
static ulna_extent element_at(const ulna_extents *operand, int index) {
    return operand->at[operand->count == 1 ? 0 : index];
}

static ulna_extent compare(ulna_extent a, ulna_extent b) {
    if (ulna_extent_equal(a, b))
        return ulna_extent_of(1);
    bool differ = (ulna_extent_is_known(a) && ulna_extent_is_known(b)) ||
                  (is_size(a) && is_negative(b)) || (is_negative(a) && is_size(b));
    return differ ? ulna_extent_of(0) : untraced;
}

/* `some_size` stands for a result that is known only not to be negative. */
static ulna_extent combine(ulna_binary_kind kind, ulna_extent a, ulna_extent b,
                           ulna_extent some_size) {
    if (!is_size(a) || !is_size(b))
        some_size = untraced;
    ulna_extent result = untraced;
    switch (kind) {
    case ULNA_BINARY_EQUAL:
        return compare(a, b);
    case ULNA_BINARY_MUL:
        result = ulna_extent_multiply(a, b);
        break;
    case ULNA_BINARY_DIV:
    case ULNA_BINARY_FLOOR_DIV:
        result = ulna_extent_divide(a, b);
        break;
    case ULNA_BINARY_ADD:
        if (ulna_extent_is(a, 0) || ulna_extent_is(b, 0))
            result = ulna_extent_is(a, 0) ? b : a;
        break;
    default:
        return untraced;
    }
    return result.is_traced ? result : some_size;
}

static void trace_binary(const ulna_rewriter *r, const ulna_node *node, const ulna_extents *a,
                         ulna_extents *y) {
    const ulna_binary_attrs *attrs = node->attrs;
    ulna_extents b;
    if (node->inputs[0]->type == ULNA_BOOL || !ulna_elements(r, node->inputs[1], &b))
        return;
    for (int i = 0; i < y->count; i++)
        y->at[i] = combine(attrs->kind, element_at(a, i), element_at(&b, i),
                           ulna_element_symbol(node->outputs[0], i));
}

static void trace_select(const ulna_rewriter *r, const ulna_node *node,
                         const ulna_extents *condition, ulna_extents *y) {
    ulna_extents if_true;
    ulna_extents if_false;
    if (!ulna_elements(r, node->inputs[1], &if_true) ||
        !ulna_elements(r, node->inputs[2], &if_false))
        return;
    for (int i = 0; i < y->count; i++)
        if (ulna_extent_is_known(element_at(condition, i)))
            y->at[i] = element_at(element_at(condition, i).factor ? &if_true : &if_false, i);
}

static void trace_gather(const ulna_node *node, const ulna_extents *x, ulna_extents *y) {
    const ulna_gather_attrs *attrs = node->attrs;
    int lowest = attrs->no_negatives ? 0 : -x->count;
    ulna_constant_list indices;
    if (!ulna_read_constant_list(node->inputs[1], &indices) || indices.count != y->count)
        return;
    for (int i = 0; i < y->count; i++)
        if (indices.at[i] >= lowest && indices.at[i] < x->count)
            y->at[i] = x->at[ulna_axis_index(indices.at[i], x->count)];
}

static void trace_slice(const ulna_node *node, const ulna_extents *x, ulna_extents *y) {
    ulna_constant_list starts;
    if (!ulna_read_constant_list(node->inputs[1], &starts) || starts.count != 1 ||
        (node->inputs[4] && !ulna_is_filled_with(node->inputs[4], 1)))
        return;
    int first = ulna_axis_index(ulna_clamp(starts.at[0], -x->count, x->count), x->count);
    for (int i = 0; i < y->count && first + i < x->count; i++)
        y->at[i] = x->at[first + i];
}

static void trace_concat(const ulna_rewriter *r, const ulna_node *node, ulna_extents *y) {
    int count = 0;
    ulna_extents part;
    for (size_t i = 0; i < node->input_count && ulna_elements(r, node->inputs[i], &part); i++)
        for (int j = 0; j < part.count && count < y->count; j++)
            y->at[count++] = part.at[j];
}

static void trace_product(const ulna_node *node, const ulna_extents *x, ulna_extents *y) {
    const ulna_reduce_attrs *attrs = node->attrs;
    uint32_t axes = 0;
    if (attrs->kind != ULNA_REDUCE_PRODUCT || !ulna_reduced_axes(node, &axes) || axes != 1)
        return;
    y->at[0] = ulna_extent_of(1);
    for (int i = 0; i < x->count; i++)
        y->at[0] = ulna_extent_multiply(y->at[0], x->at[i]);
}

void ulna_trace_elements(const ulna_rewriter *r, const ulna_node *node, ulna_extents *elements) {
    if (node->op == ULNA_OP_SHAPE) {
        *elements = ulna_dimensions(r, node->inputs[0]);
        return;
    }
    ulna_extents x;
    if (node->input_count == 0 || !ulna_elements(r, node->inputs[0], &x))
        return;
    switch (node->op) {
    case ULNA_OP_CAST:
        if (node->inputs[0]->type != ULNA_BOOL && node->outputs[0]->type != ULNA_BOOL)
            *elements = x;
        break;
    case ULNA_OP_RESHAPE:
    case ULNA_OP_SQUEEZE:
    case ULNA_OP_UNSQUEEZE:
        *elements = x;
        break;
    case ULNA_OP_BINARY:
        trace_binary(r, node, &x, elements);
        break;
    case ULNA_OP_SELECT:
        trace_select(r, node, &x, elements);
        break;
    case ULNA_OP_GATHER:
        trace_gather(node, &x, elements);
        break;
    case ULNA_OP_SLICE:
        trace_slice(node, &x, elements);
        break;
    case ULNA_OP_CONCAT:
        trace_concat(r, node, elements);
        break;
    case ULNA_OP_REDUCE:
        trace_product(node, &x, elements);
        break;
    default:
        break;
    }
}

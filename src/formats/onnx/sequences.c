/* Sequences and optionals, as far as the import can resolve them: a sequence is a list of tensors
 * whose length is fixed, and an optional is there or not. */
#include "formats/onnx/subgraph.h"

enum {
    /* Each item becomes a tensor, so this keeps a small file from making a huge graph. */
    MAX_ITEMS = 1 << 12,
};

/* Gives the items of the node's result, for the caller to fill. */
static ulna_tensor **give_sequence(const ulna_onnx_node *n, size_t count) {
    if (count > MAX_ITEMS)
        ulna_onnx_unsupported(n, "a sequence can have at most %d items", MAX_ITEMS);
    ulna_tensor **items = ulna_onnx_failed(n) ? NULL : ulna_onnx_tensor_list(n, count);
    if (items && ulna_onnx_wants(n, 0)) {
        n->results[0]->is_sequence = true;
        n->results[0]->items = items;
        n->results[0]->item_count = count;
    }
    return items;
}

static const ulna_onnx_value *given_sequence(const ulna_onnx_node *n) {
    if (!n->arguments[0]->is_sequence)
        ulna_onnx_invalid(n, "'%s' is not a sequence", n->arguments[0]->name);
    return n->arguments[0];
}

/* A position from 0 to `last`, which is also the default. */
static size_t position_at(const ulna_onnx_node *n, size_t slot, int64_t last) {
    double count = (double)given_sequence(n)->item_count, position = (double)last;
    if (n->inputs[slot] && !ulna_tensor_scalar(n->inputs[slot], &position))
        ulna_onnx_unsupported(n, "the position must be a constant");
    if (!(position >= -count && position <= (double)last))
        ulna_onnx_invalid(n, "position %g is outside a sequence of %g", position, count);
    return ulna_onnx_failed(n) ? 0 : (size_t)(position < 0 ? position + count : position);
}

static ulna_tensor *lower_construct(ulna_onnx_node *n) {
    ulna_onnx_skip(n, "dtype");
    ulna_tensor **items = give_sequence(n, n->input_count);
    for (size_t i = 0; items && i < n->input_count; i++)
        if (!(items[i] = n->inputs[i]))
            ulna_onnx_invalid(n, "input %zu is missing", i);
    return NULL;
}

static ulna_tensor *lower_insert(ulna_onnx_node *n) {
    const ulna_onnx_value *old = given_sequence(n);
    size_t position = position_at(n, 2, (int64_t)old->item_count);
    ulna_tensor **items = give_sequence(n, old->item_count + 1);
    for (size_t i = 0; items && i <= old->item_count; i++)
        items[i] = i == position ? n->inputs[1] : old->items[i - (i > position)];
    return NULL;
}

static ulna_tensor *lower_erase(ulna_onnx_node *n) {
    const ulna_onnx_value *old = given_sequence(n);
    size_t position = position_at(n, 1, (int64_t)old->item_count - 1);
    ulna_tensor **items = give_sequence(n, old->item_count - 1);
    for (size_t i = 0; items && i + 1 < old->item_count; i++)
        items[i] = old->items[i + (i >= position)];
    return NULL;
}

static ulna_tensor *lower_at(ulna_onnx_node *n) {
    const ulna_onnx_value *sequence = given_sequence(n);
    size_t position = position_at(n, 1, (int64_t)sequence->item_count - 1);
    return ulna_onnx_failed(n) ? NULL : ulna_onnx_capture_here(n, sequence->items[position]);
}

static ulna_tensor *lower_length(ulna_onnx_node *n) {
    return ulna_build_scalar(n->b, ULNA_INT64, (double)given_sequence(n)->item_count);
}

static ulna_tensor *lower_concat(ulna_onnx_node *n) {
    const ulna_onnx_value *sequence = given_sequence(n);
    ulna_onnx_require(n, "axis");
    int32_t axis = ulna_onnx_int(n, "axis", 0);
    bool stacks = ulna_onnx_flag(n, "new_axis", false);
    ulna_tensor **parts = ulna_onnx_tensor_list(n, sequence->item_count);
    for (size_t i = 0; parts && i < sequence->item_count; i++) {
        parts[i] = ulna_onnx_capture_here(n, sequence->items[i]);
        parts[i] = stacks ? unsqueeze(n->b, parts[i], axis) : parts[i];
    }
    return concat_list(n->b, axis, parts, sequence->item_count);
}

/* The sizes of the parts, when all but the last have the same. */
static ulna_tensor *equal_sizes(const ulna_onnx_node *n, int32_t axis) {
    ulna_tensor *x = n->inputs[0];
    double size = 1;
    int index = ulna_onnx_axis(n, x, axis);
    int64_t length = ulna_onnx_failed(n) ? 0 : x->shape.dims[index];
    if (length == ULNA_UNKNOWN || (n->inputs[1] && !ulna_tensor_scalar(n->inputs[1], &size)))
        return ulna_onnx_unsupported(n, "the number of parts must be known before the model runs");
    if (!(size >= 1))
        return ulna_onnx_invalid(n, "the size of a part cannot be %g", size);
    int64_t part = (int64_t)fmin(size, (double)ulna_clamp(length, 1, INT32_MAX));
    int64_t count = ulna_min(ulna_divide_up(length, part), MAX_ITEMS + 1);
    int64_t *sizes = ulna_onnx_allocate(n, (size_t)count, sizeof *sizes);
    for (int64_t i = 0; sizes && i < count; i++)
        sizes[i] = ulna_min(part, length - i * part);
    return ulna_build_integers(n->b, sizes, (size_t)count);
}

static ulna_tensor *lower_split(ulna_onnx_node *n) {
    int32_t axis = ulna_onnx_int(n, "axis", 0);
    bool drops_axis = !ulna_onnx_flag(n, "keepdims", true) && !n->inputs[1];
    bool is_listed = n->inputs[1] && n->inputs[1]->shape.rank != 0;
    ulna_tensor *sizes = is_listed ? n->inputs[1] : equal_sizes(n, axis);
    if (count_of(sizes) == ULNA_UNKNOWN)
        return ulna_onnx_unsupported(n, "the number of parts must be known before the model runs");
    size_t count = (size_t)ulna_min(count_of(sizes), MAX_ITEMS + 1);
    ulna_tensor **items = give_sequence(n, count);
    if (items && count > 0)
        split(n->b, n->inputs[0], axis, sizes, items, count);
    for (size_t i = 0; items && drops_axis && i < count; i++)
        items[i] = squeeze(n->b, items[i], axis);
    return NULL;
}

static ulna_tensor *lower_has_element(ulna_onnx_node *n) {
    return ulna_build_scalar(n->b, ULNA_BOOL, n->inputs[0] != NULL);
}

static ulna_tensor *lower_element(ulna_onnx_node *n) {
    ulna_onnx_skip(n, "type");
    return n->inputs[0] ? n->inputs[0]
                        : ulna_onnx_unsupported(n, "an empty optional is not supported");
}

const ulna_onnx_row ulna_onnx_sequence_rows[] = {
    {"ConcatFromSequence", lower_concat, 1, 1, ULNA_ONNX_TAKES_SEQUENCE},
    {"Optional", lower_element, 0, 1, 0},
    {"OptionalGetElement", lower_element, 1, 1, 0},
    {"OptionalHasElement", lower_has_element, 0, 1, 0},
    {"SequenceAt", lower_at, 2, 2, ULNA_ONNX_TAKES_SEQUENCE},
    {"SequenceConstruct", lower_construct, 1, ULNA_VARIADIC, 0},
    {"SequenceEmpty", lower_construct, 0, 0, 0},
    {"SequenceErase", lower_erase, 1, 2, ULNA_ONNX_TAKES_SEQUENCE},
    {"SequenceInsert", lower_insert, 2, 3, ULNA_ONNX_TAKES_SEQUENCE},
    {"SequenceLength", lower_length, 1, 1, ULNA_ONNX_TAKES_SEQUENCE},
    {"SplitToSequence", lower_split, 1, 2, 0},
    {0},
};

/* The operators on sequences and optionals. A sequence stays a list for as long as lengths and
 * positions are constants, and an optional is there or not. */
#include "formats/onnx/sequence.h"

enum {
    /* Each item of a list is a tensor, so this keeps a small file from making a huge graph. */
    MAX_ITEMS = 1 << 12,
};

static ulna_tensor *give_sequence(const ulna_onnx_node *n, size_t output, ulna_onnx_sequence s) {
    if (!ulna_onnx_failed(n) && ulna_onnx_wants(n, output))
        n->results[output]->sequence = ulna_onnx_keep_sequence(n, s);
    return NULL;
}

/* Gives the items of the node's result, for the caller to fill. */
static ulna_tensor **give_list(const ulna_onnx_node *n, ulna_type type, size_t count) {
    ulna_tensor **items = ulna_onnx_failed(n) ? NULL : ulna_onnx_tensor_list(n, count);
    give_sequence(n, 0, (ulna_onnx_sequence){type, items, .count = count});
    return items;
}

static const ulna_onnx_sequence *given_sequence(const ulna_onnx_node *n) {
    static ulna_tensor *no_items[1];
    static const ulna_onnx_sequence none = {.type = ULNA_FLOAT32, .items = no_items};
    if (n->arguments[0]->sequence)
        return n->arguments[0]->sequence;
    ulna_onnx_invalid(n, "'%s' is not a sequence", n->arguments[0]->name);
    return &none;
}

/* Is the sequence a list, and the position in `slot` absent or a constant? */
static bool stays_listed(const ulna_onnx_node *n, size_t slot) {
    ulna_tensor *position = n->inputs[slot];
    return !given_sequence(n)->elements &&
           (!position || (count_of(position) == 1 && ulna_build_fold(n->b, position)));
}

/* A position from 0 to `last`, which is also the default. */
static size_t position_at(const ulna_onnx_node *n, size_t slot, int64_t last) {
    double count = (double)given_sequence(n)->count, position = (double)last;
    if (n->inputs[slot])
        ulna_tensor_scalar(n->inputs[slot], &position);
    if (!(position >= -count && position <= (double)last))
        ulna_onnx_invalid(n, "position %g is outside a sequence of %g", position, count);
    return ulna_onnx_failed(n) ? 0 : (size_t)(position < 0 ? position + count : position);
}

static ulna_tensor *lower_construct(ulna_onnx_node *n) {
    const ulna_type type =
        ulna_onnx_type(n, "dtype", n->input_count ? type_of(n->inputs[0]) : ULNA_FLOAT32);
    ulna_tensor **items = give_list(n, type, n->input_count);
    for (size_t i = 0; items && i < n->input_count; i++)
        if (!(items[i] = n->inputs[i]))
            ulna_onnx_invalid(n, "input %zu is missing", i);
    return NULL;
}

static ulna_tensor *lower_insert(ulna_onnx_node *n) {
    const ulna_onnx_sequence *old = given_sequence(n);
    if (!stays_listed(n, 2) || old->count >= MAX_ITEMS)
        return give_sequence(
            n, 0,
            ulna_onnx_packed_insert(n->b, ulna_onnx_pack(n, old), n->inputs[1], n->inputs[2]));
    size_t position = position_at(n, 2, (int64_t)old->count);
    ulna_tensor **items = give_list(n, n->inputs[1]->type, old->count + 1);
    for (size_t i = 0; items && i <= old->count; i++)
        items[i] = i == position ? n->inputs[1] : old->items[i - (i > position)];
    return NULL;
}

static ulna_tensor *lower_erase(ulna_onnx_node *n) {
    const ulna_onnx_sequence *old = given_sequence(n);
    if (!stays_listed(n, 1) || old->count > MAX_ITEMS)
        return give_sequence(
            n, 0,
            ulna_onnx_packed_erase(n->b, ulna_onnx_pack(n, old),
                                   n->inputs[1] ? n->inputs[1] : integer(n->b, -1)));
    size_t position = position_at(n, 1, (int64_t)old->count - 1);
    ulna_tensor **items = give_list(n, old->type, old->count - 1);
    for (size_t i = 0; items && i + 1 < old->count; i++)
        items[i] = old->items[i + (i >= position)];
    return NULL;
}

static ulna_tensor *lower_at(ulna_onnx_node *n) {
    const ulna_onnx_sequence *s = given_sequence(n);
    if (!stays_listed(n, 1))
        return ulna_onnx_packed_item(n->b, ulna_onnx_pack(n, s), n->inputs[1]);
    size_t position = position_at(n, 1, (int64_t)s->count - 1);
    return ulna_onnx_failed(n) ? NULL : ulna_onnx_capture_here(n, s->items[position]);
}

static ulna_tensor *lower_length(ulna_onnx_node *n) {
    const ulna_onnx_sequence *s = given_sequence(n);
    if (!s->elements)
        return integer(n->b, (int64_t)s->count);
    return as_scalar(n->b, dimension(n->b, ulna_onnx_capture_here(n, s->shapes), 0));
}

static ulna_tensor *concat_packed(const ulna_onnx_node *n, int32_t axis, bool stacks) {
    const ulna_onnx_sequence s = ulna_onnx_pack(n, given_sequence(n));
    const int rank = s.rank + stacks;
    if (s.rank < 0)
        return ulna_onnx_unsupported(n,
                                     "the rank of its items must be known before the model runs");
    if (axis < -rank || axis >= rank || rank > ULNA_MAX_RANK)
        return ulna_onnx_invalid(n, "axis %d is out of range for rank %d", axis, rank);
    return ulna_onnx_packed_concat(n->b, s, axis < 0 ? axis + rank : axis, stacks);
}

static ulna_tensor *lower_concat(ulna_onnx_node *n) {
    const ulna_onnx_sequence *s = given_sequence(n);
    ulna_onnx_require(n, "axis");
    int32_t axis = ulna_onnx_int(n, "axis", 0);
    bool stacks = ulna_onnx_flag(n, "new_axis", false);
    if (s->elements)
        return concat_packed(n, axis, stacks);
    ulna_tensor **parts = ulna_onnx_tensor_list(n, s->count);
    for (size_t i = 0; parts && i < s->count; i++) {
        parts[i] = ulna_onnx_capture_here(n, s->items[i]);
        parts[i] = stacks ? unsqueeze(n->b, parts[i], axis) : parts[i];
    }
    return concat_list(n->b, axis, parts, s->count);
}

/* The lengths of the parts, when all but the last have the same. */
static ulna_tensor *equal_lengths(const ulna_onnx_node *n, int32_t axis) {
    ulna_builder *b = n->b;
    ulna_tensor *part = n->inputs[1] ? cast(b, n->inputs[1], ULNA_INT64) : integer(b, 1);
    double size;
    if (!ulna_tensor_scalar(part, &size))
        assert_that(b, with_number(b, ULNA_BINARY_GREATER, part, 0), "a part cannot be empty");
    else if (size < 1)
        return ulna_onnx_invalid(n, "the size of a part cannot be %g", size);
    ulna_tensor *length = as_scalar(b, dimension(b, n->inputs[0], axis));
    ulna_tensor *starts = ULNA_BUILD(b, ULNA_OP_RANGE, NULL, integer(b, 0), length, part);
    return minimum(b, subtract(b, length, starts), part);
}

static ulna_tensor *lower_split(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    ulna_tensor *x = n->inputs[0];
    int32_t axis = ulna_onnx_int(n, "axis", 0);
    bool drops_axis = !ulna_onnx_flag(n, "keepdims", true) && !n->inputs[1];
    bool is_listed = n->inputs[1] && n->inputs[1]->shape.rank != 0;
    ulna_tensor *lengths = is_listed ? JOIN_INTEGERS(b, n->inputs[1]) : equal_lengths(n, axis);
    const int64_t count = count_of(lengths);
    if (count == ULNA_UNKNOWN || count > MAX_ITEMS)
        return give_sequence(
            n, 0, ulna_onnx_packed_split(b, x, ulna_onnx_axis(n, x, axis), lengths, drops_axis));
    ulna_tensor **items = give_list(n, x->type, (size_t)count);
    if (items && count > 0)
        split(b, x, axis, drops_axis ? NULL : lengths, items, (size_t)count);
    for (int64_t i = 0; items && drops_axis && i < count; i++)
        items[i] = squeeze(b, items[i], axis);
    return NULL;
}

/* Each iteration gives the elements of each result, and its row of the table of shapes. */
static ulna_tensor *lower_map(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    ulna_onnx_loop loop = {.limit = lower_length(n), .flattens = true};
    ulna_onnx_operand *packed = ulna_onnx_allocate(n, n->input_count, sizeof *packed);
    for (size_t i = 0; i < n->input_count && !ulna_onnx_failed(n); i++)
        if (n->arguments[i] && n->arguments[i]->sequence)
            packed[i].sequence =
                ulna_onnx_keep_sequence(n, ulna_onnx_pack(n, n->arguments[i]->sequence));
    ulna_tensor **arguments = ulna_onnx_tensor_list(n, n->input_count);
    ulna_tensor **values = ulna_onnx_tensor_list(n, 2 * n->output_count);
    if (!ulna_onnx_begin_loop(&loop, n))
        return NULL;
    for (size_t i = 0; i < n->input_count; i++)
        arguments[i] =
            packed[i].sequence
                ? ulna_onnx_packed_item(b, ulna_onnx_pack(n, packed[i].sequence), loop.iteration)
                : ulna_onnx_capture_here(n, n->inputs[i]);
    size_t count;
    ulna_tensor **items =
        ulna_onnx_inline(n, ulna_onnx_graph(n, "body"), arguments, n->input_count, &count);
    if (count != n->output_count)
        ulna_onnx_invalid(n, "has %zu outputs, but its graph gives %zu", n->output_count, count);
    for (size_t i = 0; i < count && !ulna_onnx_failed(n); i++) {
        values[2 * i] = items[i];
        values[2 * i + 1] = ulna_onnx_shape_row(b, shape_of(b, items[i]));
    }
    ulna_tensor **stacks = ulna_onnx_end_loop(&loop, loop.proceeds, values, 2 * n->output_count);
    for (size_t i = 0; stacks && i < count; i++)
        give_sequence(n, i,
                      (ulna_onnx_sequence){
                          items[i]->type, .elements = stacks[2 * i],
                          reshape(b, stacks[2 * i + 1], ULNA_INTEGERS(b, -1, ULNA_ONNX_SHAPE_ROW)),
                          items[i]->shape.rank});
    return NULL;
}

static ulna_tensor *lower_has_element(ulna_onnx_node *n) {
    return ulna_build_scalar(n->b, ULNA_BOOL, n->arguments[0] != NULL);
}

static ulna_tensor *lower_identity(ulna_onnx_node *n) {
    ulna_onnx_skip(n, "type");
    if (!n->arguments[0])
        return ulna_onnx_unsupported(n, "an empty optional is not supported");
    return n->inputs[0] ? n->inputs[0] : give_sequence(n, 0, *given_sequence(n));
}

const ulna_onnx_row ulna_onnx_sequence_rows[] = {
    {"ConcatFromSequence", lower_concat, 1, 1, ULNA_ONNX_TAKES_SEQUENCE},
    {"Identity", lower_identity, 1, 1, ULNA_ONNX_TAKES_SEQUENCE},
    {"Optional", lower_identity, 0, 1, ULNA_ONNX_TAKES_SEQUENCE},
    {"OptionalGetElement", lower_identity, 1, 1, ULNA_ONNX_TAKES_SEQUENCE},
    {"OptionalHasElement", lower_has_element, 0, 1, ULNA_ONNX_TAKES_SEQUENCE},
    {"SequenceAt", lower_at, 2, 2, ULNA_ONNX_TAKES_SEQUENCE},
    {"SequenceConstruct", lower_construct, 1, ULNA_VARIADIC, 0},
    {"SequenceEmpty", lower_construct, 0, 0, 0},
    {"SequenceErase", lower_erase, 1, 2, ULNA_ONNX_TAKES_SEQUENCE},
    {"SequenceInsert", lower_insert, 2, 3, ULNA_ONNX_TAKES_SEQUENCE},
    {"SequenceLength", lower_length, 1, 1, ULNA_ONNX_TAKES_SEQUENCE},
    {"SequenceMap", lower_map, 1, ULNA_VARIADIC, ULNA_ONNX_TAKES_SEQUENCES},
    {"SplitToSequence", lower_split, 1, 2, 0},
    {0},
};

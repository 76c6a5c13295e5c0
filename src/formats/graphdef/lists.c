/* TensorFlow's lists of tensors, which hold the inputs and outputs of its recurrent layers.
 *
 * A list is a log of what was written to it, as a vector of bytes. It begins with a header that
 * says how it was reserved. Each write appends a record: another header, and then the item. So a
 * loop only concatenates to a list, which makes that a stack that grows in place. All items must
 * have one shape, and the records then one size. */
#include "formats/graphdef/operators.h"

/* A header's fields, which are int32. The dimensions are followed by ones. */
enum {
    INDEX, /* of the item; in the first header, the length of the list */
    GROWS, /* 1 if the list is to grow to hold that index */
    RANK,
    DIMENSIONS,
    HEADER_FIELDS = DIMENSIONS + ULNA_MAX_RANK + 1, /* the last keeps an item aligned */
    HEADER_SIZE = HEADER_FIELDS * 4,
};

/* A matrix as rows of bytes. */
static ulna_tensor *to_bytes(ulna_builder *b, ulna_tensor *rows) {
    return as_matrix(b, bitcast(b, rows, ULNA_GRAPHDEF_LIST_TYPE, NULL), 1);
}

static ulna_tensor *from_bytes(ulna_builder *b, ulna_tensor *rows, ulna_type type) {
    const int64_t size = (int64_t)ulna_type_bytes(type, 1);
    if (size > 1)
        rows = reshape(b, rows,
                       CONCAT(b, 0, dimension(b, rows, 0),
                              with_number(b, ULNA_BINARY_DIV, dimension(b, rows, 1), (double)size),
                              ULNA_INTEGERS(b, size)));
    return bitcast(b, rows, type, NULL);
}

/* A header, as a row of bytes, for each of `indices`. */
static ulna_tensor *make_headers(ulna_builder *b, ulna_tensor *indices, bool grows,
                                 ulna_tensor *shape) {
    ulna_tensor *ones = broadcast(b, integer(b, 1), ULNA_INTEGERS(b, HEADER_FIELDS));
    ulna_tensor *rest = CONCAT(b, 0, ULNA_INTEGERS(b, grows), shape_of(b, shape), shape, ones);
    indices = JOIN_INTEGERS(b, indices);
    rest = broadcast(b, slice(b, rest, 0, 0, HEADER_FIELDS - 1),
                     CONCAT(b, 0, shape_of(b, indices), ULNA_INTEGERS(b, HEADER_FIELDS - 1)));
    return to_bytes(b, cast(b, CONCAT(b, 1, unsqueeze(b, indices, 1), rest), ULNA_INT32));
}

static ulna_tensor *read_headers(ulna_builder *b, ulna_tensor *records) {
    return cast(b, from_bytes(b, slice(b, records, 1, 0, HEADER_SIZE), ULNA_INT32), ULNA_INT64);
}

void ulna_graphdef_lower_list_reserve(ulna_source_op *op) {
    ulna_builder *b = op->b;
    /* A dimension of -1 is unknown, and so is the rank if the shape is that scalar. */
    ulna_tensor *shape = with_number(b, ULNA_BINARY_MAX, JOIN_INTEGERS(b, op->inputs[0]), 0);
    ulna_lowering_set_output(op, 0, as_vector(b, make_headers(b, op->inputs[1], false, shape)));
}

void ulna_graphdef_lower_list_from_tensor(ulna_source_op *op) {
    ulna_builder *b = op->b;
    ulna_tensor *x = op->inputs[0], *length = dimension(b, x, 0);
    ulna_tensor *shape = dimensions(b, x, 1, INT64_MAX);
    ulna_tensor *records = CONCAT(b, 1, make_headers(b, integer_range(b, 0, length), false, shape),
                                  to_bytes(b, as_matrix(b, x, 1)));
    ULNA_BUILD_INTO(b, ulna_lowering_output(op, 0), ULNA_OP_CONCAT, NULL,
                    as_vector(b, make_headers(b, length, false, shape)), as_vector(b, records));
}

void ulna_graphdef_lower_list_set_item(ulna_source_op *op) {
    ulna_builder *b = op->b;
    ulna_tensor *item = op->inputs[2];
    const bool grows = ulna_option_bool(op, "resize_if_index_out_of_bounds", false);
    ULNA_BUILD_INTO(b, ulna_lowering_output(op, 0), ULNA_OP_CONCAT, NULL, op->inputs[0],
                    as_vector(b, make_headers(b, op->inputs[1], grows, shape_of(b, item))),
                    as_vector(b, to_bytes(b, as_matrix(b, item, 0))));
}

typedef struct list {
    ulna_tensor *length, *item_shape;
    ulna_tensor *records, *indices; /* with a row, and an entry, for each write */
} list;

/* `stated_shape` is an item's as far as the model knows it. */
static list read_list(ulna_builder *b, ulna_tensor *log, ulna_type type,
                      ulna_tensor *stated_shape) {
    ulna_tensor *start = slice(b, log, 0, 0, HEADER_SIZE);
    ulna_tensor *rest = slice(b, log, 0, HEADER_SIZE, INT64_MAX);
    /* The first item has the shape of all. If there is none, the list's own header tells. */
    ulna_tensor *two = CONCAT(b, 0, start, slice(b, rest, 0, 0, HEADER_SIZE), start);
    ulna_tensor *headers = read_headers(b, reshape(b, slice(b, two, 0, 0, 2 * (int64_t)HEADER_SIZE),
                                                   ULNA_INTEGERS(b, 2, HEADER_SIZE)));
    ulna_tensor *first = element(b, headers, 1);
    const bool knows_rank = stated_shape->shape.rank == 1 && count_of(stated_shape) != ULNA_UNKNOWN;
    ulna_tensor *rank = knows_rank ? integer(b, count_of(stated_shape)) : element(b, first, RANK);
    list l = {.item_shape =
                  gather(b, first, 0, integer_range(b, DIMENSIONS, plus(b, rank, DIMENSIONS)))};

    ulna_tensor *count = reduce(b, ULNA_REDUCE_PRODUCT, l.item_shape, NULL, true);
    ulna_tensor *size = plus(b, times(b, count, (double)ulna_type_bytes(type, 1)), HEADER_SIZE);
    l.records = reshape(b, rest, CONCAT(b, 0, divide(b, dimension(b, rest, 0), size), size));
    ulna_tensor *writes = read_headers(b, l.records);
    assert_that(b,
                equal(b, slice(b, writes, 1, RANK, INT64_MAX), slice(b, first, 0, RANK, INT64_MAX)),
                "the items of a list must all have one shape");
    l.indices = gather(b, writes, 1, integer(b, INDEX));
    ulna_tensor *needs =
        multiply(b, plus(b, l.indices, 1), gather(b, writes, 1, integer(b, GROWS)));
    l.length = reduce(b, ULNA_REDUCE_MAX,
                      CONCAT(b, 0, slice(b, element(b, headers, 0), 0, INDEX, INDEX + 1), needs),
                      NULL, true);
    return l;
}

static ulna_tensor *items_of(ulna_builder *b, ulna_tensor *records, ulna_type type) {
    return from_bytes(b, slice(b, records, 1, HEADER_SIZE, INT64_MAX), type);
}

/* An item that was never written is zeros. */
void ulna_graphdef_lower_list_get_item(ulna_source_op *op) {
    ulna_builder *b = op->b;
    const ulna_type type = op->output_descs[0].type;
    const list l = read_list(b, op->inputs[0], type, op->inputs[2]);
    ulna_tensor *index = JOIN_INTEGERS(b, op->inputs[1]);
    assert_that(b, CONCAT(b, 0, less(b, index, l.length), less(b, integer(b, -1), index)),
                "the index is outside the list");
    ulna_tensor *ends = zero_unless(b, equal(b, l.indices, index),
                                    integer_range(b, 1, plus(b, shape_of(b, l.indices), 1)));
    ulna_tensor *end =
        reduce(b, ULNA_REDUCE_MAX, CONCAT(b, 0, ULNA_INTEGERS(b, 0), ends), NULL, true);
    ulna_tensor *last = slice_between(b, l.records, 0, plus(b, end, -1), end);
    last = pad_or_crop(b, last, ULNA_INTEGERS(b, 0), ULNA_INTEGERS(b, 1), NULL);
    ulna_lowering_set_output(op, 0, reshape(b, items_of(b, last, type), l.item_shape));
}

void ulna_graphdef_lower_list_stack(ulna_source_op *op) {
    ulna_builder *b = op->b;
    const ulna_type type = op->output_descs[0].type;
    const list l = read_list(b, op->inputs[0], type, op->inputs[1]);
    const int32_t stated_length = ulna_option_int(op, "num_elements", -1);
    if (stated_length >= 0)
        assert_that(b, equal(b, l.length, integer(b, stated_length)),
                    "the list's length is not num_elements");
    ulna_tensor *items = items_of(b, l.records, type);
    ulna_tensor *y = zeros(b, type, CONCAT(b, 0, l.length, dimension(b, items, 1)));
    y = scatter_nd(b, ULNA_SCATTER_REPLACE, y, unsqueeze(b, l.indices, 1), items);
    ulna_lowering_set_output(op, 0, reshape(b, y, CONCAT(b, 0, l.length, l.item_shape)));
}

/* Operators that pick elements by index, or find indices. */
#include "formats/lowerings/lowering.h"

static void lower_gather(ulna_source_op *op) {
    ulna_gather_attrs attrs = {ulna_option_int(op, "axis", 0), ulna_option_int(op, "batch_dims", 0),
                               .no_negatives = true};
    if (attrs.batch_dims < 0)
        attrs.batch_dims += ulna_lowering_rank(op, op->inputs[1]);
    ulna_lowering_set_moved_output(op, 0,
                                   ULNA_BUILD(op->b, op->lowering->kind, &attrs,
                                              ulna_lowering_movable(op, op->inputs[0]),
                                              op->inputs[1]));
}

static void lower_one_hot(ulna_source_op *op) {
    ulna_one_hot_attrs attrs = {ulna_option_int(op, "axis", 0)};
    ulna_tensor *on = ulna_lowering_stored(op, op->inputs[2]);
    ulna_tensor *off = ulna_lowering_stored(op, op->inputs[3]);
    ulna_lowering_set_moved_output(
        op, 0, ULNA_BUILD(op->b, ULNA_OP_ONE_HOT, &attrs, op->inputs[0], op->inputs[1], on, off));
}

static void lower_reverse_sequence(ulna_source_op *op) {
    ulna_reverse_sequence_attrs attrs = {ulna_option_int(op, "batch_dim", 0),
                                         ulna_option_int(op, "seq_dim", 0)};
    ulna_lowering_set_moved_output(
        op, 0, ULNA_BUILD(op->b, ULNA_OP_REVERSE_SEQUENCE, &attrs, op->inputs[0], op->inputs[1]));
}

/* Searching */

static void lower_where(ulna_source_op *op) {
    ulna_lowering_set_output(
        op, 0, ULNA_BUILD(op->b, ULNA_OP_NONZERO, NULL, ulna_lowering_stored(op, op->inputs[0])));
}

static void lower_unique(ulna_source_op *op) {
    /* The output has this type. */
    ULNA_DISMISS_OPTIONS(op, "idx_out_type");
    ulna_tensor *outputs[] = {NULL, ulna_lowering_output(op, 1)};
    ulna_build_node(op->b, ULNA_OP_UNIQUE, NULL, op->inputs, 1, outputs, 2);
    ulna_lowering_set_moved_output(op, 0, outputs[0]);
}

ulna_tensor *ulna_lowering_count_up_to(ulna_builder *b, ulna_tensor *sorted, int64_t length,
                                       int32_t batch_dims, ulna_tensor *x) {
    ulna_gather_attrs attrs = {.axis = batch_dims, .batch_dims = batch_dims};
    /* A binary search for the last entry that counts, with a node for each halving. */
    ulna_tensor *last = broadcast(b, integer(b, -1), shape_of(b, x));
    for (int64_t stride = INT64_C(1) << 62; stride > 0; stride /= 2) {
        if (stride > length)
            continue;
        ulna_tensor *probe = minimum(b, add(b, last, integer(b, stride)), integer(b, length - 1));
        ulna_tensor *entry = ULNA_BUILD(b, ULNA_OP_GATHER, &attrs, sorted, probe);
        last = choose(b, less(b, x, entry), last, probe);
    }
    return add(b, last, integer(b, 1));
}

static void lower_bucketize(ulna_source_op *op) {
    ulna_builder *b = op->b;
    ulna_type type = op->inputs[0]->type == ULNA_FLOAT64 ? ULNA_FLOAT64 : ULNA_FLOAT32;
    ulna_tensor *boundaries = cast(b, ulna_option_vector(op, "boundaries"), type);
    ulna_lowering_set_output(op, 0,
                             ulna_lowering_count_up_to(b, boundaries,
                                                       ulna_lowering_static_dim(op, boundaries, 0),
                                                       0, cast(b, op->inputs[0], type)));
}

/* Tables */

static void lower_embedding_lookup(ulna_source_op *op) {
    ulna_tensor *ids = op->inputs[0];
    ulna_tensor *table = op->inputs[1];
    const ulna_gather_attrs attrs = {.no_negatives = true};
    if (!ulna_type_is_float(op->output_descs[0].type) || table->quant.count == 0) {
        ulna_lowering_set_output(op, 0, ULNA_BUILD(op->b, ULNA_OP_GATHER, &attrs, table, ids));
        return;
    }
    ulna_tensor *y = ulna_lowering_output(op, 0);
    ULNA_BUILD_INTO(op->b, y, ULNA_OP_GATHER, &attrs, ulna_lowering_weights(op, y, table), ids);
}

/* Sums weighted rows of the table into bags. All but the last entry of a row's index name its
 * bag. */
static void lower_embedding_lookup_sparse(ulna_source_op *op) {
    enum {
        SUM,
        MEAN,
        SQRTN
    };
    ulna_builder *b = op->b;
    int32_t combiner = ulna_option_int(op, "combiner", SUM);
    if (combiner < SUM || combiner > SQRTN)
        ulna_build_fail(b, ULNA_ERROR_INVALID, "combiner %d is not SUM, MEAN or SQRTN", combiner);
    ulna_tensor *bag_indices = slice(b, op->inputs[1], -1, 0, -1);
    ulna_tensor *bags = slice(b, op->inputs[2], 0, 0, -1);
    ulna_tensor *table = op->inputs[4];
    ulna_tensor *weights = append_axes(b, op->inputs[3], ulna_lowering_rank(op, table) - 1);
    ulna_tensor *zeros = broadcast(b, ulna_build_scalar(b, ULNA_FLOAT32, 0),
                                   JOIN_INTEGERS(b, bags, dimensions(b, table, 1, ULNA_MAX_RANK)));
    ulna_tensor *rows = ULNA_BUILD(b, ULNA_OP_GATHER, &(ulna_gather_attrs){.no_negatives = true},
                                   table, op->inputs[0]);
    ulna_tensor *y =
        scatter_nd(b, ULNA_SCATTER_ADD, zeros, bag_indices, multiply(b, rows, weights));
    if (combiner != SUM) {
        ulna_tensor *terms = combiner == MEAN ? weights : multiply(b, weights, weights);
        ulna_tensor *totals = scatter_nd(b, ULNA_SCATTER_ADD, zeros, bag_indices,
                                         broadcast(b, terms, shape_of(b, rows)));
        if (combiner == SQRTN)
            totals = unary(b, ULNA_UNARY_SQRT, totals);
        y = choose(b, equal(b, y, zeros), zeros, divide(b, y, totals));
    }
    ulna_lowering_set_output(op, 0, y);
}

/* The keys are sorted, so this is a binary search. */
static void lower_hashtable_lookup(ulna_source_op *op) {
    ulna_builder *b = op->b;
    ulna_tensor *wanted = op->inputs[0];
    ulna_tensor *keys = op->inputs[1];
    ulna_tensor *values = ulna_lowering_stored(op, op->inputs[2]);
    ulna_tensor *counts =
        ulna_lowering_count_up_to(b, keys, ulna_lowering_static_dim(op, keys, 0), 0, wanted);
    ulna_tensor *rows = subtract(b, counts, integer(b, 1));
    ulna_tensor *hits = equal(b, gather(b, keys, 0, rows), wanted);
    ulna_tensor *mask = append_axes(b, hits, ulna_lowering_rank(op, op->inputs[2]) - 1);
    ulna_lowering_set_moved_output(
        op, 0, choose(b, mask, gather(b, values, 0, rows), ulna_lowering_zero(op, values)));
    ULNA_BUILD_INTO(b, ulna_lowering_output(op, 1), ULNA_OP_CAST, NULL, hits);
}

/* clang-format off */
const ulna_lowering ulna_gather_lowerings[] = {
    ULNA_LOWERING(BUCKETIZE, 1, 1, lower_bucketize, 0),
    ULNA_LOWERING(EMBEDDING_LOOKUP, 2, 1, lower_embedding_lookup, 0),
    ULNA_LOWERING(EMBEDDING_LOOKUP_SPARSE, 5, 1, lower_embedding_lookup_sparse, 0),
    ULNA_LOWERING(GATHER, 2, 1, lower_gather, ULNA_OP_GATHER),
    ULNA_LOWERING(GATHER_ND, 2, 1, lower_gather, ULNA_OP_GATHER_ND),
    ULNA_LOWERING(HASHTABLE_LOOKUP, 3, 2, lower_hashtable_lookup, 0),
    ULNA_LOWERING(ONE_HOT, 4, 1, lower_one_hot, 0),
    ULNA_LOWERING(REVERSE_SEQUENCE, 2, 1, lower_reverse_sequence, 0),
    ULNA_LOWERING(UNIQUE, 1, 2, lower_unique, 0),
    ULNA_LOWERING(WHERE, 1, 1, lower_where, 0),
    {0},
};
/* clang-format on */

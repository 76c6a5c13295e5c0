/* FOREST. Several rows go down a tree side by side, since each step of one waits for a load. */
#include "ops/index/forest.h"

#include <math.h>

#include "ops/support/types.h"

/* clang-format off */
enum { FEATURES, ROOTS, BRANCHES, THRESHOLDS, LEAVES, TARGETS, WEIGHTS, INPUT_COUNT };
/* clang-format on */

enum {
    ROWS_AT_ONCE = 16,
    /* A tree stays in the cache for so many rows. */
    ROWS_PER_BLOCK = 4 * ROWS_AT_ONCE,
};

typedef struct branch {
    int32_t feature, outcomes, next[2];
} branch;

typedef struct forest {
    const ulna_forest_attrs *attrs;
    const branch *branches;
    const double *thresholds, *weights;
    const int32_t *leaves, *targets;
    int64_t feature_count, branch_count, leaf_count, weight_count;
} forest;

static ulna_status check(const ulna_node *node, ulna_error *error) {
    ULNA_TRY(ulna_check_positive(((const ulna_forest_attrs *)node->attrs)->target_count,
                                 "target_count", error));
    ulna_tensor *x = node->inputs[FEATURES];
    if (x->type != ULNA_FLOAT32 && x->type != ULNA_FLOAT64)
        return ulna_refuse(error, "the input is %s, not float32 or float64",
                           ulna_type_name(x->type));
    for (size_t i = ROOTS; i < INPUT_COUNT; i++) {
        const ulna_type type = i == THRESHOLDS || i == WEIGHTS ? ULNA_FLOAT64 : ULNA_INT32;
        if (node->inputs[i]->type != type || node->inputs[i]->quant.count > 0)
            return ulna_refuse(error, "input %zu must be plain %s", i, ulna_type_name(type));
    }
    return ulna_settle_moved(node->outputs[0], x, error);
}

static ulna_status infer(ulna_call *call) {
    const ulna_value *const *in = call->inputs;
    const ulna_forest_attrs *attrs = call->attrs;
    ULNA_TRY(ulna_expect_rank(in[FEATURES], "the input", 2, 2, call->error));
    for (size_t i = ROOTS; i < INPUT_COUNT; i++)
        ULNA_TRY(ulna_expect_rank(in[i], "a list of the trees", 1 + (i == BRANCHES),
                                  1 + (i == BRANCHES), call->error));
    if (!ulna_dims_agree(in[BRANCHES]->shape.dims[1], 4) ||
        !ulna_dims_agree(in[BRANCHES]->shape.dims[0], in[THRESHOLDS]->shape.dims[0]) ||
        !ulna_dims_agree(in[TARGETS]->shape.dims[0], in[WEIGHTS]->shape.dims[0]))
        return ulna_refuse(call->error, "the lists of the trees do not fit together");
    call->outputs[0]->shape = (ulna_shape){2, {in[FEATURES]->shape.dims[0], attrs->target_count}};
    return ulna_reserve_scratch(call, ulna_forest_scratch_count(attrs), sizeof(double));
}

int64_t ulna_forest_scratch_count(const ulna_forest_attrs *attrs) {
    return (int64_t)attrs->target_count * ROWS_PER_BLOCK;
}

/* Moves each of `count` rows from its node down to a leaf. */
static inline bool descend(const forest *f, const void *rows, bool are_doubles, int32_t *nodes,
                           int64_t count) {
    for (int64_t depth = 0; depth <= f->branch_count; depth++) {
        int32_t all_nodes = -1; /* stays negative if all are leaves */
        for (int64_t row = 0; row < count; row++) {
            const int32_t node = nodes[row];
            if (node < 0)
                continue;
            if (node >= f->branch_count ||
                (uint32_t)f->branches[node].feature >= (uint64_t)f->feature_count)
                return false;
            const branch *b = &f->branches[node];
            const int64_t place = row * f->feature_count + b->feature;
            const double x =
                are_doubles ? ((const double *)rows)[place] : ((const float *)rows)[place];
            const int outcome = (x <= f->thresholds[node]) + 2 * (x >= f->thresholds[node]);
            nodes[row] = b->next[b->outcomes >> outcome & 1];
            all_nodes &= nodes[row];
        }
        if (all_nodes < 0)
            return true;
    }
    return false;
}

static inline bool add_leaf(const forest *f, int64_t leaf, double *scores) {
    if (leaf >= f->leaf_count || f->leaves[leaf] < 0 || f->leaves[leaf + 1] > f->weight_count)
        return false;
    for (int64_t i = f->leaves[leaf]; i < f->leaves[leaf + 1]; i++) {
        if ((uint32_t)f->targets[i] >= (uint32_t)f->attrs->target_count)
            return false;
        double *score = &scores[f->targets[i]];
        if (f->attrs->combination == ULNA_FOREST_SUM)
            *score += f->weights[i];
        else
            *score =
                (f->attrs->combination == ULNA_FOREST_MIN ? fmin : fmax)(*score, f->weights[i]);
    }
    return true;
}

static bool add_tree(const forest *f, int32_t root, const ulna_value *x, int64_t first, int64_t end,
                     double *scores) {
    for (; first < end; first += ROWS_AT_ONCE) {
        const int64_t count = ulna_min(ROWS_AT_ONCE, end - first), place = first * f->feature_count;
        int32_t nodes[ROWS_AT_ONCE];
        for (int64_t row = 0; row < ROWS_AT_ONCE; row++)
            nodes[row] = root;
        if (!(x->type == ULNA_FLOAT64
                  ? descend(f, (const double *)x->data + place, true, nodes, count)
                  : descend(f, (const float *)x->data + place, false, nodes, count)))
            return false;
        for (int64_t row = 0; row < count; row++, scores += f->attrs->target_count)
            if (!add_leaf(f, -1 - nodes[row], scores))
                return false;
    }
    return true;
}

bool ulna_forest_predict(const ulna_call *call, int64_t first, int64_t end, double *scratch) {
    const ulna_value *const *in = call->inputs;
    const forest f = {call->attrs,
                      in[BRANCHES]->data,
                      in[THRESHOLDS]->data,
                      in[WEIGHTS]->data,
                      in[LEAVES]->data,
                      in[TARGETS]->data,
                      in[FEATURES]->shape.dims[1],
                      in[BRANCHES]->shape.dims[0],
                      in[LEAVES]->shape.dims[0] - 1,
                      in[WEIGHTS]->shape.dims[0]};
    const int32_t *roots = in[ROOTS]->data;
    const bool sums = f.attrs->combination == ULNA_FOREST_SUM;
    for (; first < end; first += ROWS_PER_BLOCK) {
        const int64_t last = ulna_min(first + ROWS_PER_BLOCK, end);
        const int64_t count = (last - first) * f.attrs->target_count;
        /* fmin() and fmax() prefer any weight to a NaN. */
        for (int64_t i = 0; i < count; i++)
            scratch[i] = sums ? 0 : NAN;
        for (int64_t tree = 0; tree < in[ROOTS]->shape.dims[0]; tree++) {
            if (tree % 256 == 0 && ulna_is_interrupted(call->interruption))
                return true;
            if (!add_tree(&f, roots[tree], in[FEATURES], first, last, scratch))
                return false;
        }
        for (int64_t i = 0; i < count; i++)
            ulna_value_set(call->outputs[0], first * f.attrs->target_count + i,
                           !sums && isnan(scratch[i]) ? 0 : scratch[i]);
    }
    return true;
}

ulna_status ulna_forest_refuse_trees(ulna_error *error) {
    return ulna_refuse(error, "a tree has a cycle, or names a feature, node or target that is not "
                              "there");
}

static ulna_status run(ulna_call *call) {
    if (!ulna_forest_predict(call, 0, call->outputs[0]->shape.dims[0], call->scratch))
        return ulna_forest_refuse_trees(call->error);
    return ULNA_OK;
}

static const char *const combination_names[] = {"sum", "min", "max", NULL};

const ulna_op_def ulna_forest_op = {
    .op = ULNA_OP_FOREST,
    .name = "forest",
    .min_inputs = INPUT_COUNT,
    .max_inputs = INPUT_COUNT,
    .min_outputs = 1,
    .max_outputs = 1,
    .flags = ULNA_OP_HIDES_WORK,
    .attrs =
        (const ulna_attr_info[]){ULNA_INT_ATTR(ulna_forest_attrs, target_count),
                                 ULNA_ENUM_ATTR(ulna_forest_attrs, combination, combination_names),
                                 {0}},
    .attrs_size = sizeof(ulna_forest_attrs),
    .check = check,
    .infer = infer,
    .run = run,
};

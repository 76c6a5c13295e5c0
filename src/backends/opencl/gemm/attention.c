/* Attention as three launches over all heads: a GEMM, a softmax that also applies the masks, and a
 * GEMM. */
#include "ops/matrix/attention.h"

#include "backends/opencl/gemm/gemm.h"
#include "backends/opencl/steps/epilogue.h"
#include "backends/opencl/steps/rows.h"
#include "backends/opencl/steps/rules.h"

static const ocl_kernel softmax_kernel = {"attention_softmax",
                                          {ocl_source_rows, ocl_source_attention_softmax}};
static const ocl_kernel repair_kernel = {"attention_repair", {ocl_source_attention_repair}};

/* The queries, the keys, the values or the result. */
typedef struct head_set {
    ulna_shape shape; /* as [batch, heads, tokens, depth] */
    ulna_strides strides;
    ocl_operand operand; /* absent for y */
} head_set;

static head_set heads_of(const ocl_launch_list *list, int which) {
    const ulna_node *node = list->step->node;
    const bool is_result = which == ULNA_ATTENTION_RESULT;
    const ulna_shape stored =
        ocl_shape_of(list, is_result ? node->outputs[0] : node->inputs[which]);
    const ulna_strides dense = ulna_dense_strides(&stored);
    const int heads = ((const ulna_attention_attrs *)node->attrs)->tokens_first[which] ? 2 : 1;
    return (head_set){ulna_heads_first(node->attrs, which, &stored),
                      {{dense.of[0], dense.of[heads], dense.of[3 - heads], 1}},
                      ocl_operand_of(list, is_result ? NULL : node->inputs[which])};
}

/* Adds an axis of the scores to a view. Where the operand is shorter, as with grouped heads, each
 * of its indices serves several neighbours. */
static void add_shared_axis(ocl_view *view, const head_set *set, const ulna_shape *scores,
                            int axis) {
    ocl_view_add(view, set->shape.dims[axis], set->strides.of[axis]);
    ocl_view_add(view, scores->dims[axis] / set->shape.dims[axis], 0);
}

/* Gives a matrix for each head of the scores, with a line for each token. */
static ocl_matrices matrices_of(const head_set *set, const ulna_shape *scores) {
    ocl_matrices m = {set->operand, .line_stride = set->shape.dims[2] == 1 ? 0 : set->strides.of[2],
                      .depth_stride = 1};
    add_shared_axis(&m.starts, set, scores, ULNA_SCORE_BATCH);
    add_shared_axis(&m.starts, set, scores, ULNA_SCORE_HEADS);
    return m;
}

static void add_masks(const ocl_launch_list *list, ocl_launch *launch, const ulna_shape *scores) {
    static const struct {
        const char *name, *index;
    } operands[ULNA_ATTENTION_INPUTS] = {
        [ULNA_ATTENTION_BIAS] = {"bias", NULL},
        [ULNA_ATTENTION_MASK] = {"mask", NULL},
        [ULNA_ATTENTION_KEY_COUNT] = {"key_count", "INDEX_key_count"},
        [ULNA_ATTENTION_FIRST_KEY] = {"first_key", "INDEX_first_key"},
        [ULNA_ATTENTION_OFFSET] = {"offset", "INDEX_offset"},
    };
    ulna_shape rows = *scores;
    rows.dims[ULNA_SCORE_KEYS] = 1;
    for (int i = ULNA_ATTENTION_BIAS; i < ULNA_ATTENTION_INPUTS; i++) {
        const ulna_tensor *input = list->step->node->inputs[i];
        if (!input)
            continue;
        const ulna_shape shape = ocl_shape_of(list, input);
        const ocl_view view = ocl_broadcast_view(&shape, operands[i].index ? &rows : scores);
        if (operands[i].index) {
            ocl_add_operand(launch, operands[i].name, ocl_operand_of(list, input));
            ocl_define_index(launch, operands[i].index, &view);
        } else {
            ocl_add_view_operand(launch, operands[i].name, ocl_operand_of(list, input), &view);
        }
    }
}

static bool is_masked(const ulna_node *node) {
    return node->inputs[ULNA_ATTENTION_BIAS] || ulna_hides_keys(node);
}

static ulna_status add_softmax(ocl_launch_list *list, ocl_operand raw_scores,
                               const ulna_shape *scores) {
    const ulna_node *node = list->step->node;
    const ulna_attention_attrs *attrs = node->attrs;
    const ulna_lines rows = {ulna_shape_span(scores, 0, ULNA_SCORE_KEYS),
                             scores->dims[ULNA_SCORE_KEYS], 1};
    ocl_launch *launch;
    ULNA_TRY(ocl_add_rows_launch(list, &softmax_kernel, raw_scores, rows, &launch));
    ocl_define_size(launch, "QUERIES", scores->dims[ULNA_SCORE_QUERIES]);
    ocl_define(launch, "CHANGES_SCORES", is_masked(node) || attrs->softcap != 0);
    ocl_define(launch, "HAS_LIMITS", ulna_limits_keys(node));
    ocl_define(launch, "IS_BOTTOM_RIGHT", attrs->bottom_right != 0);
    ocl_define(launch, "WINDOW", attrs->window);
    ocl_define(launch, "WINDOW_AHEAD", ulna_window_ahead(attrs));
    ocl_define(launch, "IS_CAPPED", attrs->softcap != 0);
    ocl_define_real(launch, "SOFTCAP", attrs->softcap);
    ocl_define(launch, "MASKING", attrs->masking);
    ocl_define_real(launch, "FILL", attrs->fill);
    ocl_define(launch, "CLEARING", attrs->clearing);
    add_masks(list, launch, scores);
    ocl_store_without_epilogue(launch, raw_scores, "");
    return ULNA_OK;
}

/* Adds kernels/attention_repair.cl. `weighted_sum` has left its result in the scratch, laid out as
 * the step's. */
static ulna_status add_repair(ocl_launch_list *list, const ocl_gemm *weighted_sum,
                              const head_set *v, const ulna_shape *scores) {
    const ulna_node *node = list->step->node;
    const bool tokens_first =
        ((const ulna_attention_attrs *)node->attrs)->tokens_first[ULNA_ATTENTION_RESULT];
    const ulna_strides score_strides = ulna_dense_strides(scores);
    ocl_view weights = {0}, values = {0};
    for (int place = 0; place < ULNA_SCORE_KEYS; place++) {
        const int axis = place > 0 && tokens_first ? 3 - place : place;
        ocl_view_add(&weights, scores->dims[axis], score_strides.of[axis]);
        if (axis == ULNA_SCORE_QUERIES)
            ocl_view_add(&values, scores->dims[axis], 0);
        else
            add_shared_axis(&values, v, scores, axis);
    }
    ocl_view_add(&weights, weighted_sum->columns, 0);
    ocl_view_add(&values, weighted_sum->columns, 1);

    ocl_launch *launch;
    ULNA_TRY(ocl_add_flat_launch(list, &repair_kernel, 1, ocl_view_count(&weights), &launch));
    ocl_define_size(launch, "KEYS", weighted_sum->channels);
    ocl_define_size(launch, "VALUE_STRIDE", v->strides.of[2]);
    ocl_define_index(launch, "FIRST_WEIGHT", &weights);
    ocl_define_index(launch, "FIRST_VALUE", &values);
    ocl_add_operand(launch, "x", weighted_sum->y.operand);
    ocl_add_operand(launch, "weights", weighted_sum->x.operand);
    ocl_add_operand(launch, "values", v->operand);
    ocl_store_with_epilogue(list, launch, "");
    return ULNA_OK;
}

static ulna_status launch_attention(ocl_launch_list *list) {
    const ulna_node *node = list->step->node;
    const ulna_attention_attrs *attrs = node->attrs;
    const head_set q = heads_of(list, ULNA_ATTENTION_QUERY), k = heads_of(list, ULNA_ATTENTION_KEY);
    const head_set v = heads_of(list, ULNA_ATTENTION_VALUE);
    const head_set y = heads_of(list, ULNA_ATTENTION_RESULT);
    const int64_t batches = ulna_shape_span(&y.shape, 0, 2);
    const int64_t queries = y.shape.dims[2], keys = v.shape.dims[2];
    ulna_shape shape = y.shape;
    shape.dims[ULNA_SCORE_KEYS] = keys;
    ocl_matrices scores = {.starts = ocl_stack_of(batches, queries * keys), keys, 1};
    ULNA_TRY(ocl_allocate_scratch(list, ulna_shape_count(&shape), &scores.operand));
    if (keys > 0) {
        ULNA_TRY(ocl_add_gemm(list, &(ocl_gemm){batches, queries, keys, q.shape.dims[3],
                                                matrices_of(&q, &shape), matrices_of(&k, &shape),
                                                scores, .factor = &attrs->scale}));
        ULNA_TRY(add_softmax(list, scores.operand, &shape));
    }

    const ocl_matrices values = {v.operand, matrices_of(&v, &shape).starts, 1, v.strides.of[2]};
    ocl_gemm weighted_sum = {
        batches, queries, y.shape.dims[3], keys, scores, values, .y = matrices_of(&y, &shape)};
    if (keys == 0 || attrs->masking != ULNA_MASKING_OMIT || !is_masked(node))
        return ocl_add_gemm(list, &weighted_sum);
    ULNA_TRY(ocl_allocate_scratch(list, ulna_shape_count(&y.shape), &weighted_sum.y.operand));
    ULNA_TRY(ocl_add_gemm(list, &weighted_sum));
    return add_repair(list, &weighted_sum, &v, &shape);
}

static bool takes(const ulna_node *node, const ulna_tensor *tensor) {
    for (int i = ULNA_ATTENTION_MASK; i < ULNA_ATTENTION_INPUTS; i++)
        if (tensor == node->inputs[i])
            return true;
    return ocl_is_real(tensor);
}

const ocl_rule ocl_attention_rule = {
    .kernel = "attention",
    .reads = (1U << ULNA_ATTENTION_INPUTS) - 1,
    .takes = takes,
    .add_launches = launch_attention,
};

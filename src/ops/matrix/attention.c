#include "ops/support/broadcast.h"
#include "ops/support/number.h"
#include "ops/support/types.h"

/* The order of `tokens_first`. */
enum {
    QUERY,
    KEY,
    VALUE,
    RESULT,
};

/* An operand, whichever of its middle axes comes first. */
typedef struct head_tensor {
    const ulna_value *value;
    int64_t batch, heads, tokens, depth;
    bool tokens_first;
} head_tensor;

static head_tensor operand(const ulna_call *call, int which) {
    const ulna_attention_attrs *attrs = call->attrs;
    const ulna_value *value = which == RESULT ? call->outputs[0] : call->inputs[which];
    const int64_t *dims = value->shape.dims;
    bool tokens_first = attrs->tokens_first[which];
    return (head_tensor){
        value,   dims[0],     dims[tokens_first ? 2 : 1], dims[tokens_first ? 1 : 2],
        dims[3], tokens_first};
}

static int64_t row_start(const head_tensor *t, int64_t batch, int64_t head, int64_t token) {
    int64_t row = t->tokens_first ? token * t->heads + head : head * t->tokens + token;
    return (batch * t->heads * t->tokens + row) * t->depth;
}

static void load_row(const head_tensor *t, int64_t batch, int64_t head, int64_t token,
                     double *reals) {
    ulna_value_get_many(t->value, row_start(t, batch, head, token), 1, t->depth, reals);
}

static ulna_status check_attention(const ulna_node *node, ulna_error *error) {
    const ulna_attention_attrs *attrs = node->attrs;
    ULNA_TRY(ulna_check_finite(attrs->scale, "scale", error));
    for (size_t i = 1; i < node->input_count; i++)
        ULNA_TRY(ulna_check_same_type(node->inputs[QUERY], node->inputs[i], error));
    return ulna_check_real_arithmetic(node, error);
}

static ulna_status infer_attention(ulna_call *call) {
    static const char *const names[] = {"the query", "the key", "the value"};
    const ulna_attention_attrs *attrs = call->attrs;
    for (int i = QUERY; i <= VALUE; i++)
        ULNA_TRY(ulna_expect_rank(call->inputs[i], names[i], 4, 4, call->error));
    head_tensor q = operand(call, QUERY);
    head_tensor k = operand(call, KEY);
    head_tensor v = operand(call, VALUE);
    int64_t batch = ulna_dim_merge(q.batch, k.batch);
    if (!ulna_dims_agree(q.batch, k.batch) || !ulna_dims_agree(batch, v.batch) ||
        !ulna_dims_agree(q.depth, k.depth) || !ulna_dims_agree(k.heads, v.heads) ||
        !ulna_dims_agree(k.tokens, v.tokens))
        return ulna_refuse(call->error, "the query %s, key %s and value %s do not fit together",
                           ulna_shape_text(&q.value->shape).text,
                           ulna_shape_text(&k.value->shape).text,
                           ulna_shape_text(&v.value->shape).text);
    int64_t group;
    if (q.heads != 0)
        ULNA_TRY(ulna_dim_divide(q.heads, k.heads, "the query's heads", &group, call->error));
    ULNA_TRY(ulna_expect_broadcasts_to(call->inputs[3], "the mask",
                                       &(ulna_shape){4, {batch, q.heads, q.tokens, k.tokens}},
                                       call->error));

    batch = ulna_dim_merge(batch, v.batch);
    call->outputs[0]->shape = attrs->tokens_first[RESULT]
                                  ? (ulna_shape){4, {batch, q.tokens, q.heads, v.depth}}
                                  : (ulna_shape){4, {batch, q.heads, q.tokens, v.depth}};
    ULNA_TRY(ulna_reserve_scratch(call, k.tokens, sizeof(double)));
    ULNA_TRY(ulna_reserve_scratch(call, q.depth, 2 * sizeof(double)));
    return ulna_reserve_scratch(call, v.depth, 2 * sizeof(double));
}

typedef struct attention {
    head_tensor q, k, v, y;
    double scale;
    double *scores; /* hold one query's mask at first */
    double *query, *key, *value, *sums;
} attention;

/* Turns the mask into softmax's numerators, and gives their sum: 0 if every key is masked. */
static double weigh_keys(const attention *a, int64_t batch, int64_t key_head) {
    bool is_all_masked = true;
    double largest = -INFINITY;
    for (int64_t j = 0; j < a->k.tokens; j++) {
        is_all_masked = is_all_masked && a->scores[j] == -INFINITY;
        load_row(&a->k, batch, key_head, j, a->key);
        a->scores[j] += a->scale * ulna_dot(a->query, a->key, a->k.depth);
        largest = ulna_real_max(largest, a->scores[j]);
    }
    if (is_all_masked || largest == -INFINITY)
        return 0;
    double total = 0;
    for (int64_t j = 0; j < a->k.tokens; j++) {
        a->scores[j] = exp(a->scores[j] - largest);
        total += a->scores[j];
    }
    return total;
}

static void attend(const attention *a, int64_t batch, int64_t head, int64_t token) {
    int64_t key_head = head / (a->q.heads / a->k.heads);
    load_row(&a->q, batch, head, token, a->query);
    double total = weigh_keys(a, batch, key_head);
    for (int64_t d = 0; d < a->v.depth; d++)
        a->sums[d] = 0;
    for (int64_t j = 0; total != 0 && j < a->v.tokens; j++) {
        double weight = a->scores[j] / total;
        load_row(&a->v, batch, key_head, j, a->value);
        for (int64_t d = 0; d < a->v.depth; d++)
            a->sums[d] += weight * a->value[d];
    }
    int64_t first = row_start(&a->y, batch, head, token);
    for (int64_t d = 0; d < a->v.depth; d++)
        ulna_value_set(a->y.value, first + d, a->sums[d]);
}

static ulna_status run_attention(ulna_call *call) {
    const ulna_attention_attrs *attrs = call->attrs;
    const ulna_value *mask = call->inputs[3];
    attention a = {.q = operand(call, QUERY),
                   .k = operand(call, KEY),
                   .v = operand(call, VALUE),
                   .y = operand(call, RESULT),
                   .scale = attrs->scale,
                   .scores = call->scratch};
    a.query = a.scores + a.k.tokens;
    a.key = a.query + a.q.depth;
    a.value = a.key + a.k.depth;
    a.sums = a.value + a.v.depth;

    ulna_walk queries = {.shape = {3, {a.q.batch, a.q.heads, a.q.tokens}}};
    if (mask)
        queries.strides[0] = ulna_broadcast_strides(&mask->shape, 4);
    int64_t key_stride = queries.strides[0].of[3];
    ULNA_FOR_EACH_POSITION (i, &queries) {
        if (ulna_is_interrupted(call->interruption))
            break;
        for (int64_t j = 0; j < a.k.tokens; j++)
            a.scores[j] = mask ? ulna_value_get(mask, queries.offsets[0] + j * key_stride) : 0;
        attend(&a, queries.position[0], queries.position[1], queries.position[2]);
    }
    return ULNA_OK;
}

static double count_attention(const ulna_call *call) {
    head_tensor q = operand(call, QUERY);
    head_tensor v = operand(call, VALUE);
    return 2.0 * (double)q.batch * (double)q.heads * (double)q.tokens * (double)v.tokens *
           ((double)q.depth + (double)v.depth);
}

static const ulna_attr_info attention_attrs[] = {
    ULNA_FLOAT_ATTR(ulna_attention_attrs, scale),
    ULNA_BOOL_ATTR(ulna_attention_attrs, tokens_first),
    {0},
};

const ulna_op_def ulna_attention_op = {
    .op = ULNA_OP_ATTENTION,
    .name = "attention",
    .min_inputs = 3,
    .max_inputs = 4,
    .min_outputs = 1,
    .max_outputs = 1,
    .attrs = attention_attrs,
    .attrs_size = sizeof(ulna_attention_attrs),
    .check = check_attention,
    .infer = infer_attention,
    .run = run_attention,
    .operations = count_attention,
};

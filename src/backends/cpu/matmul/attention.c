/* ATTENTION on floats. A task is a few vectors of one head's queries. */
#include "backends/cpu/kernels/attention.h"

#include "backends/cpu/gemm/workspace.h"
#include "backends/cpu/matmul/matmul.h"
#include "graph/match.h"
#include "ops/support/broadcast.h"

enum {
    HEAD_TENSORS = 4, /* q, k, v and y, as in `tokens_first` */
    /* A thread's scratch begins with its bounds, and the kernel's part stays aligned. */
    BOUNDS_ROOM = 64,
    VECTOR_MULTIPLY_ADDS_PER_CYCLE = 2,
};

_Static_assert(sizeof(ulna_head_bounds) <= BOUNDS_ROOM, "the bounds have room");

typedef struct attention {
    const ulna_attention_kernels *kernels;
    const ulna_node *node;
} attention;

/* In elements. */
typedef struct head_strides {
    int64_t batch, head, token;
} head_strides;

typedef struct schedule {
    ulna_attention_job head; /* without its operands */
    ulna_shape scores;
    int64_t group;          /* of the heads that share keys and values */
    int64_t vectors, parts; /* of one head's queries */
    head_strides strides[HEAD_TENSORS], bias_strides, mask_strides;
    ulna_workspaces spaces;
} schedule;

/* As [batch, heads, tokens, depth]. */
static ulna_shape shape_of(const ulna_step_call *call, int operand) {
    const ulna_node *node = ((const attention *)call->compiled)->node;
    const ulna_tensor *tensor =
        operand == ULNA_ATTENTION_RESULT ? node->outputs[0] : node->inputs[operand];
    return ulna_heads_first(node->attrs, operand, &ulna_value_in(call, tensor)->shape);
}

/* For the bias or the mask. Tells whether it has an element for each key. */
static bool find_row_strides(const ulna_value *value, head_strides *rows) {
    if (!value)
        return false;
    ulna_strides strides = ulna_broadcast_strides(&value->shape, ULNA_SCORE_RANK);
    *rows = (head_strides){strides.of[0], strides.of[1], strides.of[2]};
    return strides.of[ULNA_SCORE_KEYS] != 0;
}

static int64_t head_count(const schedule *p) {
    return p->scores.dims[ULNA_SCORE_BATCH] * p->scores.dims[ULNA_SCORE_HEADS];
}

/* The rows of the grid are vectors of queries. A lone query takes as long as a vector, since it
 * waits for the keys and values to be read, and every task spends about that on reading them. */
static void divide_work(schedule *p, const ulna_step_call *call) {
    const ulna_attention_kernels *kernels = ((const attention *)call->compiled)->kernels;
    const double vector_cycles = (double)p->head.keys *
                                 (double)(p->head.depth + p->head.value_depth) /
                                 VECTOR_MULTIPLY_ADDS_PER_CYCLE;
    const ulna_grid_work work = {
        .sheets = head_count(p),
        .rows = p->vectors,
        .columns = 1,
        .usual_rows = kernels->query_vectors,
        .column_grain = 1,
        .cell = vector_cycles,
        .task = vector_cycles,
    };
    const double cycles = (double)work.sheets * (double)work.rows * vector_cycles;
    const ulna_split split = ulna_choose_regular_split(&work, ulna_cpu_shares_for(call, cycles));
    p->spaces = (ulna_workspaces){split.shares, 0};
    p->parts = split.row_parts;
}

static ulna_status reshape(ulna_step_call *call) {
    const attention *a = call->compiled;
    const ulna_shape v = shape_of(call, ULNA_ATTENTION_VALUE);
    schedule *p = call->state;
    p->scores = shape_of(call, ULNA_ATTENTION_RESULT);
    p->scores.dims[ULNA_SCORE_KEYS] = v.dims[2];
    p->head = (ulna_attention_job){
        .attrs = *(const ulna_attention_attrs *)a->node->attrs,
        .bias_has_keys = find_row_strides(call->inputs[ULNA_ATTENTION_BIAS], &p->bias_strides),
        .mask_has_keys = find_row_strides(call->inputs[ULNA_ATTENTION_MASK], &p->mask_strides),
        .queries = p->scores.dims[ULNA_SCORE_QUERIES],
        .keys = v.dims[2],
        .depth = shape_of(call, ULNA_ATTENTION_QUERY).dims[3],
        .value_depth = v.dims[3],
    };
    p->head.mask_stride = p->mask_strides.token;
    const int64_t key_heads = ulna_max(shape_of(call, ULNA_ATTENTION_KEY).dims[1], v.dims[1]);
    p->group = p->scores.dims[ULNA_SCORE_HEADS] / ulna_max(key_heads, 1);
    p->vectors = ulna_divide_up(p->head.queries, a->kernels->lanes);
    divide_work(p, call);
    ulna_reserve_part(&p->spaces.size, BOUNDS_ROOM + a->kernels->scratch_size(&p->head));
    call->scratch_size = (size_t)ulna_workspaces_size(&p->spaces, call);
    return ULNA_OK;
}

/* Only an operand whose rows hold all heads of a token can have a row stride. An axis of size 1 has
 * a stride of 0, since a mask may broadcast it. */
static void find_strides(ulna_step_call *call) {
    schedule *p = call->state;
    for (int i = 0; i < HEAD_TENSORS; i++) {
        const ulna_shape shape = shape_of(call, i);
        const int64_t heads = shape.dims[1], tokens = shape.dims[2], depth = shape.dims[3];
        int64_t row_stride = i == ULNA_ATTENTION_RESULT ? 0 : call->inputs[i]->row_stride;
        int64_t width = row_stride ? row_stride : heads * depth;
        head_strides s = p->head.attrs.tokens_first[i]
                             ? (head_strides){tokens * width, depth, width}
                             : (head_strides){tokens * width, tokens * depth, depth};
        p->strides[i] = (head_strides){shape.dims[0] == 1 ? 0 : s.batch, heads == 1 ? 0 : s.head,
                                       tokens == 1 ? 0 : s.token};
    }
}

/* `index` is a batch, a head and a token. */
static int64_t start_of(head_strides strides, const int64_t *index) {
    return index[0] * strides.batch + index[1] * strides.head + index[2] * strides.token;
}

static ulna_tokens tokens_at(const ulna_value *value, head_strides strides, const int64_t *index) {
    if (!value || !value->data)
        return (ulna_tokens){0};
    return (ulna_tokens){(float *)value->data + start_of(strides, index), strides.token};
}

static ulna_head_bounds *bounds_of(const ulna_step_call *call, size_t thread) {
    const schedule *p = call->state;
    return (ulna_head_bounds *)ulna_workspace(&p->spaces, call->scratch, thread);
}

static void run_task(void *context, size_t task, size_t thread) {
    const ulna_step_call *call = context;
    const ulna_value *const *in = (const ulna_value *const *)call->inputs;
    const attention *a = call->compiled;
    const schedule *p = call->state;
    const int64_t heads = p->scores.dims[ULNA_SCORE_HEADS];
    const int64_t part = (int64_t)task % p->parts, head = (int64_t)task / p->parts % heads;
    const int64_t batch = (int64_t)task / p->parts / heads;
    const int64_t first = p->vectors * part / p->parts * a->kernels->lanes;
    const int64_t end = p->vectors * (part + 1) / p->parts * a->kernels->lanes;
    const int64_t query[] = {batch, head, first}, key[] = {batch, head / p->group, 0};

    ulna_attention_job job = p->head;
    job.queries = ulna_min(end, job.queries) - first;
    job.q = tokens_at(in[ULNA_ATTENTION_QUERY], p->strides[ULNA_ATTENTION_QUERY], query);
    job.k = tokens_at(in[ULNA_ATTENTION_KEY], p->strides[ULNA_ATTENTION_KEY], key);
    job.v = tokens_at(in[ULNA_ATTENTION_VALUE], p->strides[ULNA_ATTENTION_VALUE], key);
    job.y = tokens_at(call->outputs[0], p->strides[ULNA_ATTENTION_RESULT], query);
    job.bias = tokens_at(in[ULNA_ATTENTION_BIAS], p->bias_strides, query);
    if (in[ULNA_ATTENTION_MASK] && job.keys > 0)
        job.mask =
            (const uint8_t *)in[ULNA_ATTENTION_MASK]->data + start_of(p->mask_strides, query);
    ulna_key_span spans[ULNA_MAX_JOB_QUERIES];
    if (ulna_limits_keys(a->node)) {
        ulna_find_visible_keys(&job.attrs, in, &p->scores, query, job.queries, spans);
        job.spans = spans;
    }
    job.bounds = bounds_of(call, thread);
    job.scratch = (char *)job.bounds + BOUNDS_ROOM;
    a->kernels->attend(&job);
}

static ulna_status run(ulna_step_call *call) {
    const schedule *p = call->state;
    for (int64_t thread = 0; thread < ulna_cpu_threads_on(call, p->spaces.shares); thread++)
        *bounds_of(call, (size_t)thread) = (ulna_head_bounds){0};
    ulna_cpu_run_tasks(call, p->spaces.shares, head_count(p) * p->parts, run_task, call);
    return ULNA_OK;
}

/* The uncovered reshape that only splits an operand's rows into heads, or NULL. Reading past it
 * lets queries, keys and values be views of one projection. */
static const ulna_node *split_into_heads(const ulna_cpu_compiler *compiler, const ulna_node *node,
                                         int operand) {
    const ulna_tensor *heads = node->inputs[operand];
    const ulna_node *reshape = ulna_single_use_made_by(heads, ULNA_OP_RESHAPE);
    if (!((const ulna_attention_attrs *)node->attrs)->tokens_first[operand] ||
        !ulna_cpu_is_uncovered(compiler, reshape) || heads->shape.rank != 4)
        return NULL;
    int64_t width = ulna_shape_span(&heads->shape, 2, 4);
    return width > 0 && width == ulna_shape_last(&reshape->inputs[0]->shape) ? reshape : NULL;
}

ulna_status ulna_cpu_match_attention(ulna_cpu_compiler *compiler, const ulna_node *node) {
    if (node->inputs[ULNA_ATTENTION_QUERY]->type != ULNA_FLOAT32 ||
        node->outputs[0]->type != ULNA_FLOAT32)
        return ULNA_OK;
    attention *a = ulna_cpu_allocate(compiler, sizeof *a);
    if (!a)
        return ulna_out_of_memory(compiler->error);
    const ulna_kernel_set *kernels = &compiler->cpu->kernels;
    const bool rounds = compiler->cpu->fast_math && kernels->f16.attention;
    *a = (attention){rounds ? kernels->f16.attention : kernels->attention, node};

    const ulna_node *nodes[HEAD_TENSORS] = {node};
    const ulna_tensor *inputs[ULNA_ATTENTION_INPUTS];
    ulna_step_desc step = {
        .kernel = "attention",
        .nodes = nodes,
        .node_count = 1,
        .inputs = inputs,
        .input_count = ULNA_ATTENTION_INPUTS,
        .outputs = (const ulna_tensor *const *)node->outputs,
        .output_count = 1,
        .compiled = a,
        .state_size = sizeof(schedule),
        .reshape = reshape,
        .fill_table = find_strides,
        .run = run,
    };
    for (int i = 0; i < ULNA_ATTENTION_INPUTS; i++) {
        const ulna_node *split =
            i <= ULNA_ATTENTION_VALUE ? split_into_heads(compiler, node, i) : NULL;
        inputs[i] = split ? split->inputs[0] : node->inputs[i];
        if (split) {
            nodes[step.node_count++] = split;
            step.strided_inputs |= 1U << i;
        }
    }
    return ulna_cpu_add_step(compiler, &step);
}

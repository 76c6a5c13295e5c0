/* ATTENTION on floats. A task is a few vectors of one head's queries. */
#include "backends/cpu/kernels/attention.h"

#include "backends/cpu/matrices/matrices.h"
#include "ops/support/broadcast.h"

enum {
    QUERY,
    KEY,
    VALUE,
    MASK,
    RESULT = MASK, /* in `tokens_first` */
    OPERANDS,
};

typedef struct attention {
    const ulna_attention_kernels *kernels;
    const ulna_node *node;
} attention;

/* In floats. */
typedef struct head_strides {
    int64_t batch, head, token;
} head_strides;

typedef struct plan {
    ulna_attention_job head; /* but for its operands */
    int64_t batch, heads, group;
    int64_t vectors, parts; /* of one head's queries */
    head_strides strides[OPERANDS], mask_strides;
} plan;

typedef struct head_shape {
    int64_t heads, tokens, depth;
    bool tokens_first;
} head_shape;

static head_shape shape_of(const ulna_step_call *call, int operand) {
    const ulna_node *node = ((const attention *)call->compiled)->node;
    const ulna_tensor *tensor = operand == RESULT ? node->outputs[0] : node->inputs[operand];
    const int64_t *dims = ulna_value_in(call, tensor)->shape.dims;
    bool tokens_first = ((const ulna_attention_attrs *)node->attrs)->tokens_first[operand];
    return (head_shape){dims[tokens_first ? 2 : 1], dims[tokens_first ? 1 : 2], dims[3],
                        tokens_first};
}

static ulna_status reshape(ulna_step_call *call) {
    const attention *a = call->compiled;
    const head_shape q = shape_of(call, QUERY), v = shape_of(call, VALUE);
    plan *p = call->state;
    p->head = (ulna_attention_job){
        .queries = q.tokens,
        .keys = v.tokens,
        .depth = q.depth,
        .value_depth = v.depth,
        .scale = ((const ulna_attention_attrs *)a->node->attrs)->scale,
    };
    p->batch = call->outputs[0]->shape.dims[0];
    p->heads = q.heads;
    p->group = q.heads / ulna_max(v.heads, 1);
    p->vectors = ulna_divide_up(q.tokens, a->kernels->lanes);
    p->parts = ulna_divide_up(p->vectors, a->kernels->query_vectors);
    if (call->inputs[MASK]) {
        ulna_strides strides = ulna_broadcast_strides(&call->inputs[MASK]->shape, 4);
        p->mask_strides = (head_strides){strides.of[0], strides.of[1], strides.of[2]};
        p->head.mask_has_keys = strides.of[3] != 0;
    }
    ulna_cpu_ask_scratch(call, a->kernels->scratch_size(&p->head));
    return ULNA_OK;
}

/* Only an operand whose rows hold all heads of a token can have a row stride. */
static void find_strides(ulna_step_call *call) {
    plan *p = call->state;
    for (int i = 0; i < OPERANDS; i++) {
        const head_shape s = shape_of(call, i);
        int64_t row_stride = i == RESULT ? 0 : call->inputs[i]->row_stride;
        int64_t width = row_stride ? row_stride : s.heads * s.depth;
        p->strides[i] = s.tokens_first
                            ? (head_strides){s.tokens * width, s.depth, width}
                            : (head_strides){s.tokens * width, s.tokens * s.depth, s.depth};
    }
}

static ulna_tokens tokens_at(const ulna_value *value, head_strides strides, int64_t batch,
                             int64_t head, int64_t token) {
    if (!value || !value->data)
        return (ulna_tokens){0};
    int64_t first = batch * strides.batch + head * strides.head + token * strides.token;
    return (ulna_tokens){(float *)value->data + first, strides.token};
}

static void run_task(void *context, size_t task, size_t thread) {
    const ulna_step_call *call = context;
    const ulna_attention_kernels *kernels = ((const attention *)call->compiled)->kernels;
    const plan *p = call->state;
    const int64_t part = (int64_t)task % p->parts, head = (int64_t)task / p->parts % p->heads;
    const int64_t batch = (int64_t)task / p->parts / p->heads;
    const int64_t first = p->vectors * part / p->parts * kernels->lanes;
    const int64_t end = p->vectors * (part + 1) / p->parts * kernels->lanes;

    ulna_attention_job job = p->head;
    job.queries = ulna_min(end, job.queries) - first;
    job.q = tokens_at(call->inputs[QUERY], p->strides[QUERY], batch, head, first);
    job.k = tokens_at(call->inputs[KEY], p->strides[KEY], batch, head / p->group, 0);
    job.v = tokens_at(call->inputs[VALUE], p->strides[VALUE], batch, head / p->group, 0);
    job.y = tokens_at(call->outputs[0], p->strides[RESULT], batch, head, first);
    job.mask = tokens_at(call->inputs[MASK], p->mask_strides, batch, head, first);
    job.scratch = ulna_cpu_scratch_of(call, thread);
    kernels->attend(&job);
}

static ulna_status run(ulna_step_call *call) {
    const plan *p = call->state;
    const int64_t heads = p->batch * p->heads;
    /* Even a lone query waits for its keys to be read. */
    double cycles = (double)heads * (double)p->head.keys * (double)p->vectors *
                    (double)(p->head.depth + p->head.value_depth) / 2;
    ulna_cpu_run_tasks(call, ulna_cpu_threads_for(call, cycles), heads * p->parts, run_task, call);
    return ULNA_OK;
}

/* The open reshape that only takes an operand's rows apart into heads, or NULL. Reading past it
 * lets queries, keys and values be views of one projection. */
static const ulna_node *split_into_heads(const ulna_cpu_compiler *compiler, const ulna_node *node,
                                         int operand) {
    const ulna_tensor *heads = node->inputs[operand];
    const ulna_node *reshape = heads->producer;
    if (!((const ulna_attention_attrs *)node->attrs)->tokens_first[operand] ||
        !ulna_cpu_is_open(compiler, reshape) || reshape->op != ULNA_OP_RESHAPE ||
        heads->use_count != 1 || heads->output_count > 0 || heads->shape.rank != 4)
        return NULL;
    int64_t width = ulna_shape_span(&heads->shape, 2, 4);
    return width > 0 && width == ulna_shape_last(&reshape->inputs[0]->shape) ? reshape : NULL;
}

ulna_status ulna_cpu_match_attention(ulna_cpu_compiler *compiler, const ulna_node *node) {
    if (node->inputs[QUERY]->type != ULNA_FLOAT32 || node->outputs[0]->type != ULNA_FLOAT32)
        return ULNA_OK;
    attention *a = ulna_cpu_allocate(compiler, sizeof *a);
    if (!a)
        return ulna_out_of_memory(compiler->error);
    *a = (attention){ULNA_KERNELS_FOR(attention, compiler->cpu->isa), node};

    const ulna_node *nodes[OPERANDS] = {node};
    const ulna_tensor *inputs[OPERANDS] = {[MASK] = node->inputs[MASK]};
    ulna_step_desc step = {
        .kernel = "attention",
        .nodes = nodes,
        .node_count = 1,
        .inputs = inputs,
        .input_count = OPERANDS,
        .outputs = (const ulna_tensor *const *)node->outputs,
        .output_count = 1,
        .compiled = a,
        .state_size = sizeof(plan),
        .reshape = reshape,
        .fill_table = find_strides,
        .run = run,
    };
    for (int i = QUERY; i <= VALUE; i++) {
        const ulna_node *split = split_into_heads(compiler, node, i);
        inputs[i] = split ? split->inputs[0] : node->inputs[i];
        if (split) {
            nodes[step.node_count++] = split;
            step.strided_inputs |= 1U << i;
        }
    }
    return ulna_cpu_add_step(compiler, &step);
}

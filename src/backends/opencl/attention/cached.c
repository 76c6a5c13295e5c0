/* CACHED_ATTENTION: appending to the cache, and attending. The kernels read the position on the
 * device, so the next token runs them as they are. */
#include "backends/opencl/attention/launch.h"
#include "backends/opencl/attention/rotate.h"
#include "backends/opencl/steps/epilogue.h"
#include "backends/opencl/steps/rules.h"
#include "graph/match.h"
#include "ops/matrix/cached_attention.h"

static const ocl_kernel append_kernel = {
    "kv_append", {ocl_source_rotation, ocl_source_kv_cache, ocl_source_kv_append}};

/* The runtime checks the position on the host, before the device has computed anything. */
static ulna_status supports(const ulna_node *node, ulna_error *reason) {
    return node->inputs[ULNA_CACHED_POSITION]->producer
               ? ocl_decline(reason, "its position is computed")
               : ULNA_OK;
}

static bool takes(const ulna_node *node, const ulna_tensor *tensor) {
    (void)node;
    return ocl_is_real(tensor) || tensor->type == ULNA_INT32 || tensor->type == ULNA_INT64;
}

/* Gives the ROTATE that makes an input, if it turns all the heads of a token alike. */
static const ulna_node *rotation_of(const ocl_compiler *compiler, const ulna_tensor *input) {
    const ulna_node *node = ulna_single_use_made_by(input, ULNA_OP_ROTATE);
    if (!node || !ocl_can_take_in(compiler, input) || node->inputs[0]->shape.rank != 4)
        return NULL;
    const ulna_shape *tables = &node->inputs[1]->shape;
    return tables->rank >= 2 && tables->dims[tables->rank - 2] == 1 ? node : NULL;
}

static bool fuse(ocl_step *step, const ocl_compiler *compiler) {
    ulna_tensor *const *inputs = step->node->inputs;
    const ulna_node *q = rotation_of(compiler, inputs[ULNA_CACHED_QUERY]);
    const ulna_node *k = rotation_of(compiler, inputs[ULNA_CACHED_KEY]);
    const ulna_tensor *sources[] = {inputs[0], inputs[1], inputs[2]};
    if (q && k && q->inputs[1] == k->inputs[1] && q->inputs[2] == k->inputs[2] &&
        ((const ulna_rotate_attrs *)q->attrs)->interleaved ==
            ((const ulna_rotate_attrs *)k->attrs)->interleaved) {
        ocl_add_feeder(step, k);
        ocl_add_feeder(step, q);
        sources[ULNA_CACHED_QUERY] = q->inputs[0];
        sources[ULNA_CACHED_KEY] = k->inputs[0];
    }
    ocl_fuse_sources(step, compiler, sources, ULNA_COUNT_OF(sources));
    return true;
}

static const ulna_node *fused_rotation(const ocl_step *step, int which) {
    const ulna_node *node = ulna_made_by(step->node->inputs[which], ULNA_OP_ROTATE);
    return ocl_step_covers(step, node) ? node : NULL;
}

static ocl_heads dense_heads(ulna_shape shape, ocl_operand operand) {
    ocl_heads set = {shape, {operand, .strides = ulna_dense_strides(&shape)}};
    ocl_put_heads_first(&set);
    return set;
}

/* Before any rotation, which may repeat its one token. */
static ulna_status find_input(ocl_launch_list *list, int which, ocl_heads *set) {
    const ulna_node *rotation = fused_rotation(list->step, which);
    const ulna_tensor *input = rotation ? rotation->inputs[0] : list->step->node->inputs[which];
    set->shape = ocl_shape_of(list, input);
    ULNA_TRY(ocl_trace_source(list, input, &set->place));
    ocl_put_heads_first(set);
    return ULNA_OK;
}

static void define_cache(const ocl_launch_list *list, ocl_launch *launch, const ocl_attention *a) {
    ocl_add_operand(launch, "cache", (ocl_operand){OCL_KV_CACHE, .type = list->cache_type});
    ocl_define(launch, "HEADS", a->y.shape.dims[1]);
    ocl_define(launch, "KEY_HEADS", a->k.shape.dims[1]);
}

static void define_new_rows(const ocl_launch_list *list, ocl_launch *launch,
                            const ocl_attention *a) {
    const ulna_node *rotation = fused_rotation(list->step, ULNA_CACHED_QUERY);
    ocl_define_heads(launch, "k", &a->k, &a->k.shape);
    ocl_define_heads(launch, "v", &a->v, &a->v.shape);
    if (!rotation)
        return;
    const ulna_shape tables = ocl_shape_of(list, rotation->inputs[1]);
    const int64_t width = ulna_shape_last(&tables);
    ocl_define_rotation(list, launch, rotation);
    ocl_define_size(launch, "STRIDE_angles", ulna_shape_count(&tables) > width ? width : 0);
}

/* For one token, each work group can append what it is about to read, which saves a launch. Those
 * of grouped heads then write the same numbers to the same place, and only NVIDIA's memory model
 * says what comes of that. The launch has no room left for an epilogue's operands. */
static bool appends_while_attending(const ocl_launch_list *list, const ocl_attention *a) {
    return a->y.shape.dims[2] == 1 && list->step->epilogue.input_count <= 1 &&
           (a->k.shape.dims[1] == a->y.shape.dims[1] || list->step->backend->device.is_nvidia);
}

/* If it turns the queries, it makes `a->q` those in the scratch. */
static ulna_status add_append(ocl_launch_list *list, ocl_attention *a) {
    const ulna_node *node = list->step->node;
    const ulna_node *rotation = fused_rotation(list->step, ULNA_CACHED_QUERY);
    const ulna_shape queries = ocl_shape_of(list, node->inputs[ULNA_CACHED_QUERY]);
    const int64_t tokens = queries.dims[ULNA_CACHED_TOKENS];
    const int64_t depth = ulna_shape_last(&queries), columns = ulna_shape_last(&a->y.shape);
    const int64_t elements = a->k.shape.dims[1] * (depth + columns) +
                             (rotation ? queries.dims[ULNA_CACHED_HEADS] * depth : 0);
    ocl_launch *launch;
    ULNA_TRY(ocl_add_flat_launch(list, &append_kernel, 1, tokens * elements, &launch));
    define_cache(list, launch, a);
    ocl_define(launch, "DEPTH", depth);
    ocl_define(launch, "COLUMNS", columns);
    ocl_define(launch, "TOKEN_ELEMENTS", elements);
    ocl_define_size(launch, "QUERIES", tokens);
    ocl_define_heads(launch, "q", &a->q, &a->q.shape);
    ocl_define(launch, "APPENDS", true);
    define_new_rows(list, launch, a);
    ocl_add_operand(launch, "offset", ocl_operand_of(list, a->masks[ULNA_ATTENTION_OFFSET]));
    if (rotation) {
        ocl_operand turned;
        ULNA_TRY(ocl_allocate_scratch(list, ulna_shape_count(&queries), &turned));
        a->q = dense_heads(queries, turned);
    }
    /* Every kernel has a y, though this one stores nothing there without a rotation. */
    ocl_store_without_epilogue(launch, a->q.place.operand, "");
    return ULNA_OK;
}

static ulna_status launch_attention(ocl_launch_list *list) {
    const ulna_node *node = list->step->node;
    const ulna_cached_attention_attrs *attrs = node->attrs;
    ocl_attention a = {
        .attrs = {.scale = attrs->scale, .softcap = attrs->softcap, .causal = true},
        .y = dense_heads(ocl_shape_of(list, node->outputs[0]), (ocl_operand){OCL_ABSENT}),
        .masks = {[ULNA_ATTENTION_BIAS] = node->inputs[ULNA_CACHED_BIAS],
                  [ULNA_ATTENTION_KEY_COUNT] = node->inputs[ULNA_CACHED_KEY_COUNT],
                  [ULNA_ATTENTION_FIRST_KEY] = node->inputs[ULNA_CACHED_FIRST_KEY],
                  [ULNA_ATTENTION_OFFSET] = node->inputs[ULNA_CACHED_POSITION]},
        .is_cached = true,
    };
    ULNA_TRY(find_input(list, ULNA_CACHED_QUERY, &a.q));
    ULNA_TRY(find_input(list, ULNA_CACHED_KEY, &a.k));
    ULNA_TRY(find_input(list, ULNA_CACHED_VALUE, &a.v));
    a.appends = appends_while_attending(list, &a);
    if (!a.appends)
        ULNA_TRY(add_append(list, &a));
    ocl_launch *launch;
    ULNA_TRY(ocl_add_attention(list, &a, &launch));
    define_cache(list, launch, &a);
    if (a.appends)
        define_new_rows(list, launch, &a);
    return ULNA_OK;
}

const ocl_rule ocl_cached_attention_rule = {
    .kernel = "cached_attention",
    .reads = (1U << ULNA_CACHED_INPUTS) - 1,
    .takes = takes,
    .supports = supports,
    .fuse = fuse,
    .add_launches = launch_attention,
};

#include "backends/opencl/attention/launch.h"

#include "backends/opencl/steps/epilogue.h"
#include "ops/support/broadcast.h"

static const ocl_kernel plain_kernel = {
    "attention",
    {ocl_source_attention_operands, ocl_source_attention_scores, ocl_source_attention_plain}};
static const ocl_kernel cached_kernel = {"attention",
                                         {ocl_source_rotation, ocl_source_kv_cache,
                                          ocl_source_attention_scores, ocl_source_attention_plain}};
static const ocl_kernel tensor_core_kernel = {
    "attention",
    {ocl_source_tensor_cores, ocl_source_attention_operands, ocl_source_attention_scores,
     ocl_source_attention_tensor_cores}};

enum {
    BATCH,
    HEADS,
    TOKENS,
    DEPTH,
};

enum {
    MAX_HELD_QUERY_BYTES = 8192, /* in local memory, beside at most 21 KiB of other things */
    MAX_OWN_VECTORS = 4,
    GROUPS_TO_FILL_A_UNIT = 2,
    /* On tensor cores. */
    WARP = 32,
    WARP_QUERIES = 16,
    WARP_KEYS = 32,
    PANEL_COLUMNS = 64,
    MAX_DEPTH_IN_REGISTERS = 128,
    MAX_WARP_PANELS = 8, /* of a work group, whose sums must fit in local memory */
    WARPS_TO_FILL_A_UNIT = 8,
};

static int64_t count_heads(const ocl_attention *a) {
    return a->y.shape.dims[BATCH] * a->y.shape.dims[HEADS];
}

static bool is_aligned(const ocl_heads *set, int64_t multiple) {
    for (int axis = 0; axis < DEPTH; axis++)
        if (set->shape.dims[axis] > 1 && set->place.strides.of[axis] % multiple != 0)
            return false;
    return set->place.offset % multiple == 0 && set->shape.dims[DEPTH] % multiple == 0;
}

static bool are_aligned(const ocl_attention *a, int64_t multiple) {
    return is_aligned(&a->q, multiple) && is_aligned(&a->k, multiple) &&
           is_aligned(&a->v, multiple) && is_aligned(&a->y, multiple);
}

void ocl_put_heads_first(ocl_heads *set) {
    const int64_t *dims = set->shape.dims, *strides = set->place.strides.of;
    set->place.strides = (ulna_strides){{strides[0], strides[2], strides[1], strides[3]}};
    set->shape = (ulna_shape){4, {dims[0], dims[2], dims[1], dims[3]}};
}

void ocl_define_heads(ocl_launch *launch, const char *name, const ocl_heads *set,
                      const ulna_shape *result) {
    ocl_view starts = {.offset = set->place.offset};
    for (int axis = BATCH; axis <= HEADS; axis++) {
        ocl_view_add(&starts, set->shape.dims[axis], set->place.strides.of[axis]);
        ocl_view_add(&starts, result->dims[axis] / set->shape.dims[axis], 0);
    }
    ocl_add_operand(launch, name, set->place.operand);
    ocl_define_index(launch, ocl_macro_name("START", name).text, &starts);
    ocl_define_size(launch, ocl_macro_name("STRIDE", name).text,
                    set->shape.dims[TOKENS] == 1 ? 0 : set->place.strides.of[TOKENS]);
}

/* Defines INDEX_name(row), and STEP_name from one key to the next. */
static void define_masks(const ocl_launch_list *list, ocl_launch *launch, const ocl_attention *a) {
    static const char *const names[ULNA_ATTENTION_INPUTS] = {
        [ULNA_ATTENTION_BIAS] = "bias", "mask", "key_count", "first_key", "offset"};
    ulna_shape rows = a->y.shape;
    rows.rank = ULNA_SCORE_KEYS;
    for (int i = ULNA_ATTENTION_BIAS; i < ULNA_ATTENTION_INPUTS; i++) {
        const ulna_shape shape = a->masks[i] ? ocl_shape_of(list, a->masks[i]) : (ulna_shape){0};
        const ulna_strides strides = ulna_broadcast_strides(&shape, ULNA_SCORE_RANK);
        const bool is_one_number = ulna_shape_count(&shape) == 1;
        const ocl_view view = is_one_number ? (ocl_view){0} : ocl_view_of(&rows, strides, 0);
        ocl_add_operand(launch, names[i], ocl_operand_of(list, a->masks[i]));
        ocl_define_index(launch, ocl_macro_name("INDEX", names[i]).text, &view);
        ocl_define(launch, ocl_macro_name("STEP", names[i]).text, strides.of[ULNA_SCORE_KEYS]);
    }
}

static void define_scoring(ocl_launch *launch, const ocl_attention *a) {
    const ulna_attention_attrs *attrs = &a->attrs;
    const bool has_limits = attrs->window || ulna_window_ahead(attrs) ||
                            a->masks[ULNA_ATTENTION_KEY_COUNT] ||
                            a->masks[ULNA_ATTENTION_FIRST_KEY];
    ocl_define(launch, "IS_CACHED", a->is_cached);
    ocl_define(launch, "HAS_LIMITS", has_limits);
    /* Of those that a work group goes through. Limits hide none from a query that is alone. */
    ocl_define(launch, "HIDES_KEYS",
               (has_limits && a->y.shape.dims[TOKENS] > 1) || a->masks[ULNA_ATTENTION_MASK]);
    ocl_define(launch, "IS_BOTTOM_RIGHT", attrs->bottom_right != 0);
    ocl_define(launch, "WINDOW", attrs->window);
    ocl_define(launch, "WINDOW_AHEAD", ulna_window_ahead(attrs));
    ocl_define(launch, "IS_CAPPED", attrs->softcap != 0);
    ocl_define(launch, "MASKING", attrs->masking);
    ocl_define(launch, "CLEARING", attrs->clearing);
    ocl_define_real(launch, "SCALE", attrs->scale);
    ocl_define_real(launch, "SOFTCAP", attrs->softcap);
    ocl_define_real(launch, "FILL", attrs->fill);
}

/* kernels/attention_plain.cl explains these. */
static void arrange_plain(const ocl_launch_list *list, ocl_launch *launch, const ocl_attention *a) {
    const ocl_device *device = &list->step->backend->device;
    const int64_t queries = a->y.shape.dims[TOKENS], depth = a->q.shape.dims[DEPTH];
    const int64_t vectors = a->y.shape.dims[DEPTH] / launch->lanes;
    const bool is_for_one = queries < 4;
    const bool is_plenty =
        count_heads(a) * queries / 32 >= GROUPS_TO_FILL_A_UNIT * (int64_t)device->compute_units;

    int64_t threads = ocl_default_group_size(list);
    if (device->is_nvidia && 4 * threads <= (int64_t)list->group_limit)
        threads *= is_for_one && !is_plenty ? 4 : 2;
    const int64_t own_queries = is_for_one ? 1 : 4;
    const int64_t query_threads =
        is_for_one ? 1 : ulna_min(device->is_nvidia && is_plenty ? 8 : 4, threads);
    const int64_t key_threads = threads / query_threads,
                  group_queries = own_queries * query_threads;
    const int64_t own_keys = is_for_one && device->is_nvidia ? 1
                             : a->k.shape.dims[TOKENS] > 2 * key_threads || !launch->is_specialized
                                 ? 4
                                 : 2;
    int64_t column_threads = 1;
    while (column_threads < ulna_min(vectors, key_threads))
        column_threads *= 2;
    const int64_t own_vectors = ulna_min(ulna_divide_up(vectors, column_threads), MAX_OWN_VECTORS);

    ocl_launch_groups(launch, count_heads(a) * ulna_divide_up(queries, group_queries), threads);
    launch->global[1] = (size_t)ulna_divide_up(vectors, column_threads * own_vectors);
    ocl_define(launch, "OWN_QUERIES", own_queries);
    ocl_define(launch, "OWN_KEYS", own_keys);
    ocl_define(launch, "OWN_VECTORS", own_vectors);
    ocl_define(launch, "QUERY_THREADS", query_threads);
    ocl_define(launch, "COLUMN_THREADS", column_threads);
    ocl_define(launch, "HELD_DEPTH",
               group_queries * depth * (int64_t)sizeof(float) <= MAX_HELD_QUERY_BYTES ? depth : 0);
    /* A thread waits for memory once for each round of an unrolled loop. */
    ocl_define(launch, "DEPTH_UNROLL", device->is_nvidia ? 16 / own_keys / (2 - is_for_one) : 1);
    ocl_define(launch, "KEY_UNROLL", device->is_nvidia ? (is_for_one ? 16 : 8) / own_vectors : 1);
}

static void arrange_warps(const ocl_launch_list *list, ocl_launch *launch, const ocl_attention *a) {
    const int64_t queries = a->y.shape.dims[TOKENS];
    const int64_t sets = count_heads(a) * ulna_divide_up(queries, WARP_QUERIES);
    const int64_t wanted =
        WARPS_TO_FILL_A_UNIT * (int64_t)list->step->backend->device.compute_units;
    const int64_t most = MAX_WARP_PANELS / ulna_divide_up(a->y.shape.dims[DEPTH], PANEL_COLUMNS);
    int64_t key_warps = 1, query_warps = 1;
    while (key_warps < most && sets * key_warps < wanted &&
           key_warps * WARP_KEYS < a->k.shape.dims[TOKENS])
        key_warps *= 2;
    while (key_warps * query_warps < 4 && query_warps * WARP_QUERIES < queries)
        query_warps *= 2;
    ocl_launch_groups(launch, count_heads(a) * ulna_divide_up(queries, query_warps * WARP_QUERIES),
                      key_warps * query_warps * WARP);
    ocl_define(launch, "KEY_WARPS", key_warps);
}

static bool suits_tensor_cores(const ocl_launch_list *list, const ocl_attention *a) {
    const ocl_backend *backend = list->step->backend;
    const ulna_type type = list->step->node->inputs[ULNA_ATTENTION_QUERY]->type;
    const int64_t depth = a->q.shape.dims[DEPTH];
    return ocl_uses_tensor_cores(backend) && !a->is_cached &&
           (type == ULNA_FLOAT16 || (type == ULNA_FLOAT32 && backend->fast_math)) &&
           are_aligned(a, 8) && depth > 0 &&
           ulna_max(depth, a->y.shape.dims[DEPTH]) <= MAX_DEPTH_IN_REGISTERS;
}

ulna_status ocl_add_attention(ocl_launch_list *list, const ocl_attention *attention,
                              ocl_launch **launch) {
    const ocl_attention *a = attention;
    const bool uses_tensor_cores = suits_tensor_cores(list, a);
    const ocl_kernel *kernel = uses_tensor_cores ? &tensor_core_kernel
                               : a->is_cached    ? &cached_kernel
                                                 : &plain_kernel;
    ULNA_TRY(ocl_add_launch(list, kernel, are_aligned(a, 4) ? 4 : 1, launch));
    (uses_tensor_cores ? arrange_warps : arrange_plain)(list, *launch, a);
    ocl_define(*launch, "APPENDS", a->appends);
    ocl_define(*launch, "USES_TENSOR_CORES", uses_tensor_cores);
    ocl_define(*launch, "DEPTH", a->q.shape.dims[DEPTH]);
    ocl_define(*launch, "COLUMNS", a->y.shape.dims[DEPTH]);
    ocl_define_size(*launch, "QUERIES", a->y.shape.dims[TOKENS]);
    ocl_define_heads(*launch, "q", &a->q, &a->y.shape);
    ocl_define_heads(*launch, "y", &a->y, &a->y.shape);
    if (!a->is_cached) {
        ocl_define_size(*launch, "KEYS", a->v.shape.dims[TOKENS]);
        ocl_define_heads(*launch, "k", &a->k, &a->y.shape);
        ocl_define_heads(*launch, "v", &a->v, &a->y.shape);
    }
    define_masks(list, *launch, a);
    define_scoring(*launch, a);
    ocl_store_with_epilogue(list, *launch, "");
    return ULNA_OK;
}

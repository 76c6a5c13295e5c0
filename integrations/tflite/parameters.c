#include "tflite/parameters.h"

#include <string.h>

#include "tflite/versions.h"

typedef enum storage {
    AS_BOOL,
    AS_INT,
    AS_FLOAT,
    AS_INT64,
    AS_ENUM_FROM_ONE,  /* 0 is "unknown", which the schema lacks */
    AS_INTS,           /* LIST_CAPACITY of them, then their count */
    AS_INT64S,         /* likewise */
    AS_INT64_PER_AXIS, /* LIST_CAPACITY of them, of which the first input's rank are used */
    AS_FLOATS,         /* their count, then a pointer to them */
} storage;

enum {
    LIST_CAPACITY = 8, /* of the arrays in TFLite's structs */
    /* Of FULLY_CONNECTED. The version alone is enough to tell that Ulna must leave the node. */
    FIRST_VERSION_WITH_QUANT_SPEC = 15,
};

typedef struct field {
    const char *name;
    storage storage;
    /* A field that was added later is there only if the host is of `release` or newer, or runs this
     * `version` of the operator or a higher one. Converters raise the version when they set it. */
    tfl_release release;
    int version;
    /* From this version on, a file may set the field without raising its version to `version`. */
    int doubtful_version;
} field;

/* clang-format off */
#define FIELD(name, kind) {#name, .storage = AS_##kind}
#define LATER(name, kind, release, since) \
    {#name, AS_##kind, TFL_RELEASE_##release, .version = (since)}
#define BOOL(name) FIELD(name, BOOL)
#define INT(name) FIELD(name, INT)
#define FLOAT(name) FIELD(name, FLOAT)
#define INT64(name) FIELD(name, INT64)
#define INT64S(name) FIELD(name, INT64S)
#define PADDING FIELD(padding, ENUM_FROM_ONE)
#define ACTIVATION INT(fused_activation_function)
#define ASYMMETRIC(version) LATER(asymmetric_quantize_inputs, BOOL, 2_5, version)
#define STRUCT(operators, ...) {" " #operators " ", (const field[]){__VA_ARGS__, {0}}}

/* Fields are in TFLite's order, under the schema's names. Each struct ends at the last one that a
 * lowering needs. Those not marked as later came with their operator, or by TFLite 2.2. */
static const struct {
    const char *operators;
    const field *fields;
} structs[] = {
    STRUCT(ADD SUB MUL DIV L2_NORMALIZATION, ACTIVATION),
    STRUCT(AVERAGE_POOL_2D L2_POOL_2D MAX_POOL_2D, PADDING, INT(stride_w), INT(stride_h),
        INT(filter_width), INT(filter_height), ACTIVATION),
    STRUCT(BATCH_MATMUL, BOOL(adj_x), BOOL(adj_y), ASYMMETRIC(4)),
    STRUCT(BIDIRECTIONAL_SEQUENCE_LSTM, ACTIVATION, FLOAT(cell_clip), FLOAT(proj_clip),
        BOOL(merge_outputs), BOOL(time_major), ASYMMETRIC(3)),
    STRUCT(BIDIRECTIONAL_SEQUENCE_RNN, BOOL(time_major), ACTIVATION, BOOL(merge_outputs),
        ASYMMETRIC(3)),
    STRUCT(BUCKETIZE, FIELD(boundaries, FLOATS)),
    STRUCT(CONCATENATION, INT(axis), ACTIVATION),
    STRUCT(CONV_2D, PADDING, INT(stride_w), INT(stride_h), ACTIVATION, INT(dilation_w_factor),
        INT(dilation_h_factor)),
    STRUCT(CONV_3D CONV_3D_TRANSPOSE, PADDING, INT(stride_w), INT(stride_h), INT(stride_d),
        INT(dilation_w_factor), INT(dilation_h_factor), INT(dilation_d_factor), ACTIVATION),
    STRUCT(CUMSUM, BOOL(exclusive), BOOL(reverse)),
    STRUCT(DEPTHWISE_CONV_2D, PADDING, INT(stride_w), INT(stride_h), INT(depth_multiplier),
        ACTIVATION, INT(dilation_w_factor), INT(dilation_h_factor)),
    STRUCT(DEPTH_TO_SPACE SPACE_TO_DEPTH, INT(block_size)),
    STRUCT(EMBEDDING_LOOKUP_SPARSE, INT(combiner)),
    STRUCT(FAKE_QUANT, FLOAT(min), FLOAT(max), INT(num_bits), BOOL(narrow_range)),
    STRUCT(FULLY_CONNECTED, ACTIVATION, INT(weights_format), BOOL(keep_num_dims),
        {"asymmetric_quantize_inputs", AS_BOOL, TFL_RELEASE_2_5, 7, .doubtful_version = 5}),
    STRUCT(GATHER, INT(axis), LATER(batch_dims, INT, 2_5, 5)),
    STRUCT(GELU, BOOL(approximate)),
    STRUCT(LEAKY_RELU, FLOAT(alpha)),
    STRUCT(LOCAL_RESPONSE_NORMALIZATION, INT(radius), FLOAT(bias), FLOAT(alpha), FLOAT(beta)),
    STRUCT(LSH_PROJECTION, INT(type)),
    STRUCT(LSTM, ACTIVATION, FLOAT(cell_clip), FLOAT(proj_clip), INT(kernel_type), ASYMMETRIC(4)),
    STRUCT(MEAN SUM REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN REDUCE_PROD, BOOL(keep_dims)),
    STRUCT(MIRROR_PAD, FIELD(mode, ENUM_FROM_ONE)),
    STRUCT(MULTINOMIAL RANDOM_STANDARD_NORMAL RANDOM_UNIFORM, INT(seed), INT(seed2)),
    STRUCT(ONE_HOT, INT(axis)),
    STRUCT(PACK, INT(values_count), INT(axis)),
    STRUCT(REDUCE_WINDOW, INT(reduce_function)),
    STRUCT(RESHAPE, FIELD(new_shape, INTS)),
    STRUCT(RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR, BOOL(align_corners),
        LATER(half_pixel_centers, BOOL, 2_5, 3)),
    STRUCT(REVERSE_SEQUENCE, INT(seq_dim), INT(batch_dim)),
    STRUCT(RNN, ACTIVATION, ASYMMETRIC(3)),
    STRUCT(SOFTMAX, FLOAT(beta)),
    STRUCT(SQUEEZE, FIELD(squeeze_dims, INTS)),
    STRUCT(STABLEHLO_GATHER, INT64S(offset_dims), INT64S(collapsed_slice_dims),
        INT64S(start_index_map), INT64(index_vector_dim), INT64S(slice_sizes)),
    STRUCT(STABLEHLO_PAD, FIELD(edge_padding_low, INT64_PER_AXIS),
        FIELD(edge_padding_high, INT64_PER_AXIS), FIELD(interior_padding, INT64_PER_AXIS)),
    STRUCT(STABLEHLO_RNG_BIT_GENERATOR, FIELD(algorithm, ENUM_FROM_ONE)),
    STRUCT(STRIDED_SLICE, INT(begin_mask), INT(end_mask), INT(ellipsis_mask), INT(new_axis_mask),
        INT(shrink_axis_mask), LATER(offset, BOOL, 2_14, 8)),
    STRUCT(SVDF, INT(rank), ACTIVATION, ASYMMETRIC(4)),
    STRUCT(TRANSPOSE_CONV, PADDING, INT(stride_w), INT(stride_h),
        LATER(fused_activation_function, INT, 2_14, 4)),
    STRUCT(UNIDIRECTIONAL_SEQUENCE_LSTM, ACTIVATION, FLOAT(cell_clip), FLOAT(proj_clip),
        BOOL(time_major), ASYMMETRIC(3)),
    STRUCT(UNIDIRECTIONAL_SEQUENCE_RNN, BOOL(time_major), ACTIVATION, ASYMMETRIC(3)),
    STRUCT(UNPACK, INT(num), INT(axis)),
};
/* clang-format on */

typedef struct int_list {
    int32_t values[LIST_CAPACITY];
    int count;
} int_list;

typedef struct int64_list {
    int64_t values[LIST_CAPACITY];
    int count;
} int64_list;

typedef struct float_list {
    int count;
    const float *values;
} float_list;

#define LAYOUT_OF(type)                                                                            \
    { sizeof(type), _Alignof(type) }
static const struct {
    size_t size, alignment;
} layouts[] = {
    [AS_BOOL] = LAYOUT_OF(bool),         [AS_INT] = LAYOUT_OF(int),
    [AS_FLOAT] = LAYOUT_OF(float),       [AS_INT64] = LAYOUT_OF(int64_t),
    [AS_ENUM_FROM_ONE] = LAYOUT_OF(int), [AS_INTS] = LAYOUT_OF(int_list),
    [AS_INT64S] = LAYOUT_OF(int64_list), [AS_INT64_PER_AXIS] = LAYOUT_OF(int64_t[LIST_CAPACITY]),
    [AS_FLOATS] = LAYOUT_OF(float_list),
};

static ulna_source_option list_of(ulna_type type, const void *values, int count) {
    return count > 0 ? (ulna_source_option){type, values, (size_t)count} : (ulna_source_option){0};
}

static ulna_source_option read_field(const ulna_source_op *op, storage kind, const void *place) {
    const int_list *ints = place;
    const int64_list *int64s = place;
    const float_list *floats = place;
    switch (kind) {
    case AS_BOOL:
        return list_of(ULNA_BOOL, place, 1);
    case AS_FLOAT:
        return list_of(ULNA_FLOAT32, place, 1);
    case AS_INT64:
        return list_of(ULNA_INT64, place, 1);
    case AS_INT:
    case AS_ENUM_FROM_ONE:
        return ulna_integer_option(op, (int64_t)(*(const int *)place) - (kind != AS_INT));
    case AS_INTS:
        return list_of(ULNA_INT32, place, ints->count);
    case AS_INT64S:
        return list_of(ULNA_INT64, place, int64s->count);
    case AS_INT64_PER_AXIS:
        return list_of(ULNA_INT64, place, ulna_lowering_rank(op, op->inputs[0]));
    case AS_FLOATS:
        return list_of(ULNA_FLOAT32, floats->values, floats->count);
    }
    return (ulna_source_option){0};
}

static const field *fields_of(const char *name) {
    size_t length = strlen(name);
    for (size_t i = 0; i < ULNA_COUNT_OF(structs); i++)
        for (const char *at = structs[i].operators; (at = strstr(at, name)); at++)
            if (at[-1] == ' ' && at[length] == ' ')
                return structs[i].fields;
    return NULL;
}

static bool is_in_host(const ulna_source_op *op, const field *f, int version, tfl_release release) {
    if (release >= f->release || version >= f->version)
        return true;
    if (f->doubtful_version && version >= f->doubtful_version)
        ulna_build_fail(op->b, ULNA_ERROR_UNSUPPORTED, "this TFLite may lack its option '%s'",
                        f->name);
    return false;
}

ulna_source_option tfl_find_parameter(const ulna_source_op *op, const tfl_node_view *node,
                                      tfl_release release, const char *name) {
    if (strcmp(name, "quant_spec") == 0 && node->version >= FIRST_VERSION_WITH_QUANT_SPEC)
        return ulna_integer_option(op, true);
    const field *fields = fields_of(op->lowering->name);
    /* Lowerings that serve many operators ask this of those that have no options, too. */
    if (!fields && strcmp(name, "fused_activation_function") != 0 &&
        strncmp(op->lowering->name, "STABLEHLO_", strlen("STABLEHLO_")) == 0)
        ulna_build_fail(op->b, ULNA_ERROR_UNSUPPORTED, "a delegate cannot read its option '%s'",
                        name);
    size_t offset = 0;
    for (const field *f = fields; node->parameters && f && f->name; f++) {
        offset = (size_t)ulna_round_up((int64_t)offset, (int64_t)layouts[f->storage].alignment);
        if (strcmp(f->name, name) == 0)
            return is_in_host(op, f, node->version, release)
                       ? read_field(op, f->storage, (const char *)node->parameters + offset)
                       : (ulna_source_option){0};
        offset += layouts[f->storage].size;
    }
    return (ulna_source_option){0};
}

void tfl_refuse_unread_parameters(const ulna_source_op *op, const tfl_node_view *node,
                                  tfl_release release) {
    if (node->version > tfl_newest_version(op->lowering->name))
        ulna_build_fail(op->b, ULNA_ERROR_UNSUPPORTED,
                        "its version %d is newer than Ulna, so it may have options that Ulna "
                        "cannot read",
                        node->version);
    for (const field *f = fields_of(op->lowering->name); f && f->name; f++) {
        size_t length = strlen(f->name);
        bool is_list = f->storage >= AS_INTS;
        if (!ulna_option_was_read(op, f->name, length) &&
            ulna_option_is_set(tfl_find_parameter(op, node, release, f->name), is_list))
            ulna_refuse_if_unread(op, f->name, length);
    }
}

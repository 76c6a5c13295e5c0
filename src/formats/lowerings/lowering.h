/* TFLite's operators, mapped once onto Ulna's.
 *
 * A feeder (an importer, or a delegate) describes one operator in a ulna_source_op and calls
 * ulna_lower_op(). The lowering sees only tensors and named options, and writes nodes with the
 * builder, whose first failure sticks. The feeder names the operator in the message.
 *
 * NNAPI is a feeder too, and has a few options that the schema lacks: explicit padding, the axis of
 * a softmax or a normalisation, and ELU's alpha.
 */
#ifndef ULNA_FORMATS_LOWERINGS_LOWERING_H
#define ULNA_FORMATS_LOWERINGS_LOWERING_H

#include "graph/builder.h"

typedef struct ulna_source_op ulna_source_op;

/* Tables */

typedef struct ulna_lowering {
    const char *name; /* a builtin's in the schema, or a custom operator's own */
    bool is_custom;
    uint8_t inputs;  /* this many leading inputs are sure to be there */
    uint8_t outputs; /* at least */
    void (*lower)(ulna_source_op *op);
    int32_t kind; /* tells apart the rows that share a lowering */
    const char *listed_name;
} ulna_lowering;

/* A table ends with {0}. */
#define ULNA_LOWERING(name, inputs, outputs, lower, kind)                                          \
    { #name, false, inputs, outputs, lower, kind, #name }
#define ULNA_CUSTOM_LOWERING(name, inputs, outputs, lower, kind)                                   \
    { name, true, inputs, outputs, lower, kind, "custom:" name }

extern const ulna_lowering ulna_detection_lowerings[];
extern const ulna_lowering ulna_elementwise_lowerings[];
extern const ulna_lowering ulna_gather_lowerings[];
extern const ulna_lowering ulna_layout_lowerings[];
extern const ulna_lowering ulna_matmul_lowerings[];
extern const ulna_lowering ulna_mediapipe_lowerings[];
extern const ulna_lowering ulna_random_lowerings[];
extern const ulna_lowering ulna_recurrent_lowerings[];
extern const ulna_lowering ulna_reduce_lowerings[];
extern const ulna_lowering ulna_scatter_lowerings[];
extern const ulna_lowering ulna_signal_lowerings[];
extern const ulna_lowering ulna_slicing_lowerings[];
extern const ulna_lowering ulna_stablehlo_lowerings[];
extern const ulna_lowering ulna_lattice_lowerings[];
extern const ulna_lowering ulna_svdf_lowerings[];
extern const ulna_lowering ulna_window_lowerings[];

/* What a feeder provides */

/* An option: one number, or a list of them that may be misaligned. */
typedef struct ulna_source_option {
    ulna_type type; /* ULNA_TYPE_UNKNOWN if it is absent */
    const void *data;
    size_t count;
} ulna_source_option;

#define ULNA_NO_VARIABLE (-1)

struct ulna_source_op {
    const ulna_lowering *lowering;
    ulna_builder *b;
    ulna_arena *arena; /* for a lowering's working memory */

    /* NULL where one is left out. For a variable tensor, this is its value as the operator starts.
     * Shapes are inferred, so a dimension or even the rank may be unknown. */
    ulna_tensor **inputs;
    const int32_t *variables;         /* for each input: its graph variable, or ULNA_NO_VARIABLE */
    const ulna_shape *claimed_shapes; /* for each input: what the model says, for want of better */
    size_t input_count;
    /* For a feeder that keeps the state itself, and may number `variables` as it likes: receives
     * the new value of each variable tensor, by input. */
    ulna_tensor **updates;

    /* The outputs' names, types and quantisation. Their shapes are only what the model claims. */
    const ulna_tensor_desc *output_descs;
    ulna_tensor **outputs; /* set by ulna_lowering_output() or ulna_lowering_set_output() */
    size_t output_count;

    /* An integer LSTM's inner tensors, of which only the quantisation matters. */
    const ulna_tensor_desc *intermediates;
    size_t intermediate_count;

    /* A builtin's option by its name in the schema, with enums numbered as there. */
    ulna_source_option (*find_option)(const ulna_source_op *op, const char *name);
    const uint8_t *custom_options;
    size_t custom_options_size;
    /* For a subgraph of two arguments: the name of the one operator that it applies to them, or ""
     * if it gives back the second. NULL if it does anything else. */
    const char *(*name_function)(const ulna_source_op *op, int64_t subgraph);

    size_t first_tensor_id; /* set by ulna_lower_op() */
};

/* Lists the tables above. NULL past the last. */
const ulna_lowering *ulna_lowering_table_at(size_t index);
/* NULL if the table lacks the operator. */
const ulna_lowering *ulna_search_lowerings(const ulna_lowering *table, const char *name,
                                           bool is_custom);
/* NULL if Ulna lacks the operator. */
const ulna_lowering *ulna_find_lowering(const char *name, bool is_custom);
/* The schema's name for a builtin code, or NULL. */
const char *ulna_tflite_builtin_name(int64_t code);
/* An option that holds a copy of `value`. */
ulna_source_option ulna_integer_option(const ulna_source_op *op, int64_t value);
/* Adds the operator's nodes, and fills `op->outputs`. */
ulna_status ulna_lower_op(ulna_source_op *op);

/* What a lowering uses */

/* An option by its name in the schema ("fused_activation_function") or, for a custom operator, by
 * its key in the FlexBuffers map. `fallback` stands for one that is absent, so it must be the
 * schema's default. */
int32_t ulna_option_int(const ulna_source_op *op, const char *name, int32_t fallback);
/* An int64 option, which is 0 if absent. */
int64_t ulna_option_int64(const ulna_source_op *op, const char *name);
bool ulna_option_bool(const ulna_source_op *op, const char *name, bool fallback);
float ulna_option_float(const ulna_source_op *op, const char *name, float fallback);
bool ulna_has_option(const ulna_source_op *op, const char *name);
/* A list of at most `capacity` integers. Gives how many there are. */
size_t ulna_option_list(const ulna_source_op *op, const char *name, int64_t *values,
                        size_t capacity);
/* An option of any length as a constant vector, which is empty if the option is absent. */
ulna_tensor *ulna_option_vector(const ulna_source_op *op, const char *name);
/* Is the option this string? */
bool ulna_option_is(const ulna_source_op *op, const char *name, const char *text);
/* Reads the option "fused_activation_function". False if there is none. */
bool ulna_fused_activation(const ulna_source_op *op, ulna_unary_attrs *activation);
/* The same for a number of the schema's ActivationFunctionType. */
bool ulna_numbered_activation(const ulna_source_op *op, int32_t code, ulna_unary_attrs *activation);

/* Zeroed working memory. Fails, giving NULL, if there is none. */
void *ulna_lowering_allocate(const ulna_source_op *op, size_t count, size_t size);
#define ULNA_LOWERING_NEW(op, type, count) ((type *)ulna_lowering_allocate(op, count, sizeof(type)))

/* NULL if it is left out or past the last. */
ulna_tensor *ulna_lowering_input(const ulna_source_op *op, size_t index);
/* Stores a new value in the variable tensor that is input `index`, converting it as needed. */
void ulna_lowering_update(ulna_source_op *op, size_t index, ulna_tensor *value);

/* Each output is made in one of two ways. This declares it, for ULNA_BUILD_INTO()... */
ulna_tensor *ulna_lowering_output(ulna_source_op *op, size_t index);
/* ...and this takes a finished value, converting it if its type or quantisation differs. */
void ulna_lowering_set_output(ulna_source_op *op, size_t index, ulna_tensor *value);

/* The same where TFLite only moves bytes: they stay as they are, whatever the quantisation. */
void ulna_lowering_set_moved_output(ulna_source_op *op, size_t index, ulna_tensor *value);
/* Makes the first output with one node, and then the fused activation if there is one. */
void ulna_lowering_build_activated(ulna_source_op *op, ulna_op code, const void *attrs,
                                   ulna_tensor *const *inputs, size_t input_count);
#define ULNA_BUILD_ACTIVATED(op, code, attrs, ...)                                                 \
    ulna_lowering_build_activated(op, code, attrs, (ulna_tensor *[]){__VA_ARGS__},                 \
                                  sizeof((ulna_tensor *[]){__VA_ARGS__}) / sizeof(ulna_tensor *))
/* Makes all outputs with the operator that the user registered under `name`. */
void ulna_lowering_build_registered(ulna_source_op *op, const char *name);

/* The stored numbers of `x` under another quantisation, or another type of the same width. */
ulna_tensor *ulna_lowering_relabel(const ulna_source_op *op, ulna_tensor *x, ulna_type type,
                                   const ulna_quant *quant);
/* The stored numbers of `x`, with no quantisation. */
ulna_tensor *ulna_lowering_stored(const ulna_source_op *op, ulna_tensor *x);
/* `x` for a node that moves elements, which scales that vary along an axis cannot follow. */
ulna_tensor *ulna_lowering_movable(const ulna_source_op *op, ulna_tensor *x);
/* The weights for `x`. For a float one, TFLite takes uint8 weights as signed and symmetric. */
ulna_tensor *ulna_lowering_weights(const ulna_source_op *op, const ulna_tensor *x,
                                   ulna_tensor *weights);
/* The bias of a product, or NULL: TFLite gives an integer one the scale of `x` times that of
 * `weights`, whatever it says. */
ulna_tensor *ulna_lowering_bias(const ulna_source_op *op, const ulna_tensor *x,
                                const ulna_tensor *weights, ulna_tensor *bias);

/* Shapes (shapes.c). All of these accept the NULL of a builder that has failed. */

/* The rank of `x`. Fails, giving 0, if that is unknown. */
int ulna_lowering_rank(const ulna_source_op *op, const ulna_tensor *x);
/* A dimension that is part of the model's design, such as a count of channels, or ULNA_UNKNOWN. */
int64_t ulna_lowering_dim(const ulna_source_op *op, const ulna_tensor *x, int axis);
/* One that a lowering cannot do without. Fails, giving 1, if it is unknown. */
int64_t ulna_lowering_static_dim(const ulna_source_op *op, const ulna_tensor *x, int axis);
/* Dimensions [first, end) of `x` as an int64 vector, worked out when shapes are known. They count
 * as Python's slices do, and ULNA_MAX_RANK is the end. */
ulna_tensor *ulna_lowering_dims(const ulna_source_op *op, ulna_tensor *x, int first, int end);
/* The shape that the model claims for an output, for an operator that has no other source. */
ulna_tensor *ulna_lowering_declared_shape(const ulna_source_op *op, size_t index);

ulna_tensor *ulna_lowering_reshape(ulna_builder *b, ulna_tensor *x, ulna_tensor *shape);
ulna_tensor *ulna_lowering_unsqueeze(ulna_builder *b, ulna_tensor *x, int64_t axis);
/* `x` with `count` more axes at its end. */
ulna_tensor *ulna_lowering_append_axes(ulna_builder *b, ulna_tensor *x, int count);
/* x[first:end] along the first axis. */
ulna_tensor *ulna_lowering_part(ulna_builder *b, ulna_tensor *x, int64_t first, int64_t end);
/* Joins integer vectors or scalars into one int64 vector. */
ulna_tensor *ulna_lowering_join(ulna_builder *b, ulna_tensor *const *parts, size_t count);
#define ULNA_LOWERING_JOIN(b, ...)                                                                 \
    ulna_lowering_join(b, (ulna_tensor *[]){__VA_ARGS__},                                          \
                       sizeof((ulna_tensor *[]){__VA_ARGS__}) / sizeof(ulna_tensor *))
/* 0, 1, ... up to the one element of `count`, as int64. */
ulna_tensor *ulna_lowering_count_to(ulna_builder *b, ulna_tensor *count);
/* A real zero of the type and quantisation of `like`, as a scalar. */
ulna_tensor *ulna_lowering_zero(const ulna_source_op *op, const ulna_tensor *like);

/* Shared by the lowerings of several files */

/* CAST as TensorFlow has it: floats wrap around in a narrow integer, where TFLite's saturate. */
void ulna_lower_wrapping_cast(ulna_source_op *op);
/* How a matrix product rounds a float first input, if `weights` are there and quantised. */
ulna_dynamic_range ulna_lowering_dynamic_range(const ulna_source_op *op,
                                               const ulna_tensor *weights);
/* The strides, dilations and padding of a convolution or a pool. */
ulna_window ulna_lowering_window(const ulna_source_op *op, int axes);
/* For each element of `x`: how many of the `length` entries of `sorted` are not above it. They lie
 * along the axis after the `batch_dims` that the two tensors share. */
ulna_tensor *ulna_lowering_count_up_to(ulna_builder *b, ulna_tensor *sorted, int64_t length,
                                       int32_t batch_dims, ulna_tensor *x);
/* The option "slice_sizes". Fails if such a block is known not to fit in the first input. */
ulna_tensor *ulna_lowering_slice_sizes(const ulna_source_op *op);
/* Moves apart the elements of `x`, which has the first input's rank, by a step for each axis. */
ulna_tensor *ulna_lowering_dilate(const ulna_source_op *op, ulna_tensor *x, ulna_tensor *steps,
                                  ulna_tensor *filler);
ulna_resize_attrs ulna_lowering_resize_attrs(const ulna_source_op *op, ulna_resize_mode mode,
                                             bool aligns_corners, bool centers_pixels);
/* Joins the tensors of up to four gates: end to end, or from vectors as the rows of a matrix.
 * Constants keep their quantisation, row by row. */
ulna_tensor *ulna_lowering_join_gates(const ulna_source_op *op, ulna_tensor **parts, size_t count,
                                      bool as_rows);
/* What the subgraph does whose index is that option. */
ulna_reduce_kind ulna_lowering_reducer(const ulna_source_op *op, const char *option);
/* Makes the output by reducing stored numbers, starting from the second input. */
void ulna_lowering_reduce_to_output(ulna_source_op *op, ulna_reduce_kind kind, ulna_tensor *x,
                                    ulna_tensor *axes);

#endif

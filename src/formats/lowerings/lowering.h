/* The lowerings that TFLite, GraphDef, Arm NN, NNAPI and the delegates share: finding and running
 * one, and the helpers that they are written with. source_op.h describes what they are given. */
#ifndef ULNA_FORMATS_LOWERINGS_LOWERING_H
#define ULNA_FORMATS_LOWERINGS_LOWERING_H

#include "formats/lowerings/options.h"
#include "graph/expressions.h"

/* The tables of lowerings, one for each family */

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

/* For feeders */

/* Lists the tables above. NULL past the last. */
const ulna_lowering *ulna_lowering_table_at(size_t index);
/* NULL if the table lacks the operator. */
const ulna_lowering *ulna_search_lowerings(const ulna_lowering *table, const char *name,
                                           bool is_custom);
/* NULL if Ulna lacks the operator. */
const ulna_lowering *ulna_find_lowering(const char *name, bool is_custom);
/* The schema's name for a builtin code, or NULL. */
const char *ulna_tflite_builtin_name(int64_t code);
/* Adds the operator's nodes and fills `op->outputs`. Fails if it sets an option that its lowering
 * did not read. */
ulna_status ulna_lower_op(ulna_source_op *op);

/* For lowerings */

/* Continues a feeder's own lowering with the shared one of that name, whose options then come from
 * the feeder even if it is a custom operator's. */
void ulna_lower_as(ulna_source_op *op, const char *name);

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
/* The shape that the model claims for an output, for an operator that has no other source. */
ulna_tensor *ulna_lowering_declared_shape(const ulna_source_op *op, size_t index);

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

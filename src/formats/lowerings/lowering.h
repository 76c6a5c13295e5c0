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
extern const ulna_lowering ulna_lattice_lowerings[];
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
extern const ulna_lowering ulna_svdf_lowerings[];
extern const ulna_lowering ulna_window_lowerings[];

/* For feeders */

/* Lists the tables above, and gives NULL past the last. */
const ulna_lowering *ulna_lowering_table_at(size_t index);
/* Finds an operator in one table, or gives NULL. */
const ulna_lowering *ulna_search_lowerings(const ulna_lowering *table, const char *name,
                                           bool is_custom);
/* Finds an operator in all the tables, or gives NULL. */
const ulna_lowering *ulna_find_lowering(const char *name, bool is_custom);
/* Gives the schema's name for a builtin code, or NULL. */
const char *ulna_tflite_builtin_name(int64_t code);
/* Adds the operator's nodes and fills `op->outputs`. Fails if it sets an option that its lowering
 * did not read. */
ulna_status ulna_lower_op(ulna_source_op *op);

/* For lowerings */

/* Continues a feeder's own lowering with the shared one of that name, whose options then come from
 * the feeder even if it is a custom operator's. */
void ulna_lower_as(ulna_source_op *op, const char *name);

/* Allocates zeroed working memory. If there is none, it fails the builder and gives NULL. */
void *ulna_lowering_allocate(const ulna_source_op *op, size_t count, size_t size);
#define ULNA_LOWERING_NEW(op, type, count) ((type *)ulna_lowering_allocate(op, count, sizeof(type)))

/* Gives an optional input, or NULL if it is left out. */
ulna_tensor *ulna_lowering_input(const ulna_source_op *op, size_t index);
/* Stores a new value in the variable tensor that is input `index`, converting it as needed. */
void ulna_lowering_update(ulna_source_op *op, size_t index, ulna_tensor *value);

/* Each output is made in one of two ways. This declares it, to be passed to ULNA_BUILD_INTO(). */
ulna_tensor *ulna_lowering_output(ulna_source_op *op, size_t index);
/* This takes a tensor that is already built, and converts it if its type or quantization differs
 * from the output's. */
void ulna_lowering_set_output(ulna_source_op *op, size_t index, ulna_tensor *value);

/* The same, for operators that only move data. TFLite copies their stored values unchanged, so the
 * tensor is relabelled with the output's quantization and not requantized. */
void ulna_lowering_set_moved_output(ulna_source_op *op, size_t index, ulna_tensor *value);
/* Makes the first output with one node, and then the fused activation if there is one. */
void ulna_lowering_build_activated(ulna_source_op *op, ulna_op code, const void *attrs,
                                   ulna_tensor *const *inputs, size_t input_count);
#define ULNA_BUILD_ACTIVATED(op, code, attrs, ...)                                                 \
    ulna_lowering_build_activated(op, code, attrs, (ulna_tensor *[]){__VA_ARGS__},                 \
                                  sizeof((ulna_tensor *[]){__VA_ARGS__}) / sizeof(ulna_tensor *))
/* Makes all outputs with the operator that the user registered under `name`. */
void ulna_lowering_build_registered(ulna_source_op *op, const char *name);

/* Reinterprets the stored values of `x` with another quantization, or as another type of the same
 * width. */
ulna_tensor *ulna_lowering_relabel(const ulna_source_op *op, ulna_tensor *x, ulna_type type,
                                   const ulna_quant *quant);
/* Reinterprets the stored values of `x` as plain integers, with no quantization. */
ulna_tensor *ulna_lowering_stored(const ulna_source_op *op, ulna_tensor *x);
/* Prepares `x` for a node that moves elements. Per-axis scales cannot follow those, so they are
 * dropped. */
ulna_tensor *ulna_lowering_movable(const ulna_source_op *op, ulna_tensor *x);
/* Gives the weights to multiply `x` by. If `x` is a float, TFLite reads uint8 weights as symmetric
 * int8. */
ulna_tensor *ulna_lowering_weights(const ulna_source_op *op, const ulna_tensor *x,
                                   ulna_tensor *weights);
/* Gives the bias of a convolution or matmul, or NULL. TFLite takes the scale of an integer bias to
 * be that of `x` times that of `weights`, whatever the bias declares. */
ulna_tensor *ulna_lowering_bias(const ulna_source_op *op, const ulna_tensor *x,
                                const ulna_tensor *weights, ulna_tensor *bias);

/* Shapes (shapes.c). All of these accept the NULL of a builder that has failed. */

/* Gives the rank of `x`, inferred or else claimed. If it is dynamic, this fails and gives 0. */
int ulna_lowering_rank(const ulna_source_op *op, const ulna_tensor *x);
/* Gives a dimension, inferred or else claimed, or ULNA_UNKNOWN. It is for those that never change,
 * such as a count of channels. */
int64_t ulna_lowering_dim(const ulna_source_op *op, const ulna_tensor *x, int axis);
/* The same, but if the dimension is dynamic, this fails and gives 1. */
int64_t ulna_lowering_static_dim(const ulna_source_op *op, const ulna_tensor *x, int axis);
/* Makes a constant of the shape that the model claims for an output, for operators whose inputs and
 * options do not tell it. */
ulna_tensor *ulna_lowering_declared_shape(const ulna_source_op *op, size_t index);

/* Makes a scalar whose real value is 0, with the type and quantization of `like`. */
ulna_tensor *ulna_lowering_zero(const ulna_source_op *op, const ulna_tensor *like);

/* Shared by the lowerings of several files */

/* Lowers CAST as TensorFlow has it: a float that is out of an integer type's range wraps around,
 * where in TFLite it saturates. */
void ulna_lower_wrapping_cast(ulna_source_op *op);
/* Tells how a matmul quantizes a float first input as it runs, which it does only if `weights` are
 * present and quantized. */
ulna_dynamic_range ulna_lowering_dynamic_range(const ulna_source_op *op,
                                               const ulna_tensor *weights);
/* Reads the strides, dilations and padding of a convolution or pooling. */
ulna_window ulna_lowering_window(const ulna_source_op *op, int axes);
/* Counts, for each element of `x`, the entries of `sorted` that are not above it. Its `length`
 * entries lie along the axis after the `batch_dims` that the two tensors share. */
ulna_tensor *ulna_lowering_count_up_to(ulna_builder *b, ulna_tensor *sorted, int64_t length,
                                       int32_t batch_dims, ulna_tensor *x);
/* Reads the option "slice_sizes". Fails if such a block is known not to fit in the first input. */
ulna_tensor *ulna_lowering_slice_sizes(const ulna_source_op *op);
/* Spreads out the elements of `x`, which has the first input's rank, by a spacing for each axis,
 * and puts `filler` between them. */
ulna_tensor *ulna_lowering_dilate(const ulna_source_op *op, ulna_tensor *x, ulna_tensor *spacings,
                                  ulna_tensor *filler);
ulna_resize_attrs ulna_lowering_resize_attrs(const ulna_source_op *op, ulna_resize_mode mode,
                                             bool aligns_corners, bool centers_pixels);
/* Concatenates the tensors of up to four LSTM gates: along their first axis or, with `as_rows`,
 * vectors as the rows of a matrix. Constants keep their quantization, row by row. */
ulna_tensor *ulna_lowering_join_gates(const ulna_source_op *op, ulna_tensor **parts, size_t count,
                                      bool as_rows);
/* Tells which reduction is computed by the subgraph whose index is in that option. */
ulna_reduce_kind ulna_lowering_reducer(const ulna_source_op *op, const char *option);
/* Makes the output by reducing the stored values of `x`, with the second input as the initial
 * value. */
void ulna_lowering_reduce_to_output(ulna_source_op *op, ulna_reduce_kind kind, ulna_tensor *x,
                                    ulna_tensor *axes);

#endif

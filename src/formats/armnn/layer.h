/* One layer of an Arm NN file, presented to its lowering as a ulna_source_op.
 *
 * The descriptor's fields are its options, under the names in schema.c. Lowerings give the schema's
 * default as the fallback. */
#ifndef ULNA_FORMATS_ARMNN_LAYER_H
#define ULNA_FORMATS_ARMNN_LAYER_H

#include "formats/expansion.h"
#include "formats/format.h"
#include "formats/lowerings/fields.h"
#include "formats/lowerings/lowering.h"

/* The schema (schema.c) */

typedef struct ulna_armnn_kind {
    const char *name;
    const ulna_option_field *descriptor; /* NULL if it has none */
} ulna_armnn_kind;

/* By its number in the union Layer, or NULL. */
const ulna_armnn_kind *ulna_armnn_kind_of(uint64_t number);

/* Slots of a layer's own table. Its constants follow. */
enum {
    ULNA_ARMNN_BASE,
    ULNA_ARMNN_DESCRIPTOR,
    ULNA_ARMNN_FIRST_CONSTANT,
    ULNA_ARMNN_BARE_CONSTANT = ULNA_ARMNN_DESCRIPTOR, /* of a kind that has no descriptor */
};

typedef enum ulna_armnn_layout {
    ULNA_ARMNN_NHWC,
    ULNA_ARMNN_NCHW,
    ULNA_ARMNN_NDHWC,
    ULNA_ARMNN_NCDHW,
} ulna_armnn_layout;

typedef struct ulna_armnn_layer {
    ulna_source_op op;
    const ulna_armnn_kind *kind;
    ulna_fb_table table;
    ulna_storage *file;
    ulna_expansion_budget *budget;
    bool has_old_depthwise_weights;
    /* The same array as op.output_descs. A lowering may make a shape dynamic that Arm NN does not
     * enforce. */
    ulna_tensor_desc *claims;
} ulna_armnn_layer;

static inline ulna_armnn_layer *ulna_armnn_layer_of(const ulna_source_op *op) {
    return (ulna_armnn_layer *)op;
}

/* The tables of lowerings, by the names of layers. */
extern const ulna_lowering ulna_armnn_elementwise_lowerings[], ulna_armnn_layout_lowerings[],
    ulna_armnn_convolution_lowerings[], ulna_armnn_recurrent_lowerings[],
    ulna_armnn_reduce_lowerings[], ulna_armnn_view_lowerings[], ulna_armnn_window_lowerings[];

/* Tensors (tensors.c) */

/* Reads a TensorInfo. An int32 tensor keeps its scale only if `is_bias`. */
ulna_tensor_desc ulna_armnn_read_info(const ulna_source_op *op, ulna_fb_table info, bool is_bias);
/* Reads a ConstTensor, without its data. */
ulna_tensor_desc ulna_armnn_describe_constant(const ulna_source_op *op, ulna_fb_table constant);
/* Adds a ConstTensor's data under that description. */
ulna_tensor *ulna_armnn_add_constant(const ulna_source_op *op, ulna_fb_table constant,
                                     ulna_tensor_desc desc);
/* The ConstTensor in a slot of a table, or NULL if the slot is empty. */
ulna_tensor *ulna_armnn_constant(const ulna_source_op *op, ulna_fb_table table, size_t slot);

/* What lowerings share (lowering.c) */

/* Calls ulna_expansion_spend(), and fails as the builder does. False once the builder has failed.
 */
bool ulna_armnn_spend(const ulna_source_op *op, uint64_t cost);

/* The layer's descriptor, which has no fields if its kind has no descriptor. */
ulna_fb_table ulna_armnn_descriptor(const ulna_source_op *op);
/* Reads an enum, and fails unless it is below `count`. */
int32_t ulna_armnn_choice(const ulna_source_op *op, const char *name, int32_t fallback,
                          size_t count);
#define ULNA_ARMNN_CHOOSE(op, name, choices)                                                       \
    ((choices)[ulna_armnn_choice(op, name, 0, ULNA_COUNT_OF(choices))])
bool ulna_armnn_is_channels_first(const ulna_source_op *op, const char *name,
                                  ulna_armnn_layout fallback);

/* The strides, dilations and pads of 2 or 3 spatial axes (window.c). */
ulna_window ulna_armnn_read_window(const ulna_source_op *op, int axes);

/* Declares a tensor with the type and quantization of the first output. */
ulna_tensor *ulna_armnn_like_output(const ulna_source_op *op);
/* Makes the first output with one node. Its first operand and its result are images, in the layout
 * that the option "dataLayout" says. */
void ulna_armnn_build_on_image(ulna_source_op *op, ulna_armnn_layout fallback, ulna_op code,
                               const void *attrs, ulna_tensor **operands, size_t count);
#define ULNA_ARMNN_BUILD_ON_IMAGE(op, fallback, code, attrs, ...)                                  \
    ulna_armnn_build_on_image(op, fallback, code, attrs, (ulna_tensor *[]){__VA_ARGS__},           \
                              sizeof((ulna_tensor *[]){__VA_ARGS__}) / sizeof(ulna_tensor *))
/* Continues with the shared lowering of that name, on these inputs. */
void ulna_armnn_lower_as(ulna_source_op *op, const char *name, ulna_tensor **inputs, size_t count);

#endif

/* Lowering Ulna's operators onto TOSA's. Quantized nodes stay in integers where TOSA has a form
 * for that, and otherwise compute in FP32 between two conversions. */
#ifndef ULNA_FORMATS_TOSA_EXPORT_LOWERING_H
#define ULNA_FORMATS_TOSA_EXPORT_LOWERING_H

#include "formats/tosa/export/coding.h"
#include "ops/window/geometry.h"

/* Gives the stored elements of the node's output, in any shape. All its shapes are known, and its
 * shape operands have data. */
typedef tosa_value tosa_lower_fn(tosa_program *p, const ulna_node *node);

typedef struct tosa_row {
    ulna_op op;
    tosa_lower_fn *lower;
} tosa_row;

/* Each ends with a row of zeros. */
extern const tosa_row ulna_tosa_elementwise_exports[], ulna_tosa_layout_exports[],
    ulna_tosa_conv_matmul_exports[], ulna_tosa_reduce_exports[], ulna_tosa_window_exports[];

tosa_lower_fn ulna_tosa_lower_attention;

/* Are the output and the first `count` inputs quantized? */
static inline bool ulna_tosa_runs_in_integers(const ulna_node *node, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!ulna_tosa_is_quantized(node->inputs[i]))
            return false;
    return ulna_tosa_is_quantized(node->outputs[0]);
}

/* Stores INT32 multiples of `lsb` as a node's output. */
static inline tosa_value ulna_tosa_from_multiples(tosa_program *p, tosa_value x, double lsb,
                                                  const ulna_node *node) {
    return ulna_tosa_requantize(p, x, (tosa_coding){TOSA_INT32, lsb, 0},
                                ulna_tosa_coding_of(p, node->outputs[0]));
}

/* A node's first inputs, for the helpers of the operator set. */
typedef struct tosa_operands {
    ulna_value values[5];
    const ulna_value *at[5];
} tosa_operands;
const ulna_value *const *ulna_tosa_view_operands(const ulna_node *node, tosa_operands *operands);

/* In FP32. */
tosa_value ulna_tosa_softmax(tosa_program *p, tosa_value x, int axis, bool is_log);

typedef struct tosa_window {
    int32_t sizes[3], strides[3], dilations[3], pads[6];
} tosa_window;

/* Gives TOSA's pads for the last `axes` of a window, and cuts off the pixels that it never reaches,
 * since TOSA wants the last window to end with the padding. */
tosa_window ulna_tosa_fit_window(tosa_program *p, const ulna_window_geometry *geometry, int axes,
                                 tosa_value *image);

#endif

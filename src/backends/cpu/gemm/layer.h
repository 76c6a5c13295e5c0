/* A layer: one product with constant weights, and the neighbouring nodes that ride along. */
#ifndef ULNA_CPU_GEMM_LAYER_H
#define ULNA_CPU_GEMM_LAYER_H

#include "backends/cpu/codings.h"
#include "backends/cpu/gemm/epilogue_chain.h"
#include "backends/cpu/gemm/panels.h"

enum {
    ULNA_MAX_LAYER_NODES = 7
};

typedef struct ulna_layer {
    const ulna_cpu *cpu;
    const ulna_node *node;
    const ulna_node *nodes[ULNA_MAX_LAYER_NODES]; /* `node` comes first */
    size_t node_count;

    const ulna_tensor *input;
    bool is_planar;           /* `input` is channels-first */
    const ulna_tensor *gates; /* a factor for each channel of each image, or NULL */
    ulna_dynamic_range dynamic_range;

    const ulna_tensor *weights, *bias;
    ulna_filters filters; /* its data is gone after compiling */

    const ulna_tensor *residual; /* or NULL */
    const ulna_tensor *slopes;   /* of a PReLU, or NULL */
    const ulna_tensor *output;   /* what the kernel stores */
    ulna_epilogue epilogue;      /* the fast paths that lead to `output` */
    ulna_epilogue_chains chains; /* the rest of the epilogue, in a step's last layer */
    /* The RESCALE that turns integer sums into the output's steps ahead of the epilogue, or NULL.
     */
    const ulna_node *rescale;
    const struct ulna_rescaling *rescaling;

    ulna_gemm_config kernels;
    ulna_conversion conversion;
    ulna_panels panels;
    bool has_long_sums;  /* of shorts, which could overflow an int32; the epilogue gets floats */
    bool may_skip_zeros; /* packing decides this, and the kind of step whether it does */
    bool skips_zeros;
    bool is_depthwise; /* its panels are for that kernel */
    /* One vector of columns that hold the filters' byte offset, or NULL if that is 0. */
    const char *excess_panel;
} ulna_layer;

/* Can the kernels read and write such activations? */
bool ulna_suits_gemm(const ulna_tensor *tensor);
/* An epilogue that only stores into one. It has no arrays yet. */
ulna_epilogue ulna_epilogue_into(ulna_type type, const ulna_quant *quant);

/* False if no kernel takes the node's types, or its weights or bias are not constant. Otherwise
 * chooses the quickest words that are exact enough. */
bool ulna_layer_begin(ulna_layer *layer, const ulna_cpu *cpu, const ulna_node *node,
                      const ulna_filters *filters, ulna_dynamic_range dynamic_range);
/* The same for a MATMUL, which must have one matrix of weights. */
bool ulna_layer_begin_matmul(ulna_layer *layer, const ulna_cpu *cpu, const ulna_node *node);
/* Shorts always do in place of bytes. */
void ulna_layer_use_gemm_type(ulna_layer *layer, ulna_gemm_type gemm_type);
/* Goes from shorts to bytes, if the processor multiplies only small ones and most are likely to be.
 */
void ulna_layer_try_int8_with_outliers(ulna_layer *layer);

/* Of a convolution or its transpose. */
static inline const ulna_window *ulna_layer_window(const ulna_layer *layer) {
    return &((const ulna_conv_attrs *)layer->node->attrs)->window;
}

/* How many output pixels or rows to plan for: a guess, where dimensions are open. */
int64_t ulna_layer_likely_rows(const ulna_layer *layer);
/* Of a convolution, with the shapes that it has in a session. */
ulna_window_geometry ulna_layer_geometry(const ulna_layer *layer, const ulna_step_call *call);
/* The largest magnitude that the sums of a layer on quantised operands can have. */
double ulna_layer_largest_sum(const ulna_layer *layer);

/* Makes the epilogue's arrays, once all that rides along is known. */
ulna_status ulna_layer_pack_epilogue(ulna_layer *layer, const ulna_cpu_compiler *compiler);
/* Does that and packs the filters. A `panel_vectors` of 0 means as many as the kernel takes. */
ulna_status ulna_layer_pack(ulna_layer *layer, const ulna_cpu_compiler *compiler,
                            int64_t panel_vectors, int64_t taps_per_run);

/* Has a layer store its results as the words that `reader` stages them to. */
void ulna_layer_feed(ulna_layer *layer, const ulna_layer *reader);

/* Turns a strip of its sums into results. */
void ulna_layer_apply_epilogue(const ulna_layer *layer, const ulna_strip *strip);

/* Could the kernel store a whole vector of results without the epilogue's help? */
static inline bool ulna_layer_stores_directly(const ulna_layer *layer) {
    const ulna_epilogue *e = &layer->epilogue;
    if (e->is_quantised)
        return layer->conversion.gemm_type == ULNA_GEMM_INT8 && !layer->kernels.outliers &&
               e->is_tame && !e->output_scale && e->residual == ULNA_NO_RESIDUAL &&
               (e->type == ULNA_INT8 || e->type == ULNA_UINT8);
    return !e->scales && !ulna_activates(e);
}

#endif

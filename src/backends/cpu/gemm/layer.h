/* A layer: one convolution, or one matmul with a single matrix of weights, and the neighbouring
 * nodes that are fused with it. */
#ifndef ULNA_CPU_GEMM_LAYER_H
#define ULNA_CPU_GEMM_LAYER_H

#include "backends/cpu/codings.h"
#include "backends/cpu/gemm/epilogue_chain.h"
#include "backends/cpu/gemm/panels.h"

enum {
    ULNA_MAX_LAYER_NODES = 8 /* itself, its producers, and those of its epilogue's fast paths */
};

typedef struct ulna_layer {
    const ulna_cpu *cpu;
    const ulna_node *node;
    const ulna_node *nodes[ULNA_MAX_LAYER_NODES]; /* `node` comes first */
    size_t node_count;

    const ulna_tensor *input;
    /* What the step reads: `input`, or what fused producers make it from as it is packed. */
    const ulna_tensor *source;
    bool is_planar;           /* `source` is channels-first */
    const ulna_tensor *gates; /* squeeze-and-excite factors, by image and channel, or NULL */
    ulna_dynamic_range dynamic_range;
    int32_t zero_point; /* of an input of integers */
    /* For plain integers: the int32 scalars that give zero points in a run, or NULL. */
    const ulna_tensor *computed_zero_point, *computed_weights_zero_point;

    const ulna_tensor *weights, *bias;
    ulna_filters filters; /* its data is gone after compiling */

    const ulna_tensor *residual; /* or NULL */
    const ulna_tensor *slopes;   /* of a PReLU, or NULL */
    const ulna_tensor *factors;  /* of each column, between activation and quantizing, or NULL */
    const ulna_tensor *output;   /* what the kernel stores */
    ulna_epilogue epilogue;      /* the fast paths that lead to `output` */
    ulna_epilogue_chains chains; /* the rest of the epilogue, in a step's last layer */
    /* The RESCALE that requantizes the integer sums ahead of the epilogue, or NULL. */
    const ulna_node *rescale;
    const struct ulna_rescaling *rescaling;

    bool may_use_f16;
    ulna_gemm_config kernels;
    ulna_conversion conversion;
    ulna_panels panels;
    bool has_long_sums;    /* its int16 sums could overflow an int32, so the epilogue gets f32 */
    bool may_skip_zeros;   /* its input is likely to have zeros, and its weights are finite */
    bool skips_zeros;      /* it may, and its kind of step can */
    bool is_balanced;      /* for the fast inner product */
    bool has_plain_panels; /* they must be neither balanced nor stored as int8 */
    bool is_depthwise;     /* its panels are packed for the depthwise kernel */
    /* For int8 weights with a zero point, and else NULL: one vector of columns that hold that zero
     * point. Multiplying a row with it gives what to subtract from the row's sums. */
    const char *excess_panel;
} ulna_layer;

/* Can the kernels read and write such activations? */
bool ulna_suits_gemm(const ulna_tensor *tensor);
/* An epilogue that only stores into such a tensor. It has no arrays yet. Plain int32 gets the
 * sums as they are. */
ulna_epilogue ulna_epilogue_into(ulna_type type, const ulna_quant *quant);

/* False if no kernel takes the node's types. Otherwise chooses the quickest GEMM type that is exact
 * enough. Only a convolution of f32 may have computed weights or a computed bias. */
bool ulna_layer_begin(ulna_layer *layer, const ulna_cpu *cpu, const ulna_node *node,
                      const ulna_filters *filters, ulna_dynamic_range dynamic_range);
/* The same for a MATMUL, which must have one matrix of weights. */
bool ulna_layer_begin_matmul(ulna_layer *layer, const ulna_cpu *cpu, const ulna_node *node);
/* The quickest GEMM type for the layer's input and filters. */
ulna_gemm_type ulna_layer_best_gemm_type(const ulna_layer *layer);
/* For real numbers, where bf16 will not do: only a GEMM has a kernel for that. */
static inline ulna_gemm_type ulna_layer_plain_real_type(const ulna_layer *layer) {
    return layer->may_use_f16 ? ULNA_GEMM_F16 : ULNA_GEMM_F32;
}
/* A layer that could use int8 can always use int16 instead. */
void ulna_layer_use_gemm_type(ulna_layer *layer, ulna_gemm_type gemm_type);
/* Switches from int16 to int8, if the processor's only int8 GEMM is one that can saturate, and
 * either the weights rule that out or the input is likely to have few outliers. */
void ulna_layer_try_saturating_int8(ulna_layer *layer);

/* The window of a convolution or a transposed one. */
static inline const ulna_window *ulna_layer_window(const ulna_layer *layer) {
    return &((const ulna_conv_attrs *)layer->node->attrs)->window;
}

/* How many output pixels or rows to expect when compiling. It is a guess if dimensions are
 * dynamic. */
int64_t ulna_layer_likely_rows(const ulna_layer *layer);
/* The geometry of a convolution, with the shapes that it has in a session. */
ulna_window_geometry ulna_layer_geometry(const ulna_layer *layer, const ulna_step_call *call);
/* The largest magnitude that the sums of a layer on quantized operands can have. */
double ulna_layer_largest_sum(const ulna_layer *layer);

/* Makes the epilogue's arrays, once all that is fused is known. */
ulna_status ulna_layer_pack_epilogue(ulna_layer *layer, const ulna_cpu_compiler *compiler);
/* Does that and packs the filters. A `panel_vectors` of 0 means as many as the kernel takes. */
ulna_status ulna_layer_pack(ulna_layer *layer, const ulna_cpu_compiler *compiler,
                            int64_t panel_vectors, int64_t taps_per_run);

/* Is some of that packing left to each run, because it depends on computed operands? */
static inline bool ulna_layer_packs_in_runs(const ulna_layer *layer) {
    return !layer->weights->is_constant || (layer->bias && !layer->bias->is_constant) ||
           layer->computed_zero_point;
}

/* The computed operands of such a layer. The others are NULL. */
typedef struct ulna_computed_operands {
    const ulna_value *weights, *bias, *zero_point, *weights_zero_point;
} ulna_computed_operands;

/* The memory that the next function needs. It is aligned. */
int64_t ulna_layer_run_packing_size(const ulna_layer *layer);
/* Finishes packing a session's own copy of the layer. */
void ulna_layer_pack_in_run(ulna_layer *layer, const ulna_computed_operands *operands, char *memory,
                            const ulna_step_call *call);

/* Makes a layer store its results in the GEMM type of `reader`, so that they need no packing. */
void ulna_layer_feed(ulna_layer *layer, const ulna_layer *reader);

/* Turns a strip of the layer's sums into results. */
void ulna_layer_apply_epilogue(const ulna_layer *layer, const ulna_strip *strip);

/* Could the kernel store a whole vector of results without the epilogue's help? */
static inline bool ulna_layer_stores_directly(const ulna_layer *layer) {
    const ulna_epilogue *e = &layer->epilogue;
    if (e->is_quantized)
        return layer->conversion.gemm_type == ULNA_GEMM_INT8 && !layer->kernels.outliers &&
               e->is_tame && !e->quantizes_reals && e->residual == ULNA_NO_RESIDUAL &&
               (e->type == ULNA_INT8 || e->type == ULNA_UINT8);
    return !e->scales && !ulna_activates(e) &&
           (e->type == ULNA_INT32 || e->type == ulna_real_sum_type(layer->conversion.gemm_type));
}

/* The initial sums from a column on, for a kernel that requantizes them itself or one that does
 * not. */
static inline const void *ulna_layer_start_at(const ulna_layer *layer, int64_t column,
                                              bool requantizes) {
    const ulna_epilogue *e = &layer->epilogue;
    const void *start = requantizes && e->biased_start ? e->biased_start : e->start;
    return (const char *)start + column * ulna_lane_size(layer->conversion.gemm_type);
}

#endif

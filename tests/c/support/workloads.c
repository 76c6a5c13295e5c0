#include "support/workloads.h"

#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "support/expressions.h"

/* Tensors fit in a second-level cache, so that a kernel's rate is not that of main memory. */
enum {
    SIDE = 24, /* of an image */
    PIXELS = SIDE * SIDE,
    CHANNELS = 64,
    WIDE = 192, /* whole panels for every GEMM */
};

#define INT8_DATA QUANTIZED(ULNA_INT8, 0.02F, -7)
#define INT8_WEIGHTS PER_AXIS(ULNA_INT8, 0.002F, 0)

static ulna_tensor *add_image(workload *w, encoding form) {
    return add_input(w->graph, form, SHAPE(1, SIDE, SIDE, CHANNELS));
}

/* Pads, so that the image keeps its size. */
static ulna_tensor *add_conv(workload *w, ulna_tensor *x, int64_t outputs, int64_t size,
                             int32_t groups) {
    const bool is_real = x->type == ULNA_FLOAT32;
    const ulna_shape shape = SHAPE(outputs, size, size, x->shape.dims[3] / groups);
    w->multiply_adds = (double)(x->shape.dims[1] * x->shape.dims[2] * ulna_shape_count(&shape));
    return NODE(w->graph, ULNA_OP_CONV,
                INPUTS(x, add_random(w->graph, is_real ? F32 : INT8_WEIGHTS, shape)),
                ATTRS(conv, .groups = groups, .window.padding = ULNA_PADDING_SAME),
                .result = is_real ? F32 : QUANTIZED(x->type, 16 * x->quant.scales[0], 0));
}

static encoding data_of(ulna_gemm_type type) {
    return type == ULNA_GEMM_INT8    ? INT8_DATA
           : type == ULNA_GEMM_INT16 ? QUANTIZED(ULNA_INT16, 1e-4F, 0)
                                     : F32;
}

static ulna_tensor *gemm(workload *w) {
    return add_conv(w, add_image(w, data_of(w->type)), WIDE, 1, 1);
}

static ulna_tensor *depthwise(workload *w) {
    return add_conv(w, add_image(w, data_of(w->type)), CHANNELS, 3, CHANNELS);
}

/* A zero point at the bottom of the range tells of a ReLU. But random inputs have far more outliers
 * than a real layer has, so this is the worst case. */
static ulna_tensor *outlier(workload *w) {
    return add_conv(w, add_image(w, QUANTIZED(ULNA_INT8, 0.02F, INT8_MIN)), WIDE, 1, 1);
}

static ulna_tensor *arithmetic(workload *w) {
    const encoding form = w->type == ULNA_GEMM_F16 ? PLAIN(ULNA_FLOAT16) : F32;
    return BINARY(MUL, UNARY(SIGMOID, add_image(w, form)), add_image(w, form));
}

static ulna_tensor *attention(workload *w) {
    const ulna_shape shape = SHAPE(1, 1, WIDE, CHANNELS);
    ulna_tensor *q = add_input(w->graph, F32, shape), *k = add_input(w->graph, F32, shape);
    w->multiply_adds = 2.0 * WIDE * WIDE * CHANNELS;
    return NODE(w->graph, ULNA_OP_ATTENTION, INPUTS(q, k, add_input(w->graph, F32, shape)),
                ATTRS(attention, .scale = 0.125F));
}

static ulna_tensor *block_gemm(workload *w) {
    enum {
        DEPTH = 1024
    };
    w->multiply_adds = (double)CHANNELS * DEPTH * WIDE;
    return NODE(w->graph, ULNA_OP_MATMUL,
                INPUTS(add_input(w->graph, F32, SHAPE(CHANNELS, DEPTH)),
                       add_random(w->graph, PLAIN(ULNA_Q4_0), SHAPE(WIDE, DEPTH))),
                ATTRS(matmul, .transpose_b = true, .dynamic_range = ULNA_DYNAMIC_BLOCKS));
}

static ulna_tensor *cached_attention(workload *w) {
    const ulna_shape shape = SHAPE(1, WIDE, 1, CHANNELS);
    ulna_tensor *q = add_input(w->graph, F32, shape), *k = add_input(w->graph, F32, shape);
    w->multiply_adds = (WIDE + 1.0) * WIDE * CHANNELS;
    return NODE(w->graph, ULNA_OP_CACHED_ATTENTION,
                INPUTS(q, k, add_input(w->graph, F32, shape), INTEGERS(w->graph, 0)),
                ATTRS(cached_attention, .scale = 0.125F));
}

static ulna_tensor *rotate(workload *w) {
    const ulna_shape table = SHAPE(SIDE, 1, CHANNELS);
    ulna_tensor *x = add_image(w, F32), *cosines = add_input(w->graph, F32, table);
    return NODE(w->graph, ULNA_OP_ROTATE, INPUTS(x, cosines, add_input(w->graph, F32, table)));
}

static ulna_tensor *blend(workload *w) {
    return NODE(w->graph, ULNA_OP_RESIZE,
                INPUTS(add_image(w, F32), INTEGERS(w->graph, 1, SIDE + 7, SIDE + 7, CHANNELS)),
                ATTRS(resize, ULNA_RESIZE_LINEAR, ULNA_COORDINATES_ASYMMETRIC));
}

/* With one input and few units, the gates' activations outweigh their GEMMs. */
enum {
    TIMESTEPS = 100,
    SEQUENCES = 8,
    UNITS = 16,
};

static ulna_tensor *cells(workload *w) {
    ulna_graph *graph = w->graph;
    return NODE(graph, ULNA_OP_RECURRENT,
                INPUTS(add_input(graph, F32, SHAPE(TIMESTEPS, SEQUENCES, 1)),
                       add_random(graph, F32, SHAPE(4 * UNITS, 1)),
                       add_random(graph, PER_AXIS(ULNA_INT8, 0.002F, 0), SHAPE(4 * UNITS, UNITS))),
                ATTRS(recurrent, .kind = ULNA_CELL_LSTM, .gate_activation = {ULNA_UNARY_SIGMOID},
                      .candidate_activation = {ULNA_UNARY_TANH},
                      .output_activation = {ULNA_UNARY_TANH}));
}

static ulna_tensor *inner_product(workload *w) {
    ulna_tensor *x = add_input(w->graph, F32, SHAPE(1, SIDE / 2, SIDE / 2, WIDE));
    return add_conv(w, x, WIDE, 1, 1);
}

static ulna_tensor *integer_cells(workload *w) {
    ulna_graph *graph = w->graph;
    const ulna_shape state = SHAPE(SEQUENCES, UNITS);
    return NODE(graph, ULNA_OP_INTEGER_LSTM,
                INPUTS(add_input(graph, INT8_DATA, SHAPE(TIMESTEPS, SEQUENCES, 1)),
                       add_random(graph, INT8_WEIGHTS, SHAPE(4 * UNITS, 1)),
                       add_random(graph, INT8_WEIGHTS, SHAPE(4 * UNITS, UNITS)),
                       add_random(graph, QUANTIZED(ULNA_INT32, 1e-5F, 0), SHAPE(4 * UNITS)),
                       add_input(graph, QUANTIZED(ULNA_INT8, 0.008F, 5), state),
                       add_input(graph, QUANTIZED(ULNA_INT16, 0x1p-12F, 0), state)),
                ATTRS(integer_lstm, .gate_scales = {0.0003F, 0.0002F, 0.0005F, 0.0001F},
                      .product_scale = 0.007F));
}

static ulna_tensor *coding(workload *w) {
    return converted(add_image(w, F32), INT8_DATA);
}

static ulna_tensor *copy(workload *w) {
    return TRANSPOSE(add_image(w, F32), 0, 3, 1, 2);
}

static ulna_tensor *elementwise_int8(workload *w) {
    return NODE(w->graph, ULNA_OP_BINARY, INPUTS(add_image(w, INT8_DATA), add_image(w, INT8_DATA)),
                ATTRS(binary, ULNA_BINARY_ADD), .result = INT8_DATA);
}

/* A depth of 1 leaves the GEMM next to nothing to do. */
static ulna_tensor *epilogue(workload *w) {
    ulna_tensor *x = add_input(w->graph, F32, SHAPE(PIXELS, 1));
    return UNARY(SILU, matmul_of(x, add_random(w->graph, F32, SHAPE(1, CHANNELS))));
}

static ulna_tensor *fft(workload *w) {
    return NODE(w->graph, ULNA_OP_DFT, INPUTS(add_input(w->graph, F32, SHAPE(64, 128, 2))),
                ATTRS(dft, .axis = 1));
}

/* Its transformed filters are too large to keep. */
static ulna_tensor *fused_winograd(workload *w) {
    return add_conv(w, add_input(w->graph, F32, SHAPE(1, 7, 8, WIDE)), WIDE, 3, 1);
}

static ulna_tensor *typed_matmul(workload *w) {
    w->multiply_adds = SIDE * CHANNELS * WIDE;
    return matmul_of(add_input(w->graph, PLAIN(ULNA_FLOAT64), SHAPE(SIDE, CHANNELS)),
                     add_input(w->graph, PLAIN(ULNA_FLOAT64), SHAPE(CHANNELS, WIDE)));
}

static ulna_tensor *normalize(workload *w) {
    return softmax_of(add_input(w->graph, F32, SHAPE(WIDE, WIDE)), 1);
}

/* So does a single column. The input is quantized row by row as it is packed. */
static ulna_tensor *pack(workload *w) {
    ulna_tensor *x = add_input(w->graph, F32, SHAPE(WIDE, WIDE));
    return NODE(w->graph, ULNA_OP_MATMUL,
                INPUTS(x, add_random(w->graph, INT8_WEIGHTS, SHAPE(1, WIDE))),
                ATTRS(matmul, .transpose_b = true, .dynamic_range = ULNA_DYNAMIC_ROWS));
}

static ulna_tensor *planar_conv(workload *w) {
    ulna_tensor *x = add_input(w->graph, F32, SHAPE(1, PIXELS / WIDE, WIDE, 8));
    return add_conv(w, x, 1, 5, 1);
}

static ulna_tensor *reduce(workload *w) {
    if (w->type != ULNA_GEMM_F16)
        return REDUCE(SUM, add_image(w, F32), 1, 2);
    w->setup.kernels = "max_pool";
    return NODE(w->graph, ULNA_OP_POOL, INPUTS(add_image(w, PLAIN(ULNA_FLOAT16))),
                ATTRS(pool, .kind = ULNA_POOL_MAX, .size = {3, 3}));
}

static ulna_tensor *rescale(workload *w) {
    ulna_tensor *x = add_image(w, PLAIN(ULNA_INT16));
    return NODE(w->graph, ULNA_OP_RESCALE,
                INPUTS(x, INTEGERS(w->graph, 12345), INTEGERS(w->graph, 16)),
                .result = PLAIN(ULNA_INT8));
}

static ulna_tensor *rhs(workload *w) {
    ulna_tensor *row = add_input(w->graph, F32, SHAPE(1, WIDE));
    return matmul_of(row, add_input(w->graph, F32, SHAPE(WIDE, WIDE)));
}

/* The multiply-adds that are skipped count too, as do those that Winograd's method saves. */
static ulna_tensor *skip_zeros(workload *w) {
    return add_conv(w, clamp_of(add_image(w, F32), 0, INFINITY), WIDE, 1, 1);
}

static ulna_tensor *typed(workload *w) {
    return BINARY(ADD, add_image(w, I64), add_image(w, I64));
}

static ulna_tensor *typed_reduce(workload *w) {
    return REDUCE(MAX, add_image(w, I32), 2, 3);
}

static ulna_tensor *winograd(workload *w) {
    if (w->type == ULNA_GEMM_F16)
        w->setup.tolerance = 2e-2; /* its transforms magnify rounding; `ulna verify` allows this */
    return add_conv(w, add_image(w, F32), CHANNELS, 3, 1);
}

static ulna_tensor *weight_only(workload *w) {
    enum {
        DEPTH = 1024
    };
    ulna_tensor *weights =
        add_random(w->graph, PER_BLOCK(ULNA_INT4, 0.03F, 0, 32), SHAPE(DEPTH, WIDE));
    w->multiply_adds = DEPTH * WIDE;
    return matmul_of(add_input(w->graph, F32, SHAPE(1, DEPTH)), weights);
}

#define WORKLOAD(operation, steps)                                                                 \
    { #operation, operation, steps }
static const struct {
    const char *operation;
    ulna_tensor *(*build)(workload *w);
    const char *steps;
} workloads[] = {
    WORKLOAD(arithmetic, "elementwise"),
    WORKLOAD(attention, "attention"),
    WORKLOAD(blend, "resize_linear"),
    WORKLOAD(block_gemm, "block_matmul"),
    WORKLOAD(cached_attention, "cached_attention"),
    WORKLOAD(cells, "lstm"),
    WORKLOAD(coding, "elementwise"),
    WORKLOAD(copy, "transpose"),
    WORKLOAD(depthwise, "depthwise"),
    WORKLOAD(elementwise_int8, "elementwise_8bit"),
    WORKLOAD(epilogue, "matmul"),
    WORKLOAD(fft, "dft"),
    WORKLOAD(fused_winograd, "winograd4x4"),
    WORKLOAD(gemm, "conv"),
    WORKLOAD(inner_product, "conv"),
    WORKLOAD(integer_cells, "integer_lstm"),
    WORKLOAD(normalize, "softmax"),
    WORKLOAD(outlier, "conv"),
    WORKLOAD(pack, "matmul"),
    WORKLOAD(planar_conv, "conv_slim"),
    WORKLOAD(reduce, "reduce"),
    WORKLOAD(rescale, "rescale"),
    WORKLOAD(rhs, "matmul_*"),
    WORKLOAD(rotate, "rotate"),
    WORKLOAD(skip_zeros, "elementwise conv"),
    WORKLOAD(typed, "elementwise"),
    WORKLOAD(typed_matmul, "matmul_typed"),
    WORKLOAD(typed_reduce, "reduce"),
    WORKLOAD(weight_only, "matmul_compressed"),
    WORKLOAD(winograd, "winograd*"),
};

/* A variant without a type of its own is tried with f32. */
static ulna_gemm_type type_of(const ulna_kernel_variant *variant) {
    static const char *const names[ULNA_GEMM_TYPE_COUNT] = {
        [ULNA_GEMM_F32] = "f32",   [ULNA_GEMM_INT16] = "int16", [ULNA_GEMM_INT8] = "int8",
        [ULNA_GEMM_BF16] = "bf16", [ULNA_GEMM_F16] = "f16",
    };
    for (ulna_gemm_type type = 0; type < ULNA_GEMM_TYPE_COUNT; type++)
        if (strcmp(variant->type, names[type]) == 0)
            return type;
    return ULNA_GEMM_F32;
}

workload new_workload(const ulna_kernel_variant *variant) {
    for (size_t i = 0; i < ULNA_COUNT_OF(workloads); i++) {
        if (strcmp(variant->operation, workloads[i].operation) != 0)
            continue;
        workload w = {
            .graph = new_graph(),
            .setup = {.backends = "cpu", .skip_passes = true, .kernels = workloads[i].steps},
            .type = type_of(variant),
        };
        if (w.type == ULNA_GEMM_BF16 || w.type == ULNA_GEMM_F16) {
            w.setup.fast_math = true;
            w.setup.tolerance = 0x1p-7; /* both operands round to 8 bits at worst */
        }
        add_output(workloads[i].build(&w));
        return w;
    }
    fail_test("the operation %s is in the kernel list, but has no workload", variant->operation);
}

bool use_variant(const ulna_kernel_variant *variant, ulna_kernel_set *kernels) {
    setenv("ULNA_ISA", variant->isa, true);
    assert_int_equal(ulna_choose_kernels(kernels, NULL), ULNA_OK);
    return ulna_kernel_set_has(kernels, variant);
}

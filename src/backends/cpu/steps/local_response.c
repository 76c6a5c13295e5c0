/* Local response normalization across the channels of floats. */
#include "backends/cpu/kernels/normalize.h"
#include "backends/cpu/steps/steps.h"
#include "graph/shape.h"

enum {
    CYCLES_PER_ELEMENT = 3, /* most of them for a power */
    LARGEST_WINDOW = 256    /* which bounds the scratch memory; real models have 5 or so */
};

typedef struct damper {
    const ulna_normalize_kernels *kernels;
    const ulna_local_response_norm_attrs *attrs;
} damper;

static double cycles_of(const ulna_step_call *call) {
    return CYCLES_PER_ELEMENT * (double)ulna_shape_count(&call->outputs[0]->shape);
}

static ulna_status reshape(ulna_step_call *call) {
    int64_t floats = ulna_shape_last(&call->inputs[0]->shape) + LARGEST_WINDOW;
    ulna_cpu_ask_scratch(call, cycles_of(call), floats * (int64_t)sizeof(float));
    call->host->suggest_in_place(call, call->outputs[0], call->inputs[0]);
    return ULNA_OK;
}

static void run_pixels(void *context, int64_t first, int64_t end, ulna_cpu_thread thread) {
    const ulna_step_call *call = context;
    const damper *d = call->compiled;
    const ulna_value *x = call->inputs[0], *y = call->outputs[0];
    float *squares = thread.scratch;
    for (int64_t pixel = first; pixel < end; pixel++)
        d->kernels->local_response(d->attrs, (float *)y->data + pixel * ulna_row_stride(y),
                                   (const float *)x->data + pixel * ulna_row_stride(x),
                                   ulna_shape_last(&x->shape), squares);
}

static ulna_status run(ulna_step_call *call) {
    const ulna_shape *shape = &call->inputs[0]->shape;
    ulna_cpu_run_ranges(call, ulna_shape_span(shape, 0, shape->rank - 1), cycles_of(call),
                        run_pixels, call);
    return ULNA_OK;
}

ulna_status ulna_cpu_match_local_response(ulna_cpu_compiler *compiler, const ulna_node *node) {
    const ulna_local_response_norm_attrs *attrs = node->attrs;
    /* The power is taken by way of a logarithm. */
    bool has_positive_base = attrs->bias > 0 && attrs->alpha >= 0;
    if (node->inputs[0]->type != ULNA_FLOAT32 || node->outputs[0]->type != ULNA_FLOAT32 ||
        attrs->within_channel || attrs->size > LARGEST_WINDOW || !has_positive_base ||
        attrs->beta == 0)
        return ULNA_OK;
    damper d = {compiler->cpu->kernels.normalize, attrs};
    ulna_step_desc step = {
        .kernel = "local_response_norm",
        .strided_inputs = 1,
        .strided_outputs = 1,
        .reshape = reshape,
        .run = run,
    };
    return ulna_cpu_add_node_step(compiler, node, step, &d, sizeof d);
}

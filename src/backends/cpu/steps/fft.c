/* Forward Fourier transforms of many signals, such as the frames of a sound, and magnitudes. */
#include "backends/cpu/kernels/fft.h"

#include <string.h>

#include "backends/cpu/kernels/copy.h"
#include "backends/cpu/steps/steps.h"
#include "ops/signal/fft.h"
#include "ops/support/operands.h"

enum {
    FEWEST_SIGNALS = 4, /* with fewer, the reference kernel is as quick */
    LONGEST = 1 << 14,  /* samples; scratch memory holds a vector of signals of that length */
};

/* For a vector of samples to go through all passes of a transform, and for one square root. */
#define SAMPLE_CYCLES 25.0
#define MAGNITUDE_CYCLES 1.5

typedef struct transform {
    const ulna_fft_kernels *kernels;
    const ulna_copy_kernels *copies;
    int64_t length, parts; /* of a signal, and of each of its samples */
    int64_t kept;          /* frequencies */
    float *roots;
    int64_t *places; /* where each frequency ends up, in bytes */
} transform;

/* The radix of the pass that splits `span` samples, or 0 if they have no small factor. Odd ones
 * come first, so that the highest frequency of a real signal meets no root and is exactly real. */
static int radix_for(int64_t span) {
    for (int radix = 3; radix <= ULNA_LARGEST_RADIX; radix += 2)
        if (span % radix == 0)
            return radix;
    return span % 4 == 0 ? 4 : span % 2 == 0 ? 2 : 0;
}

static bool has_only_small_factors(int64_t length) {
    for (int radix; length > 1 && (radix = radix_for(length));)
        length /= radix;
    return length == 1;
}

static int64_t sample_size(const transform *t) {
    return 2 * t->kernels->lanes * (int64_t)sizeof(float);
}

static int64_t signal_count(const ulna_step_call *call) {
    const ulna_shape *shape = &call->inputs[0]->shape;
    return ulna_shape_span(shape, 0, shape->rank - 2);
}

/* A group has a signal in each lane. */
static int64_t group_count(const ulna_step_call *call) {
    const transform *t = call->compiled;
    return ulna_divide_up(signal_count(call), t->kernels->lanes);
}

static double transform_cycles(const ulna_step_call *call) {
    const transform *t = call->compiled;
    return SAMPLE_CYCLES * (double)group_count(call) * (double)t->length;
}

static ulna_status reshape_transform(ulna_step_call *call) {
    const transform *t = call->compiled;
    ulna_cpu_ask_scratch(call, transform_cycles(call), (t->length + t->kept) * sample_size(t));
    return ULNA_OK;
}

static void transform_groups(void *context, int64_t first, int64_t end, ulna_cpu_thread thread) {
    const ulna_step_call *call = context;
    const transform *t = call->compiled;
    const int64_t size = sample_size(t), lanes = t->kernels->lanes;
    ulna_even_rows x = ulna_float_rows(call->inputs[0]->data, t->length * t->parts);
    ulna_even_rows y = ulna_float_rows(call->outputs[0]->data, t->kept * 2);
    char *samples = thread.scratch, *ordered = samples + t->length * size;
    for (int64_t signal = first * lanes; signal < end * lanes; signal += lanes) {
        int64_t count = ulna_min(signal_count(call) - signal, lanes);
        memset(samples, 0, (size_t)(t->length * size));
        t->copies->transpose((ulna_even_rows){samples, size / t->parts},
                             ulna_even_rows_at(x, signal * x.stride), t->length * t->parts, count,
                             sizeof(float));
        for (int64_t span = t->length; span > 1; span /= radix_for(span))
            t->kernels->split(samples, t->length, span, radix_for(span), t->roots);
        t->copies->gather((ulna_even_rows){ordered, size}, samples, t->places, t->kept, size);
        t->copies->transpose(ulna_even_rows_at(y, signal * y.stride),
                             (ulna_even_rows){ordered, size / 2}, count, t->kept * 2,
                             sizeof(float));
    }
}

static ulna_status run_transform(ulna_step_call *call) {
    ulna_cpu_run_ranges(call, group_count(call), transform_cycles(call), transform_groups, call);
    return ULNA_OK;
}

static void fill_tables(transform *t) {
    for (int64_t k = 0; k < t->length; k++) {
        ulna_complex root = ulna_root_of_unity(k, t->length);
        t->roots[2 * k] = (float)root[0];
        t->roots[2 * k + 1] = (float)root[1];
    }
    for (int64_t span = t->length, weight = 1; span > 1;) {
        int radix = radix_for(span);
        span /= radix;
        for (int64_t k = 0; k < t->kept; k++)
            t->places[k] += k / weight % radix * span * sample_size(t);
        weight *= radix;
    }
}

static bool is_on_floats(const ulna_node *node) {
    return node->inputs[0]->type == ULNA_FLOAT32 && node->outputs[0]->type == ULNA_FLOAT32;
}

ulna_status ulna_cpu_match_dft(ulna_cpu_compiler *compiler, const ulna_node *node) {
    const ulna_dft_attrs *attrs = node->attrs;
    const ulna_shape *shape = &node->inputs[0]->shape;
    int axis = shape->rank - 2;
    if (!is_on_floats(node) || attrs->inverse || axis < 0 ||
        ulna_axis_index(attrs->axis, shape->rank) != axis)
        return ULNA_OK;
    transform t = {
        .kernels = compiler->cpu->kernels.fft,
        .copies = compiler->cpu->kernels.copy,
        .length = shape->dims[axis],
        .parts = shape->dims[axis + 1],
        .kept = node->outputs[0]->shape.dims[axis],
    };
    int64_t signals = ulna_shape_span(shape, 0, axis);
    if (t.parts == ULNA_UNKNOWN || t.length > LONGEST || !has_only_small_factors(t.length) ||
        (signals != ULNA_UNKNOWN && signals < FEWEST_SIGNALS))
        return ULNA_OK;
    t.roots = ulna_cpu_allocate(compiler, 2 * (size_t)t.length * sizeof *t.roots);
    t.places = ulna_cpu_allocate(compiler, (size_t)t.kept * sizeof *t.places);
    if (!t.roots || !t.places)
        return ulna_out_of_memory(compiler->error);
    fill_tables(&t);
    ulna_step_desc step = {.kernel = "dft", .reshape = reshape_transform, .run = run_transform};
    return ulna_cpu_add_node_step(compiler, node, step, &t, sizeof t);
}

static void measure_range(void *context, int64_t first, int64_t end, ulna_cpu_thread thread) {
    (void)thread;
    const ulna_step_call *call = context;
    const ulna_fft_kernels *kernels = call->compiled;
    kernels->magnitudes((float *)call->outputs[0]->data + first,
                        (const float *)call->inputs[0]->data + 2 * first, end - first);
}

static ulna_status run_magnitude(ulna_step_call *call) {
    const int64_t count = ulna_shape_count(&call->outputs[0]->shape);
    ulna_cpu_run_ranges(call, count, MAGNITUDE_CYCLES * (double)count, measure_range, call);
    return ULNA_OK;
}

ulna_status ulna_cpu_match_magnitude(ulna_cpu_compiler *compiler, const ulna_node *node) {
    if (!is_on_floats(node))
        return ULNA_OK;
    return ulna_cpu_add_node_step(compiler, node,
                                  (ulna_step_desc){.kernel = "magnitude", .run = run_magnitude},
                                  compiler->cpu->kernels.fft, sizeof(ulna_fft_kernels));
}

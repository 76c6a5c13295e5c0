#include "backends/cpu/steps/taps.h"

#include "backends/cpu/codings.h"

static bool fits_f32(const ulna_tensor *tensor) {
    const ulna_type type = tensor->type;
    return ulna_holds_reals(tensor) ||
           (tensor->quant.count == 0 &&
            (type == ULNA_INT8 || type == ULNA_UINT8 || type == ULNA_INT16));
}

ulna_status ulna_add_sampler_step(ulna_cpu_compiler *compiler, const ulna_node *node,
                                  ulna_step_desc step) {
    const ulna_tensor *x = node->inputs[0], *y = node->outputs[0];
    if (!fits_f32(x) || !fits_f32(y))
        return ULNA_OK;
    ulna_sampler s = {&compiler->cpu->kernels, node->attrs, ulna_coding_of(x), ulna_coding_of(y)};
    return ulna_cpu_add_node_step(compiler, node, step, &s, sizeof s);
}

void ulna_sampler_store(const ulna_step_call *call, int64_t index, const float *results,
                        int64_t count) {
    const ulna_sampler *s = call->compiled;
    char *y = (char *)call->outputs[0]->data + index * s->y.size;
    if (s->y.type != ULNA_FLOAT32)
        s->kernels->coding->encode(&s->y, (ulna_even_rows){y, 0}, results, 1, count);
}

void ulna_tap_sum_begin(ulna_tap_sum *sum, const ulna_step_call *call, float *y, int64_t length) {
    const ulna_sampler *s = call->compiled;
    sum->call = call;
    sum->job = (ulna_tap_job){&s->x, call->inputs[0]->data, .taps = sum->taps, .count = 1,
                              .length = length};
    sum->job.y = y;
    sum->count = 0;
}

void ulna_tap_sum_flush(ulna_tap_sum *sum) {
    const ulna_sampler *s = sum->call->compiled;
    const int64_t starts[] = {0, sum->count};
    ulna_tap_job job = sum->job;
    job.starts = starts;
    s->kernels->blend->apply_taps(&job);
    sum->job.continues = true;
    sum->count = 0;
}

#include "backends/opencl/gemm/weights.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "backends/opencl/gemm/normalization.h"
#include "backends/opencl/steps/epilogue.h"
#include "backends/opencl/uploads.h"
#include "base/float16.h"
#include "graph/element.h"
#include "ops/support/magnitudes.h"

enum {
    /* Packing transposes blocks of this shape, which stay in the first cache. */
    ROWS_PER_TASK = 16,
    COLUMNS_AT_ONCE = 64,
    COLUMNS_PER_INSTRUCTION = 16, /* on tensor cores */
    PART_ALIGNMENT = 128, /* of the scales and the bias: the largest cache line of any device */
};

static bool is_quantized_8bit(const ulna_tensor *tensor) {
    return tensor->quant.count > 0 && ulna_type_bits(tensor->type) == 8;
}

bool ocl_can_centre(const ulna_tensor *weights, const ocl_filters *filters) {
    const ulna_quant *quant = &weights->quant;
    const ulna_shape *shape = &weights->shape;
    if (!is_quantized_8bit(weights) || quant->count == 1)
        return is_quantized_8bit(weights);
    for (int64_t i = 1; i < quant->count; i++)
        if (quant->zero_points[i] != quant->zero_points[0])
            return false;
    return quant->block_size == 0 && quant->count == filters->column_axis_length &&
           ulna_shape_span(shape, quant->axis + 1, shape->rank) == filters->column_stride;
}

ulna_status ocl_check_sums(const ulna_node *node, int64_t depth, bool can_carry,
                           ulna_error *reason) {
    return can_carry || ulna_float_sums_suffice(node, depth)
               ? ULNA_OK
               : ocl_decline(reason, "its quantized sums would be rounded too much");
}

bool ocl_suits_tensor_cores(const ocl_step *step, int64_t channels) {
    const ocl_backend *backend = step->backend;
    const ulna_tensor *x = step->x, *w = step->node->inputs[1];
    bool may_round = backend->fast_math && ulna_type_is_float(x->type);
    /* An f16 holds any centred 8-bit value exactly. */
    bool is_exact = (x->type == ULNA_FLOAT16 && w->type == ULNA_FLOAT16) ||
                    (is_quantized_8bit(x) && is_quantized_8bit(w));
    /* Other numbers of channels need a staged tile, which cannot carry exact sums. */
    bool has_chunks = channels % OCL_TENSOR_CORE_K_BLOCK == 0;
    return ocl_uses_tensor_cores(backend) && channels > 0 &&
           (has_chunks || ulna_type_is_float(x->type)) && (may_round || is_exact);
}

static void put_run(const ocl_packing *p, int64_t batch, int64_t k, int64_t first, int64_t count,
                    const double *reals) {
    int64_t k_block = p->weights.is_for_tensor_cores ? OCL_TENSOR_CORE_K_BLOCK : 1;
    int64_t row = batch * p->weights.depth + k;
    int64_t at = (row / k_block * p->weights.stride + first) * k_block + row % k_block;
    if (p->weights.w.type == ULNA_FLOAT32) {
        for (int64_t i = 0; i < count; i++)
            ((float *)p->matrices)[at + i] = (float)reals[i];
    } else if (p->weights.w.type == ULNA_FLOAT16) {
        for (int64_t i = 0; i < count; i++)
            ((uint16_t *)p->matrices)[at + i * k_block] = ulna_f16_from_f32((float)reals[i]);
    } else {
        for (int64_t i = 0; i < count; i++)
            ((uint8_t *)p->matrices)[at + i] = (uint8_t)((int)reals[i] + p->weights.w.zero_point);
    }
}

void ocl_read_filters(const ocl_packing *packing, int64_t batch, int64_t k, int64_t first,
                      int64_t count, double *reals) {
    const ocl_filters *f = packing->filters;
    const int64_t start = f->locate(f->context, batch, k);
    ulna_value source = packing->source;
    if (packing->step->sibling_count > 0)
        source.data = ulna_tensor_value(packing->step->siblings[batch]->inputs[1]).data;
    if (start >= 0)
        ulna_value_get_many(&source, start + first * f->column_stride, f->column_stride, count,
                            reals);
    else
        memset(reals, 0, (size_t)count * sizeof *reals);
}

static void pack_rows(void *context, size_t index, size_t thread) {
    (void)thread;
    const ocl_packing *p = context;
    const ocl_filters *f = p->filters;
    int64_t top = (int64_t)index * ROWS_PER_TASK;
    int64_t end = ulna_min(top + ROWS_PER_TASK, f->batches * f->depth);
    for (int64_t first = 0; first < f->columns; first += COLUMNS_AT_ONCE) {
        int64_t count = ulna_min(COLUMNS_AT_ONCE, f->columns - first);
        double magnitudes[COLUMNS_AT_ONCE] = {0};
        for (int64_t row = top; row < end; row++) {
            double reals[COLUMNS_AT_ONCE];
            ocl_read_filters(p, row / f->depth, row % f->depth, first, count, reals);
            const double scale =
                p->step->normalization ? ocl_norm_scale(p->step, row % f->depth) : 1;
            for (int64_t i = 0; scale != 1 && i < count; i++)
                reals[i] *= scale;
            put_run(p, row / f->depth, row % f->depth, first, count, reals);
            for (int64_t i = 0; p->magnitudes && i < count; i++)
                magnitudes[i] += fabs(reals[i]);
        }
        for (int64_t i = 0; p->magnitudes && i < count; i++)
            p->magnitudes[first + i] += (int64_t)magnitudes[i];
    }
}

static void fill_columns(const ocl_step *step, const ocl_packing *p, float *scales, float *bias) {
    const ocl_filters *f = p->filters;
    const ulna_quant *quant = &step->node->inputs[1]->quant;
    double unit = p->weights.output_scale != 0 ? p->weights.output_scale : 1;
    double ratio = (step->x->quant.count ? step->x->quant.scales[0] : 1) / unit;
    for (int64_t batch = 0; batch < f->batches; batch++) {
        const ulna_node *node = step->sibling_count > 0 ? step->siblings[batch] : step->node;
        const ulna_tensor *bias_tensor = node->inputs[2];
        const ulna_value biases = bias_tensor ? ulna_tensor_value(bias_tensor) : (ulna_value){0};
        const int64_t first = step->sibling_count > 0 ? 0 : batch / f->phases * f->columns;
        for (int64_t n = 0; n < f->columns; n++) {
            int64_t column = first + n, at = batch * p->weights.stride + n;
            scales[at] =
                (float)(ratio * (p->is_centred ? quant->scales[column % quant->count] : 1));
            bias[at] = bias_tensor ? (float)(ulna_value_get(&biases, column) / unit) : 0;
        }
    }
}

static double largest_term_if_needed(const ocl_step *step, const ocl_packing *p) {
    const double input = ulna_largest_centred_value(step->x);
    for (int64_t column = 0; column < p->filters->columns; column++)
        if (input * (double)p->magnitudes[column] > ULNA_LARGEST_EXACT_FLOAT)
            return input * ulna_largest_centred_value(step->node->inputs[1]);
    return 0;
}

static size_t part_size(ulna_type type, int64_t count) {
    return (size_t)ulna_round_up((int64_t)ulna_type_bytes(type, count), PART_ALIGNMENT);
}

ulna_status ocl_pack_with(ocl_step *step, const ocl_compiler *compiler, ocl_packing *packing,
                          ulna_task_fn *task, int64_t task_count) {
    const ulna_host *host = step->backend->host;
    const ocl_filters *f = packing->filters;
    ocl_weights *w = &packing->weights;
    packing->step = step;
    w->stride = ulna_round_up(f->columns, w->is_for_tensor_cores ? COLUMNS_PER_INSTRUCTION : 4);
    w->depth = ulna_round_up(f->depth, w->is_for_tensor_cores ? OCL_TENSOR_CORE_K_BLOCK : 1);
    if ((double)f->batches * (double)w->depth * (double)w->stride > OCL_MAX_ELEMENTS)
        return ulna_fail(compiler->error, ULNA_ERROR_LIMIT,
                         "the weights of node '%s' are too many, once packed", step->node->name);
    /* Scaling straight to the output's centred values leaves one rounding error in place of
     * three. */
    const ulna_quant *result = &step->node->outputs[0]->quant;
    bool is_scaled = packing->is_centred || step->x->quant.count > 0;
    w->output_scale = is_scaled && result->count > 0 ? result->scales[0] : 0;
    size_t matrices = part_size(w->w.type, f->batches * w->depth * w->stride);
    size_t columns = part_size(ULNA_FLOAT32, f->batches * w->stride);
    uint8_t *bytes = packing->matrices = calloc(matrices + 2 * columns, 1);
    if (!bytes)
        return ulna_out_of_memory(compiler->error);
    host->parallel_for(host->compile_workers(compiler->host_compiler), (size_t)task_count, task,
                       packing);
    w->largest_term = packing->magnitudes ? largest_term_if_needed(step, packing) : 0;
    float *scales = (float *)(bytes + matrices), *bias = (float *)(bytes + matrices + columns);
    fill_columns(step, packing, scales, bias);
    if (step->normalization)
        ocl_fold_normalization(packing, compiler, scales, bias);
    const size_t size = matrices + 2 * columns;
    const uint64_t key = step->node->graph->module->graph_count > 1 ? ulna_hash(0, bytes, size) : 0;
    cl_mem buffer = ocl_find_upload(step->backend, key);
    const ulna_status status =
        buffer ? ULNA_OK : ocl_upload(step->backend, key, bytes, size, &buffer, compiler->error);
    free(bytes);
    ULNA_TRY(status);
    host->evict(compiler->host_compiler, step->node->inputs[1]);
    for (size_t i = 1; i < step->sibling_count; i++)
        host->evict(compiler->host_compiler, step->siblings[i]->inputs[1]);

    w->w.location = OCL_BUFFER;
    w->w.buffer = buffer;
    w->scales = w->bias = (ocl_operand){OCL_BUFFER, .buffer = buffer, .type = ULNA_FLOAT32};
    w->scales.location = is_scaled || step->normalization ? OCL_BUFFER : OCL_ABSENT;
    w->scales.offset = matrices;
    w->bias.offset = matrices + columns;
    step->weights = ulna_arena_copy(&step->backend->arena, w, 1, sizeof *w);
    return step->weights ? ULNA_OK : ulna_out_of_memory(compiler->error);
}

/* Few layers whose types allow sums beyond 2^24 have the weights to reach them, so this measures
 * the weights as it packs them. */
static ulna_status pack_and_measure(ocl_step *step, const ocl_compiler *compiler,
                                    ocl_packing *packing, int64_t task_count) {
    const int64_t columns = packing->filters->columns;
    packing->magnitudes = calloc((size_t)columns, sizeof *packing->magnitudes);
    if (!packing->magnitudes)
        return ulna_out_of_memory(compiler->error);
    ulna_status status = ocl_pack_with(step, compiler, packing, pack_rows, task_count);
    free((void *)packing->magnitudes);
    return status;
}

ulna_status ocl_pack_weights(ocl_step *step, const ocl_compiler *compiler,
                             const ocl_filters *filters) {
    static const float one = 1;
    const ulna_tensor *weights = step->node->inputs[1];
    bool is_centred = ocl_can_centre(weights, filters);
    ocl_packing packing = {filters, ulna_tensor_value(weights), is_centred, .matrices = NULL};
    ocl_operand *w = &packing.weights.w;
    if (is_centred)
        packing.source.quant =
            (ulna_quant){1, .scales = &one, .zero_points = weights->quant.zero_points};
    packing.weights.is_for_tensor_cores = ocl_suits_tensor_cores(step, filters->channels) &&
                                          (is_centred || !is_quantized_8bit(step->x));
    if (is_centred && !packing.weights.is_for_tensor_cores)
        *w = (ocl_operand){
            .type = weights->type, .scale = 1, .zero_point = weights->quant.zero_points[0]};
    else if (is_centred || step->backend->fast_math || weights->type == ULNA_FLOAT16)
        w->type = ULNA_FLOAT16;
    else
        w->type = ULNA_FLOAT32;
    int64_t task_count = ulna_divide_up(filters->batches * filters->depth, ROWS_PER_TASK);
    return is_centred && !ulna_float_sums_suffice(step->node, filters->depth)
               ? pack_and_measure(step, compiler, &packing, task_count)
               : ocl_pack_with(step, compiler, &packing, pack_rows, task_count);
}

ocl_operand ocl_input_for_weights(const ocl_launch_list *list) {
    ocl_operand x = ocl_operand_of(list, list->step->x);
    x.scale = x.scale != 0 ? 1 : 0;
    return x;
}

void ocl_store_scaled_sums(const ocl_launch_list *list, ocl_launch *launch) {
    float scale = list->step->weights->output_scale;
    if (scale != 0)
        ocl_define_real(launch, "OUTPUT_SCALE", scale);
    ocl_store_with_epilogue(list, launch, scale != 0 ? "v = rint(v) * OUTPUT_SCALE;" : "");
}

/* Packing what a layer needs in a run: its epilogue's arrays, and its filters. */
#include <math.h>
#include <string.h>

#include "backends/cpu/gemm/fixed_point.h"
#include "backends/cpu/gemm/inner_product.h"
#include "backends/cpu/gemm/layer.h"
#include "backends/cpu/gemm/pack_job.h"
#include "backends/cpu/gemm/skip_zeros.h"
#include "backends/cpu/rescaling.h"
#include "base/float16.h"
#include "graph/element.h"
#include "graph/graph.h"

enum {
    /* The weights of an int16 GEMM can be stored as int8, and widened for each use. That halves
     * their memory traffic, which pays if they are large and each is used for few rows. */
    INT8_PANEL_MAX_ROWS = 256,
    INT8_PANEL_MIN_ELEMENTS = 64 << 10,
};

/* Of one of the epilogue's arrays. */
static int64_t columns_size(const ulna_layer *layer) {
    return (layer->filters.groups * layer->filters.columns + ULNA_MAX_PANEL_COLUMNS) *
           ULNA_SUM_SIZE;
}

static void *allocate_columns(const ulna_layer *layer, const ulna_cpu_compiler *compiler) {
    size_t size = (size_t)columns_size(layer);
    void *memory = compiler->cpu->host->allocate_weights(compiler->host_compiler, size);
    return memory ? memset(memory, 0, size) : NULL;
}

/* Reads a value that has an element for each column, or one for all. */
static void read_columns(ulna_value value, int64_t count, double factor, float *target) {
    int64_t stride = ulna_shape_count(&value.shape) > 1;
    double reals[ULNA_MAX_FILTER_READ];
    for (int64_t first = 0; first < count; first += ULNA_MAX_FILTER_READ) {
        int64_t length = ulna_min(count - first, ULNA_MAX_FILTER_READ);
        ulna_value_get_many(&value, first * stride, stride, length, reals);
        for (int64_t i = 0; i < length; i++)
            target[first + i] = (float)(reals[i] * factor);
    }
}

static double scale_of(const ulna_tensor *tensor) {
    return tensor->quant.count > 0 ? tensor->quant.scales[0] : 1;
}

static void fill_lsbs_per_unit(const ulna_layer *layer, int64_t count, float *lsbs) {
    const double inverse = 1 / scale_of(layer->output);
    if (layer->factors)
        read_columns(ulna_tensor_value(layer->factors), count, inverse, lsbs);
    for (int64_t i = 0; !layer->factors && i < count; i++)
        lsbs[i] = (float)inverse;
}

/* Turns an array of f32 into one of f16, and leaves zeros after that. */
static void narrow_in_place(float *numbers, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        const uint16_t half = ulna_f16_from_f32(numbers[i]);
        numbers[i] = 0;
        memcpy((char *)numbers + i * (int64_t)sizeof half, &half, sizeof half);
    }
}

ulna_status ulna_layer_pack_epilogue(ulna_layer *layer, const ulna_cpu_compiler *compiler) {
    const ulna_filters *filters = &layer->filters;
    const ulna_tensor *sums = layer->node->outputs[0];
    ulna_epilogue *e = &layer->epilogue;
    int64_t count = filters->groups * filters->columns;
    const bool reads_floats = ulna_type_is_float(layer->input->type);
    bool is_scaled = !reads_floats || !ulna_type_is_float(sums->type) ||
                     layer->dynamic_range != ULNA_DYNAMIC_NONE || e->keeps_subnormals;
    is_scaled &= e->type != ULNA_INT32;

    float *start = allocate_columns(layer, compiler);
    float *scales = is_scaled ? allocate_columns(layer, compiler) : NULL;
    float *biases = is_scaled ? allocate_columns(layer, compiler) : NULL;
    float *slopes = layer->slopes ? allocate_columns(layer, compiler) : NULL;
    float *lsbs = e->quantizes_reals ? allocate_columns(layer, compiler) : NULL;
    if (!start || (is_scaled && !(scales && biases)) || (layer->slopes && !slopes) ||
        (e->quantizes_reals && !lsbs))
        return ulna_out_of_memory(compiler->error);

    if (layer->rescale) {
        ulna_rescaling *r = ulna_pack_rescaling(compiler, layer->rescale, layer->bias, count);
        if (!r)
            return ulna_out_of_memory(compiler->error);
        r->zero_point = 0; /* the epilogue adds it */
        layer->rescaling = r;
    } else if (layer->bias && layer->bias->is_constant)
        read_columns(ulna_tensor_value(layer->bias), count, 1 / scale_of(sums),
                     is_scaled ? biases : start);
    if (layer->conversion.gemm_type == ULNA_GEMM_F16)
        narrow_in_place(start, count);
    if (slopes)
        read_columns(ulna_tensor_value(layer->slopes), count, 1, slopes);
    if (lsbs)
        fill_lsbs_per_unit(layer, count, lsbs);
    double ratio = scale_of(layer->input) / scale_of(sums);
    for (int64_t i = 0; scales && i < count; i++)
        scales[i] = (float)(ratio * (filters->are_centred ? ulna_filters_scale(filters, i) : 1));
    e->may_meet_nan = reads_floats || !filters->are_centred;
    /* With these limits, no int32 sum is scaled and biased beyond an int32. */
    e->is_tame = is_scaled && !e->may_meet_nan;
    for (int64_t i = 0; is_scaled && i < count; i++) {
        e->is_tame &= fabsf(scales[i]) <= 0.5F && fabsf(biases[i]) <= 0x1p29F;
        e->may_meet_nan |= !isfinite(biases[i]);
    }
    e->start = start;
    e->scales = scales;
    e->biases = biases;
    e->slopes = slopes;
    e->lsbs_per_unit = lsbs;
    return ULNA_OK;
}

static bool is_arranged(const ulna_layer *layer) {
    return layer->kernels.gemm->arrange && !layer->is_depthwise;
}

static void arrange(const ulna_layer *layer, char *panel, int64_t vectors) {
    if (is_arranged(layer))
        layer->kernels.gemm->arrange(panel, vectors, layer->panels.run_count,
                                     layer->panels.run_k_groups);
}

/* Panels of int8 are followed in memory by the sum of each filter's centred values. */
static int32_t *centred_sums(const ulna_layer *layer) {
    return (int32_t *)ulna_panel_at(&layer->panels, layer->filters.groups, 0);
}

/* If the input's zeros could be skipped, the panels are followed by a byte for each that says
 * whether it holds an extreme weight. */
static uint8_t *extreme_marks(const ulna_layer *layer) {
    return (uint8_t *)ulna_panel_at(&layer->panels, layer->filters.groups, 0);
}

static void pack_panel(void *context, size_t index, size_t thread) {
    (void)thread;
    const ulna_layer *layer = context;
    const ulna_panels *panels = &layer->panels;
    int64_t group = (int64_t)index / ulna_panel_count(panels);
    int64_t first = (int64_t)index % ulna_panel_count(panels) * panels->panel_columns;
    char *panel = ulna_panel_at(panels, group, first);
    ulna_pack_panel(panels, &layer->filters, layer->kernels.pack, group, first, panel);
    if (panels->gemm_type == ULNA_GEMM_INT8) {
        int32_t sums[ULNA_MAX_PANEL_COLUMNS];
        layer->kernels.pack->sum_columns(panel, panels->run_count * panels->run_k_groups,
                                         ulna_panel_vectors(panels, first), sums);
        int64_t excess = ulna_filters_int8_zero_point(&layer->filters) * panels->run_count *
                         panels->run_elements;
        for (int64_t i = 0; i < ulna_min(panels->columns - first, panels->panel_columns); i++)
            centred_sums(layer)[group * panels->columns + first + i] = (int32_t)(sums[i] - excess);
    }
    if (layer->may_skip_zeros)
        extreme_marks(layer)[index] = layer->kernels.pack->holds_extremes(
            (const float *)panel, ulna_panel_vectors(panels, first) * panels->lanes *
                                      panels->column_size / ULNA_K_GROUP_SIZE);
    arrange(layer, panel, ulna_panel_vectors(panels, first));
}

/* The input of an int8 GEMM keeps its zero point, so that times each filter's sum is subtracted. */
static void pack_corrections(ulna_layer *layer, int32_t *corrections) {
    int32_t factor = 1;
    if (layer->dynamic_range == ULNA_DYNAMIC_NONE) {
        factor = -(layer->zero_point + layer->conversion.zero_point);
        layer->epilogue.start = corrections;
    } else {
        layer->epilogue.weight_sums = corrections;
    }
    for (int64_t i = 0; i < layer->filters.groups * layer->filters.columns; i++)
        corrections[i] = factor * centred_sums(layer)[i];
}

/* One vector of columns in which every weight is the weights' zero point. */
static ulna_status pack_excess_panel(ulna_layer *layer, const ulna_cpu_compiler *compiler) {
    const ulna_panels *panels = &layer->panels;
    const int64_t offset = ulna_filters_int8_zero_point(&layer->filters);
    char *panel = compiler->cpu->host->allocate_weights(
        compiler->host_compiler, (size_t)(panels->column_size * panels->lanes));
    if (!panel)
        return ulna_out_of_memory(compiler->error);
    for (int64_t k_group = 0; k_group < panels->run_count * panels->run_k_groups; k_group++) {
        int64_t left = panels->run_elements - k_group % panels->run_k_groups * ULNA_K_GROUP_SIZE;
        int8_t bytes[ULNA_K_GROUP_SIZE] = {0};
        memset(bytes, (int)offset, (size_t)ulna_min(left, ULNA_K_GROUP_SIZE));
        for (int64_t lane = 0; lane < panels->lanes; lane++)
            memcpy(panel + (k_group * panels->lanes + lane) * ULNA_K_GROUP_SIZE, bytes,
                   sizeof bytes);
    }
    arrange(layer, panel, 1);
    layer->excess_panel = panel;
    return ULNA_OK;
}

static bool is_best_stored_as_int8(const ulna_layer *layer) {
    int64_t rows = ulna_layer_likely_rows(layer);
    bool is_large = ulna_shape_count(&layer->weights->shape) >= INT8_PANEL_MIN_ELEMENTS;
    return layer->conversion.gemm_type == ULNA_GEMM_INT16 && layer->weights->is_constant &&
           !layer->has_plain_panels && ulna_filters_fit_int8(&layer->filters) &&
           (rows == 1 || (is_large && rows <= INT8_PANEL_MAX_ROWS));
}

ulna_status ulna_layer_pack(ulna_layer *layer, const ulna_cpu_compiler *compiler,
                            int64_t panel_vectors, int64_t taps_per_run) {
    const ulna_gemm_kernels *kernel = layer->kernels.gemm;
    const ulna_filters *filters = &layer->filters;
    ULNA_TRY(ulna_layer_pack_epilogue(layer, compiler));
    if (ulna_inner_product_gain(layer) > 1)
        return ulna_pack_balanced(layer, compiler, taps_per_run);

    layer->panels = ulna_panels_for(filters, layer->conversion.gemm_type, kernel->lanes,
                                    panel_vectors ? panel_vectors : kernel->panel_vectors,
                                    taps_per_run, is_best_stored_as_int8(layer));
    if (!layer->weights->is_constant)
        return ULNA_OK;
    bool is_int8 = layer->conversion.gemm_type == ULNA_GEMM_INT8;
    ulna_pack_job job =
        ulna_job_for_panels(layer->weights, filters, &layer->panels, pack_panel, layer);
    job.settings[0] = is_arranged(layer);
    job.size += is_int8 ? filters->groups * filters->columns * (int64_t)sizeof(int32_t) : 0;
    job.settings[1] = layer->may_skip_zeros =
        !layer->has_plain_panels && ulna_could_skip_zeros(layer);
    job.size += layer->may_skip_zeros ? job.task_count : 0;
    ULNA_TRY(ulna_run_pack_job(compiler, &job));
    /* Zero times an infinite weight is not zero. */
    for (int64_t i = 0; layer->may_skip_zeros && i < job.task_count; i++)
        layer->may_skip_zeros = !extreme_marks(layer)[i];
    if (!is_int8)
        return ULNA_OK;
    int32_t *corrections = allocate_columns(layer, compiler);
    if (!corrections)
        return ulna_out_of_memory(compiler->error);
    pack_corrections(layer, corrections);
    if (ULNA_REQUANTIZES_IN_FIXED_POINT && layer->epilogue.is_quantized &&
        layer->epilogue.is_tame) {
        int32_t *multipliers = allocate_columns(layer, compiler);
        int32_t *start = allocate_columns(layer, compiler);
        if (!multipliers || !start)
            return ulna_out_of_memory(compiler->error);
        ulna_requantize_in_fixed_point(layer, multipliers, start);
    }
    return ulna_filters_int8_zero_point(filters) != 0 ? pack_excess_panel(layer, compiler)
                                                      : ULNA_OK;
}

/* In a run, the memory holds one of the epilogue's arrays, and then any panels. */

static int64_t run_panels_size(const ulna_layer *layer) {
    return layer->weights->is_constant ? 0 : layer->filters.groups * layer->panels.group_size;
}

int64_t ulna_layer_run_packing_size(const ulna_layer *layer) {
    return ulna_round_up(columns_size(layer), ULNA_ALIGNMENT) +
           ulna_round_up(run_panels_size(layer), ULNA_ALIGNMENT);
}

static void pack_computed_weights(ulna_layer *layer, const ulna_computed_operands *operands,
                                  const ulna_step_call *call) {
    ulna_layer packing = *layer;
    ulna_value *weights = &packing.filters.value;
    int32_t zero_point;
    weights->data = operands->weights->data;
    if (operands->weights_zero_point) {
        zero_point = *(const int32_t *)operands->weights_zero_point->data;
        weights->quant.zero_points = &zero_point;
    }
    const double cycles = ULNA_SHUFFLING_CYCLES * (double)ulna_shape_count(&weights->shape);
    ulna_cpu_run_tasks(call, ulna_cpu_shares_for(call, cycles),
                       layer->filters.groups * ulna_panel_count(&layer->panels), pack_panel,
                       &packing);
}

void ulna_layer_pack_in_run(ulna_layer *layer, const ulna_computed_operands *operands, char *memory,
                            const ulna_step_call *call) {
    ulna_epilogue *e = &layer->epilogue;
    void *columns = memset(memory, 0, (size_t)columns_size(layer));
    if (operands->weights) {
        layer->panels.memory = memory + ulna_round_up(columns_size(layer), ULNA_ALIGNMENT);
        pack_computed_weights(layer, operands, call);
    }
    if (operands->bias) {
        read_columns(*operands->bias, layer->filters.groups * layer->filters.columns, 1, columns);
        if (e->scales)
            e->biases = columns;
        else
            e->start = columns;
    }
    if (operands->zero_point) {
        layer->zero_point = *(const int32_t *)operands->zero_point->data;
        if (layer->conversion.gemm_type == ULNA_GEMM_INT8)
            pack_corrections(layer, columns);
        else
            layer->conversion.zero_point = layer->zero_point;
    }
}

#include "backends/cpu/products/layer.h"

#include <math.h>
#include <string.h>

#include "graph/element.h"
#include "graph/graph.h"

enum {
    LIKELY_EXTENT = 32, /* of an open dimension other than the batch */
    /* Narrow weights are widened for each use, which pays if they are large and used seldom. */
    NARROW_MAX_ROWS = 256,
    NARROW_MIN_ELEMENTS = 64 << 10,
};

static bool is_real(const ulna_tensor *tensor) {
    return tensor->type == ULNA_FLOAT32;
}

static bool is_quantised(const ulna_tensor *tensor) {
    if (tensor->quant.count != 1)
        return false;
    int32_t zero_point = tensor->quant.zero_points[0];
    if (tensor->type == ULNA_INT16)
        return zero_point == 0;
    return (tensor->type == ULNA_INT8 || tensor->type == ULNA_UINT8) &&
           zero_point >= ulna_type_min(tensor->type) && zero_point <= ulna_type_max(tensor->type);
}

bool ulna_suits_products(const ulna_tensor *tensor) {
    return is_real(tensor) || is_quantised(tensor);
}

ulna_epilogue ulna_epilogue_into(ulna_type type, const ulna_quant *quant) {
    ulna_epilogue e = {
        .type = type, .bounds = {-INFINITY, INFINITY}, .activation = {ULNA_UNARY_LINEAR, 1, 0}};
    if (type != ULNA_FLOAT32) {
        e.is_quantised = true;
        e.zero_point = (float)quant->zero_points[0];
        e.bounds.low = (float)ulna_type_min(type) - e.zero_point;
        e.bounds.high = (float)ulna_type_max(type) - e.zero_point;
    }
    return e;
}

/* Of the input, in steps from its zero point. */
static ulna_bounds input_steps(const ulna_layer *layer) {
    const ulna_tensor *x = layer->input;
    if (layer->dynamic_range != ULNA_DYNAMIC_NONE)
        return (ulna_bounds){-UINT8_MAX, UINT8_MAX};
    int32_t zero_point = x->quant.zero_points[0];
    return (ulna_bounds){ulna_type_min(x->type) - zero_point, ulna_type_max(x->type) - zero_point};
}

double ulna_layer_largest_sum(const ulna_layer *layer) {
    const ulna_filters *filters = &layer->filters;
    ulna_bounds x = input_steps(layer);
    double largest = 0;
    for (int64_t i = 0; i < filters->groups * filters->columns; i++) {
        ulna_bounds w = ulna_filters_weigh(filters, layer->kernels.stage, i);
        largest = fmax(largest, (double)x.high * w.high + (double)x.low * w.low);
        largest = fmax(largest, -((double)x.high * w.low + (double)x.low * w.high));
    }
    return largest;
}

static bool sums_fit_int32(const ulna_layer *layer) {
    ulna_bounds x = input_steps(layer);
    double depth = (double)(ulna_filters_taps(&layer->filters) * layer->filters.channels);
    return depth * (x.high - x.low) * UINT8_MAX < INT32_MAX ||
           ulna_layer_largest_sum(layer) < 0.99 * INT32_MAX;
}

/* A zero point costs one more vector of columns. */
static bool filters_suit_bytes(const ulna_layer *layer) {
    const ulna_filters *filters = &layer->filters;
    return ulna_filters_fit_int8(filters) || (ulna_filters_share_zero_point(filters) &&
                                              filters->columns > layer->kernels.multiply->lanes);
}

static ulna_words choose_words(const ulna_layer *layer) {
    const ulna_cpu *cpu = layer->cpu;
    const ulna_filters *filters = &layer->filters;
    bool is_dynamic = layer->dynamic_range != ULNA_DYNAMIC_NONE;
    if (!filters->are_steps) {
        /* A word that ends a run must not take in a neighbour, which could be infinite. */
        bool may_round =
            cpu->fast_math && is_real(layer->input) && !is_dynamic && filters->channels % 2 == 0;
        for (ulna_words words = ULNA_BFLOATS; may_round && words <= ULNA_HALVES; words++)
            if (ulna_product_kernels_for(cpu->isa, words).multiply)
                return words;
        return ULNA_FLOATS;
    }
    if (!sums_fit_int32(layer))
        return ULNA_FLOATS;
    /* Bytes are padded with their zero point, so that must be known beforehand. */
    bool may_use_bytes = layer->input->type != ULNA_INT16 && filters_suit_bytes(layer) &&
                         ulna_filters_taps(filters) * filters->channels < 1 << 15 &&
                         (!is_dynamic || layer->node->op == ULNA_OP_MATMUL);
    return may_use_bytes && ulna_product_kernels_for(cpu->isa, ULNA_BYTES).multiply ? ULNA_BYTES
                                                                                    : ULNA_SHORTS;
}

void ulna_layer_use_words(ulna_layer *layer, ulna_words words) {
    const ulna_tensor *x = layer->input;
    layer->kernels = ulna_product_kernels_for(layer->cpu->isa, words);
    layer->epilogue.sums_are_integers = ulna_sums_are_integers(words);
    layer->staging = (ulna_staging){.type = x->type, .words = words};
    if (!is_real(x))
        layer->staging.zero_point = words == ULNA_BYTES
                                        ? ULNA_LOWEST_LEFT_BYTE - (int32_t)ulna_type_min(x->type)
                                        : x->quant.zero_points[0];
}

bool ulna_layer_begin(ulna_layer *layer, const ulna_cpu *cpu, const ulna_node *node,
                      const ulna_filters *filters, ulna_dynamic_range dynamic_range) {
    const ulna_tensor *x = node->inputs[0], *bias = node->inputs[2], *y = node->outputs[0];
    if (!ulna_suits_products(x) || !ulna_suits_products(y) || !node->inputs[1]->is_constant ||
        (bias && !bias->is_constant) || ulna_shape_count(&node->inputs[1]->shape) == 0)
        return false;
    *layer = (ulna_layer){
        .cpu = cpu,
        .node = node,
        .nodes = {node},
        .node_count = 1,
        .input = x,
        .dynamic_range = dynamic_range,
        .weights = node->inputs[1],
        .bias = bias,
        .filters = *filters,
        .output = y,
        .epilogue = ulna_epilogue_into(y->type, &y->quant),
    };
    layer->filters.are_steps =
        (!is_real(x) || dynamic_range != ULNA_DYNAMIC_NONE) && ulna_filters_have_steps(filters);
    ulna_layer_use_words(layer, ULNA_FLOATS);
    ulna_layer_use_words(layer, choose_words(layer));
    return true;
}

bool ulna_layer_begin_matmul(ulna_layer *layer, const ulna_cpu *cpu, const ulna_node *node) {
    const ulna_matmul_attrs *attrs = node->attrs;
    const ulna_tensor *b = node->inputs[1];
    if (attrs->transpose_a || !b->is_constant || b->shape.rank != 2)
        return false;
    ulna_value value = ulna_tensor_value(b);
    int depth_axis = attrs->transpose_b ? 1 : 0;
    ulna_filters filters = ulna_filters_of_matrix(
        &value, b->shape.dims[depth_axis], b->shape.dims[1 - depth_axis], attrs->transpose_b);
    return ulna_layer_begin(layer, cpu, node, &filters, attrs->dynamic_range);
}

int64_t ulna_layer_likely_rows(const ulna_layer *layer) {
    const ulna_shape *shape = &layer->node->outputs[0]->shape;
    int64_t rows = shape->rank == ULNA_UNKNOWN ? LIKELY_EXTENT : 1;
    for (int axis = 0; axis < shape->rank - 1 && rows < INT32_MAX; axis++) {
        int64_t size = shape->dims[axis];
        rows *= size != ULNA_UNKNOWN ? ulna_min(size, INT32_MAX) : axis > 0 ? LIKELY_EXTENT : 1;
    }
    return rows;
}

ulna_window_geometry ulna_layer_geometry(const ulna_layer *layer, const ulna_step_call *call) {
    const ulna_node *node = layer->node;
    return ulna_window_geometry_of(node, &ulna_value_in(call, node->inputs[0])->shape,
                                   &layer->weights->shape,
                                   &ulna_value_in(call, node->outputs[0])->shape);
}

void ulna_layer_feed(ulna_layer *layer, const ulna_layer *reader) {
    ulna_epilogue *e = &layer->epilogue;
    ulna_words words = reader->staging.words;
    e->type = words == ULNA_FLOATS   ? ULNA_FLOAT32
              : words == ULNA_SHORTS ? ULNA_INT16
                                     : ULNA_LEFT_BYTES;
    e->zero_point = words == ULNA_BYTES ? e->zero_point + (float)reader->staging.zero_point : 0;
}

static void *allocate_columns(const ulna_layer *layer, const ulna_cpu_compiler *compiler) {
    int64_t count = layer->filters.groups * layer->filters.columns + ULNA_MAX_PANEL_COLUMNS;
    size_t size = (size_t)count * ULNA_WORD_SIZE;
    void *memory = compiler->cpu->host->allocate_weights(compiler->host_compiler, size);
    return memory ? memset(memory, 0, size) : NULL;
}

/* Reads a constant that has an element for each column, or one for all. */
static void read_columns(const ulna_tensor *tensor, int64_t count, double factor, float *target) {
    ulna_value value = ulna_tensor_value(tensor);
    int64_t stride = ulna_shape_count(&value.shape) > 1;
    double reals[ULNA_MAX_FILTER_READ];
    for (int64_t first = 0; first < count; first += ULNA_MAX_FILTER_READ) {
        int64_t length = ulna_min(count - first, ULNA_MAX_FILTER_READ);
        ulna_value_get_many(&value, first * stride, stride, length, reals);
        for (int64_t i = 0; i < length; i++)
            target[first + i] = (float)(reals[i] * factor);
    }
}

static double step_of(const ulna_tensor *tensor) {
    return is_real(tensor) ? 1 : tensor->quant.scales[0];
}

ulna_status ulna_layer_pack_epilogue(ulna_layer *layer, const ulna_cpu_compiler *compiler) {
    const ulna_filters *filters = &layer->filters;
    const ulna_tensor *sums = layer->node->outputs[0];
    ulna_epilogue *e = &layer->epilogue;
    int64_t count = filters->groups * filters->columns;
    bool is_scaled =
        !is_real(layer->input) || !is_real(sums) || layer->dynamic_range != ULNA_DYNAMIC_NONE;

    float *start = allocate_columns(layer, compiler);
    float *scales = is_scaled ? allocate_columns(layer, compiler) : NULL;
    float *biases = is_scaled ? allocate_columns(layer, compiler) : NULL;
    float *slopes = layer->slopes ? allocate_columns(layer, compiler) : NULL;
    if (!start || (is_scaled && !(scales && biases)) || (layer->slopes && !slopes))
        return ulna_out_of_memory(compiler->error);

    if (layer->bias)
        read_columns(layer->bias, count, 1 / step_of(sums), is_scaled ? biases : start);
    if (slopes)
        read_columns(layer->slopes, count, 1, slopes);
    double ratio = step_of(layer->input) / step_of(sums);
    for (int64_t i = 0; scales && i < count; i++)
        scales[i] = (float)(ratio * (filters->are_steps ? ulna_filters_scale(filters, i) : 1));
    e->is_tame = is_scaled;
    for (int64_t i = 0; is_scaled && i < count; i++)
        e->is_tame &= fabsf(scales[i]) <= 0.5F && fabsf(biases[i]) <= 0x1p29F;
    e->start = start;
    e->scales = scales;
    e->biases = biases;
    e->slopes = slopes;
    return ULNA_OK;
}

typedef struct packing {
    const ulna_layer *layer;
    /* Bytes keep their zero point, so its products must come off the sums. */
    int32_t *corrections;
    int32_t factor;
} packing;

static void arrange(const ulna_layer *layer, char *panel, int64_t vectors) {
    if (layer->kernels.multiply->arrange)
        layer->kernels.multiply->arrange(panel, vectors, layer->panels.run_count,
                                         layer->panels.run_words);
}

static void pack_panel(void *context, size_t index, size_t thread) {
    (void)thread;
    const packing *job = context;
    const ulna_layer *layer = job->layer;
    const ulna_panels *panels = &layer->panels;
    int64_t group = (int64_t)index / ulna_panel_count(panels);
    int64_t first = (int64_t)index % ulna_panel_count(panels) * panels->panel_columns;
    char *panel = ulna_panel_at(panels, group, first);
    ulna_pack_panel(panels, &layer->filters, layer->kernels.stage, group, first, panel);
    if (job->corrections) {
        int32_t sums[ULNA_MAX_PANEL_COLUMNS];
        layer->kernels.stage->sum_columns(panel, panels->run_count * panels->run_words,
                                          ulna_panel_vectors(panels, first), sums);
        int64_t excess =
            ulna_filters_byte_offset(&layer->filters) * panels->run_count * panels->run_elements;
        for (int64_t i = 0; i < ulna_min(panels->columns - first, panels->panel_columns); i++)
            job->corrections[group * panels->columns + first + i] =
                job->factor * (int32_t)(sums[i] - excess);
    }
    arrange(layer, panel, ulna_panel_vectors(panels, first));
}

static ulna_status pack_excess_panel(ulna_layer *layer, const ulna_cpu_compiler *compiler) {
    const ulna_panels *panels = &layer->panels;
    const int64_t offset = ulna_filters_byte_offset(&layer->filters);
    char *panel = compiler->cpu->host->allocate_weights(
        compiler->host_compiler, (size_t)(panels->column_size * panels->lanes));
    if (!panel)
        return ulna_out_of_memory(compiler->error);
    for (int64_t word = 0; word < panels->run_count * panels->run_words; word++) {
        int64_t left = panels->run_elements - word % panels->run_words * ULNA_WORD_SIZE;
        int8_t bytes[ULNA_WORD_SIZE] = {0};
        memset(bytes, (int)offset, (size_t)ulna_min(left, ULNA_WORD_SIZE));
        for (int64_t lane = 0; lane < panels->lanes; lane++)
            memcpy(panel + (word * panels->lanes + lane) * ULNA_WORD_SIZE, bytes, sizeof bytes);
    }
    arrange(layer, panel, 1);
    layer->excess_panel = panel;
    return ULNA_OK;
}

static bool is_best_narrow(const ulna_layer *layer) {
    int64_t rows = ulna_layer_likely_rows(layer);
    bool is_large = ulna_shape_count(&layer->weights->shape) >= NARROW_MIN_ELEMENTS;
    return layer->staging.words == ULNA_SHORTS && ulna_filters_fit_int8(&layer->filters) &&
           (rows == 1 || (is_large && rows <= NARROW_MAX_ROWS));
}

ulna_status ulna_layer_pack(ulna_layer *layer, const ulna_cpu_compiler *compiler,
                            int64_t panel_vectors, int64_t taps_per_run) {
    const ulna_host *host = compiler->cpu->host;
    const ulna_multiply_kernels *kernel = layer->kernels.multiply;
    const ulna_filters *filters = &layer->filters;
    ULNA_TRY(ulna_layer_pack_epilogue(layer, compiler));

    packing job = {.layer = layer};
    if (layer->staging.words == ULNA_BYTES) {
        job.corrections = allocate_columns(layer, compiler);
        if (!job.corrections)
            return ulna_out_of_memory(compiler->error);
        if (layer->dynamic_range == ULNA_DYNAMIC_NONE) {
            job.factor = (int32_t)input_steps(layer).low - ULNA_LOWEST_LEFT_BYTE;
            layer->epilogue.start = job.corrections;
        } else {
            job.factor = 1;
            layer->epilogue.weight_sums = job.corrections;
        }
    }
    layer->panels = ulna_panels_for(filters, layer->staging.words, kernel->lanes,
                                    panel_vectors ? panel_vectors : kernel->panel_vectors,
                                    taps_per_run, is_best_narrow(layer));
    layer->panels.memory = host->allocate_weights(
        compiler->host_compiler, (size_t)(filters->groups * layer->panels.group_size));
    if (!layer->panels.memory)
        return ulna_out_of_memory(compiler->error);
    ulna_for_each_panel(compiler, &layer->panels, filters->groups, pack_panel, &job);
    host->evict(compiler->host_compiler, layer->weights);
    bool has_excess = job.corrections && ulna_filters_byte_offset(filters) != 0;
    return has_excess ? pack_excess_panel(layer, compiler) : ULNA_OK;
}

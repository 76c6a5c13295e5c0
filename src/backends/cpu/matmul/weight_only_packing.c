#include "backends/cpu/matmul/weight_only_packing.h"

#include <string.h>

#include "backends/cpu/gemm/pack_job.h"
#include "backends/cpu/gemm/workspace.h"
#include "graph/element.h"

enum {
    /* The depth of a block, for weights that are not quantized in blocks. The zero point is
     * subtracted at the end of each, and a longer sum that still held it would lose precision. */
    BLOCK_DEPTH = 128
};

static int bits_of(const ulna_filters *filters) {
    return (int)ulna_type_bits(filters->value.type);
}

static int depth_axis(const ulna_filters *filters) {
    return filters->channel_stride == 1 ? 1 : 0;
}

bool ulna_suits_weight_only(const ulna_filters *filters) {
    const ulna_type type = filters->value.type;
    const ulna_quant *quant = &filters->value.quant;
    if (filters->columns == 1 || filters->channels == 1)
        return false;
    if (type == ULNA_FLOAT16 || type == ULNA_BFLOAT16)
        return true;
    if (!ulna_type_is_integer(type) || quant->count == 0 ||
        (bits_of(filters) != 4 && bits_of(filters) != 8))
        return false;
    const int64_t low = ulna_type_min(type), high = ulna_type_max(type);
    for (int64_t i = 0; i < quant->count; i++)
        if (quant->zero_points[i] < low || quant->zero_points[i] > high)
            return false;
    if (quant->count == 1)
        return true;
    bool runs_along_depth = quant->axis == depth_axis(filters);
    return quant->block_size == 0
               ? !runs_along_depth
               : runs_along_depth && quant->block_size % (32 / bits_of(filters)) == 0;
}

ulna_weight_only_panel ulna_weight_only_panel_at(const ulna_weight_only_matrix *matrix,
                                                 int64_t index) {
    ulna_weight_only_panel panel = matrix->first;
    panel.weights += index * matrix->panel_size;
    panel.scales = (float *)(panel.weights + matrix->scales);
    panel.zero_points = (uint8_t *)panel.weights + matrix->zero_points;
    return panel;
}

/* One K group of a column: the bits of its integers from depth `row` on. */
static inline uint32_t read_k_group(const ulna_filters *filters, int64_t column, int64_t row,
                                    int bits) {
    const uint8_t *data = filters->value.data;
    const int fields = 32 / bits;
    int64_t index = column * filters->column_stride + row * filters->channel_stride;
    uint32_t k_group = 0;
    if (filters->channel_stride == 1 && index * bits % 8 == 0 &&
        row + fields <= filters->channels) {
        memcpy(&k_group, data + index * bits / 8, sizeof k_group);
        return k_group;
    }
    for (int i = 0; i < fields && row + i < filters->channels;
         i++, index += filters->channel_stride)
        k_group |= (uint32_t)(bits == 8 ? data[index] : data[index / 2] >> index % 2 * 4 & 15)
                   << i * bits;
    return k_group;
}

typedef struct packing {
    const ulna_weight_only_matrix *matrix;
    const ulna_filters *filters;
    ulna_weight_only_panel panel;
    int64_t first, count; /* of its columns */
} packing;

/* Signed integers become unsigned, and their zero points move with them. */
static inline void pack_integers(const packing *p, int bits) {
    const ulna_filters filters = *p->filters;
    const int64_t width = p->matrix->kernels->panel_columns;
    const uint32_t signs = bits == 4 ? 0x88888888 : 0x80808080;
    const uint32_t flip = ulna_type_is_signed(filters.value.type) ? signs : 0;
    uint32_t *k_groups = (uint32_t *)p->panel.weights;
    for (int64_t row = 0; row < filters.channels; row += 32 / bits, k_groups += width)
        for (int64_t i = 0; i < p->count; i++)
            k_groups[i] = read_k_group(&filters, p->first + i, row, bits) ^ flip;
}

static void pack_scales(const packing *p) {
    const ulna_quant *quant = &p->filters->value.quant;
    const int64_t width = p->matrix->kernels->panel_columns;
    const int64_t blocks = ulna_divide_up(p->panel.depth, p->panel.block_depth);
    const int64_t lowest = ulna_type_min(p->filters->value.type);
    int64_t column_stride = quant->count > 1, block_stride = 0;
    if (quant->count > 1 && quant->block_size > 0) {
        column_stride = depth_axis(p->filters) == 1 ? blocks : 1;
        block_stride = depth_axis(p->filters) == 1 ? 1 : p->filters->columns;
    }
    for (int64_t block = 0; block < blocks; block++) {
        for (int64_t i = 0; i < p->count; i++) {
            int64_t pair = (p->first + i) * column_stride + block * block_stride;
            p->panel.scales[block * width + i] = quant->scales[pair];
            p->panel.zero_points[block * width + i] = (uint8_t)(quant->zero_points[pair] - lowest);
        }
    }
}

static void pack_16bit_floats(const packing *p) {
    const ulna_filters filters = *p->filters;
    const int64_t width = p->matrix->kernels->panel_columns;
    const char *source = (const char *)filters.value.data + p->first * filters.column_stride * 2;
    for (int64_t row = 0; row < filters.channels; row++)
        for (int64_t i = 0; i < p->count; i++)
            memcpy(p->panel.weights + (row * width + i) * 2,
                   source + (i * filters.column_stride + row * filters.channel_stride) * 2, 2);
}

static void pack_panel(void *context, size_t index, size_t thread) {
    (void)thread;
    packing p = *(const packing *)context;
    const int64_t width = p.matrix->kernels->panel_columns;
    p.panel = ulna_weight_only_panel_at(p.matrix, (int64_t)index);
    p.first = (int64_t)index * width;
    p.count = ulna_min(p.filters->columns - p.first, width);
    if (p.count < width)
        memset(p.panel.weights, 0, (size_t)p.matrix->panel_size);
    if (bits_of(p.filters) == 16) {
        pack_16bit_floats(&p);
        return;
    }
    if (bits_of(p.filters) == 4)
        pack_integers(&p, 4);
    else
        pack_integers(&p, 8);
    pack_scales(&p);
}

ulna_status ulna_pack_weight_only(ulna_weight_only_matrix *matrix, const ulna_tensor *weights,
                                  const ulna_filters *filters, const ulna_cpu_compiler *compiler) {
    const ulna_weight_only_kernels *kernels = compiler->cpu->kernels.weight_only;
    const ulna_quant *quant = &filters->value.quant;
    const int bits = bits_of(filters);
    const int64_t width = kernels->panel_columns, depth = filters->channels;
    const int64_t block_depth =
        quant->count > 1 && quant->block_size ? quant->block_size : BLOCK_DEPTH;
    const int64_t pairs = bits == 16 ? 0 : ulna_divide_up(depth, block_depth) * width;

    int64_t size = 0;
    ulna_reserve_part(&size, ulna_divide_up(depth * bits, 32) * width * ULNA_K_GROUP_SIZE);
    const int64_t scales = ulna_reserve_part(&size, pairs * (int64_t)sizeof(float));
    const int64_t zero_points = ulna_reserve_part(&size, pairs);
    const int64_t count = ulna_divide_up(filters->columns, width);
    *matrix = (ulna_weight_only_matrix){
        .kernels = kernels,
        .first = {.type = bits == 16  ? filters->value.type
                          : bits == 8 ? ULNA_UINT8
                                      : ULNA_UINT4,
                  .depth = depth,
                  .block_depth = block_depth},
        .scales = scales,
        .zero_points = zero_points,
        .panel_count = count,
        .panel_size = size,
    };
    ulna_pack_job job = {.weights = weights,
                         .filters = filters,
                         .method = ULNA_PACK_WEIGHT_ONLY,
                         .size = count * size,
                         .memory = &matrix->first.weights,
                         .task_count = count,
                         .task = pack_panel,
                         .context = &(packing){.matrix = matrix, .filters = filters}};
    return ulna_run_pack_job(compiler, &job);
}

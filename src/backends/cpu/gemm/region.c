#include "backends/cpu/gemm/region.h"

#include <string.h>

/* Beyond any memory, and far from overflowing. */
#define HUGE_SIZE 0x1p48

int64_t ulna_taps_per_run(const ulna_layer *layer) {
    if (layer->node->op != ULNA_OP_CONV && layer->node->op != ULNA_OP_CONV_TRANSPOSE)
        return 1;
    bool is_dilated = ulna_layer_window(layer)->dilations[layer->weights->shape.rank - 3] > 1;
    return is_dilated ? 1 : layer->filters.sizes[2];
}

static ulna_packed_axis lay_out_axis(const ulna_window_axis *window, int64_t outputs,
                                     bool must_overlap) {
    int64_t span = ulna_window_span(window, outputs);
    if (must_overlap || (double)span < (double)outputs * (double)window->size)
        return (ulna_packed_axis){*window, outputs, 1, span, 1, window->stride, window->dilation};
    return (ulna_packed_axis){*window, outputs, window->size, outputs, window->stride, 1, outputs};
}

static int64_t length_of(const ulna_packed_axis *axis) {
    return axis->pieces * axis->piece_length;
}

static bool is_pointwise(const ulna_window_axis *axis) {
    return axis->size == 1 && axis->pad_before <= 0 &&
           (axis->output - 1) * axis->stride - axis->pad_before < axis->input;
}

/* Are the input's pixels already whole K groups of the type that the kernel reads? */
static bool needs_no_packing(const ulna_layer *layer) {
    const ulna_conversion *s = &layer->conversion;
    bool has_gemm_type =
        s->gemm_type == ULNA_GEMM_INT8
            ? s->type == ULNA_LEFT_8BIT_TYPE && layer->filters.channels % 4 == 0
            : ulna_k_group_length(s->gemm_type) == 1 && s->type == ulna_real_sum_type(s->gemm_type);
    /* Taking outliers out changes the left operand, so it must be a copy. */
    return has_gemm_type && !layer->kernels.outliers && layer->source == layer->input &&
           layer->dynamic_range == ULNA_DYNAMIC_NONE;
}

static int64_t run_columns(const ulna_region_layout *layout) {
    return layout->across.window.dilation > 1 ? layout->across.window.size : 1;
}

static int64_t region_pixels(const ulna_region_layout *layout) {
    return layout->down.outputs * layout->across.outputs;
}

bool ulna_lay_out_regions(ulna_region_layout *layout, const ulna_layer *layer,
                          const ulna_window_geometry *geometry, int64_t rows, int64_t columns) {
    const ulna_window_axis *axes = geometry->axes;
    *layout = (ulna_region_layout){
        .depth = lay_out_axis(&axes[0], 1, false),
        .down = lay_out_axis(&axes[1], rows, false),
        .across = lay_out_axis(&axes[2], columns, ulna_taps_per_run(layer) > 1),
        .is_in_place = needs_no_packing(layer) && is_pointwise(&axes[0]) &&
                       is_pointwise(&axes[1]) && is_pointwise(&axes[2]),
        .pixel_size = layer->filters.channels * ulna_gemm_element_size(layer->conversion.gemm_type),
    };
    layout->table_size = (region_pixels(layout) + layer->panels.run_count) * sizeof(int64_t);
    if (layout->is_in_place)
        return true;
    double size = (double)length_of(&layout->depth) * (double)length_of(&layout->down) *
                  (double)length_of(&layout->across) * (double)layout->pixel_size;
    if (size > HUGE_SIZE)
        return false;
    layout->packed_size = ulna_round_up((int64_t)size + ULNA_MAX_VECTOR_SIZE, ULNA_ALIGNMENT);
    return true;
}

void ulna_fill_grid(int64_t *pixels, int64_t rows, int64_t row_stride, int64_t columns,
                    int64_t column_stride) {
    for (int64_t y = 0; y < rows; y++)
        for (int64_t x = 0; x < columns; x++)
            *pixels++ = y * row_stride + x * column_stride;
}

void ulna_fill_region_table(const ulna_region_layout *layout, int64_t *table) {
    const ulna_packed_axis *down = &layout->down, *across = &layout->across;
    int64_t width = length_of(across);
    if (layout->is_in_place)
        ulna_fill_grid(table, down->outputs, down->window.stride * across->window.input,
                       across->outputs, across->window.stride);
    else
        ulna_fill_grid(table, down->outputs, down->output_stride * width, across->outputs,
                       across->output_stride);

    int64_t *run = table + region_pixels(layout);
    for (int64_t z = 0; z < layout->depth.window.size; z++)
        for (int64_t y = 0; y < down->window.size; y++)
            for (int64_t x = 0; x < run_columns(layout); x++)
                *run++ = ((z * length_of(down) + y * down->tap_stride) * width +
                          x * across->tap_stride) *
                         layout->pixel_size;
}

const int64_t *ulna_region_runs(const ulna_region_layout *layout, const int64_t *table) {
    return table + region_pixels(layout);
}

/* Where a piece of a region that starts at `output` starts in the input. */
static int64_t piece_start(const ulna_packed_axis *axis, int64_t output, int64_t piece) {
    return output * axis->window.stride - axis->window.pad_before + piece * axis->window.dilation;
}

/* How much of each piece a region with only so many outputs uses. */
static int64_t used_length(const ulna_packed_axis *axis, int64_t outputs) {
    return axis->piece_length - (axis->outputs - outputs) * axis->output_stride;
}

/* How many elements of a piece come before the input's `index`. */
static int64_t count_before(int64_t index, int64_t start, int64_t stride, int64_t length) {
    int64_t distance = ulna_max(index - start, 0);
    return ulna_min(stride == 1 ? distance : ulna_divide_up(distance, stride), length);
}

/* `row` counts through the image's planes, and is negative for a row of padding. */
static void pack_row(const ulna_region_layout *layout, const ulna_layer *layer,
                     const ulna_operands *operands, const ulna_region *region, int64_t row,
                     char *packed) {
    const ulna_packed_axis *across = &layout->across;
    const int64_t size = layout->pixel_size, length = used_length(across, region->columns);
    const int padding = ulna_padding_byte(layer, ulna_range_at(operands, region->image, 0));
    for (int64_t piece = 0; piece < across->pieces; piece++) {
        char *target = packed + piece * across->piece_length * size;
        int64_t start = piece_start(across, region->column, piece), stride = across->input_stride;
        int64_t first = row < 0 ? length : count_before(0, start, stride, length);
        int64_t end = ulna_max(count_before(across->window.input, start, stride, length), first);
        if (first > 0)
            memset(target, padding, (size_t)(first * size));
        if (first < end) {
            ulna_input_part part = {
                .image = region->image,
                .pixel = row * across->window.input + start + first * stride,
                .pixel_stride = stride,
                .pixels = end - first,
                .channel = region->group * layer->filters.channels,
                .channels = layer->filters.channels,
                .repeats = 1,
                .target = target + first * size,
                .target_stride = size,
            };
            ulna_pack_input(layer, operands, &part);
        }
        if (end < length)
            memset(target + end * size, padding, (size_t)((length - end) * size));
    }
}

void ulna_pack_region(const ulna_region_layout *layout, const ulna_layer *layer,
                      const ulna_operands *operands, const ulna_region *region, char *packed) {
    const ulna_packed_axis *depth = &layout->depth, *down = &layout->down;
    const int64_t row_size = length_of(&layout->across) * layout->pixel_size;
    for (int64_t tap = 0; tap < depth->window.size && !layout->is_in_place; tap++) {
        int64_t z = piece_start(depth, region->plane, tap);
        for (int64_t piece = 0; piece < down->pieces; piece++) {
            char *target = packed + (tap * down->pieces + piece) * down->piece_length * row_size;
            for (int64_t i = 0; i < used_length(down, region->rows); i++) {
                int64_t y = piece_start(down, region->row, piece) + i * down->input_stride;
                bool is_inside =
                    z >= 0 && z < depth->window.input && y >= 0 && y < down->window.input;
                pack_row(layout, layer, operands, region,
                         is_inside ? z * down->window.input + y : -1, target + i * row_size);
            }
        }
    }
}

ulna_rows ulna_region_rows(const ulna_region_layout *layout, const ulna_operands *operands,
                           const ulna_region *region, char *packed, const int64_t *table) {
    if (!layout->is_in_place)
        return (ulna_rows){packed, table, layout->pixel_size};
    int64_t row = piece_start(&layout->depth, region->plane, 0) * layout->down.window.input +
                  piece_start(&layout->down, region->row, 0);
    int64_t pixel =
        row * layout->across.window.input + piece_start(&layout->across, region->column, 0);
    const char *first = operands->input + region->image * operands->image_stride +
                        pixel * operands->input_stride + region->group * layout->pixel_size;
    return (ulna_rows){(char *)first, table, operands->input_stride};
}

/* The end of the input that so many outputs read. */
static int64_t reach_of(const ulna_window_axis *axis, int64_t outputs) {
    return ulna_window_span(axis, outputs) - axis->pad_before;
}

static void look_at_plane(ulna_lookahead *ahead, const ulna_region_layout *layout,
                          const ulna_region *region, const char *plane, int64_t stride,
                          int64_t size) {
    const ulna_window_axis *down = &layout->down.window, *across = &layout->across.window;
    const int64_t end_row = region->row + region->rows,
                  end_column = region->column + region->columns;
    if (region->columns == across->output) {
        ulna_look_at_pixels(ahead, plane, stride, reach_of(down, end_row) * across->input,
                            region->rows * down->stride * across->input, size);
        return;
    }
    const bool ends_row = end_column == across->output;
    const int64_t end = reach_of(down, end_row + ends_row),
                  column = ends_row ? 0 : reach_of(across, end_column);
    for (int64_t row = end - ulna_min(down->size, down->stride); row < end; row++)
        ulna_look_at_pixels(ahead, plane, stride, row * across->input + column,
                            layout->across.outputs * across->stride, size);
}

void ulna_look_at_next_input(ulna_lookahead *ahead, const ulna_region_layout *layout,
                             const ulna_layer *layer, const ulna_operands *o,
                             const ulna_region *region) {
    const int64_t channels = layer->filters.channels, planes = layer->is_planar ? channels : 1;
    const int64_t size = channels / planes * ulna_element_size(layer->conversion.type);
    const int64_t last_plane = reach_of(&layout->depth.window, region->plane + 1) - 1;
    const char *image =
        o->input + region->image * o->image_stride +
        last_plane * layout->down.window.input * layout->across.window.input * o->input_stride;
    for (int64_t i = 0; i < planes; i++)
        look_at_plane(ahead, layout, region, image + i * o->channel_stride, o->input_stride, size);
}

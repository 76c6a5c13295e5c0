#include "backends/cpu/gemm/bottleneck_schedule.h"

#include "backends/cpu/gemm/bottleneck.h"
#include "backends/cpu/gemm/multiply.h"
#include "backends/cpu/gemm/schedule.h"

enum {
    STRIP_SIZE = 6 << 10, /* of depthwise sums, which wait in the L1 cache for their epilogue */
    /* A band that takes longer looks for an interruption after every so many columns. */
    SLOW_BAND_CYCLES = 1000000000,
    SLOW_STRIP_COLUMNS = 256,
};

/* In elements: beyond any memory, and far from overflowing. */
#define HUGE_IMAGE 0x1p40

/* A band's input, plane and depthwise results should fill no more than half the core's cache. */
static int64_t cached_band_rows(const ulna_bottleneck_schedule *p) {
    int64_t channels = p->expand ? p->expand->filters.channels : p->depthwise->filters.groups;
    int64_t size = p->expand ? ulna_gemm_element_size(p->expand->conversion.gemm_type)
                             : ulna_element_size(p->depthwise->input->type);
    int64_t row_size = p->down.stride * (p->across.input * channels * size + p->pitch) +
                       p->across.output * p->middle_stride;
    int64_t rows = p->depthwise->cpu->cache_size / 2 / row_size;
    rows = ulna_even_length(p->down.output, ulna_max(rows, 2));
    return ulna_min(ulna_round_up(rows, p->depthwise->kernels.depthwise->row_grain),
                    p->down.output);
}

/* The grid is the output's rows by the depthwise channels. A projection reads all of those. */
static ulna_grid_work work_of(const ulna_bottleneck_schedule *p) {
    const ulna_panels *panels = &p->depthwise->panels;
    const ulna_layer_costs depthwise = ulna_layer_costs_of(p->depthwise);
    const double width = (double)p->across.output, input_width = (double)p->across.input;
    const double stride = (double)p->down.stride, shared_rows = (double)p->shared_rows;
    ulna_grid_work work = {
        .sheets = p->images,
        .rows = p->down.output,
        .columns = panels->columns,
        .usual_rows = cached_band_rows(p),
        .least_rows = ulna_divide_up(ULNA_LEAST_GEMM_ROWS, p->across.output),
        .row_grain = p->depthwise->kernels.depthwise->row_grain,
        .column_grain = p->project ? panels->columns : panels->part_columns,
        .lanes = panels->lanes,
        .cell = width * depthwise.result,
        /* The rows that two bands share are carried over, and read for both. */
        .column = shared_rows * input_width * depthwise.result,
        .weights = depthwise.weights,
        .cached_columns = depthwise.cached_columns,
    };
    if (p->expand) {
        const ulna_layer_costs expand = ulna_layer_costs_of(p->expand);
        work.cell += stride * input_width * expand.result;
        work.row = stride * input_width * expand.input_pixel;
        work.column += expand.result;
        work.weights += expand.weights;
        work.cached_columns = expand.cached_columns;
        work.halo = shared_rows * input_width * expand.result;
    } else {
        work.cell += stride * input_width * depthwise.input_pixel;
        work.column += shared_rows * input_width * depthwise.input_pixel;
    }
    if (p->project)
        work.row +=
            width * (double)p->project->panels.columns * ulna_layer_costs_of(p->project).result;
    return work;
}

static void divide_work(ulna_bottleneck_schedule *p, const ulna_step_call *call) {
    int64_t pixels = p->images * p->down.output * p->across.output;
    double cycles = ulna_layer_cycles(p->depthwise, pixels);
    if (p->expand)
        cycles += ulna_layer_cycles(p->expand, p->images * p->down.input * p->across.input);
    if (p->project)
        cycles += ulna_layer_cycles(p->project, pixels);
    const ulna_grid_work work = work_of(p);
    p->split = ulna_choose_split(&work, ulna_cpu_shares_for(call, cycles));
    p->spaces = (ulna_workspaces){p->split.shares, ULNA_NOTE_SIZE};
    p->plane_rows =
        ulna_clamp(ulna_window_span(&p->down, p->split.part_rows), 1, ulna_max(p->down.input, 1));
    p->strip_rows =
        ulna_clamp(STRIP_SIZE / (p->across.output * p->pixel_size), 1, p->split.part_rows);
    p->strip_columns = p->across.output;
    p->is_slow = cycles / (double)(p->images * ulna_divide_up(p->down.output, p->split.part_rows)) >
                 SLOW_BAND_CYCLES;
    if (p->is_slow) {
        p->strip_rows = 1;
        p->strip_columns = ulna_min(p->across.output, SLOW_STRIP_COLUMNS);
    }
}

static void reserve_memory(ulna_bottleneck_schedule *p, ulna_step_call *call) {
    int64_t *used = &p->spaces.size, band_pixels = p->split.part_rows * p->across.output;
    int64_t overrun = ULNA_PLANE_OVERRUN * p->across.stride * p->pixel_size;
    const bool has_bands = p->split.row_parts > 1 || p->split.is_staggered;
    int64_t carried = p->expand && has_bands ? ulna_panel_count(&p->depthwise->panels) : 0;
    p->plane_offset = ulna_reserve_part(used, p->plane_rows * p->pitch + overrun);
    p->strip_offset = ulna_reserve_part(used, p->strip_rows * p->strip_columns * p->strip_stride);
    p->carry_offset = ulna_reserve_part(used, carried * p->shared_rows * p->pitch);
    p->middle_offset = ulna_reserve_part(used, band_pixels * p->middle_stride);
    p->packed_offset = ulna_reserve_part(used, p->layout.packed_size);
    int64_t plane_pixels = p->expand ? p->plane_rows * p->across.input : 0;
    p->panel_offset = ulna_reserve_part(
        used, ulna_max(p->expand ? ulna_multiply_scratch_size(p->expand, plane_pixels) : 0,
                       p->project ? ulna_multiply_scratch_size(p->project, band_pixels) : 0));
    call->scratch_size += (size_t)ulna_workspaces_size(&p->spaces, call);

    int64_t table = band_pixels * (int64_t)sizeof(int64_t);
    p->plane_table_offset = table;
    p->region_table_offset = table + plane_pixels * (int64_t)sizeof(int64_t);
    call->table_size = (size_t)(p->region_table_offset + p->layout.table_size);
}

ulna_status ulna_reshape_bottleneck(ulna_step_call *call) {
    const ulna_bottleneck *bottleneck = call->compiled;
    ulna_bottleneck_schedule *p = call->state;
    ulna_window_geometry g = ulna_layer_geometry(bottleneck->depthwise, call);
    *p = (ulna_bottleneck_schedule){.expand = bottleneck->expand,
                                    .depthwise = bottleneck->depthwise,
                                    .down = g.axes[1],
                                    .across = g.axes[2],
                                    .images = g.batch};
    /* An image that is one column is the same in memory as one row, along which kernels run. */
    if (!p->expand && p->across.input == 1 && p->across.size == 1 && p->across.output == 1 &&
        p->across.pad_before == 0) {
        p->down = g.axes[2];
        p->across = g.axes[1];
    }
    ulna_layer_step_reshape(&p->step, call,
                            bottleneck->expand ? bottleneck->expand : bottleneck->depthwise,
                            bottleneck->project ? bottleneck->project : bottleneck->depthwise);
    if (bottleneck->project) {
        p->project = p->step.last;
        p->middle_stride =
            p->project->panels.run_k_groups * ulna_lane_size(p->project->panels.gemm_type);
    }
    int64_t width = ulna_max(ulna_window_span(&p->across, p->across.output),
                             p->across.pad_before + p->across.input);
    if ((double)width * (double)(p->down.input + 1) * (double)g.output_channels > HUGE_IMAGE)
        return ulna_refuse_huge_window(call);
    const ulna_panels *panels = &p->depthwise->panels;
    p->pixel_size = panels->panel_columns * ulna_gemm_element_size(panels->gemm_type);
    p->strip_stride = panels->panel_columns * ulna_lane_size(panels->gemm_type);
    p->pitch = width * p->pixel_size;
    p->shared_rows = ulna_clamp(ulna_window_span(&p->down, 1) - p->down.stride, 0, p->down.input);
    divide_work(p, call);
    if (p->expand) {
        g = ulna_layer_geometry(p->expand, call);
        if (!ulna_lay_out_regions(&p->layout, p->expand, &g, p->plane_rows,
                                  ulna_max(p->across.input, 1)))
            return ulna_refuse_huge_window(call);
    }
    reserve_memory(p, call);
    return ULNA_OK;
}

void ulna_fill_bottleneck_table(ulna_step_call *call) {
    const ulna_bottleneck_schedule *p = call->state;
    ulna_fill_grid(call->table, p->split.part_rows, p->across.output, p->across.output, 1);
    if (!p->expand)
        return;
    ulna_fill_grid(ulna_table_at(call->table, p->plane_table_offset), p->plane_rows,
                   p->pitch / p->pixel_size, p->across.input, 1);
    ulna_fill_region_table(&p->layout, ulna_table_at(call->table, p->region_table_offset));
}

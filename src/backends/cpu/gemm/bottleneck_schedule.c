#include "backends/cpu/gemm/bottleneck_schedule.h"

#include "backends/cpu/gemm/bottleneck.h"
#include "backends/cpu/gemm/multiply.h"
#include "backends/cpu/gemm/schedule.h"

enum {
    STRIP_SIZE = 6 << 10,
    PARTS_PER_THREAD = 4,
    SLOW_BAND_CYCLES = 1000000000,
    SLOW_STRIP_COLUMNS = 256,
};

static int64_t choose_band_rows(const ulna_bottleneck_schedule *p, int64_t multiple) {
    int64_t channels = p->expand ? p->expand->filters.channels : p->depthwise->filters.groups;
    int64_t size = p->expand ? ulna_gemm_element_size(p->expand->conversion.gemm_type)
                             : ulna_element_size(p->depthwise->input->type);
    int64_t row_size = p->down.stride * (p->across.input * channels * size + p->pitch) +
                       p->across.output * p->middle_stride;
    int64_t rows = p->depthwise->cpu->cache_size / 2 / row_size;
    return ulna_even_length(p->down.output, ulna_max(rows, 2), multiple);
}

/* Threads that share a band by rows each expand the rows on their border. */
static bool shares_by_channels(const ulna_bottleneck_schedule *p, int64_t threads) {
    return threads > p->images && !p->project &&
           ulna_panel_count(&p->depthwise->panels) >= threads &&
           (16 * p->shared_rows * (threads - 1) > p->down.input || p->down.output < 2 * threads);
}

static void share_out(ulna_bottleneck_schedule *p, const ulna_step_call *call) {
    int64_t pixels = p->images * p->down.output * p->across.output;
    double cycles = ulna_layer_cycles(p->depthwise, pixels);
    if (p->expand)
        cycles += ulna_layer_cycles(p->expand, p->images * p->down.input * p->across.input);
    if (p->project)
        cycles += ulna_layer_cycles(p->project, pixels);
    int64_t threads = ulna_cpu_threads_for(call, cycles);
    bool by_channels = shares_by_channels(p, threads);
    p->spaces = (ulna_workspaces){threads, ULNA_NOTE_SIZE};
    p->band_rows = choose_band_rows(p, by_channels || p->images % threads == 0 ? 1 : threads);
    p->bands = ulna_divide_up(p->down.output, p->band_rows);
    p->channel_parts = by_channels ? ulna_min(threads * (p->bands == 1 ? PARTS_PER_THREAD : 1),
                                              ulna_panel_count(&p->depthwise->panels))
                                   : 1;
    p->plane_rows =
        ulna_clamp(ulna_window_span(&p->down, p->band_rows), 1, ulna_max(p->down.input, 1));
    p->strip_rows = ulna_clamp(STRIP_SIZE / (p->across.output * p->pixel_size), 1, p->band_rows);
    p->strip_columns = p->across.output;
    p->is_slow = cycles / (double)(p->images * p->bands) > SLOW_BAND_CYCLES;
    if (p->is_slow) {
        p->strip_rows = 1;
        p->strip_columns = ulna_min(p->across.output, SLOW_STRIP_COLUMNS);
    }
}

static void reserve_memory(ulna_bottleneck_schedule *p, ulna_step_call *call) {
    int64_t *used = &p->spaces.size, band_pixels = p->band_rows * p->across.output;
    int64_t overrun = ULNA_PLANE_OVERRUN * p->across.stride * p->pixel_size;
    int64_t carried = p->expand && p->bands > 1 ? ulna_panel_count(&p->depthwise->panels) : 0;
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
    ulna_layer_chain_reshape(&p->chain, call,
                             bottleneck->expand ? bottleneck->expand : bottleneck->depthwise,
                             bottleneck->project ? bottleneck->project : bottleneck->depthwise);
    if (bottleneck->project) {
        p->project = p->chain.last;
        p->middle_stride = p->project->panels.run_k_groups * ULNA_K_GROUP_SIZE;
    }
    int64_t width = ulna_max(ulna_window_span(&p->across, p->across.output),
                             p->across.pad_before + p->across.input);
    if ((double)width * (double)(p->down.input + 1) * (double)g.output_channels > 0x1p40)
        return ulna_refuse_huge_window(call);
    const ulna_panels *panels = &p->depthwise->panels;
    p->pixel_size = panels->panel_columns * ulna_gemm_element_size(panels->gemm_type);
    p->strip_stride = panels->panel_columns * ULNA_K_GROUP_SIZE;
    p->pitch = width * p->pixel_size;
    p->shared_rows = ulna_clamp(ulna_window_span(&p->down, 1) - p->down.stride, 0, p->down.input);
    share_out(p, call);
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
    ulna_fill_grid(call->table, p->band_rows, p->across.output, p->across.output, 1);
    if (!p->expand)
        return;
    ulna_fill_grid(ulna_table_at(call->table, p->plane_table_offset), p->plane_rows,
                   p->pitch / p->pixel_size, p->across.input, 1);
    ulna_fill_region_table(&p->layout, ulna_table_at(call->table, p->region_table_offset));
}

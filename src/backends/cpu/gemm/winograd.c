#include "backends/cpu/gemm/winograd.h"

#include <string.h>

#include "backends/cpu/gemm/layer_step.h"
#include "backends/cpu/gemm/schedule.h"
#include "backends/cpu/gemm/winograd_block.h"
#include "backends/cpu/gemm/winograd_filters.h"

typedef struct winograd {
    const ulna_layer *layer;
    ulna_winograd_form form;
    const char *padding; /* one pixel */
    char *kept_filters;  /* or NULL */
} winograd;

typedef struct schedule {
    ulna_layer_step step;
    ulna_winograd_tiling tiling;
    ulna_winograd_workspace workspace;
    ulna_split split;
    ulna_workspaces spaces;
    bool is_plain; /* the shapes have turned out so small that `gemm` is quicker */
    ulna_gemm_schedule gemm;
} schedule;

/* The rows of the grid are tiles. Every task transforms the inputs of its own, which costs no more
 * than fetching them from the core that had done so would. */
static ulna_grid_work work_of(const ulna_layer *layer, const ulna_winograd_tiling *t) {
    const ulna_winograd_costs costs = ulna_winograd_costs_of(layer, t);
    const ulna_layer_costs plain = ulna_layer_costs_of(layer);
    const double growth = t->keeps_filters ? (double)(t->points * t->parts) /
                                                 (double)ulna_filters_taps(&layer->filters)
                                           : 1;
    return (ulna_grid_work){
        .sheets = 1,
        .rows = t->tiles,
        .columns = layer->panels.columns,
        .usual_rows = t->block_tiles,
        .least_rows = t->is_fused ? t->tiles : ULNA_LEAST_GEMM_ROWS,
        .column_grain = layer->panels.part_columns,
        .lanes = layer->panels.lanes,
        .cell = costs.result,
        .row = costs.input,
        /* A matrix for each point makes starting dearer than in a GEMM. */
        .column = costs.result + costs.filters,
        .weights = plain.weights * growth,
        .cached_columns = (int64_t)((double)plain.cached_columns / growth),
    };
}

static ulna_status reshape(ulna_step_call *call) {
    const winograd *w = call->compiled;
    const ulna_layer *layer = w->layer;
    schedule *p = call->state;
    const ulna_window_geometry g = ulna_layer_geometry(layer, call);
    const int64_t pixels = g.batch * g.axes[0].output * g.axes[1].output * g.axes[2].output;
    ulna_layer_step_reshape(&p->step, call, layer, layer);
    p->tiling = ulna_tile_for_winograd(layer, w->form.scheme, &g);
    p->is_plain =
        w->form.gemm_type != ULNA_GEMM_INT16 && ulna_has_too_few_tiles(layer, &p->tiling, pixels);
    if (p->is_plain) {
        ULNA_TRY(ulna_schedule_gemm(&p->gemm, p->step.last, g, NULL, call));
        call->scratch_size += (size_t)ulna_workspaces_size(&p->gemm.spaces, call);
        call->table_size = (size_t)p->gemm.table_size;
        return ULNA_OK;
    }
    const ulna_grid_work work = work_of(layer, &p->tiling);
    const double cycles = (double)work.rows * ((double)work.columns * work.cell + work.row) +
                          (double)work.columns * work.column;
    p->split = ulna_choose_split(&work, ulna_cpu_shares_for(call, cycles));
    p->spaces = (ulna_workspaces){p->split.shares, ULNA_NOTE_SIZE};
    p->workspace = ulna_lay_out_winograd(layer, &p->tiling, p->split.part_rows, &p->spaces.size);
    call->scratch_size += (size_t)ulna_workspaces_size(&p->spaces, call);
    return ULNA_OK;
}

static void fill_table(ulna_step_call *call) {
    const schedule *p = call->state;
    if (p->is_plain)
        ulna_fill_gemm_table(&p->gemm, call->table);
}

static ulna_status run(ulna_step_call *call) {
    const winograd *w = call->compiled;
    const schedule *p = call->state;
    ulna_winograd_run r = {p->step.last,
                           w->form,
                           w->padding,
                           w->kept_filters,
                           p->tiling,
                           p->workspace,
                           ulna_layer_step_begin(&p->step, call)};
    if (p->is_plain)
        ulna_run_gemm(&p->gemm, &r.operands, call->table, call);
    else
        ulna_run_split(&p->split, &p->spaces, call, r.operands.scratch, ulna_run_winograd_block,
                       &r);
    ulna_layer_step_end(&p->step, call);
    return ULNA_OK;
}

ulna_status ulna_add_winograd_step(ulna_cpu_compiler *compiler, ulna_layer *layer,
                                   ulna_winograd_scheme scheme) {
    static const char *const names[] = {
        [ULNA_WINOGRAD_2X2_OF_3X3] = "winograd2x2", [ULNA_WINOGRAD_4X4_OF_3X3] = "winograd4x4",
        [ULNA_WINOGRAD_4_OF_3] = "winograd4",       [ULNA_WINOGRAD_4_OF_4] = "winograd4",
        [ULNA_WINOGRAD_4_OF_5] = "winograd4",
    };
    const ulna_gemm_type gemm_type = ulna_winograd_gemm_type(layer);
    ulna_layer_use_gemm_type(layer, gemm_type);
    const ulna_conversion *input = &layer->conversion;
    const size_t pixel_size = (size_t)(layer->filters.channels * ulna_element_size(input->type));
    winograd *w = ulna_cpu_allocate(compiler, sizeof *w);
    char *padding = ulna_cpu_allocate(compiler, pixel_size);
    if (!w || !padding)
        return ulna_out_of_memory(compiler->error);
    *w = (winograd){layer,
                    {scheme, gemm_type, input->type, input->zero_point},
                    memset(padding, input->zero_point, pixel_size),
                    NULL};
    const ulna_window_geometry likely = ulna_likely_geometry(layer);
    const ulna_winograd_tiling tiling = ulna_tile_for_winograd(layer, scheme, &likely);
    layer->has_plain_panels = true;
    /* Threads can share only the columns of so few tiles, and so need more panels. */
    const int64_t panel_vectors = tiling.is_fused ? 2 : 0;
    /* Each tap must begin a K group, as any of floats does. */
    ULNA_TRY(ulna_layer_pack(layer, compiler, panel_vectors,
                             gemm_type != ULNA_GEMM_INT16 ? ulna_taps_per_run(layer) : 1));
    if (tiling.keeps_filters) {
        w->kept_filters = ulna_keep_filters(compiler, layer, &w->form, &tiling);
        if (!w->kept_filters)
            return ulna_out_of_memory(compiler->error);
    }
    return ulna_add_layer_step(compiler, (ulna_layer *[]){layer}, 1,
                               (ulna_step_desc){.kernel = names[scheme],
                                                .compiled = w,
                                                .state_size = sizeof(schedule),
                                                .reshape = reshape,
                                                .fill_table = fill_table,
                                                .run = run});
}

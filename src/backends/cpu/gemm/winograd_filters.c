#include "backends/cpu/gemm/winograd_filters.h"

#include "base/float_mode.h"

int64_t ulna_chunk_length(const ulna_winograd_tiling *t, ulna_chunk c) {
    return ulna_min(t->chunk_k_groups, t->k_groups - c.k_group);
}

ulna_chunk ulna_chunk_after(const ulna_layer *layer, const ulna_winograd_tiling *t, ulna_chunk c) {
    if (c.k_group + t->chunk_k_groups < t->k_groups)
        return (ulna_chunk){c.column, c.part, c.k_group + t->chunk_k_groups};
    if (c.part + 1 < t->parts)
        return (ulna_chunk){c.column, c.part + 1, 0};
    return (ulna_chunk){c.column + layer->panels.panel_columns, 0, 0};
}

ulna_chunk_taps ulna_taps_of_chunk(const ulna_layer *layer, const ulna_winograd_tiling *t,
                                   ulna_chunk c) {
    const int64_t row_size = ulna_panel_row_size(&layer->panels, c.column);
    const int64_t first_tap = c.part * t->part_taps, spacing = t->k_groups * row_size;
    char *panel = ulna_panel_at(&layer->panels, 0, c.column);
    return (ulna_chunk_taps){
        .matrices = {panel + first_tap * spacing + c.k_group * row_size, spacing},
        .count = ulna_min(ulna_filters_taps(&layer->filters) - first_tap, t->part_taps),
        .k_groups = ulna_chunk_length(t, c),
    };
}

void ulna_transform_chunk(const ulna_layer *layer, const ulna_winograd_form *form,
                          const ulna_winograd_tiling *t, ulna_chunk c, ulna_matrices target) {
    const ulna_chunk_taps taps = ulna_taps_of_chunk(layer, t, c);
    layer->kernels.winograd->transform_filters(
        form, taps.matrices, taps.count,
        taps.k_groups * ulna_panel_row_size(&layer->panels, c.column), target);
}

static int64_t kept_column_size(const ulna_winograd_tiling *t) {
    return t->points * t->parts * t->k_groups * t->lane_size;
}

ulna_matrices ulna_kept_filters_at(const ulna_layer *layer, const ulna_winograd_tiling *t,
                                   char *kept, int64_t column) {
    return (ulna_matrices){kept + column * kept_column_size(t),
                           t->parts * t->k_groups * ulna_panel_row_size(&layer->panels, column)};
}

char *ulna_keep_filters(const ulna_cpu_compiler *compiler, const ulna_layer *layer,
                        const ulna_winograd_form *form, const ulna_winograd_tiling *t) {
    const ulna_panels *panels = &layer->panels;
    const int64_t size = ulna_round_up(panels->columns, panels->lanes) * kept_column_size(t);
    char *kept = compiler->cpu->host->allocate_weights(compiler->host_compiler, (size_t)size);
    const ulna_float_mode usual = ulna_float_mode_flush();
    for (ulna_chunk c = {0}; kept && c.column < panels->columns;
         c = ulna_chunk_after(layer, t, c)) {
        ulna_matrices target = ulna_kept_filters_at(layer, t, kept, c.column);
        target.first += target.spacing / t->parts * c.part;
        ulna_transform_chunk(layer, form, t, c, target);
    }
    ulna_float_mode_restore(usual);
    return kept;
}

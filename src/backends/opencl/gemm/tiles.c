#include "backends/opencl/gemm/tiles.h"

#include <math.h>
#include <stdlib.h>

#include "backends/opencl/gemm/layout.h"

ocl_layout ocl_layout_of(const ocl_problem *problem, ocl_tile tile) {
    const uint8_t *t = tile.of;
    ocl_layout l = {t[0], t[1], t[2], t[3], t[4], t[5], t[6], .threads = t[2] * t[3] * t[4]};
    l.group_rows = l.rows * l.down;
    l.group_columns = 4 * l.vectors * l.across;
    l.groups[0] = ulna_divide_up(problem->rows, l.group_rows);
    l.groups[1] = ulna_divide_up(problem->columns, l.group_columns);
    l.groups[2] = problem->batches;
    return l;
}

static bool is_in_range(ocl_tile tile) {
    const bool is_staged = ocl_is_staged(tile);
    const ocl_tile largest = is_staged ? ocl_largest_staged_tile : ocl_largest_direct_tile;
    for (ocl_tile_field field = 0; field < OCL_TILE_STAGES; field++) {
        const int number = tile.of[field];
        const bool is_free = is_staged && field <= OCL_TILE_VECTORS;
        if (number == 0 || number > largest.of[field] || (!is_free && (number & (number - 1))))
            return false;
    }
    return tile.of[OCL_TILE_STAGES] != 1 && tile.of[OCL_TILE_STAGES] <= largest.of[OCL_TILE_STAGES];
}

ulna_status ocl_parse_tile(const char *text, ocl_tile *tile, ulna_error *error) {
    *tile = (ocl_tile){0};
    const char *rest = text;
    for (ocl_tile_field field = 0; field < OCL_TILE_FIELDS; field++) {
        char *end = NULL;
        const long number = strtol(rest, &end, 10);
        if (number <= 0 || number > UINT8_MAX)
            break;
        tile->of[field] = (uint8_t)number;
        if (*end == '\0' && is_in_range(*tile))
            return ULNA_OK;
        if (*end != ',')
            break;
        rest = end + 1;
    }
    return ulna_fail(error, ULNA_ERROR_ARGUMENT,
                     "a tile is six powers of two up to 8,4,32,64,64,8, or a staged one such as "
                     "6,3,8,16,1,2,3, not '%s'",
                     text);
}

bool ocl_tile_fits(const ocl_device *device, const ocl_problem *problem, ocl_tile tile) {
    return is_in_range(tile) &&
           (size_t)ocl_layout_of(problem, tile).threads <= device->group_limit &&
           (ocl_is_staged(tile) ? ocl_staged_tile_fits : ocl_direct_tile_fits)(device, problem,
                                                                               tile);
}

bool ocl_next_tile(const ocl_device *device, const ocl_problem *problem, ocl_tile *tile) {
    return (!ocl_is_staged(*tile) && ocl_next_direct_tile(device, problem, tile)) ||
           ocl_next_staged_tile(device, problem, tile);
}

double ocl_estimate(const ocl_device *device, const ocl_problem *problem, ocl_tile tile) {
    return (ocl_is_staged(tile) ? ocl_estimate_staged : ocl_estimate_direct)(device, problem, tile);
}

/* A CPU device gets one of two tiles, so that it has few programs to build. Any other needs these
 * only if no tile is worth considering. */
static ocl_tile simple_tile(const ocl_device *device, const ocl_problem *problem) {
    const ocl_tile usual =
        problem->rows < 4 ? (ocl_tile){{1, 1, 16, 1, 1, 1}} : (ocl_tile){{4, 2, 2, 8, 1, 1}};
    if (ocl_tile_fits(device, problem, usual))
        return usual;
    return problem->uses_tensor_cores
               ? (ocl_tile){{2, 1, WARP_ACROSS, WARP_DOWN, 1, 1,
                             problem->x_is_aligned && !problem->normalizes ? 0 : 2}}
               : (ocl_tile){{1, 1, 1, 1, 1, 1}};
}

ocl_tile ocl_default_tile(const ocl_device *device, const ocl_problem *problem) {
    ocl_tile best = simple_tile(device, problem);
    double least = INFINITY;
    for (ocl_tile tile = {0};
         !ocl_is_cpu_device(device) && ocl_next_tile(device, problem, &tile);) {
        /* On a mobile GPU, local memory is no quicker than the cache, or nearly so. */
        if (ocl_is_staged(tile) && device->shares_host_memory && !device->is_nvidia)
            break;
        double cycles = ocl_estimate(device, problem, tile);
        if (cycles < least) {
            least = cycles;
            best = tile;
        }
    }
    return best;
}

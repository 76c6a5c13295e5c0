#include "backends/opencl/gemm/tiles.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"

enum {
    WARP = 32,
    VECTOR_SIZE = 16,
    /* On tensor cores, a warp's threads are arranged in this shape. */
    WARP_ACROSS = 4,
    WARP_DOWN = 8,
};

/* What a tile may ask for. Mobile GPUs have fewer registers, and allow large work groups only to
 * kernels that use few. On NVIDIA's, a group must fit a compute unit's register file. */
enum {
    MOBILE_MAX_THREADS = 128,
    MOBILE_MAX_REGISTERS = 80,
    NVIDIA_MAX_THREADS = 512,
    NVIDIA_MAX_REGISTERS = 224,
    NVIDIA_SMALL_GROUP = 256, /* the threads of a larger group get half as many registers */
};

/* The cost model, in cycles. Its costs were fitted to MobileNetV2's and ResNet-50's layers on an
 * H100, and the rest describes that card. */
enum {
    SCHEDULERS_PER_UNIT = 4, /* each issues one warp's instruction in a cycle */
    REGISTERS_PER_UNIT = 65536,
    OTHER_REGISTERS = 24,       /* of a thread, for addresses and counters */
    TENSOR_CORE_SLOT_COST = 12, /* to update one float4 of sums with a K block */
    MATRIX_ADDRESS_COST = 2,
    WINDOW_ADDRESS_COST = 10,    /* to find a tap... */
    WINDOW_ROW_ADDRESS_COST = 8, /* ...and to check it against the padding for each row */
    EPILOGUE_SLOT_COST = 40,
    THREAD_START_COST = 50,
    MIN_LINES_PER_LOAD = 4, /* a warp's load costs at least as much as this many cache lines */
    TENSOR_CORE_W_LINES = 8,
    VECTORS_PER_LINE = 8,
    LINES_PER_CYCLE = 3,
    L2_BYTES_PER_CYCLE = 160,
    STORE_COST_PER_LINE = 8,
    LOAD_LATENCY = 300,
    SLICE_SUM_COST = 15, /* to add one more slice's sums from local memory */
};

static const ocl_tile largest = {{8, 4, 32, 64, 64, 8}};

/* A tile, and what follows from it for one problem. */
typedef struct layout {
    int rows, vectors, across, down, split, unroll;
    int threads;
    int64_t iterations; /* of each thread's loop */
    int64_t groups[3];
} layout;

static layout layout_of(const ocl_problem *p, ocl_tile tile) {
    const uint8_t *t = tile.of;
    layout l = {t[0], t[1], t[2], t[3], t[4], t[5], .threads = t[2] * t[3] * t[4]};
    l.iterations =
        ulna_divide_up(p->depth / p->k_block, l.split * (p->uses_tensor_cores ? WARP_ACROSS : 1));
    l.groups[0] = ulna_divide_up(p->rows, l.rows * l.down);
    l.groups[1] = ulna_divide_up(p->columns, 4 * l.vectors * l.across);
    l.groups[2] = p->batches;
    return l;
}

static bool is_in_range(long number, ocl_tile_field field) {
    return number > 0 && number <= largest.of[field] && (number & (number - 1)) == 0;
}

ulna_status ocl_parse_tile(const char *text, ocl_tile *tile, ulna_error *error) {
    const char *rest = text;
    for (ocl_tile_field field = 0; field < OCL_TILE_FIELDS; field++) {
        char *end = NULL;
        long number = strtol(rest, &end, 10);
        if (!is_in_range(number, field) || *end != (field + 1 < OCL_TILE_FIELDS ? ',' : '\0'))
            return ulna_fail(error, ULNA_ERROR_ARGUMENT,
                             "a tile is six powers of two up to 8,4,32,64,64,8, not '%s'", text);
        tile->of[field] = (uint8_t)number;
        rest = end + 1;
    }
    return ULNA_OK;
}

bool ocl_tile_fits(const ocl_device *device, const ocl_problem *problem, ocl_tile tile) {
    for (ocl_tile_field field = 0; field < OCL_TILE_FIELDS; field++)
        if (!is_in_range(tile.of[field], field))
            return false;
    layout l = layout_of(problem, tile);
    if (problem->uses_tensor_cores && (l.across != WARP_ACROSS || l.down < WARP_DOWN || l.rows < 2))
        return false;
    return (size_t)l.threads <= device->group_limit &&
           (l.split == 1 ||
            (cl_ulong)l.threads * l.rows * l.vectors * VECTOR_SIZE <= device->local_size);
}

/* The 32-bit registers that a thread needs for its sums, and for the loads of its unrolled
 * iterations. */
static int registers_of(const ocl_problem *p, const layout *l) {
    int loads = l->rows + l->vectors * (p->uses_tensor_cores ? 2 : p->k_block * p->w_size / 4.0);
    return 4 * (l->rows * l->vectors + l->unroll * loads);
}

static bool is_sensible(const ocl_device *device, const ocl_problem *p, ocl_tile tile) {
    layout l = layout_of(p, tile);
    int most_threads = device->is_nvidia ? NVIDIA_MAX_THREADS : MOBILE_MAX_THREADS;
    int most_registers = !device->is_nvidia               ? MOBILE_MAX_REGISTERS
                         : l.threads > NVIDIA_SMALL_GROUP ? NVIDIA_MAX_REGISTERS / 2
                                                          : NVIDIA_MAX_REGISTERS;
    int fewest_rows = p->uses_tensor_cores ? 2 * WARP_DOWN : 1;
    bool is_smallest = l.threads <= WARP;
    return (l.threads >= WARP || (size_t)l.threads * 2 > device->group_limit) &&
           l.threads <= most_threads && registers_of(p, &l) <= most_registers &&
           (l.rows * l.down < 2 * ulna_max(p->rows, fewest_rows)) &&
           (l.vectors * l.across * 4 < 2 * p->columns || (is_smallest && l.vectors == 1)) &&
           (l.split == 1 || l.iterations > 1 || l.split * p->k_block < 2 * p->depth) &&
           l.unroll < 2 * ulna_max(l.iterations, 1) && ocl_tile_fits(device, p, tile);
}

bool ocl_next_tile(const ocl_device *device, const ocl_problem *problem, ocl_tile *tile) {
    if (tile->of[0] == 0) {
        memset(tile->of, 1, sizeof tile->of);
        if (is_sensible(device, problem, *tile))
            return true;
    }
    do {
        int field = OCL_TILE_FIELDS - 1;
        for (; field >= 0 && tile->of[field] == largest.of[field]; field--)
            tile->of[field] = 1;
        if (field < 0)
            return false;
        tile->of[field] *= 2;
    } while (!is_sensible(device, problem, *tile));
    return true;
}

double ocl_estimate(const ocl_device *device, const ocl_problem *p, ocl_tile tile) {
    layout l = layout_of(p, tile);
    double groups = (double)(l.groups[0] * l.groups[1] * l.groups[2]);
    double groups_per_unit = ceil(groups / (double)ulna_max(device->compute_units, 1));
    double warps = groups_per_unit * l.threads / WARP, iterations = (double)l.iterations;
    double slots = l.rows * l.vectors;

    /* The instructions of one iteration, and the cache lines that a warp's loads touch in it. */
    double x_loads = l.rows * (p->x_is_aligned ? 1 : p->k_block);
    double w_loads = l.vectors * (p->uses_tensor_cores ? 2 : p->k_block);
    double sums = slots * (p->uses_tensor_cores ? TENSOR_CORE_SLOT_COST : 4 * p->k_block);
    double addressing =
        p->taps > 1 ? WINDOW_ADDRESS_COST + WINDOW_ROW_ADDRESS_COST * l.rows : MATRIX_ADDRESS_COST;
    double x_lines = fmin(l.down, (double)WARP / l.across);
    double w_lines = p->uses_tensor_cores ? TENSOR_CORE_W_LINES
                                          : fmax((double)WARP / (l.across * l.down), 1) *
                                                ceil((double)l.across / VECTORS_PER_LINE);

    double issuing = fmax(warps / SCHEDULERS_PER_UNIT, 1) *
                     (iterations * (sums + x_loads + w_loads + addressing) +
                      EPILOGUE_SLOT_COST * slots + THREAD_START_COST);
    double loading = warps * iterations *
                     (x_loads * fmax(x_lines, MIN_LINES_PER_LOAD) +
                      w_loads * fmax(w_lines, MIN_LINES_PER_LOAD)) /
                     LINES_PER_CYCLE;
    double fetching = groups_per_unit * p->depth *
                      (l.rows * l.down * p->x_size + 4 * l.vectors * l.across * p->w_size) /
                      L2_BYTES_PER_CYCLE;
    double storing = STORE_COST_PER_LINE * warps * slots / l.split * x_lines;
    double waves =
        ceil(warps * WARP * (registers_of(p, &l) + OTHER_REGISTERS) / REGISTERS_PER_UNIT);
    double waiting = waves * (LOAD_LATENCY * (ceil(iterations / l.unroll) + iterations) +
                              SLICE_SUM_COST * (l.split - 1));
    return issuing + loading + fetching + storing + waiting;
}

ocl_tile ocl_default_tile(const ocl_device *device, const ocl_problem *problem) {
    /* A CPU device gets one of two tiles, so that it has few programs to build. */
    ocl_tile best =
        problem->rows < 4 ? (ocl_tile){{1, 1, 16, 1, 1, 1}} : (ocl_tile){{4, 2, 2, 8, 1, 1}};
    if (!ocl_tile_fits(device, problem, best))
        best = problem->uses_tensor_cores ? (ocl_tile){{2, 1, WARP_ACROSS, WARP_DOWN, 1, 1}}
                                          : (ocl_tile){{1, 1, 1, 1, 1, 1}};
    double least = INFINITY;
    for (ocl_tile tile = {0};
         !ocl_is_cpu_device(device) && ocl_next_tile(device, problem, &tile);) {
        double cycles = ocl_estimate(device, problem, tile);
        if (cycles < least) {
            least = cycles;
            best = tile;
        }
    }
    return best;
}

void ocl_apply_tile(ocl_launch *launch, const ocl_problem *problem, ocl_tile tile) {
    layout l = layout_of(problem, tile);
    snprintf(launch->tuned_definitions, sizeof launch->tuned_definitions,
             "#define TILE_ROWS %d\n#define TILE_VECTORS %d\n#define THREADS_ACROSS %d\n"
             "#define THREADS_DOWN %d\n#define SPLIT %d\n#define UNROLL %d\n#define THREADS %d\n",
             l.rows, l.vectors, l.across, l.down, l.split, l.unroll, l.threads);
    launch->local[0] = (size_t)l.threads;
    for (int i = 0; i < 3; i++)
        launch->global[i] = (size_t)l.groups[i] * launch->local[i];
}

/* The tiles of kernels/gemm.cl: which are worth considering, and what they cost. */
#include <math.h>
#include <string.h>

#include "backends/opencl/gemm/layout.h"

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
    START_COST = 4000,
    OWN_PROGRAM_COST = 8000, /* what it must gain, since a staged tile would share a program */
};

/* Of generated layers' times to these estimates, which makes them comparable with staged tiles'. */
#define MEASURED_RATIO 1.5

const ocl_tile ocl_largest_direct_tile = {{8, 4, 32, 64, 64, 8, 0}};

/* Of each thread's loop. */
static int64_t iterations_of(const ocl_problem *p, const ocl_layout *l) {
    return ulna_divide_up(p->depth / p->k_block,
                          l->split * (p->uses_tensor_cores ? WARP_ACROSS : 1));
}

bool ocl_direct_tile_fits(const ocl_device *device, const ocl_problem *problem, ocl_tile tile) {
    ocl_layout l = ocl_layout_of(problem, tile);
    if (problem->uses_tensor_cores && (l.across != WARP_ACROSS || l.down < WARP_DOWN ||
                                       l.rows < 2 || !problem->x_is_aligned || problem->normalizes))
        return false;
    return l.split == 1 ||
           (cl_ulong)l.threads * l.rows * l.vectors * VECTOR_SIZE <= device->local_size;
}

/* The 32-bit registers that a thread needs for its sums, and for the loads of its unrolled
 * iterations. */
static int registers_of(const ocl_problem *p, const ocl_layout *l) {
    int loads = l->rows + l->vectors * (p->uses_tensor_cores ? 2 : p->k_block * p->w_size / 4.0);
    return 4 * (l->rows * l->vectors + l->unroll * loads);
}

static bool is_sensible(const ocl_device *device, const ocl_problem *p, ocl_tile tile) {
    ocl_layout l = ocl_layout_of(p, tile);
    int most_threads = device->is_nvidia ? NVIDIA_MAX_THREADS : MOBILE_MAX_THREADS;
    int most_registers = !device->is_nvidia               ? MOBILE_MAX_REGISTERS
                         : l.threads > NVIDIA_SMALL_GROUP ? NVIDIA_MAX_REGISTERS / 2
                                                          : NVIDIA_MAX_REGISTERS;
    int fewest_rows = p->uses_tensor_cores ? 2 * WARP_DOWN : 1;
    int64_t iterations = iterations_of(p, &l);
    bool is_smallest = l.threads <= WARP;
    return (l.threads >= WARP || (size_t)l.threads * 2 > device->group_limit) &&
           l.threads <= most_threads && registers_of(p, &l) <= most_registers &&
           (l.rows * l.down < 2 * ulna_max(p->rows, fewest_rows)) &&
           (l.vectors * l.across * 4 < 2 * p->columns || (is_smallest && l.vectors == 1)) &&
           (l.split == 1 || iterations > 1 || l.split * p->k_block < 2 * p->depth) &&
           l.unroll < 2 * ulna_max(iterations, 1) && ocl_tile_fits(device, p, tile);
}

bool ocl_next_direct_tile(const ocl_device *device, const ocl_problem *problem, ocl_tile *tile) {
    if (tile->of[0] == 0) {
        memset(tile->of, 1, OCL_TILE_STAGES);
        if (is_sensible(device, problem, *tile))
            return true;
    }
    do {
        int field = OCL_TILE_UNROLL;
        for (; field >= 0 && tile->of[field] == ocl_largest_direct_tile.of[field]; field--)
            tile->of[field] = 1;
        if (field < 0)
            return false;
        tile->of[field] *= 2;
    } while (!is_sensible(device, problem, *tile));
    return true;
}

double ocl_estimate_direct(const ocl_device *device, const ocl_problem *p, ocl_tile tile) {
    ocl_layout l = ocl_layout_of(p, tile);
    double groups = (double)(l.groups[0] * l.groups[1] * l.groups[2]);
    double groups_per_unit = ceil(groups / (double)ulna_max(device->compute_units, 1));
    double warps = groups_per_unit * l.threads / WARP, iterations = (double)iterations_of(p, &l);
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
    return START_COST + OWN_PROGRAM_COST +
           MEASURED_RATIO * (issuing + loading + fetching + storing + waiting);
}

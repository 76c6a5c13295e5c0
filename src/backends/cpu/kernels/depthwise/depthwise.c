/* Depthwise convolution of f32 or f16, along the rows of the plane. */
#include "backends/cpu/kernels/depthwise/depthwise.h"
#include "backends/cpu/kernels/gemm/sums.h"

#if defined(__ARM_NEON) && REGISTERS == 32
#define CAN_SLIDE
#include "backends/cpu/kernels/depthwise/sliding.h"
#define ROW_GRAIN 2
#else
#define ROW_GRAIN 1
#endif

enum {
    PIXEL_SIZE = PLANE_VECTORS * VECTOR_SIZE,
    MAX_WIDTH = ULNA_PLANE_OVERRUN + 1, /* outputs in a tile: enough sums to hide the latency */
    MAX_TAPS = 7,                       /* in a row of the widest tuned window */
};

/* The size, stride and dilation of the horizontal windows that get code of their own. */
#define FOR_EACH_TUNED_WINDOW(X)                                                                   \
    X(3, 1, 1) X(3, 2, 1) X(3, 1, 2) X(5, 1, 1) X(5, 2, 1) X(5, 1, 2) X(7, 1, 1) X(7, 2, 1)

/* Holds a row of taps in registers, and loads each pixel once for all outputs that it serves. */
INLINE void add_tuned_row(vsums *sums, const char *pixels, const char *weights, int64_t tap_size,
                          ulna_plane_window window, int width) {
    vk_groups taps[MAX_TAPS];
    UNROLLED
    for (int tap = 0; tap < window.size; tap++)
        taps[tap] = vload_vector(weights + tap * tap_size);
    const int span = (int)((width - 1) * window.stride + (window.size - 1) * window.dilation + 1);
    UNROLLED
    for (int x = 0; x < span; x++) {
        vk_groups pixel = vload_vector(pixels + x * PIXEL_SIZE);
        UNROLLED
        for (int tap = 0; tap < window.size; tap++) {
            int64_t reach = x - tap * window.dilation, output = reach / window.stride;
            if (reach >= 0 && reach % window.stride == 0 && output < width)
                sums[output] = vmultiply_add(sums[output], pixel, taps[tap]);
        }
    }
}

INLINE void add_any_row(vsums *sums, const char *pixels, const char *weights, int64_t tap_size,
                        ulna_plane_window window, int width) {
    for (int64_t tap = 0; tap < window.size; tap++) {
        vk_groups weight = vload_vector(weights + tap * tap_size);
        const char *pixel = pixels + tap * window.dilation * PIXEL_SIZE;
        UNROLLED
        for (int x = 0; x < width; x++, pixel += window.stride * PIXEL_SIZE)
            sums[x] = vmultiply_add(sums[x], vload_vector(pixel), weight);
    }
}

INLINE void store_sums(vsums *sums, char *output, int64_t stride, int64_t count,
                       const ulna_bounds *bounds, int lanes, int width) {
    if (bounds) {
        const vreal low = vsplat_real(bounds->low), high = vsplat_real(bounds->high);
        UNROLLED
        for (int x = 0; x < width; x++)
            sums[x] = vclamp_real(sums[x], low, high);
    }
    UNROLLED
    for (int x = 0; x < width; x++, output = opaque(output + stride))
        if (count >= width || x < count)
            vstore_reals(output, sums[x], REAL_TYPE, lanes);
}

/* The rows of the window that one row of output takes. */
typedef struct tap_rows {
    const char *pixels, *weights;
    int64_t count;
} tap_rows;

INLINE void convolve_row(const ulna_depthwise_job *job, tap_rows taps, char *output,
                         ulna_plane_window across, bool is_tuned, int width) {
    const int64_t tap_size = job->vectors * VECTOR_SIZE,
                  row_stride = job->down.dilation * job->pitch;
    const int64_t columns = job->columns, stride = job->output_stride;
    for (int64_t offset = 0; offset < tap_size; offset += VECTOR_SIZE) {
        vsums start = (vsums)vload_vector((const char *)job->start + offset);
        const bool spares = CAN_SPARE_LANES && offset + VECTOR_SIZE == tap_size;
        const int lanes = SUM_LANES - (spares ? (int)job->spare_lanes : 0);
        for (int64_t first = 0; first < columns; first += width) {
            vsums sums[MAX_WIDTH];
            UNROLLED
            for (int x = 0; x < width; x++)
                sums[x] = start;
            const char *pixels = taps.pixels + first * across.stride * PIXEL_SIZE + offset;
            const char *weights = taps.weights + offset;
            for (int64_t row = 0; row < taps.count; row++) {
                if (is_tuned)
                    add_tuned_row(sums, pixels, weights, tap_size, across, width);
                else
                    add_any_row(sums, pixels, weights, tap_size, across, width);
                pixels += row_stride;
                weights += across.size * tap_size;
            }
            store_sums(sums, output + first * stride + offset, stride, columns - first, job->bounds,
                       lanes, width);
        }
    }
}

INLINE tap_rows rows_in_plane(const ulna_depthwise_job *job, int64_t top) {
    tap_rows taps = {job->plane, job->weights, job->down.size};
    for (; taps.count > 0 && top < 0; taps.count--, top += job->down.dilation)
        taps.weights += job->across.size * job->vectors * VECTOR_SIZE;
    while (taps.count > 0 && top + (taps.count - 1) * job->down.dilation >= job->plane_rows)
        taps.count--;
    taps.pixels += taps.count > 0 ? top * job->pitch : 0;
    return taps;
}

INLINE void convolve_rows(const ulna_depthwise_job *job, ulna_plane_window across, bool is_tuned,
                          int width) {
    for (int64_t y = 0; y < job->rows; y++)
        convolve_row(job, rows_in_plane(job, job->top + y * job->down.stride),
                     job->output + y * job->columns * job->output_stride, across, is_tuned, width);
}

INLINE void convolve_in_tiles(const ulna_depthwise_job *job, ulna_plane_window across,
                              bool is_tuned) {
    /* A row is cut into tiles of equal width. Only common windows are worth code for widths of 6
     * and 7. */
    int64_t width = ulna_divide_up(job->columns, ulna_divide_up(job->columns, MAX_WIDTH));
    bool is_common = is_tuned && across.dilation == 1 && across.size < MAX_TAPS;
    if (width <= 4)
        convolve_rows(job, across, is_tuned, 4);
    else if (width <= 6 && is_common)
        convolve_rows(job, across, is_tuned, 6);
    else if (width == 7 && is_common)
        convolve_rows(job, across, is_tuned, 7);
    else
        convolve_rows(job, across, is_tuned, MAX_WIDTH);
}

static void convolve(const ulna_depthwise_job *job) {
#if defined(CAN_SLIDE)
    if (try_sliding(job))
        return;
#endif
    const ulna_plane_window across = job->across;
#define TRY_WINDOW(taps, spacing, gap)                                                             \
    if (across.size == (taps) && across.stride == (spacing) && across.dilation == (gap)) {         \
        convolve_in_tiles(job, (ulna_plane_window){taps, spacing, gap}, true);                     \
        return;                                                                                    \
    }
    FOR_EACH_TUNED_WINDOW(TRY_WINDOW)
    convolve_in_tiles(job, across, false);
}

_Static_assert(ULNA_CHANNEL_TILE == PLANE_VECTORS * SUM_LANES, "the kernel list has another tile");

const ulna_depthwise_kernels ULNA_KERNELS(depthwise) = {PLANE_VECTORS, ROW_GRAIN, convolve};

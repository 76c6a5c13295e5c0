/* Depthwise convolution with int8 dot products. A tile walks down the plane, and each of its K
 * groups holds a channel's last four rows, so one instruction does a column of the window. */
#include "backends/cpu/kernels/depthwise/depthwise.h"
#include "backends/cpu/kernels/gemm/requantize.h"
#include "backends/cpu/kernels/gemm/sums.h"

#if defined(__aarch64__)
#include "backends/cpu/kernels/depthwise/zipped.h"
#endif

enum {
    PIXEL_SIZE = VECTOR_SIZE, /* which holds the channels of four vectors of sums */
    GROUP = 4,                /* outputs that are narrowed together */
    MAX_SPAN = 16,            /* input columns under the widest tile */
    MAX_K_GROUPS = 2,         /* for the 7 rows of the tallest window */
};

typedef struct tiling {
    int size, stride, width;
} tiling;

/* For each input column, its latest rows. The newest is in the lowest byte of the first K group. */
typedef vint recent_rows[MAX_SPAN][MAX_K_GROUPS];

INLINE int k_groups_of(tiling t) {
    return (t.size + 3) / 4;
}

INLINE void shift_in_row(recent_rows recent, const char *pixels, tiling t) {
    UNROLLED
    for (int x = 0; x < (t.width - 1) * t.stride + t.size; x++) {
        vuint older = t.size > 5 ? (vuint)recent[x][1] << 8 : (vuint){0};
        recent[x][1] = (vint)(older | (vuint)recent[x][0] >> 24);
        recent[x][0] = vshift_in_bytes(recent[x][0], pixels + x * PIXEL_SIZE);
    }
}

INLINE void sum_group(vint sums[GROUP], recent_rows recent, int first, const char *weights,
                      int64_t tap_size, tiling t) {
    UNROLLED
    for (int tap = 0; tap < t.size * k_groups_of(t); tap++) {
        vint weight = vload_vector(weights + tap * tap_size);
        int column = tap / k_groups_of(t), k_group = tap % k_groups_of(t);
        UNROLLED
        for (int i = 0; i < GROUP; i++)
            sums[i] =
                vmultiply_add(sums[i], recent[(first + i) * t.stride + column][k_group], weight);
    }
}

INLINE void store_narrowed(vint sums[GROUP], scaling by, narrowing to, char *output, int64_t stride,
                           int64_t count) {
    UNROLLED
    for (int i = 0; i < GROUP; i++)
        sums[i] = vrescale(sums[i], by);
    vuint8 results = vnarrow(sums, to);
    UNROLLED
    for (int i = 0; i < GROUP; i++)
        if (i < count)
            vstore_quarters(output + i * stride, results, i, 1);
}

INLINE void store_sums(const vint sums[GROUP], char *output, int64_t stride, int64_t count) {
    UNROLLED
    for (int i = 0; i < GROUP; i++)
        if (i < count)
            vstore_int32(output + i * stride, sums[i], LANES);
}

/* One vector of channels, for all rows of the outputs from column `first` on. */
INLINE void convolve_tile(const ulna_depthwise_job *job, const char *padding, int64_t first,
                          int64_t vector, tiling t) {
    const ulna_requantization *how = job->requantization;
    const scaling by = how ? scaling_at(how, vector * LANES) : (scaling){0};
    const narrowing to = how ? narrowing_of(how) : (narrowing){0};
    const vint start = vload_vector((const char *)job->start + vector * VECTOR_SIZE);
    const char *weights = job->weights + vector * VECTOR_SIZE;
    const char *plane = job->plane + first * t.stride * PIXEL_SIZE + vector * LANES;
    const int64_t tap_size = job->vectors * VECTOR_SIZE, pitch = job->pitch;
    const int64_t stride = job->output_stride, columns = job->columns, height = job->plane_rows;
    const int64_t last_row = job->top + (job->rows - 1) * t.stride + t.size - 1;
    char *output = job->output + first * stride + vector * (how ? LANES : VECTOR_SIZE);

    recent_rows recent = {0};
    for (int64_t row = job->top, due = row + t.size - 1; row <= last_row; row++) {
        shift_in_row(recent, (uint64_t)row < (uint64_t)height ? plane + row * pitch : padding, t);
        if (row < due)
            continue;
        UNROLLED
        for (int x = 0; x < t.width; x += GROUP) {
            if (x > 0 && first + x >= columns)
                break;
            vint sums[GROUP] = {start, start, start, start};
            sum_group(sums, recent, x, weights, tap_size, t);
            if (how)
                store_narrowed(sums, by, to, output + x * stride, stride, columns - first - x);
            else
                store_sums(sums, output + x * stride, stride, columns - first - x);
        }
        due += t.stride;
        output += columns * stride;
    }
}

INLINE void convolve_in_tiles(const ulna_depthwise_job *job, const char *padding, tiling t) {
    for (int64_t first = 0; first < job->columns; first += t.width)
        for (int64_t vector = 0; vector < job->vectors; vector++)
            convolve_tile(job, padding, first, vector, t);
}

static void convolve(const ulna_depthwise_job *job) {
    char padding[MAX_SPAN * PIXEL_SIZE];
    memset(padding, job->padding, sizeof padding);
#if defined(__aarch64__)
    if (try_zipped(job, padding))
        return;
#endif
    const bool is_strided = job->across.stride > 1;
    if (job->across.size == 3 && !is_strided)
        convolve_in_tiles(job, padding, (tiling){3, 1, REGISTERS / 4});
    else if (job->across.size == 3)
        convolve_in_tiles(job, padding, (tiling){3, 2, GROUP});
    else if (job->across.size == 5 && !is_strided)
        convolve_in_tiles(job, padding, (tiling){5, 1, GROUP});
    else if (job->across.size == 5)
        convolve_in_tiles(job, padding, (tiling){5, 2, GROUP});
    else
        convolve_in_tiles(job, padding, (tiling){7, 1, GROUP});
}

_Static_assert(PIXEL_SIZE == ULNA_CHANNEL_TILE, "the kernel list has another tile");

const ulna_depthwise_kernels ULNA_KERNELS(depthwise) = {PIXEL_SIZE / LANES, 1, convolve};

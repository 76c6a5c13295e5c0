#include "backends/cpu/kernels/planar_conv.h"

#include "backends/cpu/kernels/functions.h"
#include "backends/cpu/kernels/loops.h"

enum {
    VECTORS = 4,                     /* of pixels in a tile */
    MAX_HEIGHT = REGISTERS * 3 / 16, /* output channels whose sums fit in registers */
};

static void separate_pairs(float *lines, int64_t line_stride, const float *pixels, int64_t count) {
    for (int64_t i = 0; i < count; i += LANES / 2) {
        vpair pairs = (vpair)vload_int32(pixels + 2 * i, LANES);
        vhalf_uint first = __builtin_convertvector(pairs, vhalf_uint);
        vhalf_uint second = __builtin_convertvector(pairs >> 32, vhalf_uint);
        memcpy(lines + i, &first, sizeof first);
        memcpy(lines + line_stride + i, &second, sizeof second);
    }
}

static void separate(float *lines, int64_t line_stride, const float *pixels, int64_t count,
                     int64_t width) {
    if (width == 1) {
        memcpy(lines, pixels, (size_t)count * sizeof(float));
        return;
    }
    if (width == 2) {
        separate_pairs(lines, line_stride, pixels, count);
        return;
    }
    for (int64_t i = 0; i < count; i += LANES) {
        for (int64_t line = 0; line < width; line += LANES) {
            vint block[LANES];
            UNROLLED
            for (int j = 0; j < LANES; j++)
                block[j] = vload_int32(pixels + (i + j) * width + line, LANES);
            vtranspose(block);
            UNROLLED
            for (int j = 0; j < LANES; j++)
                if (line + j < width)
                    vstore_int32(lines + (line + j) * line_stride + i, block[j], LANES);
        }
    }
}

/* Vectors of pixels, which may be from different rows. */
typedef struct tile {
    const float *planes[VECTORS];
    float *output[VECTORS];
    int pixels[VECTORS];
    vfloat sums[VECTORS][ULNA_MAX_PLANAR_CONV_COLUMNS];
} tile;

#define FOR_EACH_SUM(vector, column)                                                               \
    UNROLLED for (int vector = 0; vector < VECTORS; vector++)                                      \
        UNROLLED for (int column = 0; column < height; column++)

INLINE void sum_columns(tile *t, const ulna_planar_conv_job *job, int64_t first, int height) {
    vfloat sums[VECTORS][MAX_HEIGHT];
    FOR_EACH_SUM (v, c)
        sums[v][c] = vsplat(((const float *)job->epilogue->start)[first + c]);
    const float *weights = job->weights + first;
    for (int64_t tap = 0; tap < job->taps; tap++, weights += job->columns) {
        const int64_t offset = job->offsets[tap];
        FOR_EACH_SUM (v, c)
            sums[v][c] =
                vdot_f32(sums[v][c], vload(t->planes[v] + offset, LANES), vsplat(weights[c]));
    }
    FOR_EACH_SUM (v, c)
        t->sums[v][first + c] = sums[v][c];
}

static void sum_tile(tile *t, const ulna_planar_conv_job *job) {
    int64_t first = 0;
    for (int64_t parts = ulna_divide_up(job->columns, MAX_HEIGHT); parts > 0; parts--) {
        const int64_t count = (uint32_t)(job->columns - first) / (uint32_t)parts;
        UNROLLED
        for (int height = 1; height <= MAX_HEIGHT; height++)
            if (count == height)
                sum_columns(t, job, first, height);
        first += count;
    }
}

static void activate(tile *t, const ulna_planar_conv_job *job) {
    const ulna_epilogue e = *job->epilogue;
    for (int64_t c = 0; c < job->columns; c++) {
        const vfloat alpha = vsplat(e.slopes ? e.slopes[c] : e.activation.alpha);
        for (int v = 0; v < VECTORS; v++)
            t->sums[v][c] = vclamp(
                vactivate(e.activation.kind, t->sums[v][c], alpha, vsplat(e.activation.beta)),
                vsplat(e.bounds.low), vsplat(e.bounds.high));
    }
}

/* Gives each pixel `count` of its columns. Up to `spilling_end` it stores `spill` of them, which
 * needs no mask, and later stores overwrite the excess. */
INLINE void store_columns(float *output, int64_t stride, int pixels, const vfloat *sums, int count,
                          int64_t spilling_end, int spill) {
    vint block[LANES];
    UNROLLED
    for (int i = 0; i < LANES; i++)
        block[i] = i < spill ? (vint)sums[i < count ? i : 0] : (vint){0};
    vtranspose(block);
    UNROLLED
    for (int i = 0; i < LANES; i++) {
        if (i * stride + spill <= spilling_end)
            memcpy(output + i * stride, &block[i], (size_t)spill * sizeof(float));
        else if (i < pixels)
            vstore_int32(output + i * stride, block[i], count);
    }
}

static void store_run(float *output, int64_t stride, int pixels, const vfloat *sums,
                      int64_t length) {
    const int64_t end = stride == length ? pixels * stride : 0;
    if (stride == 1) {
        vstore(output, sums[0], pixels);
    } else if (length <= LANES / 2) {
        store_columns(output, stride, pixels, sums, (int)length, end, LANES / 2);
    } else {
        for (int64_t first = (length - 1) / LANES * LANES; first >= 0; first -= LANES)
            store_columns(output + first, stride, pixels, sums + first, lanes_at(first, length),
                          end - first, LANES);
    }
}

static void write_tile(tile *t, int vectors, const ulna_planar_conv_job *job) {
    for (int v = vectors; v < VECTORS; v++)
        t->planes[v] = t->planes[0];
    sum_tile(t, job);
    activate(t, job);
    for (int v = 0; v < vectors; v++)
        for (int64_t run = 0; run * job->run_length < job->columns; run++)
            store_run(t->output[v] + job->runs[run], job->output_pixel_stride, t->pixels[v],
                      t->sums[v] + run * job->run_length, job->run_length);
}

static void convolve(const ulna_planar_conv_job *job) {
    tile t;
    int vectors = 0;
    for (int64_t row = 0; row < job->rows; row++) {
        for (int64_t pixel = 0; pixel < job->pixels; pixel += LANES) {
            t.planes[vectors] = job->planes + row * job->row_stride + pixel;
            t.output[vectors] =
                job->output + row * job->output_row_stride + pixel * job->output_pixel_stride;
            t.pixels[vectors++] = lanes_at(pixel, job->pixels);
            if (vectors == VECTORS) {
                write_tile(&t, vectors, job);
                vectors = 0;
            }
        }
    }
    if (vectors > 0)
        write_tile(&t, vectors, job);
}

const ulna_planar_conv_kernels ULNA_KERNELS(planar_conv) = {LANES, separate, convolve};

#include "backends/cpu/kernels/rescale.h"

#include "backends/cpu/kernels/vector.h"

/* Even and odd lanes are computed separately, in 64 bits. A bias keeps every value positive, since
 * few instruction sets have an arithmetic right shift of 64-bit lanes. */
typedef uint64_t vwide __attribute__((vector_size(VECTOR_SIZE)));

typedef struct factors {
    vwide multiplier, shift;
    vwide start, end;
    vwide nudge; /* what double rounding adds more for an x that is not negative */
} factors;

INLINE vwide half_of(vuint x, int odd) {
    return odd ? (vwide)x >> 32 : (vwide)x & UINT32_MAX;
}

INLINE factors factors_at(const ulna_rescaling *r, int64_t column, int odd) {
    const vwide one = (vwide){0} + 1;
    vint shifts = vload_int32(r->shifts + column, LANES);
    factors f = {
        .multiplier = half_of((vuint)vload_int32(r->multipliers + column, LANES), odd),
        .shift = half_of((vuint)shifts, odd),
        .nudge = half_of((vuint)((shifts > 31) & (r->double_rounding ? INT32_MIN : 0)), odd),
    };
    f.start = (one << 62) - (f.multiplier << 31) + (one << f.shift >> 1) - (f.nudge >> 1);
    f.end = one << 62 >> f.shift;
    return f;
}

INLINE vwide scale(const factors *f, vwide biased) {
    return ((biased * f->multiplier + f->start + (biased & f->nudge)) >> f->shift) - f->end;
}

INLINE vint load(const char *source, ulna_type type, int count) {
    if (size_of(type) < 4)
        return vload_widened(source, type, count);
    /* The floats are whole already, and may lie beyond the reach of vto_int(). */
    return type == ULNA_FLOAT32 ? __builtin_convertvector(vload(source, count), vint)
                                : vload_int32(source, count);
}

INLINE void rescale_column(const ulna_rescaling *r, ulna_rescale_job job, int64_t column,
                           int count) {
    const int64_t index = job.first_column + column;
    const factors even = factors_at(r, index, 0), odd = factors_at(r, index, 1);
    const vuint offset = (vuint)vload_int32(r->offsets + index, LANES) + (UINT32_C(1) << 31);
    const vint low = vsplat_int(r->low), high = vsplat_int(r->high);
    const vint zero_point = vsplat_int(r->zero_point);
    for (int64_t row = 0; row < job.rows; row++) {
        const char *source = job.x + row * job.x_stride + column * size_of(job.from);
        char *target = job.y + row * job.y_stride + column * size_of(job.to);
        vuint x = (vuint)load(source, job.from, count) + offset;
        vint y =
            (vint)((scale(&even, half_of(x, 0)) & UINT32_MAX) | scale(&odd, half_of(x, 1)) << 32);
        y ^= (y ^ low) & (y < low);
        y ^= (y ^ high) & (y > high);
        y += zero_point;
        if (size_of(job.to) < 4)
            vstore_narrowed(target, y, job.to, count);
        else
            vstore_int32(target, job.to == ULNA_FLOAT32 ? (vint)vto_float(y) : y, count);
    }
}

static void rescale(const ulna_rescaling *r, const ulna_rescale_job *job) {
    int64_t column = 0;
    for (; column + LANES <= job->columns; column += LANES)
        rescale_column(r, *job, column, LANES);
    if (column < job->columns)
        rescale_column(r, *job, column, (int)(job->columns - column));
}

const ulna_rescale_kernels ULNA_KERNELS(rescale) = {rescale};

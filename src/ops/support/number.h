/* Elements as real numbers or exact integers, so that a kernel is written once for both. */
#ifndef ULNA_OPS_SUPPORT_NUMBER_H
#define ULNA_OPS_SUPPORT_NUMBER_H

#include <math.h>

#include "graph/element.h"

typedef enum ulna_domain {
    ULNA_DOMAIN_REAL,     /* floats and quantized values */
    ULNA_DOMAIN_SIGNED,   /* bool, and the plain integers that fit in int64 */
    ULNA_DOMAIN_UNSIGNED, /* uint64 */
} ulna_domain;

/* No bits set is zero in every domain. Arithmetic on `bits` wraps around, whatever the sign. */
typedef union ulna_number {
    double real;
    int64_t integer;
    uint64_t bits;
} ulna_number;

static inline ulna_domain ulna_domain_of(const ulna_value *value) {
    if (value->quant.count > 0 || ulna_type_is_float(value->type))
        return ULNA_DOMAIN_REAL;
    return value->type == ULNA_UINT64 ? ULNA_DOMAIN_UNSIGNED : ULNA_DOMAIN_SIGNED;
}

/* Arithmetic stays exact only if `other`, which may be NULL, holds plain integers too. */
static inline ulna_domain ulna_domain_with(ulna_domain domain, const ulna_value *other) {
    return other && ulna_domain_of(other) == ULNA_DOMAIN_REAL ? ULNA_DOMAIN_REAL : domain;
}

static inline ulna_number ulna_number_from(ulna_domain domain, int64_t integer) {
    return domain == ULNA_DOMAIN_REAL ? (ulna_number){.real = (double)integer}
                                      : (ulna_number){.integer = integer};
}

static inline ulna_number ulna_number_get(ulna_domain domain, const ulna_value *value,
                                          int64_t index) {
    if (domain == ULNA_DOMAIN_REAL)
        return (ulna_number){.real = ulna_value_get(value, index)};
    return (ulna_number){.integer = ulna_value_get_integer(value, index)};
}

static inline void ulna_number_set(ulna_domain domain, const ulna_value *value, int64_t index,
                                   ulna_number number) {
    if (domain == ULNA_DOMAIN_REAL)
        ulna_value_set(value, index, number.real);
    else
        ulna_value_set_integer(value, index, number.integer);
}

/* -1, 0 or 1, in a total order: NaNs are equal, and above all else. */
static inline int ulna_number_compare(ulna_domain domain, ulna_number a, ulna_number b) {
    if (domain == ULNA_DOMAIN_SIGNED)
        return (a.integer > b.integer) - (a.integer < b.integer);
    if (domain == ULNA_DOMAIN_UNSIGNED)
        return (a.bits > b.bits) - (a.bits < b.bits);
    if (isunordered(a.real, b.real))
        return (isnan(a.real) != 0) - (isnan(b.real) != 0);
    return (a.real > b.real) - (a.real < b.real);
}

/* Unlike fmin() and fmax(), these pass a NaN on. */
static inline double ulna_real_min(double a, double b) {
    return a < b || isnan(a) ? a : b;
}

static inline double ulna_real_max(double a, double b) {
    return a > b || isnan(a) ? a : b;
}

static inline double ulna_real_clamp(double x, double low, double high) {
    return ulna_real_min(ulna_real_max(x, low), high);
}

/* Four sums, so that the additions do not wait for each other. */
static inline double ulna_dot(const double *a, const double *b, int64_t count) {
    double sums[4] = {0};
    int64_t i = 0;
    for (; i + 4 <= count; i += 4)
        for (int j = 0; j < 4; j++)
            sums[j] += a[i + j] * b[i + j];
    for (; i < count; i++)
        sums[0] += a[i] * b[i];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

#endif

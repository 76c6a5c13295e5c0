#include "ops/support/magnitudes.h"

#include <math.h>

#include "base/numbers.h"
#include "graph/element.h"
#include "graph/graph.h"
#include "graph/shape.h"

ulna_magnitudes ulna_magnitudes_of(const ulna_tensor *constant) {
    enum {
        /* Enough elements to spread the cost of a call, and few enough for the stack. */
        AT_ONCE = 256
    };
    const ulna_value value = ulna_tensor_value(constant);
    const int64_t count = ulna_shape_count(&value.shape);
    ulna_magnitudes found = {INFINITY, 0};
    for (int64_t first = 0; first < count; first += AT_ONCE) {
        double reals[AT_ONCE];
        const int64_t length = ulna_min(count - first, AT_ONCE);
        ulna_value_get_many(&value, first, 1, length, reals);
        for (int64_t i = 0; i < length; i++) {
            double magnitude = fabs(reals[i]);
            if (magnitude < found.smallest && magnitude > 0)
                found.smallest = magnitude;
            if (!(magnitude <= found.largest))
                found.largest = isnan(magnitude) ? INFINITY : magnitude;
        }
    }
    return found;
}

double ulna_largest_centred_value(const ulna_tensor *quantized) {
    const double lowest = (double)ulna_type_min(quantized->type);
    const double highest = (double)ulna_type_max(quantized->type);
    double farthest = 0;
    for (int64_t i = 0; i < quantized->quant.count; i++) {
        double zero_point = quantized->quant.zero_points[i];
        farthest = fmax(farthest, fmax(highest - zero_point, zero_point - lowest));
    }
    return farthest;
}

double ulna_largest_scale(const ulna_tensor *quantized) {
    const ulna_quant *quant = &quantized->quant;
    double largest = 0;
    for (int64_t i = 0; i < quant->count; i++)
        largest = fmax(largest, fabsf(quant->scales[i]));
    return largest;
}

/* A sum that is off by less than this many LSBs rounds to within 1 LSB, with room for the rounding
 * of its scaling. */
#define TOLERABLE_LSBS 0.9

/* The first sums are exact. Each later one is off by 2^-24 of its size at most. */
static double worst_rounding(double terms, double largest_term) {
    const double exact = floor(ULNA_LARGEST_EXACT_FLOAT / largest_term);
    const double mean_sum = (exact + 1 + terms) / 2 * largest_term;
    return fmax(terms - exact, 0) * mean_sum / ULNA_LARGEST_EXACT_FLOAT;
}

bool ulna_float_averages_suffice(const ulna_node *pool) {
    const ulna_pool_attrs *attrs = pool->attrs;
    const ulna_tensor *x = pool->inputs[0], *y = pool->outputs[0];
    if (attrs->kind != ULNA_POOL_AVERAGE || x->quant.count == 0 || y->quant.count == 0)
        return true;
    double taps = 1;
    for (size_t i = 0; i < ULNA_COUNT_OF(attrs->size); i++)
        taps *= fmax(attrs->size[i], 1);
    return worst_rounding(taps, ulna_largest_centred_value(x)) / taps * ulna_largest_scale(x) <=
           TOLERABLE_LSBS * fabsf(y->quant.scales[0]);
}

bool ulna_float_totals_suffice(const ulna_node *reduce, int64_t terms) {
    enum {
        ROUNDINGS = 512 /* that one term goes through: in its block, and among the blocks */
    };
    const ulna_tensor *x = reduce->inputs[0], *y = reduce->outputs[0];
    if (((const ulna_reduce_attrs *)reduce->attrs)->kind != ULNA_REDUCE_SUM ||
        x->quant.count == 0 || y->quant.count == 0)
        return true;
    const double last_place =
        (double)terms * ulna_largest_centred_value(x) / ULNA_LARGEST_EXACT_FLOAT;
    return last_place <= 1 || ROUNDINGS * last_place * ulna_largest_scale(x) <=
                                  TOLERABLE_LSBS * fabsf(y->quant.scales[0]);
}

bool ulna_float_sums_suffice(const ulna_node *conv_or_matmul, int64_t terms) {
    const ulna_tensor *x = conv_or_matmul->inputs[0], *w = conv_or_matmul->inputs[1],
                      *y = conv_or_matmul->outputs[0];
    if (x->quant.count == 0 || w->quant.count == 0 || y->quant.count == 0)
        return true;
    const double error = worst_rounding((double)terms, ulna_largest_centred_value(x) *
                                                           ulna_largest_centred_value(w));
    return error * ulna_largest_scale(x) * ulna_largest_scale(w) <=
           TOLERABLE_LSBS * fabsf(y->quant.scales[0]);
}

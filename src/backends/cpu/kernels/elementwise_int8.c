#include "backends/cpu/kernels/elementwise_int8.h"

#include "backends/cpu/kernels/vector.h"

INLINE vuint8 translate(const ulna_lookup_table *table, bool is_shift, uint8_t shift,
                        const uint8_t *x, int size) {
    vuint8 bytes = vload_bytes(x, size);
    return is_shift ? bytes + shift : vlookup(table->entries, bytes);
}

INLINE void look_up_rows(const ulna_lookup_table *table, bool is_shift, ulna_even_rows y,
                         ulna_even_rows x, int64_t count, int64_t length) {
    const uint8_t shift = table->entries[0];
    const int size = (int)ulna_min(length, VECTOR_SIZE);
    const int64_t last = length - size;
    for (int64_t row = 0; row < count; row++) {
        const uint8_t *from = ulna_even_row(x, row);
        uint8_t *to = ulna_even_row(y, row);
        /* The last vector may overlap the one before it, and `y` may be `x`, so it is read
         * first. */
        vuint8 end = translate(table, is_shift, shift, from + last, size);
        for (int64_t i = 0; i < last; i += VECTOR_SIZE)
            vstore_bytes(to + i, translate(table, is_shift, shift, from + i, VECTOR_SIZE),
                         VECTOR_SIZE);
        vstore_bytes(to + last, end, size);
    }
}

static void look_up(const ulna_lookup_table *table, ulna_even_rows y, ulna_even_rows x,
                    int64_t count, int64_t length) {
    if (table->is_shift)
        look_up_rows(table, true, y, x, count, length);
    else
        look_up_rows(table, false, y, x, count, length);
}

INLINE vint evaluate(const ulna_binary_formula *f, const uint8_t *first, const uint8_t *second,
                     int count) {
    vfloat a = vload_numbers(first, f->type, count);
    vfloat b = vload_numbers(second, f->type, count);
    vfloat y = f->is_product ? (a + f->for_a) * (b + f->for_b) * f->factor + f->offset
                             : a * f->for_a + (b * f->for_b + f->offset);
    return vto_int(vclamp(y, vsplat(f->low), vsplat(f->high)));
}

INLINE void combine_rows(ulna_binary_formula f, ulna_type type, bool is_product, ulna_even_rows y,
                         ulna_even_rows a, ulna_even_rows b, int64_t count, int64_t length) {
    f.type = type;
    f.is_product = is_product;
    for (int64_t row = 0; row < count; row++) {
        const uint8_t *first = ulna_even_row(a, row), *second = ulna_even_row(b, row);
        uint8_t *to = ulna_even_row(y, row);
        int64_t i = 0;
        for (; i + 2 * LANES <= length; i += 2 * LANES)
            vstore_narrowed_pair(to + i, evaluate(&f, first + i, second + i, LANES),
                                 evaluate(&f, first + i + LANES, second + i + LANES, LANES), type);
        for (; i < length; i += LANES)
            vstore_narrowed(to + i, evaluate(&f, first + i, second + i, lanes_at(i, length)), type,
                            lanes_at(i, length));
    }
}

static void combine(const ulna_binary_formula *formula, ulna_even_rows y, ulna_even_rows a,
                    ulna_even_rows b, int64_t count, int64_t length) {
    if (formula->type == ULNA_INT8 && formula->is_product)
        combine_rows(*formula, ULNA_INT8, true, y, a, b, count, length);
    else if (formula->type == ULNA_INT8)
        combine_rows(*formula, ULNA_INT8, false, y, a, b, count, length);
    else if (formula->is_product)
        combine_rows(*formula, ULNA_UINT8, true, y, a, b, count, length);
    else
        combine_rows(*formula, ULNA_UINT8, false, y, a, b, count, length);
}

const ulna_elementwise_int8_kernels ULNA_KERNELS(elementwise_int8) = {look_up, combine};

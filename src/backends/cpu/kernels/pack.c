#include "backends/cpu/kernels/pack.h"

#include "backends/cpu/kernels/thin.h"

INLINE vint load_floats(const ulna_matrix_part *m, const char *source, int count, ulna_type type) {
    vfloat x = vload_numbers(source, type, count);
    return (vint)(type == ULNA_FLOAT32 ? x : x - (float)m->zero_point);
}

/* One word of some columns. An odd depth ends in a zero. */
INLINE vint load_across(const ulna_matrix_part *m, int64_t word, int64_t column, int count,
                        ulna_words words, ulna_type type) {
    const int64_t row = word * ulna_elements_per_word(words);
    const char *source = m->data + row * m->stride + column * size_of(type);
    if (words == ULNA_FLOATS)
        return load_floats(m, source, count, type);
    vint pairs = (vload_widened(source, type, count) - m->zero_point) & 0xffff;
    if (row + 1 < m->depth)
        pairs |=
            (vint)((vuint)(vload_widened(source + m->stride, type, count) - m->zero_point) << 16);
    return pairs;
}

/* The words of `count` elements of one column. */
INLINE vint load_down(const ulna_matrix_part *m, int64_t row, int64_t column, int count,
                      ulna_words words, ulna_type type) {
    const char *source = m->data + column * m->stride + row * size_of(type);
    if (words == ULNA_FLOATS)
        return load_floats(m, source, count, type);
    vshort shorts = type == ULNA_INT16 ? (vshort)vload_bytes(source, 2 * count)
                                       : vload_shorts(source, type, count);
    vint pairs = (vint)(shorts - (int16_t)m->zero_point);
    return count % 2 ? pairs & (vfirst_lanes(count / 2) | 0xffff) : pairs;
}

INLINE void copy_rows(ulna_matrix_part m, vint *panel, ulna_words words, ulna_type type) {
    for (int64_t word = 0; word * ulna_elements_per_word(words) < m.depth; word++)
        FOR_EACH_VECTOR(column, lanes, m.columns,
                        *panel++ = load_across(&m, word, column, lanes, words, type));
}

/* Spare lanes repeat the last column. */
INLINE void transpose_block(const ulna_matrix_part *m, vint *panel, int64_t row, int64_t column,
                            int count, ulna_words words, ulna_type type) {
    const int64_t vectors = ulna_divide_up(m->columns, LANES);
    const int per_word = (int)ulna_elements_per_word(words);
    vint block[LANES];
    UNROLLED
    for (int lane = 0; lane < LANES; lane++)
        block[lane] =
            load_down(m, row, ulna_min(column + lane, m->columns - 1), count, words, type);
    vtranspose(block);
    UNROLLED
    for (int i = 0; i < LANES; i++)
        if (i * per_word < count)
            panel[(row / per_word + i) * vectors + column / LANES] = block[i];
}

INLINE void transpose_columns(ulna_matrix_part m, vint *panel, ulna_words words, ulna_type type) {
    const int64_t length = LANES * ulna_elements_per_word(words);
    for (int64_t column = 0; column < m.columns; column += LANES) {
        int64_t row = 0;
        /* Only the commonest kind is worth a second copy of the code. */
        for (; type == ULNA_FLOAT32 && row + LANES <= m.depth; row += LANES)
            transpose_block(&m, panel, row, column, LANES, words, type);
        for (; row < m.depth; row += length)
            transpose_block(&m, panel, row, column, (int)ulna_min(m.depth - row, length), words,
                            type);
    }
}

INLINE void pack_as(const ulna_matrix_part *m, char *panel, ulna_words words, ulna_type type) {
    if (m->is_transposed)
        transpose_columns(*m, (vint *)panel, words, type);
    else
        copy_rows(*m, (vint *)panel, words, type);
}

static void pack(const ulna_matrix_part *m, ulna_words words, char *panel) {
    if (m->type == ULNA_FLOAT32)
        pack_as(m, panel, ULNA_FLOATS, ULNA_FLOAT32);
    else if (words == ULNA_FLOATS)
        pack_as(m, panel, ULNA_FLOATS, m->type);
    else if (m->type == ULNA_INT16)
        pack_as(m, panel, ULNA_SHORTS, ULNA_INT16);
    else
        pack_as(m, panel, ULNA_SHORTS, m->type == ULNA_INT8 ? ULNA_INT8 : ULNA_UINT8);
}

static void multiply_vector(float *y, const float *x, const ulna_matrix_part *m) {
    const int64_t stride = m->stride / (int64_t)sizeof(float);
    if (m->is_transposed)
        dot_rows(y, x, (const float *)m->data, stride, m->columns, m->depth);
    else
        mix_rows(y, x, (const float *)m->data, stride, m->depth, m->columns);
}

const ulna_pack_kernels ULNA_KERNELS(pack) = {pack, multiply_vector};

/* Products work on 32-bit words, each holding one, two or four neighbours along the depth. One
 * instruction multiplies a word of the left operand with a vector of words, one for each column,
 * and adds the products to 32-bit sums. So one kernel serves every kind of number. */
#ifndef ULNA_CPU_KERNELS_WORDS_H
#define ULNA_CPU_KERNELS_WORDS_H

#include "backends/cpu/isa.h"

typedef enum ulna_words {
    ULNA_FLOATS,
    ULNA_SHORTS,  /* int16, less their zero points; the sums are int32 */
    ULNA_BYTES,   /* ULNA_LEFT_BYTES on the left and int8 on the right; the sums are int32 */
    ULNA_BFLOATS, /* the sums are floats */
    ULNA_HALVES,  /* likewise */
    ULNA_WORDS_COUNT
} ulna_words;

/* The type that the architecture's instructions multiply with int8, and its lowest value. */
#if defined(__x86_64__)
#define ULNA_LEFT_BYTES ULNA_UINT8
#define ULNA_LOWEST_LEFT_BYTE 0
#else
#define ULNA_LEFT_BYTES ULNA_INT8
#define ULNA_LOWEST_LEFT_BYTE INT8_MIN
#endif

enum {
    ULNA_WORD_SIZE = 4,
    /* The widest of any instruction set. */
    ULNA_MAX_VECTOR_SIZE = 64,
    ULNA_MAX_PANEL_SIZE = 4 * ULNA_MAX_VECTOR_SIZE,
    ULNA_MAX_PANEL_COLUMNS = ULNA_MAX_PANEL_SIZE / ULNA_WORD_SIZE,
};

static inline int64_t ulna_element_size(ulna_words words) {
    return words == ULNA_FLOATS ? 4 : words == ULNA_BYTES ? 1 : 2;
}

static inline int64_t ulna_elements_per_word(ulna_words words) {
    return words == ULNA_FLOATS ? 1 : words == ULNA_BYTES ? 4 : 2;
}

/* Do they hold real numbers with less than a float's precision? */
static inline bool ulna_words_round(ulna_words words) {
    return words == ULNA_BFLOATS || words == ULNA_HALVES;
}

static inline bool ulna_sums_are_integers(ulna_words words) {
    return words == ULNA_SHORTS || words == ULNA_BYTES;
}

/* The rows of a matrix are pixels of an image, which need not lie evenly apart. */
typedef struct ulna_rows {
    char *base;
    const int64_t *pixels; /* row i is pixels[i] strides from the base */
    int64_t stride;        /* in bytes */
} ulna_rows;

static inline char *ulna_row(const ulna_rows *rows, int64_t index) {
    return rows->base + rows->pixels[index] * rows->stride;
}

/* The part from a row on, and from a byte within each row. Absent rows stay absent. */
static inline ulna_rows ulna_rows_from(const ulna_rows *rows, int64_t row, int64_t byte) {
    return rows->base ? (ulna_rows){rows->base + byte, rows->pixels + row, rows->stride} : *rows;
}

typedef struct ulna_bounds {
    float low, high;
} ulna_bounds;

/* How int32 sums become bytes: clamp(round(sum * scale + bias + offset), low, high) ^ flip, so
 * that an int8 is a uint8 with its top bit flipped. What is rounded must fit in an int32. */
typedef struct ulna_requantisation {
    const float *scales, *biases; /* for each column */
    float offset;
    uint8_t low, high, flip;
} ulna_requantisation;

#endif

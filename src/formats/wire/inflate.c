#include "formats/wire/inflate.h"

#include <string.h>

enum {
    LONGEST_CODE = 15,
    END_OF_BLOCK = 256,
    LITERAL_SYMBOLS = 288, /* bytes, the end, and lengths */
    DISTANCE_SYMBOLS = 32,
};

typedef struct stream {
    const uint8_t *packed;
    uint64_t position, bit_count;
    uint8_t *bytes;
    size_t filled, size;
    bool is_broken;
} stream;

/* A canonical Huffman code: how many codes have each length, and their symbols in order. */
typedef struct code {
    uint16_t counts[LONGEST_CODE + 1], symbols[LITERAL_SYMBOLS];
} code;

static unsigned take_bits(stream *s, unsigned count) {
    unsigned value = 0;
    s->is_broken |= s->position + count > s->bit_count;
    for (unsigned i = 0; i < count && !s->is_broken; i++, s->position++)
        value |= (s->packed[s->position / 8] >> s->position % 8 & 1U) << i;
    return value;
}

static void make_code(code *c, const uint8_t *lengths, unsigned symbol_count) {
    *c = (code){0};
    for (unsigned length = 1, count = 0; length <= LONGEST_CODE; length++) {
        for (unsigned symbol = 0; symbol < symbol_count; symbol++) {
            if (lengths[symbol] == length) {
                c->counts[length]++;
                c->symbols[count++] = (uint16_t)symbol;
            }
        }
    }
}

static unsigned take_symbol(stream *s, const code *c) {
    /* `rank` is the code's place among those of the length so far, and the longer ones. */
    for (unsigned length = 1, rank = 0, shorter = 0; length <= LONGEST_CODE; length++) {
        rank = 2 * rank + take_bits(s, 1);
        if (rank < c->counts[length])
            return c->symbols[shorter + rank];
        rank -= c->counts[length];
        shorter += c->counts[length];
    }
    s->is_broken = true;
    return 0;
}

static void put_byte(stream *s, unsigned byte) {
    s->is_broken |= s->filled == s->size;
    if (!s->is_broken)
        s->bytes[s->filled++] = (uint8_t)byte;
}

/* Symbols stand for ranges of numbers, which double in width after each group of so many. */
static size_t take_number(stream *s, unsigned symbol, unsigned group) {
    if (symbol < 2 * group)
        return symbol;
    const unsigned extra_bits = symbol / group - 1;
    return ((size_t)(group + symbol % group) << extra_bits) + take_bits(s, extra_bits);
}

static void take_coded_block(stream *s, const uint8_t *lengths, unsigned literal_count,
                             unsigned distance_count) {
    const unsigned longest_symbol = 285, longest_copy = 258;
    code literals, distances;
    make_code(&literals, lengths, literal_count);
    make_code(&distances, lengths + literal_count, distance_count);
    for (unsigned symbol; !s->is_broken && (symbol = take_symbol(s, &literals)) != END_OF_BLOCK;) {
        if (symbol < END_OF_BLOCK) {
            put_byte(s, symbol);
            continue;
        }
        size_t length = symbol == longest_symbol ? longest_copy
                                                 : 3 + take_number(s, symbol - END_OF_BLOCK - 1, 4);
        const size_t distance = 1 + take_number(s, take_symbol(s, &distances), 2);
        s->is_broken |= symbol > longest_symbol || distance > s->filled;
        while (length-- > 0 && !s->is_broken)
            put_byte(s, s->bytes[s->filled - distance]);
    }
}

static void take_fixed_block(stream *s) {
    uint8_t lengths[LITERAL_SYMBOLS + DISTANCE_SYMBOLS];
    for (unsigned i = 0; i < sizeof lengths; i++)
        lengths[i] = i < 144 ? 8 : i < 256 ? 9 : i < 280 ? 7 : i < LITERAL_SYMBOLS ? 8 : 5;
    take_coded_block(s, lengths, LITERAL_SYMBOLS, DISTANCE_SYMBOLS);
}

/* The block begins with the lengths of its codes, which are themselves coded. */
static void take_dynamic_block(stream *s) {
    static const uint8_t order[] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                    11, 4,  12, 3, 13, 2, 14, 1, 15};
    const unsigned literal_count = 257 + take_bits(s, 5), distance_count = 1 + take_bits(s, 5);
    uint8_t lengths[LITERAL_SYMBOLS + DISTANCE_SYMBOLS] = {0};
    for (unsigned i = 0, count = 4 + take_bits(s, 4); i < count; i++)
        lengths[order[i]] = (uint8_t)take_bits(s, 3);
    code of_lengths;
    make_code(&of_lengths, lengths, sizeof order);
    for (unsigned i = 0; i < literal_count + distance_count && !s->is_broken;) {
        const unsigned symbol = take_symbol(s, &of_lengths);
        const unsigned repeats = symbol < 16   ? 1
                                 : symbol < 18 ? 3 + take_bits(s, symbol - 14)
                                               : 11 + take_bits(s, 7);
        s->is_broken |= (symbol == 16 && i == 0) || i + repeats > literal_count + distance_count;
        if (!s->is_broken)
            memset(lengths + i,
                   symbol < 16    ? (int)symbol
                   : symbol == 16 ? lengths[i - 1]
                                  : 0,
                   repeats);
        i += repeats;
    }
    take_coded_block(s, lengths, literal_count, distance_count);
}

static void take_stored_block(stream *s) {
    s->position += -s->position % 8;
    unsigned length = take_bits(s, 16);
    s->is_broken |= (length ^ take_bits(s, 16)) != UINT16_MAX;
    while (length-- > 0 && !s->is_broken)
        put_byte(s, take_bits(s, 8));
}

bool ulna_inflate(const uint8_t *packed, size_t packed_size, uint8_t *bytes, size_t size) {
    static void (*const takers[])(stream *) = {take_stored_block, take_fixed_block,
                                               take_dynamic_block};
    stream s = {packed, .bit_count = 8 * (uint64_t)packed_size, .size = size};
    s.bytes = bytes;
    for (bool is_last = false; !is_last && !s.is_broken;) {
        is_last = take_bits(&s, 1);
        const unsigned kind = take_bits(&s, 2);
        if (kind == 3)
            return false;
        takers[kind](&s);
    }
    return !s.is_broken && s.filled == size;
}

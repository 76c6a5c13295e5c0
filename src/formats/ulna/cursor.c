#include "formats/ulna/cursor.h"

#include <string.h>

static size_t remaining(const ulna_cursor *c) {
    return (size_t)(c->end - c->next);
}

void ulna_cursor_reject(ulna_cursor *c, const char *what) {
    ulna_build_fail(&c->b, ULNA_ERROR_INVALID, "the file is malformed: %s is out of range", what);
}

const void *ulna_take_bytes(ulna_cursor *c, uint64_t size) {
    if (size > remaining(c))
        ulna_build_fail(&c->b, ULNA_ERROR_INVALID,
                        "the file is malformed: its description ends too soon");
    if (!ulna_cursor_is_ok(c))
        return NULL;
    c->next += size;
    return c->next - size;
}

uint64_t ulna_take_number(ulna_cursor *c) {
    uint64_t number = 0;
    for (int shift = 0; shift < 64; shift += 7) {
        const uint8_t *byte = ulna_take_bytes(c, 1);
        if (!byte)
            return 0;
        number |= (uint64_t)(*byte & 0x7f) << shift;
        if (*byte < 0x80)
            return number;
    }
    ulna_cursor_reject(c, "a number");
    return 0;
}

size_t ulna_take_index(ulna_cursor *c, size_t limit, const char *what) {
    uint64_t index = ulna_take_number(c);
    if (index < limit)
        return (size_t)index;
    ulna_cursor_reject(c, what);
    return 0;
}

size_t ulna_take_count(ulna_cursor *c) {
    return ulna_take_index(c, remaining(c), "a count");
}

static int64_t take_signed(ulna_cursor *c) {
    uint64_t folded = ulna_take_number(c);
    return (int64_t)(folded >> 1) ^ -(int64_t)(folded & 1);
}

int32_t ulna_take_int32(ulna_cursor *c) {
    int64_t number = take_signed(c);
    if (number >= INT32_MIN && number <= INT32_MAX)
        return (int32_t)number;
    ulna_cursor_reject(c, "a number");
    return 0;
}

const char *ulna_take_text(ulna_cursor *c) {
    const char *text = ulna_take_bytes(c, strnlen((const char *)c->next, remaining(c)) + 1);
    return text ? text : "";
}

ulna_shape ulna_take_shape(ulna_cursor *c) {
    ulna_shape shape = {.rank = ulna_take_int32(c)};
    for (int axis = 0; axis < shape.rank && axis < ULNA_MAX_RANK; axis++)
        shape.dims[axis] = take_signed(c);
    if (ulna_cursor_is_ok(c))
        c->b.status = ulna_shape_check(&shape, c->b.error);
    return ulna_cursor_is_ok(c) ? shape : (ulna_shape){0};
}

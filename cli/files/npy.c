/* A file is a magic string, a version, the header's length, the header, and the elements. The
 * header is a Python dictionary: {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), } */
#include "files/npy.h"

#include "files/draft.h"
#include "support/describe.h"
#include "support/text.h"
#include "support/value.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "\x93NUMPY"
#define NATIVE_ORDER (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>')

enum {
    VERSION_OFFSET = 6,
    LENGTH_OFFSET = 8,
    HEADER_ALIGNMENT = 64
};

static const char *const type_codes[] = {
    [ULNA_FLOAT16] = "f2",   [ULNA_FLOAT32] = "f4", [ULNA_FLOAT64] = "f8", [ULNA_INT8] = "i1",
    [ULNA_INT16] = "i2",     [ULNA_INT32] = "i4",   [ULNA_INT64] = "i8",   [ULNA_UINT8] = "u1",
    [ULNA_UINT16] = "u2",    [ULNA_UINT32] = "u4",  [ULNA_UINT64] = "u8",  [ULNA_BOOL] = "b1",
    [ULNA_COMPLEX64] = "c8",
};

typedef struct npy_header {
    ulna_type type;
    ulna_shape shape;
    bool is_swapped;
    bool is_fortran;
    size_t data_offset;
} npy_header;

ulna_type npy_type_for(ulna_type type) {
    switch (type) {
    case ULNA_BFLOAT16:
        return ULNA_FLOAT32;
    case ULNA_INT4:
        return ULNA_INT8;
    case ULNA_UINT4:
        return ULNA_UINT8;
    default:
        return type;
    }
}

bool npy_recognize(const file_contents *file) {
    return file_starts_with(file, MAGIC);
}

/* The text of a key's value and all that follows it, or nothing. */
static const char *find_value(const char *dictionary, const char *key) {
    const char *found = strstr(dictionary, key);
    const char *colon = found ? strchr(found, ':') : NULL;
    return colon ? colon + 1 + strspn(colon + 1, " ") : "";
}

static bool parse_type(const char *path, const char *text, npy_header *header, ulna_error *error) {
    if (*text != '\'' && *text != '"')
        return REFUSE(error, "%s holds records; save a plain array of numbers", path);
    const char *descr = text + 1;
    const char *code = descr + strspn(descr, "<>|=");
    size_t length = strcspn(code, "'\"");
    header->is_swapped = (*descr == '<' || *descr == '>') && *descr != NATIVE_ORDER;
    for (size_t type = 0; type < sizeof type_codes / sizeof *type_codes; type++) {
        if (type_codes[type] && length == 2 && memcmp(code, type_codes[type], 2) == 0) {
            header->type = (ulna_type)type;
            return true;
        }
    }
    return REFUSE(error,
                  "%s holds the NumPy type '%.*s', which no model takes; save an array of numbers",
                  path, (int)strcspn(descr, "'\""), descr);
}

static bool parse_shape(const char *path, const char *text, ulna_shape *shape, ulna_error *error) {
    bool is_valid = *text == '(';
    text += strspn(text, "( ");
    while (is_valid && isdigit((unsigned char)*text)) {
        if (shape->rank == ULNA_MAX_RANK)
            return REFUSE(error, "%s has more than %d axes", path, ULNA_MAX_RANK);
        char *end = NULL;
        errno = 0;
        shape->dims[shape->rank++] = strtoll(text, &end, 10);
        is_valid = errno == 0;
        text = end + strspn(end, "L, "); /* Python 2 wrote 3L */
    }
    return (is_valid && *text == ')') ||
           REFUSE(error, "%s: the shape in the .npy header is malformed", path);
}

static bool parse_dictionary(const char *path, const char *dictionary, npy_header *header,
                             ulna_error *error) {
    const char *type = find_value(dictionary, "descr");
    const char *order = find_value(dictionary, "fortran_order");
    if (!*type || (*order != 'T' && *order != 'F'))
        return REFUSE(error, "%s: the .npy header is malformed", path);
    header->is_fortran = *order == 'T';
    return parse_type(path, type, header, error) &&
           parse_shape(path, find_value(dictionary, "shape"), &header->shape, error);
}

static bool parse_header(const file_contents *file, npy_header *header, ulna_error *error) {
    uint64_t version = file_number(file, VERSION_OFFSET, 1);
    size_t length_size = version == 1 ? sizeof(uint16_t) : sizeof(uint32_t);
    size_t start = LENGTH_OFFSET + length_size;
    size_t length = file_number(file, LENGTH_OFFSET, length_size);
    if (start <= file->size && (version < 1 || version > 3))
        return REFUSE(error, "%s has .npy version %d; versions 1 to 3 can be read", file->path,
                      (int)version);
    if (start > file->size || length > file->size - start)
        return REFUSE(error, "%s is truncated: it ends inside its .npy header", file->path);

    char *dictionary = memcpy(allocate(length + 1, 1), file->bytes + start, length);
    *header = (npy_header){.data_offset = start + length};
    bool is_parsed = parse_dictionary(file->path, dictionary, header, error);
    free(dictionary);
    return is_parsed;
}

static void swap_bytes(const ulna_value *value) {
    size_t width = value->type == ULNA_COMPLEX64 ? sizeof(float) : ulna_type_bits(value->type) / 8;
    uint8_t *bytes = value->data;
    for (size_t start = 0; start < value->size; start += width) {
        for (size_t low = start, high = start + width - 1; low < high; low++, high--) {
            uint8_t byte = bytes[low];
            bytes[low] = bytes[high];
            bytes[high] = byte;
        }
    }
}

/* A Fortran array is the row-major array of the reversed shape, transposed. */
static ulna_value from_fortran_order(const ulna_value *value) {
    ulna_value reversed = *value;
    uint8_t order[ULNA_MAX_RANK] = {0};
    for (int32_t axis = 0; axis < value->shape.rank; axis++) {
        order[axis] = (uint8_t)(value->shape.rank - 1 - axis);
        reversed.shape.dims[axis] = value->shape.dims[order[axis]];
    }
    return value_transpose(&reversed, order);
}

bool npy_decode(const file_contents *file, ulna_value *value, ulna_error *error) {
    npy_header header;
    if (!parse_header(file, &header, error))
        return false;
    size_t width = ulna_type_bits(header.type) / 8;
    size_t available = file->size - header.data_offset;
    int64_t count = ulna_shape_count(&header.shape);
    if (count < 0 || (uint64_t)count > available / width)
        return REFUSE(error, "%s is truncated: %zu bytes are too few for %s", file->path, available,
                      describe_tensor(header.type, &header.shape).text);

    ulna_value in_file = {.type = header.type,
                          .shape = header.shape,
                          .data = file->bytes + header.data_offset,
                          .size = (size_t)count * width};
    *value = header.is_fortran ? from_fortran_order(&in_file) : value_copy(&in_file);
    if (header.is_swapped)
        swap_bytes(value);
    return true;
}

static void write_header(FILE *stream, const ulna_value *value) {
    char *dictionary =
        text_format("{'descr': '%c%s', 'fortran_order': False, 'shape': (",
                    ulna_type_bits(value->type) == 8 ? '|' : NATIVE_ORDER, type_codes[value->type]);
    for (int32_t axis = 0; axis < value->shape.rank; axis++)
        text_append(&dictionary, "%" PRId64 ", ", value->shape.dims[axis]);
    text_append(&dictionary, "), }");

    int start = LENGTH_OFFSET + sizeof(uint16_t);
    int end = ((start + (int)strlen(dictionary)) / HEADER_ALIGNMENT + 1) * HEADER_ALIGNMENT;
    int length = end - start;
    fprintf(stream, MAGIC "%c%c%c%c%-*s\n", 1, 0, length & 0xff, length >> 8, length - 1,
            dictionary);
    free(dictionary);
}

void npy_write(const char *path, const ulna_value *value) {
    ulna_value widened = {0};
    if (npy_type_for(value->type) != value->type) {
        ulna_value stored = value_stored(value);
        widened = value_convert(&stored, npy_type_for(value->type), NULL);
        value = &widened;
    }
    FILE *stream = draft_create(path);
    write_header(stream, value);
    if (value->size > 0)
        fwrite(value->data, 1, value->size, stream);
    draft_commit(stream, path);
    value_free(&widened);
}

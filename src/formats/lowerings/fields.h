/* Options that lie in a FlatBuffer's table, found by name. */
#ifndef ULNA_FORMATS_LOWERINGS_FIELDS_H
#define ULNA_FORMATS_LOWERINGS_FIELDS_H

#include "formats/lowerings/lowering.h"
#include "formats/wire/flatbuffer.h"

typedef struct ulna_option_field {
    const char *name;
    ulna_type type;
    bool is_list;
} ulna_option_field;

/* clang-format off */
#define FLAG(name) {#name, ULNA_UINT8, false}
#define BYTE(name) {#name, ULNA_INT8, false}
#define INT(name) {#name, ULNA_INT32, false}
#define LONG(name) {#name, ULNA_INT64, false}
#define REAL(name) {#name, ULNA_FLOAT32, false}
#define BYTES(name) {#name, ULNA_UINT8, true}
#define INTS(name) {#name, ULNA_INT32, true}
#define LONGS(name) {#name, ULNA_INT64, true}
#define REALS(name) {#name, ULNA_FLOAT32, true}
/* A table's fields in the order of their slots. Its name is for the reader alone. */
#define TABLE(name, ...) ((const ulna_option_field[]){__VA_ARGS__, {0}})
/* clang-format on */

ulna_source_option ulna_search_fields(ulna_fb_table table, const ulna_option_field *fields,
                                      const char *name);

#endif

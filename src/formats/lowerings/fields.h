/* Options that are the fields of a FlatBuffers table. */
#ifndef ULNA_FORMATS_LOWERINGS_FIELDS_H
#define ULNA_FORMATS_LOWERINGS_FIELDS_H

#include "formats/lowerings/options.h"
#include "formats/wire/flatbuffer.h"

typedef struct ulna_option_field {
    const char *name;
    ulna_type type;
    bool is_list;
} ulna_option_field;

/* clang-format off */
#define BOOL(name) {#name, ULNA_UINT8, false}
#define INT8(name) {#name, ULNA_INT8, false}
#define INT(name) {#name, ULNA_INT32, false}
#define INT64(name) {#name, ULNA_INT64, false}
#define FLOAT(name) {#name, ULNA_FLOAT32, false}
#define UINT8S(name) {#name, ULNA_UINT8, true}
#define INTS(name) {#name, ULNA_INT32, true}
#define INT64S(name) {#name, ULNA_INT64, true}
#define FLOATS(name) {#name, ULNA_FLOAT32, true}
/* A table or a list of tables, which a lowering reads for itself and then dismisses. */
#define NESTED(name) {#name, ULNA_UINT32, false}
/* A table's fields in the order of their slots. `name` only documents which table it is. */
#define TABLE(name, ...) ((const ulna_option_field[]){__VA_ARGS__, {0}})
/* clang-format on */

/* `fields` is NULL for a table that has none. */
ulna_source_option ulna_search_fields(ulna_fb_table table, const ulna_option_field *fields,
                                      const char *name);
/* Fails if the table sets a field that was not read, or has one that is newer than `fields`. */
void ulna_refuse_unread_fields(const ulna_source_op *op, ulna_fb_table table,
                               const ulna_option_field *fields);

#endif

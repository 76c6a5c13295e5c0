/* A TOSA block in the making, written as expressions.
 *
 * The first failure sticks in the program. Values still have their types and shapes after it, so a
 * lowering need not check.
 */
#ifndef ULNA_FORMATS_TOSA_EXPORT_PROGRAM_H
#define ULNA_FORMATS_TOSA_EXPORT_PROGRAM_H

#include "formats/tosa/schema.h"
#include "graph/graph.h"

enum {
    TOSA_MAX_ATTRS = 5,
};

/* A constant is written only when an operator reads it, so rearranging one leaves no trace. */
typedef struct tosa_value {
    ulna_tosa_type type;
    ulna_shape shape;
    const void *data;         /* of a constant */
    struct tosa_entry *entry; /* of anything else */
} tosa_value;

/* By slot: a scalar, or else `count` elements of `width` bytes. */
typedef struct tosa_attrs {
    struct tosa_attr {
        int32_t scalar;
        const void *list;
        size_t count, width;
    } at[TOSA_MAX_ATTRS];
} tosa_attrs;

#define TOSA_INTS(array, length)                                                                   \
    { .list = (array), .count = (size_t)(length), .width = 4 }

/* A tensor or shape, and the operator that gives it unless it is an input. */
typedef struct tosa_entry {
    tosa_value value;
    const char *name; /* made unique when the program is written */
    bool is_port;
    ulna_tosa_op op;
    tosa_attrs attrs;
    struct tosa_entry **inputs;
    size_t input_count;
} tosa_entry;

typedef struct tosa_list {
    tosa_entry **at;
    size_t count;
} tosa_list;

typedef struct tosa_program {
    ulna_arena arena;
    ulna_status status;
    ulna_error *error;
    const char *name; /* of what is made */
    tosa_list entries, inputs, outputs;
    tosa_value *values; /* of the graph's tensors, by id */
} tosa_program;

/* Records that something has no TOSA form, unless there is a failure already. */
tosa_value ulna_tosa_refuse(tosa_program *p, const char *format, ...) ULNA_PRINTF(2);
/* Zeros that last as long as the program. NULL after any failure. */
void *ulna_tosa_allocate(tosa_program *p, int64_t count, size_t size);

tosa_value ulna_tosa_add_input(tosa_program *p, const char *name, ulna_tosa_type type,
                               ulna_shape shape);
void ulna_tosa_add_output(tosa_program *p, const char *name, tosa_value value);

/* `attrs` may be NULL. */
tosa_value ulna_tosa_emit(tosa_program *p, ulna_tosa_op op, const tosa_attrs *attrs,
                          ulna_tosa_type type, ulna_shape shape, const tosa_value *inputs,
                          size_t input_count);
#define TOSA_EMIT(p, op, attrs, type, shape, ...)                                                  \
    ulna_tosa_emit(p, op, attrs, type, shape, (const tosa_value[]){__VA_ARGS__},                   \
                   sizeof((const tosa_value[]){__VA_ARGS__}) / sizeof(tosa_value))

/* A constant of zeros, with a view for the caller to fill it through. Gives the view no elements
 * after a failure. */
tosa_value ulna_tosa_constant(tosa_program *p, ulna_tosa_type type, ulna_shape shape,
                              ulna_value *view);
/* A vector of one element. */
tosa_value ulna_tosa_number(tosa_program *p, ulna_tosa_type type, double number);
tosa_value ulna_tosa_shape(tosa_program *p, const int64_t *entries, int count);

ulna_status ulna_tosa_write(tosa_program *p, ulna_sink_fn *write, void *user);

#endif

/* Nested loops over several operands, merged where strides allow, and cut into flat blocks. */
#ifndef ULNA_CPU_STEPS_NEST_H
#define ULNA_CPU_STEPS_NEST_H

#include "backends/cpu/kernels/rows.h"
#include "backends/cpu/step.h"

enum {
    ULNA_NEST_AXES = ULNA_MAX_RANK + 2,
    ULNA_NEST_OPERANDS = 12, /* enough for a chain's inputs and its output */
};

typedef struct ulna_nest_axis {
    int64_t length;
    int64_t strides[ULNA_NEST_OPERANDS]; /* in bytes */
} ulna_nest_axis;

/* The first axis runs along rows and the second across them. Those past `rank` are zeros. */
typedef struct ulna_nest {
    int rank;
    int operand_count;
    int64_t count; /* of positions */
    ulna_nest_axis axes[ULNA_NEST_AXES];
} ulna_nest;

/* `innermost` is kept, even if its length is 1. */
void ulna_nest_start(ulna_nest *nest, int operand_count, const ulna_nest_axis *innermost);
/* Adds a loop around those that it has. */
void ulna_nest_wrap(ulna_nest *nest, const ulna_nest_axis *axis);

/* Whole rows, or a part of one. */
typedef struct ulna_nest_block {
    int64_t count, length;
    int64_t offsets[ULNA_NEST_OPERANDS];
} ulna_nest_block;

/* The largest block that starts at `position` and has no more than `limit` elements. */
void ulna_nest_block_at(const ulna_nest *nest, int64_t position, int64_t limit,
                        ulna_nest_block *block);

static inline ulna_even_rows ulna_nest_rows(const ulna_nest *nest, const ulna_nest_block *block,
                                            int operand, void *data) {
    return (ulna_even_rows){(char *)data + block->offsets[operand], nest->axes[1].strides[operand]};
}

/* Covers the positions with ranges, which hold whole rows unless those are long. */
void ulna_nest_run(const ulna_step_call *call, const ulna_nest *nest, double cycles_each,
                   ulna_range_fn *range, void *context);

/* The bytes from one index of each axis to the next. Row strides are not known yet in reshape(). */
typedef struct ulna_byte_strides {
    int64_t of[ULNA_MAX_RANK];
} ulna_byte_strides;

ulna_byte_strides ulna_byte_strides_of(const ulna_value *value);
/* The same along the `rank` axes that it is broadcast to: 0 where it is repeated. */
ulna_byte_strides ulna_broadcast_byte_strides(const ulna_value *value, int rank);

#endif

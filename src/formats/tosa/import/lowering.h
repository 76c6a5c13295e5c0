/* Lowering one TOSA operator onto Ulna's.
 *
 * In TOSA zero points belong to operators, and in Ulna to tensors. So an integer tensor may be
 * "centred": quantized with a scale of 1, which changes none of its stored numbers. It stays so
 * for as long as its readers allow, and a chain of layers needs nothing between its links.
 */
#ifndef ULNA_FORMATS_TOSA_IMPORT_LOWERING_H
#define ULNA_FORMATS_TOSA_IMPORT_LOWERING_H

#include <inttypes.h>

#include "formats/tosa/schema.h"
#include "formats/wire/flatbuffer.h"
#include "graph/expressions.h"

/* A tensor or a shape, as its block declares it. */
typedef struct ulna_tosa_entry {
    const char *name;
    ulna_tosa_type type;
    ulna_shape shape;
    const uint8_t *data; /* or NULL */
    size_t size;
    bool is_variable;
    int32_t variable;
    bool is_read_unsigned;
    struct ulna_tosa_node *producer;
    ulna_tensor *tensor;
} ulna_tosa_entry;

/* Its operands have the types of one of the operator's signatures. */
typedef struct ulna_tosa_node {
    ulna_builder *b;
    struct ulna_tosa_reader *reader;
    ulna_tosa_op op;
    int kind; /* from its row */
    ulna_fb_table attrs;
    size_t input_count, output_count;
    ulna_tosa_entry **operands; /* inputs, then outputs */
    ulna_tensor **inputs;
    ulna_tensor **outputs;
    size_t inputs_visited; /* while the nodes are put in order */
    bool is_visited;
} ulna_tosa_node;

/* Gives the first output, and stores any others. */
typedef ulna_tensor *ulna_tosa_lower_fn(ulna_tosa_node *n);

enum {
    ULNA_TOSA_CENTRED = 1U << 0,    /* its first input may be centred */
    ULNA_TOSA_BROADCASTS = 1U << 1, /* its first inputs must have its output's rank */
};

typedef struct ulna_tosa_row {
    ulna_tosa_op op;
    ulna_tosa_lower_fn *lower;
    int kind;
    unsigned flags;
} ulna_tosa_row;

/* Each ends with a row of zeros. */
extern const ulna_tosa_row ulna_tosa_control_rows[], ulna_tosa_elementwise_rows[],
    ulna_tosa_layout_rows[], ulna_tosa_reduce_rows[], ulna_tosa_sampling_rows[],
    ulna_tosa_window_rows[];

/* NULL if Ulna lacks the operator. */
const ulna_tosa_row *ulna_tosa_row_of(ulna_tosa_op op);

/* Imports the block that a string attribute names, unless that has been done, and gives its index.
 */
int32_t ulna_tosa_subgraph(const ulna_tosa_node *n, size_t slot);

#define ulna_tosa_invalid(n, ...) ulna_build_fail((n)->b, ULNA_ERROR_INVALID, __VA_ARGS__)

static inline bool ulna_tosa_failed(const ulna_tosa_node *n) {
    return n->b->status != ULNA_OK;
}

/* The first output, as it is declared. */
static inline const ulna_tosa_entry *ulna_tosa_result(const ulna_tosa_node *n) {
    return n->operands[n->input_count];
}

static inline ulna_type ulna_tosa_result_type(const ulna_tosa_node *n) {
    return ulna_type_from_tosa(ulna_tosa_result(n)->type);
}

static inline bool ulna_tosa_flag(const ulna_tosa_node *n, size_t slot) {
    return ulna_fb_unsigned(n->attrs, slot, 1) != 0;
}

/* The rest record a failure in the builder, and then give something harmless. */

bool ulna_tosa_expect_rank(const ulna_tosa_node *n, size_t input, int rank);
/* The first attribute, as an axis of the first input. */
int32_t ulna_tosa_axis(const ulna_tosa_node *n);
/* An enum whose values are 1 to `last`. */
int ulna_tosa_choice(const ulna_tosa_node *n, size_t slot, const char *what, int last);
/* False for integers. */
bool ulna_tosa_ignores_nan(const ulna_tosa_node *n, size_t slot);
/* A list of `count` attributes that are at least `lowest`. */
void ulna_tosa_ints(const ulna_tosa_node *n, size_t slot, const char *what, int32_t lowest,
                    size_t count, int32_t *values);
/* An input that TOSA requires to be constant, with `count` integers. */
void ulna_tosa_constants(const ulna_tosa_node *n, size_t input, const char *what, int count,
                         int64_t *values);
/* A zero point, which may be other than 0 only for 8-bit integers. */
int32_t ulna_tosa_zero_point(const ulna_tosa_node *n, size_t input);

/* The same bytes as `type`, which is as wide, with no quantization or with a zero point. Floats
 * stay as they are. */
ulna_tensor *ulna_tosa_plain(ulna_builder *b, ulna_tensor *x, ulna_type type);
ulna_tensor *ulna_tosa_centred(ulna_builder *b, ulna_tensor *x, ulna_type type, int32_t zero_point);
/* Declares an output that is centred if it has 16 bits or fewer. */
ulna_tensor *ulna_tosa_declare(ulna_builder *b, ulna_type type, int32_t zero_point);
ulna_type ulna_tosa_unsigned(ulna_type type);

ulna_tensor *ulna_tosa_reshaped(ulna_builder *b, ulna_tensor *x, ulna_shape shape);
/* A new constant of zeros, with a view for the caller to fill it through. */
ulna_tensor *ulna_tosa_blank(ulna_builder *b, ulna_type type, ulna_shape shape, ulna_value *value);
ulna_tensor *ulna_tosa_replace_nan(ulna_builder *b, ulna_tensor *x, ulna_tensor *replacement);

#endif

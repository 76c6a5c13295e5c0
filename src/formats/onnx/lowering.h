/* What a lowering is given: one ONNX node, to be written with Ulna's operators.
 *
 * Failures stick in the builder, and all that is declared here takes and gives NULL from then on.
 * An attribute that the lowering has not read is refused afterwards, and so is reading an output
 * that it has not made, so nothing in a model is ever ignored.
 */
#ifndef ULNA_FORMATS_ONNX_LOWERING_H
#define ULNA_FORMATS_ONNX_LOWERING_H

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "formats/wire/protobuf.h"
#include "graph/expressions.h"
#include "graph/folding.h"

#define ULNA_ONNX_NEWEST_OPSET 29

typedef struct ulna_onnx_node ulna_onnx_node;

/* Gives the first output, and stores any others. */
typedef ulna_tensor *ulna_onnx_lowering(ulna_onnx_node *n);

typedef struct ulna_onnx_row {
    const char *name; /* after its domain and a colon, unless that is ONNX's own */
    ulna_onnx_lowering *lower;
    uint32_t min_inputs, max_inputs;
    int variant; /* for lowerings that serve several rows */
} ulna_onnx_row;

/* The variants of the rows whose first input may be a sequence, and whose every input may. */
#define ULNA_ONNX_TAKES_SEQUENCE (-1)
#define ULNA_ONNX_TAKES_SEQUENCES (-2)

/* What a name stands for. */
typedef struct ulna_onnx_value {
    const char *name;
    ulna_onnx_node *producer;
    size_t index;        /* among the producer's outputs */
    ulna_tensor *tensor; /* perhaps of an enclosing graph */
    /* An initializer is read into the graph that owns it when it is first used. */
    ulna_graph *owner;
    ulna_pb_bytes stored;
    bool is_sparse;
    const struct ulna_onnx_sequence *sequence; /* in place of the tensor; see sequence.h */
} ulna_onnx_value;

struct ulna_onnx_node {
    ulna_builder *b;
    const ulna_onnx_row *row;
    int64_t opset;
    /* Both lists are padded with NULL: the inputs to the row's most, and the outputs to four. */
    ulna_tensor **inputs;
    size_t input_count;
    ulna_tensor **outputs;
    size_t output_count;
    /* The same by name, with NULL for what is left out. A sequence is found only here. */
    ulna_onnx_value **arguments;
    ulna_onnx_value **results;

    /* The rest is private to the reader. */
    struct ulna_onnx_reader *reader;
    const struct ulna_onnx_scope *scope;
    ulna_pb_bytes message;
    const char *name, *type;
    struct ulna_onnx_attribute *attributes;
    size_t attribute_count;
    size_t ready_count; /* of its arguments */
    bool is_waiting, is_lowered;
};

#define ulna_onnx_invalid(n, ...) ulna_build_fail((n)->b, ULNA_ERROR_INVALID, __VA_ARGS__)
#define ulna_onnx_unsupported(n, ...) ulna_build_fail((n)->b, ULNA_ERROR_UNSUPPORTED, __VA_ARGS__)

static inline bool ulna_onnx_failed(const ulna_onnx_node *n) {
    return n->b->status != ULNA_OK;
}

static inline bool ulna_onnx_wants(const ulna_onnx_node *n, size_t output) {
    return output < n->output_count && n->results[output];
}

/* Zeroed memory that lasts for the import. */
void *ulna_onnx_allocate(const ulna_onnx_node *n, size_t count, size_t size);
ulna_tensor **ulna_onnx_tensor_list(const ulna_onnx_node *n, size_t count);

/* Attributes (file/attributes.c). One of the wrong type is a failure. */

bool ulna_onnx_has(const ulna_onnx_node *n, const char *name);
/* Fails if it is absent. */
void ulna_onnx_require(const ulna_onnx_node *n, const char *name);
/* Marks an attribute as read. It must be one that cannot change the result. */
void ulna_onnx_skip(const ulna_onnx_node *n, const char *name);

int64_t ulna_onnx_int64(const ulna_onnx_node *n, const char *name, int64_t fallback);
int32_t ulna_onnx_int(const ulna_onnx_node *n, const char *name, int32_t fallback);
/* An attribute that is required, and at least 1. */
int32_t ulna_onnx_positive(const ulna_onnx_node *n, const char *name);
bool ulna_onnx_flag(const ulna_onnx_node *n, const char *name, bool fallback);
float ulna_onnx_float(const ulna_onnx_node *n, const char *name, float fallback);
const char *ulna_onnx_string(const ulna_onnx_node *n, const char *name, const char *fallback);
/* An element type, by ONNX's number for it. It is required if `fallback` is unknown. */
ulna_type ulna_onnx_type(const ulna_onnx_node *n, const char *name, ulna_type fallback);
/* The position of a string among `choices`, which end with NULL. The first is the default. */
int ulna_onnx_choice(const ulna_onnx_node *n, const char *name, const char *const *choices);
#define ULNA_ONNX_CHOICE(n, name, ...)                                                             \
    ulna_onnx_choice(n, name, (const char *const[]){__VA_ARGS__, NULL})

/* These give a constant, or NULL if the attribute is absent. */
ulna_tensor *ulna_onnx_ints(const ulna_onnx_node *n, const char *name);
ulna_tensor *ulna_onnx_floats(const ulna_onnx_node *n, const char *name);
ulna_tensor *ulna_onnx_tensor(const ulna_onnx_node *n, const char *name);
/* Integers that were an attribute in older opsets, and are an input in newer ones. */
ulna_tensor *ulna_onnx_ints_or_input(const ulna_onnx_node *n, const char *name, size_t slot);
/* Stores exactly `count` integers, none below `least`, or leaves them if it is absent or empty. */
void ulna_onnx_int_array(const ulna_onnx_node *n, const char *name, int count, int32_t least,
                         int32_t *values);
/* Gives how many there are. `strings` may be NULL, to count them. */
size_t ulna_onnx_strings(const ulna_onnx_node *n, const char *name, size_t capacity,
                         const char **strings);
ulna_pb_bytes ulna_onnx_graph(const ulna_onnx_node *n, const char *name);

/* Operands (operands.c) */

/* In the type for the intermediate results of a formula: f32 for floats of up to 32 bits, and f64
 * for all else. */
static inline ulna_tensor *as_working_float(ulna_builder *b, ulna_tensor *x) {
    bool fits_f32 = ulna_type_is_float(type_of(x)) && type_of(x) != ULNA_FLOAT64;
    return cast(b, x, fits_f32 ? ULNA_FLOAT32 : ULNA_FLOAT64);
}

/* These fail, and give 0, if the rank is not known. */
int ulna_onnx_rank(const ulna_onnx_node *n, const ulna_tensor *x);
int ulna_onnx_axis(const ulna_onnx_node *n, const ulna_tensor *x, int64_t axis);
/* The node of that operator whose output `index` the value is, or NULL. */
const ulna_onnx_node *ulna_onnx_made_by(const ulna_onnx_value *value, const char *name,
                                        size_t index);
/* NULL for a tensor of no elements, which older opsets pass in place of none. */
ulna_tensor *ulna_onnx_unless_empty(ulna_tensor *x);
/* Gives `x`, after ulna_build_fold(). */
ulna_tensor *ulna_onnx_fold_now(ulna_builder *b, ulna_tensor *x);
/* The bytes of a constant in the present graph, described anew. `quant` may be NULL. */
ulna_tensor *ulna_onnx_view_constant(ulna_builder *b, const ulna_tensor *constant, ulna_type type,
                                     ulna_shape shape, const ulna_quant *quant);

/* The rows (operators.c). Each table ends with a NULL name. */

extern const ulna_onnx_row ulna_onnx_activation_rows[], ulna_onnx_attention_rows[],
    ulna_onnx_control_rows[], ulna_onnx_detection_rows[], ulna_onnx_fused_attention_rows[],
    ulna_onnx_elementwise_rows[], ulna_onnx_generator_rows[], ulna_onnx_index_rows[],
    ulna_onnx_integer_matmul_rows[], ulna_onnx_layout_rows[], ulna_onnx_loss_rows[],
    ulna_onnx_matrix_rows[], ulna_onnx_normalization_rows[], ulna_onnx_qlinear_rows[],
    ulna_onnx_quantization_rows[], ulna_onnx_recurrent_rows[], ulna_onnx_reduce_rows[],
    ulna_onnx_resize_rows[], ulna_onnx_sampling_rows[], ulna_onnx_sequence_rows[],
    ulna_onnx_signal_rows[], ulna_onnx_stateful_rows[], ulna_onnx_window_rows[],
    ulna_onnx_feature_rows[], ulna_onnx_linear_model_rows[], ulna_onnx_tree_rows[];

/* NULL past the last. */
const ulna_onnx_row *ulna_onnx_row_at(size_t index);

#endif

/* One operator of a source model, as a feeder presents it to a lowering.
 *
 * A lowering is a function that turns one operator into Ulna's nodes. Those in this folder know
 * operators and options by their names in TFLite's schema, because TensorFlow, Arm NN and NNAPI
 * have nearly the same set. A feeder (an importer, a delegate or NNAPI) fills a ulna_source_op and
 * calls ulna_lower_op(). The lowering sees only tensors and named options, and adds nodes with the
 * builder, whose first failure sticks. The feeder puts the node's name before the message.
 *
 * NNAPI has a few options that the schema lacks: explicit padding, the axis of a softmax or a
 * normalization, and ELU's alpha.
 */
#ifndef ULNA_FORMATS_LOWERINGS_SOURCE_OP_H
#define ULNA_FORMATS_LOWERINGS_SOURCE_OP_H

#include "graph/builder.h"

typedef struct ulna_source_op ulna_source_op;
typedef struct ulna_options_read ulna_options_read;

typedef struct ulna_lowering {
    const char *name; /* a builtin's name in the schema, or a custom operator's own */
    bool is_custom;
    uint8_t inputs;  /* ulna_lower_op() checks that this many leading inputs are present... */
    uint8_t outputs; /* ...and at least this many outputs */
    void (*lower)(ulna_source_op *op);
    int32_t kind;            /* tells apart the operators that share `lower` */
    const char *listed_name; /* in the list of supported operators */
} ulna_lowering;

/* These make the entries of a table of lowerings, which ends with {0}. */
#define ULNA_LOWERING(name, inputs, outputs, lower, kind)                                          \
    { #name, false, inputs, outputs, lower, kind, #name }
#define ULNA_CUSTOM_LOWERING(name, inputs, outputs, lower, kind)                                   \
    { name, true, inputs, outputs, lower, kind, "custom:" name }

/* An option's value: one number, or a list of them that may be misaligned. */
typedef struct ulna_source_option {
    ulna_type type; /* ULNA_TYPE_UNKNOWN if the option is absent */
    const void *data;
    size_t count;
} ulna_source_option;

/* A feeder's callbacks. They cast `op` to the feeder's own struct, which begins with it. */
typedef struct ulna_feeder {
    /* Finds a builtin's option by its name in the schema. Enums are numbered as they are there. */
    ulna_source_option (*find_option)(const ulna_source_op *op, const char *name);
    /* Calls ulna_refuse_if_unread() for each option that a builtin sets. */
    void (*refuse_unread_options)(const ulna_source_op *op);
    /* For a subgraph of two arguments, gives the name of the one operator that it applies to them,
     * or "" if it returns the second, or NULL if it does anything else. Only StableHLO needs it. */
    const char *(*name_function)(const ulna_source_op *op, int64_t subgraph);
} ulna_feeder;

#define ULNA_NO_VARIABLE (-1)

struct ulna_source_op {
    const ulna_lowering *lowering;
    ulna_builder *b;
    ulna_arena *arena; /* for a lowering's working memory */
    const ulna_feeder *feeder;

    /* An optional input that is left out is NULL. For a variable tensor, this is its value as the
     * operator starts. Shapes are inferred, so a dimension or even the rank may be dynamic. */
    ulna_tensor **inputs;
    const int32_t *variables;         /* for each input: its graph variable, or ULNA_NO_VARIABLE */
    const ulna_shape *claimed_shapes; /* optional; for each input, the shape in the source model */
    size_t input_count;
    /* A feeder that keeps the state itself sets this, and may number `variables` as it likes. It
     * receives the new value of each variable tensor, by input. */
    ulna_tensor **updates;

    /* The outputs' names, types and quantization. Their shapes are only what the model claims. */
    const ulna_tensor_desc *output_descs;
    ulna_tensor **outputs; /* set by ulna_lowering_output() or ulna_lowering_set_output() */
    size_t output_count;

    /* An integer LSTM's intermediate tensors, of which only the quantization matters. */
    const ulna_tensor_desc *intermediates;
    size_t intermediate_count;

    const uint8_t *custom_options;
    size_t custom_options_size;

    /* ulna_lower_op() sets these. */
    size_t first_tensor_id; /* tensors from this one on were made by the lowering */
    ulna_options_read *options_read;
};

#endif

/* TensorFlow's operators.
 *
 * Most have the same operands and options as one of TFLite's, so the importer feeds the shared
 * lowerings, and has its own only for the operators that differ. Those read attributes as options
 * too. */
#ifndef ULNA_FORMATS_GRAPHDEF_OPERATORS_H
#define ULNA_FORMATS_GRAPHDEF_OPERATORS_H

#include "formats/graphdef/file.h"
#include "formats/lowerings/lowering.h"

typedef struct ulna_graphdef_row {
    const char *name;
    const char *shared;     /* the name of the shared lowering that does the same... */
    ulna_lowering lowering; /* ...or else this */
    /* The results' type is that of this attribute, or `default_type`, or the first input's. */
    const char *type_attribute;
    ulna_type default_type;
    const char *count_attribute; /* gives the number of results */
    /* Options that TensorFlow passes as the second and third inputs, which must be constants. */
    const char *operand_options[2];
    const char *const *dismissed; /* attributes that cannot change a result, up to a NULL */
} ulna_graphdef_row;

typedef struct ulna_graphdef_op {
    ulna_source_op op;
    const ulna_graphdef_row *row;
    const ulna_graphdef_node *node;
    const ulna_graphdef_file *file;
    ulna_tensor *is_left_out; /* for a check in a branch: true in a run that takes the other */
} ulna_graphdef_op;

/* The table (operators.c) */

/* These give NULL past the last row, or if Ulna lacks the operator. */
const ulna_graphdef_row *ulna_graphdef_row_at(size_t index);
const ulna_graphdef_row *ulna_graphdef_find_row(const char *name);

/* Feeding a lowering (feeder.c) */

/* The type of a node's first result, or ULNA_TYPE_UNKNOWN if its attributes do not tell. */
ulna_type ulna_graphdef_result_type(ulna_builder *b, const ulna_graphdef_node *node);
/* Adds a node's operators, given the builder, arena and inputs in `op->op`, and fills the outputs
 * there. */
ulna_status ulna_graphdef_lower(ulna_graphdef_op *op);
/* Reads an attribute that is not numbers or text, and so cannot be read as an option. */
ulna_pb_field ulna_graphdef_read_attribute(const ulna_source_op *op, const char *name);

/* Lowers a function of `caller` into an empty graph, whose inputs are made already (import.c). */
ulna_status ulna_graphdef_import_function(const ulna_graphdef_file *caller, ulna_pb_bytes name,
                                          ulna_graph *graph, ulna_error *error);

/* Lowerings of loops and branches (control.c) */

void ulna_graphdef_lower_if(ulna_source_op *op);
void ulna_graphdef_lower_while(ulna_source_op *op);

/* Lowerings of operators on lists of tensors (lists.c). A list is a vector of this type. */

#define ULNA_GRAPHDEF_LIST_TYPE ULNA_UINT8

void ulna_graphdef_lower_list_reserve(ulna_source_op *op);
void ulna_graphdef_lower_list_from_tensor(ulna_source_op *op);
void ulna_graphdef_lower_list_set_item(ulna_source_op *op);
void ulna_graphdef_lower_list_get_item(ulna_source_op *op);
void ulna_graphdef_lower_list_stack(ulna_source_op *op);

/* Lowerings of operators that can fail the run (checks.c) */

void ulna_graphdef_lower_assert(ulna_source_op *op);
void ulna_graphdef_lower_check_numerics(ulna_source_op *op);
void ulna_graphdef_lower_ensure_shape(ulna_source_op *op);

/* Lowerings of operators on images (images.c). A row's `kind` is given in brackets. */

void ulna_graphdef_lower_conv(ulna_source_op *op);           /* [spatial axes] */
void ulna_graphdef_lower_conv_transpose(ulna_source_op *op); /* [spatial axes] */
void ulna_graphdef_lower_depthwise(ulna_source_op *op);
void ulna_graphdef_lower_depthwise_transpose(ulna_source_op *op);
void ulna_graphdef_lower_average_pool(ulna_source_op *op); /* [spatial axes] */
void ulna_graphdef_lower_max_pool(ulna_source_op *op);     /* [spatial axes] */
void ulna_graphdef_lower_bias_add(ulna_source_op *op);
void ulna_graphdef_lower_batch_norm(ulna_source_op *op);
void ulna_graphdef_lower_global_batch_norm(ulna_source_op *op);
void ulna_graphdef_lower_local_response_norm(ulna_source_op *op);
void ulna_graphdef_lower_depth(ulna_source_op *op); /* [the operator] */
void ulna_graphdef_lower_bilinear(ulna_source_op *op);
void ulna_graphdef_lower_bicubic(ulna_source_op *op);
void ulna_graphdef_lower_crop_and_resize(ulna_source_op *op); /* crops.c */

#endif

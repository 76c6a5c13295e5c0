/* A sequence of tensors, in one of two forms.
 *
 * One whose length is known on loading is a list of its items, and exists only during the import.
 * Any other is packed into two tensors: the elements of all its items, and a table of their shapes.
 * Appending concatenates to both, so in a loop they are stacks, and grow in place. */
#ifndef ULNA_FORMATS_ONNX_SEQUENCE_H
#define ULNA_FORMATS_ONNX_SEQUENCE_H

#include "formats/onnx/subgraph.h"

enum {
    /* A row of the table has an item's rank, its dimensions, and then ones. */
    ULNA_ONNX_SHAPE_ROW = 1 + ULNA_MAX_RANK,
    /* The rank of the items of a sequence that has never had one. */
    ULNA_ONNX_NO_RANK = -2,
};

/* Its tensors may belong to an enclosing graph. */
typedef struct ulna_onnx_sequence {
    ulna_type type;
    ulna_tensor **items;
    size_t count;
    /* The packed form. `elements` is NULL in a list. */
    ulna_tensor *elements, *shapes;
    int rank; /* of all items, or ULNA_UNKNOWN */
} ulna_onnx_sequence;

/* Gives a copy that lasts for the import, or NULL. */
const ulna_onnx_sequence *ulna_onnx_keep_sequence(const ulna_onnx_node *n, ulna_onnx_sequence s);
int ulna_onnx_common_rank(int a, int b);

/* Packed sequences, in the graph that is being written. A position may count from the end. */

ulna_onnx_sequence ulna_onnx_pack(const ulna_onnx_node *n, const ulna_onnx_sequence *s);
/* The row of the table for an item of this shape. */
ulna_tensor *ulna_onnx_shape_row(ulna_builder *b, ulna_tensor *shape);
ulna_tensor *ulna_onnx_packed_item(ulna_builder *b, ulna_onnx_sequence s, ulna_tensor *position);
/* Appends if `position` is NULL. */
ulna_onnx_sequence ulna_onnx_packed_insert(ulna_builder *b, ulna_onnx_sequence s, ulna_tensor *item,
                                           ulna_tensor *position);
ulna_onnx_sequence ulna_onnx_packed_erase(ulna_builder *b, ulna_onnx_sequence s,
                                          ulna_tensor *position);
/* In these two, ranks are known and `axis` is not negative. */
ulna_tensor *ulna_onnx_packed_concat(ulna_builder *b, ulna_onnx_sequence s, int axis, bool stacks);
ulna_onnx_sequence ulna_onnx_packed_split(ulna_builder *b, ulna_tensor *x, int axis,
                                          ulna_tensor *lengths, bool drops_axis);

/* Passing sequences into and out of subgraphs */

/* Gives one tensor for each operand that is one, and two for each sequence, which it packs. */
ulna_tensor **ulna_onnx_flatten(const ulna_onnx_node *n, ulna_onnx_operand *operands, size_t count,
                                size_t *tensor_count);
/* The reverse: gives operands like those that were flattened, but made of other tensors. `others`
 * is NULL, or lists operands that those tensors may stand for as well. */
ulna_onnx_operand *ulna_onnx_unflatten(const ulna_onnx_node *n, const ulna_onnx_operand *operands,
                                       const ulna_onnx_operand *others, size_t count,
                                       ulna_tensor *const *tensors);

#endif

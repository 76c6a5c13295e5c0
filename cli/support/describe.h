/* Short descriptions of shapes, tensors, nodes and steps. */
#ifndef ULNA_CLI_SUPPORT_DESCRIBE_H
#define ULNA_CLI_SUPPORT_DESCRIBE_H

#include "support/fail.h"

#include <ulna/inspect.h>

/* Returned by value, so that `describe_shape(shape).text` can be an argument of printf. */
typedef struct phrase {
    char text[256];
} phrase;

PRINTF_LIKE(1) phrase describe(const char *format, ...);
phrase describe_shape(const ulna_shape *shape);                  /* [1,?,?,3] */
phrase describe_tensor(ulna_type type, const ulna_shape *shape); /* int8[1,10] */
phrase describe_quant(const ulna_quant *quant);                  /* scale 0.5, zero point 3 */
phrase describe_bytes(size_t bytes);                             /* 1.5 MiB */
phrase describe_ops(const ulna_step_info *step);                 /* conv+binary(add) */
phrase describe_attrs(const ulna_node *node); /* " groups=2 size=3,3": those that are not 0 */
/* "[1,8] -> [1,4]", as in the last run of `session`, or as compiled if that is NULL. */
phrase describe_flow(const ulna_step_info *step, const ulna_session *session);

/* The name of a node, or else that of its first output. */
const char *node_name(const ulna_node *node);
/* The name of a tensor, or else that of its node. */
const char *tensor_name(const ulna_tensor *tensor);
const char *step_name(const ulna_step_info *step);

/* Element `index` of one of a node's attributes. */
double attr_number(const ulna_node *node, const ulna_attr_info *attr, size_t index);
/* The name of that element if it is an enum's, or else NULL. */
const char *attr_choice(const ulna_node *node, const ulna_attr_info *attr, size_t index);

#endif

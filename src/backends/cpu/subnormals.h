/* Finding where a model relies on subnormal numbers, such as the epsilon of log(x + 1e-40). GEMMs
 * flush them to zero. */
#ifndef ULNA_CPU_SUBNORMALS_H
#define ULNA_CPU_SUBNORMALS_H

#include <ulna/graph.h>

/* Does a node bring in subnormals, by an attribute or a constant other than a GEMM's weights? */
bool ulna_adds_subnormals(const ulna_node *node);
/* Could a tensor hold some that no GEMM has flushed yet? False for NULL. */
bool ulna_may_hold_subnormals(const ulna_tensor *tensor);
/* Does anything but GEMMs read a tensor? */
bool ulna_shows_subnormals(const ulna_tensor *tensor);

#endif

/* Where a model means its subnormal numbers, such as the epsilon of log(x + 1e-40). */
#ifndef ULNA_CPU_SUBNORMALS_H
#define ULNA_CPU_SUBNORMALS_H

#include <ulna/graph.h>

/* Does a node bring in subnormals, by an attribute or a constant other than a product's weights? */
bool ulna_adds_subnormals(const ulna_node *node);
/* Could a tensor hold some that no product has flushed yet? False for NULL. */
bool ulna_may_hold_subnormals(const ulna_tensor *tensor);
/* Does anything but products read a tensor? */
bool ulna_shows_subnormals(const ulna_tensor *tensor);

#endif

/* What can be told of a tensor's values from the nodes that make and read it. Each answer
 * errs on the side of leaving the graph alone. */
#ifndef ULNA_PASSES_SUPPORT_VALUES_H
#define ULNA_PASSES_SUPPORT_VALUES_H

#include "graph/graph.h"

/* Is it sure never to hold -0 or minus infinity? */
bool ulna_lacks_negative_extremes(const ulna_tensor *x);
/* Would its readers give the same numbers if a -0 in it became +0, or the other way round? */
bool ulna_zero_sign_is_unread(const ulna_tensor *x);
/* Is it soon rounded to whole numbers, where a change of its last bit can change a result by 1? */
bool ulna_is_rounded_to_integer(const ulna_tensor *x);
/* Do its values flow into a convolution, matmul or attention? Also true if the search gives up. */
bool ulna_feeds_conv_or_matmul(const ulna_tensor *x);

#endif

/* What the checks and shape rules of the sliding-window operators share. */
#ifndef ULNA_OPS_WINDOW_RULES_H
#define ULNA_OPS_WINDOW_RULES_H

#include "ops/window/geometry.h"

extern const char *const ulna_padding_names[];

/* The entries of an attribute list for a field `window`. */
#define ULNA_WINDOW_ATTRS(type)                                                                    \
    ULNA_INT_ATTR(type, window.strides), ULNA_INT_ATTR(type, window.dilations),                    \
        ULNA_ENUM_ATTR(type, window.padding, ulna_padding_names),                                  \
        ULNA_INT_ATTR(type, window.pads_before), ULNA_INT_ATTR(type, window.pads_after)

ulna_status ulna_window_check(const ulna_node *node, ulna_error *error);
/* Sets the batch and spatial dimensions of the output, and leaves its channels unknown. The input
 * has rank 3 to 5, and so have the weights, if there are any. */
ulna_status ulna_window_infer(ulna_call *call);

#endif

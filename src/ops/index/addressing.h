/* The ways in which indices address a tensor, which gathers and scatters share. */
#ifndef ULNA_OPS_INDEX_ADDRESSING_H
#define ULNA_OPS_INDEX_ADDRESSING_H

#include "graph/op.h"

/* Entry `entry` of `indices` as a position on an axis of `length`, counted from the start. */
ulna_status ulna_read_index(const ulna_value *indices, int64_t entry, int64_t length,
                            bool no_negatives, int64_t *position, ulna_error *error);

/* Entry `entry` of REVERSE_SEQUENCE's lengths, which must be from 0 to `longest`. */
ulna_status ulna_read_length(const ulna_value *lengths, int64_t entry, int64_t longest,
                             int64_t *length, ulna_error *error);

/* In these, x and the indices are the call's first two inputs. */

/* Counts `batch_dims` from the start, and checks that so many axes of x and the indices agree. */
ulna_status ulna_resolve_batch_dims(const ulna_call *call, int32_t batch_dims, int *count);

/* Moves `count` elements between x, from offset `addressed`, and the list (a gather's output or a
 * scatter's updates), from offset `listed`. */
typedef void ulna_address_fn(const ulna_call *call, int64_t addressed, int64_t listed,
                             int64_t count);

/* For GATHER_ND and SCATTER_ND, where the last axis of the indices holds coordinates. The first
 * gives the list's shape. */
ulna_status ulna_infer_addressed_slices(const ulna_call *call, int32_t batch_dims,
                                        ulna_shape *shape);
ulna_status ulna_visit_addressed_slices(const ulna_call *call, int32_t batch_dims,
                                        bool no_negatives, ulna_address_fn *visit);

/* For GATHER_ELEMENTS and SCATTER_ELEMENTS, where each index replaces its own coordinate along
 * `axis`. The list has the indices' shape. */
ulna_status ulna_check_addressed_elements(const ulna_call *call, int32_t axis);
ulna_status ulna_visit_addressed_elements(const ulna_call *call, int32_t axis, bool no_negatives,
                                          ulna_address_fn *visit);

#endif

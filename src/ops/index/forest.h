/* What the kernels of FOREST share. */
#ifndef ULNA_OPS_INDEX_FOREST_H
#define ULNA_OPS_INDEX_FOREST_H

#include "graph/op.h"

/* The working memory that ulna_forest_predict() needs, in doubles. */
int64_t ulna_forest_scratch_count(const ulna_forest_attrs *attrs);

/* Computes rows [first, end) of a call's output. False if an index in the trees is out of range,
 * or if they have a cycle. */
bool ulna_forest_predict(const ulna_call *call, int64_t first, int64_t end, double *scratch);

ulna_status ulna_forest_refuse_trees(ulna_error *error);

#endif

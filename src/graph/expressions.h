/* Expressions: the short functions with which importers and passes build nodes.
 *
 *     ulna_tensor *silu = multiply(b, x, unary(b, ULNA_UNARY_SIGMOID, x));
 *
 * Each takes the builder, then the operator's kind if it has one, then the tensor that it works
 * on, then the axis, then the rest. Each accepts the NULL that a failed builder gives. An operator
 * that has no expression, or whose output is declared beforehand, is built with ULNA_BUILD() or
 * ULNA_BUILD_INTO().
 */
#ifndef ULNA_GRAPH_EXPRESSIONS_H
#define ULNA_GRAPH_EXPRESSIONS_H

#include "graph/expressions/arithmetic.h"
#include "graph/expressions/axes.h"
#include "graph/expressions/effects.h"
#include "graph/expressions/indexing.h"
#include "graph/expressions/layout.h"
#include "graph/expressions/shapes.h"
#include "graph/expressions/types.h"

#endif

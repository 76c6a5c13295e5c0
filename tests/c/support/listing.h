/* Graphs as text. */
#ifndef ULNA_TESTS_SUPPORT_LISTING_H
#define ULNA_TESTS_SUPPORT_LISTING_H

#include <ulna/inspect.h>

/* The operator's name; for UNARY and BINARY that of its kind, such as "clamp" or "add". */
const char *short_name_of(const ulna_node *node);

/* A line for each node, on standard error. With `model`, whose graph it is, kernels are named. */
void print_graph(const ulna_graph *graph, const ulna_model *model);

#endif

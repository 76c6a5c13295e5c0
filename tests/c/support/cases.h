/* Checking single operators against values that are worked out beforehand. */
#ifndef ULNA_TESTS_SUPPORT_CASES_H
#define ULNA_TESTS_SUPPORT_CASES_H

#include "support/graphs.h"

/* Begins a test whose body has a new `graph`. */
#define GRAPH_TEST(name)                                                                           \
    static void name##_in(ulna_graph *graph);                                                      \
    TEST(name) {                                                                                   \
        ulna_graph *graph = new_graph();                                                           \
        name##_in(graph);                                                                          \
        ulna_graph_release(graph);                                                                 \
    }                                                                                              \
    static void name##_in(ulna_graph *graph)

/* Constants with these real numbers. */
#define VECTOR(graph, form, ...)                                                                   \
    add_constant(graph, form, SHAPE(COUNT_ARGUMENTS(double, __VA_ARGS__)), REALS(__VA_ARGS__))
#define NUMBER(graph, form, real) add_constant(graph, form, SCALAR, REALS(real))

/* A constant that holds 0, 1, 2... */
ulna_tensor *add_counting(ulna_graph *graph, encoding form, ulna_shape shape);

/* These make the tensor an output, and run its graph on REFERENCE with zeros for inputs. */
void assert_computes(ulna_tensor *tensor, ulna_shape shape, real_list expected);
/* It uses the graph up, as every later run fails too. */
void assert_run_fails(ulna_tensor *tensor, const char *part_of_message);

/* ASSERT_GIVES(shape, reals, then the arguments of NODE()) */
#define ASSERT_GIVES(shape, expected, ...) assert_computes(NODE(__VA_ARGS__), shape, expected)
/* What is known of a node's output as it is added. */
#define ASSERT_INFERS(expected, ...) assert_shape(&NODE(__VA_ARGS__)->shape, expected)

#endif

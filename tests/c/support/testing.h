/* All that a C test includes. The helpers fail the running test when something goes wrong.
 *
 *     ulna_graph *graph = new_graph();
 *     ulna_tensor *x = add_input(graph, QUANTIZED(ULNA_INT8, 0.05F, 3), SHAPE(4, 16));
 *     ulna_tensor *w = add_random(graph, PER_AXIS(ULNA_INT8, 0.01F, 0), SHAPE(8, 16));
 *     add_output(NODE(graph, ULNA_OP_MATMUL, INPUTS(x, w), ATTRS(matmul, .transpose_b = true),
 *                     .result = QUANTIZED(ULNA_INT8, 0.2F, 0)));
 *     assert_matches_reference(graph, (run_setup){.backends = "cpu", .threads = 2});
 *     ulna_graph_release(graph);
 */
#ifndef ULNA_TESTS_SUPPORT_TESTING_H
#define ULNA_TESTS_SUPPORT_TESTING_H

#include "support/assertions.h"
#include "support/cases.h"
#include "support/graphs.h"
#include "support/random.h"
#include "support/runs.h"

#endif

/* The changes to a loaded graph that --shape and --pixels ask for. */
#ifndef ULNA_CLI_GRAPH_EDITS_H
#define ULNA_CLI_GRAPH_EDITS_H

#include "options.h"

#include <ulna/graph.h>

void edit_graph(ulna_graph *graph, const cli_options *options);

#endif

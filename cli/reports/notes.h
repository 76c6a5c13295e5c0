/* A model's metadata, the files packed with it, and its classes' names. */
#ifndef ULNA_CLI_REPORTS_NOTES_H
#define ULNA_CLI_REPORTS_NOTES_H

#include "files/json.h"

#include <ulna/graph.h>

/* A line for each, which is cut short if it is long. */
void notes_print(ulna_graph *graph);
/* Adds "metadata", "files" and "classes". */
void notes_add_json(ulna_graph *graph, cJSON *object);

#endif

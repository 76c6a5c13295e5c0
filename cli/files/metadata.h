/* What a model's metadata says of how its inputs are normalized, and what YOLO's need. */
#ifndef ULNA_CLI_FILES_METADATA_H
#define ULNA_CLI_FILES_METADATA_H

#include "options.h"

#include <ulna/graph.h>

/* For pixels from 0 to 255. Each list has one number, or one for each of three channels. */
typedef struct normalization {
    number_list mean;
    number_list deviation;
    bool is_letterboxed;
} normalization;

/* Pictures are read after the graph is gone, so this keeps what they need for the whole program. */
void metadata_keep(const ulna_graph *graph);
/* False if the model states none for this input. */
bool metadata_find(const char *input_name, normalization *found);

#endif

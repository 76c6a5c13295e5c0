/* What a TFLite file's metadata says of how its inputs are normalized. */
#ifndef ULNA_CLI_FILES_METADATA_H
#define ULNA_CLI_FILES_METADATA_H

#include "files/file.h"
#include "options.h"

#include <ulna/graph.h>

/* For pixels from 0 to 255. Each list has one number, or one for each of three channels. */
typedef struct normalization {
    number_list mean;
    number_list deviation;
} normalization;

/* False if the model at `path` states none for this input. */
bool metadata_find(const char *path, const char *input_name, normalization *found);

/* What `convert` appends to a model, so that it keeps its labels and normalization. */
file_contents metadata_appendix(const char *path, const ulna_graph *graph);

#endif

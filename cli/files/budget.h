/* Holding input files to --limit. A small picture or sound may decode to gigabytes. */
#ifndef ULNA_CLI_FILES_BUDGET_H
#define ULNA_CLI_FILES_BUDGET_H

#include <ulna/ulna.h>

/* Says whether the file may become a tensor of `tensor_bytes`, with `memory_bytes` held at once on
 * the way, and if not, which limit forbids it. A limit of 0 is none. */
bool budget_allows(const ulna_limits *limits, const char *path, double tensor_bytes,
                   double memory_bytes, ulna_error *error);

#endif

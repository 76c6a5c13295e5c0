/* Reading and writing TOSA files. */
#ifndef ULNA_FORMATS_TOSA_TOSA_H
#define ULNA_FORMATS_TOSA_TOSA_H

#include "formats/format.h"

ulna_status ulna_tosa_import(const ulna_source *source, ulna_graph *graph, ulna_error *error);
const char *ulna_tosa_operator_at(size_t index);
/* For a graph whose inputs' shapes are known. `write` is called once, with the whole file. */
ulna_status ulna_tosa_export(const ulna_graph *graph, ulna_sink_fn *write, void *user,
                             ulna_error *error);

#endif

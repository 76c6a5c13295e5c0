/* Writing a graph in one of the formats that can be written. */
#include <string.h>

#include "api/formats.h"
#include "base/new_file.h"

typedef struct request {
    const ulna_graph *graph;
    const ulna_format *format;
    ulna_save_options options;
} request;

static ulna_status read_request(request *r, const ulna_save_options *options,
                                const char *default_format, ulna_error *error) {
    if (!r->graph || r->graph->index != 0)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "the graph is NULL, or is not the main one");
    ULNA_TRY(ULNA_READ_SIZED(ulna_save_options, &r->options, options, error));
    if (r->options.appendix_size > 0 && !r->options.appendix)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "the appendix is NULL");
    return ulna_find_saver(r->options.format ? r->options.format : default_format, &r->format,
                           error);
}

static ulna_status fill(void *user, ulna_sink_fn *write, void *file, ulna_error *error) {
    const request *r = user;
    ulna_error detail = {0}; /* `write` is promised one */
    ulna_status status = r->format->save(r->graph, write, file, &detail);
    if (status == ULNA_OK && r->options.appendix_size > 0)
        status = write(file, r->options.appendix, r->options.appendix_size, &detail);
    return status == ULNA_OK ? ULNA_OK : ulna_fail(error, status, "%s", detail.message);
}

static const char *extension_of(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot && !strchr(dot, '/') ? dot + 1 : "";
}

ulna_status ulna_graph_save(const ulna_graph *graph, const char *path,
                            const ulna_save_options *options, ulna_error *error) {
    if (!path)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "the path is NULL");
    request r = {.graph = graph};
    ULNA_TRY(read_request(&r, options, extension_of(path), error));
    return ulna_write_new_file(path, fill, &r, error);
}

ulna_status ulna_graph_write(const ulna_graph *graph, const ulna_save_options *options,
                             ulna_sink_fn *write, void *user, ulna_error *error) {
    if (!write)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "the function to write with is NULL");
    request r = {.graph = graph};
    ULNA_TRY(read_request(&r, options, ulna_format_ulna.name, error));
    return fill(&r, write, user, error);
}

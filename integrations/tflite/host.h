/* One of TFLite's subgraphs, seen alike through the classic and the opaque interface. */
#ifndef ULNA_INTEGRATIONS_TFLITE_HOST_H
#define ULNA_INTEGRATIONS_TFLITE_HOST_H

#include <ulna/ulna.h>

#include "tflite/abi.h"

typedef struct tfl_list {
    const int *items;
    size_t count;
} tfl_list;

static inline tfl_list tfl_list_of(const tfl_ints *ints) {
    return ints ? (tfl_list){ints->data, (size_t)ints->size} : (tfl_list){0};
}

/* The releases of TFLite that a host can be shown to be no older than. */
typedef enum tfl_release {
    TFL_ANY_RELEASE,
    TFL_RELEASE_2_5,
    TFL_RELEASE_2_14,
} tfl_release;

/* What it points to lasts as long as the interpreter. */
typedef struct tfl_node_view {
    int index;
    int32_t code;
    const char *custom_name;
    tfl_list inputs, outputs, intermediates;
    const void *parameters; /* a builtin's */
    const void *custom_options;
    int custom_options_size;
    int version; /* of the operator, as the file states it */
} tfl_node_view;

typedef struct tfl_tensor_view {
    const char *name;
    int type;
    ulna_shape shape; /* its rank may be above ULNA_MAX_RANK */
    tfl_quantization quantization;
    const tfl_sparsity *sparsity;
    void *data;
    size_t bytes;
    tfl_allocation allocation;
    bool is_variable;
} tfl_tensor_view;

typedef struct tfl_host {
    void *context;
    size_t (*tensor_count)(void *context);
    tfl_tensor_view (*tensor)(void *context, int index);
    /* Works only while the delegate is being applied. */
    bool (*node)(void *context, int index, tfl_node_view *node);
    /* Takes over `dims`. */
    tfl_status (*resize)(void *context, int index, tfl_ints *dims);
    /* Lets a tensor be resized during a run. NULL if the host has no means to. */
    void (*make_dynamic)(void *context, int index);
    void (*report)(void *context, const char *message);
    /* The interpreter's count of threads, or 0 if it has none. NULL if the host does not tell. */
    size_t (*thread_count)(void *context);
    tfl_release release;
} tfl_host;

/* Tells the interpreter's user what failed, if anything did. */
static inline tfl_status tfl_report(const tfl_host *host, ulna_status status,
                                    const ulna_error *error) {
    if (status == ULNA_OK)
        return TFL_OK;
    host->report(host->context, error->message);
    return TFL_ERROR;
}

#endif

/* Claimed nodes that TFLite has joined into one, and the session that runs them. */
#ifndef ULNA_INTEGRATIONS_TFLITE_PARTITION_H
#define ULNA_INTEGRATIONS_TFLITE_PARTITION_H

#include "common/binding.h"
#include "tflite/host.h"
#include "tflite/settings.h"

typedef struct tfl_port {
    int tensor;
    ulna_shape declared; /* in the compiled model */
    ulna_client_binding binding;
    bool is_sized_late; /* an output whose shape is known only after the run */
} tfl_port;

typedef struct tfl_partition {
    tfl_host host;
    tfl_settings *settings;
    ulna_arena arena;
    tfl_node_view *nodes;
    size_t node_count;
    /* State stays in TFLite's variable tensors, each of which is both an input and an output. */
    tfl_port *inputs, *outputs;
    size_t input_count, output_count;
    ulna_session *session;
    bool depends_on_data; /* some shape depends on data, so none is inferred before the run */
} tfl_partition;

/* Gives NULL after reporting a failure. */
tfl_partition *tfl_partition_create(const tfl_host *host, tfl_settings *settings,
                                    const tfl_ints *nodes, const tfl_ints *outputs);
void tfl_partition_release(tfl_partition *p);

static inline tfl_tensor_view tfl_tensor_at(const tfl_partition *p, int index) {
    return p->host.tensor(p->host.context, index);
}

#endif

/* Claimed nodes that TFLite has joined into one, and the session that runs them. */
#ifndef ULNA_INTEGRATIONS_TFLITE_PARTITION_H
#define ULNA_INTEGRATIONS_TFLITE_PARTITION_H

#include "common/loan.h"
#include "tflite/host.h"
#include "tflite/settings.h"

typedef struct tfl_port {
    int tensor;
    ulna_shape declared; /* in the compiled model */
    ulna_loan loan;
    bool is_sized_late; /* an output whose shape is known only after the run */
} tfl_port;

typedef struct tfl_partition {
    tfl_host host;
    tfl_settings *settings;
    ulna_arena arena;
    tfl_node_view *nodes;
    size_t node_count;
    /* State stays in TFLite's variable tensors, which are both. */
    tfl_port *inputs, *outputs;
    size_t input_count, output_count;
    ulna_session *session;
    bool depends_on_data; /* some shape does, so none can be worked out ahead of the run */
} tfl_partition;

/* partition.c. Gives NULL on failure, which the other calls accept. */

tfl_partition *tfl_partition_create(const tfl_host *host, tfl_settings *settings,
                                    const tfl_ints *nodes, const tfl_ints *outputs);
void tfl_partition_release(tfl_partition *p);

/* compile.c */

/* Makes sure that there is a session which takes the inputs' present shapes. */
ulna_status tfl_compile(tfl_partition *p, ulna_error *error);

/* invoke.c */

tfl_status tfl_prepare(tfl_partition *p);
tfl_status tfl_invoke(tfl_partition *p);

static inline tfl_tensor_view tfl_tensor_at(const tfl_partition *p, int index) {
    return p->host.tensor(p->host.context, index);
}

#endif

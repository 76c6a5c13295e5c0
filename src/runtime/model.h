/* A compiled model. Each graph becomes a program: a list of steps, cut into segments wherever a
 * shape depends on computed data. */
#ifndef ULNA_RUNTIME_MODEL_H
#define ULNA_RUNTIME_MODEL_H

#include <ulna/inspect.h>

#include "base/name_map.h"
#include "graph/files.h"
#include "passes/decoder/decoder.h"
#include "runtime/memory/device.h"
#include "runtime/model/cache.h"

typedef enum ulna_step_kind {
    ULNA_STEP_BACKEND,
    ULNA_STEP_REFERENCE, /* runs one node with its reference kernel */
    ULNA_STEP_CONTROL,   /* control flow or a variable */
    ULNA_STEP_SHAPE,     /* shape arithmetic, which is evaluated while reshaping */
    ULNA_STEP_TRANSFER,  /* moves a tensor between the host and a memory domain */
} ulna_step_kind;

/* What a node's results depend on, from what changes least often to what changes most. A step of
 * the first two kinds is a cached step: it runs only when its inputs have changed. */
typedef enum ulna_dependence {
    ULNA_ON_CONSTANTS,
    ULNA_ON_SHAPES,
    ULNA_ON_DATA,
} ulna_dependence;

typedef struct ulna_step {
    ulna_step_info info;
    ulna_step_desc desc;
    ulna_step_kind kind;
    ulna_dependence dependence;
    size_t segment;
    size_t index;                      /* in its program's steps, unless it is shape arithmetic */
    ulna_device *device;               /* whose stream it runs on, or NULL for the host */
    bool ends_with_wait;               /* the host waits for the stream after this step */
    bool sets_own_shapes;              /* see ulna_node_info */
    const ulna_node *cached_attention; /* the one among its nodes, or NULL */
    size_t *input_slots;               /* the slot of each operand of `desc` */
    size_t *output_slots;
    size_t unplaced_nodes; /* counts down while the steps are put in order */
} ulna_step;

/* A tensor that a segment reads but does not produce. If its shape changes, the segment is
 * reshaped. */
typedef struct ulna_segment_input {
    const ulna_tensor *tensor;
    bool watch_data; /* a change in its elements also causes a reshape */
} ulna_segment_input;

/* Consecutive nodes whose shapes can all be inferred before the first of them runs. */
typedef struct ulna_segment {
    const ulna_node *first_node;
    const ulna_node *end_node; /* the next segment's first, or NULL */
    size_t *node_ids;          /* the same nodes, in an array that is quick to scan */
    size_t node_count;
    /* The cached steps come first, and end where those that depend on data begin. */
    size_t first_step, first_data_step, end_step;
    ulna_segment_input *inputs;
    size_t input_count;
    size_t *results; /* the slots that its steps write and that it plans, in running order */
    size_t result_count;
} ulna_segment;

typedef struct ulna_node_info {
    size_t segment;
    ulna_dependence dependence;
    bool is_shape_arithmetic;
    bool sets_own_shapes; /* it is a control node whose outputs' shapes only a run can tell */
    const char *declined; /* the reasons of the back ends that refused it, or NULL */
    size_t batch;         /* the call of a back end's compile() that it was last given to */
    ulna_step *step;
    size_t step_index; /* a copy of the step's, which spares reshaping a cache miss */
} ulna_node_info;

/* A slot is a tensor in one memory domain. Each tensor has a slot on the host, whose number is the
 * tensor's id. The slots after those are device copies. A device copy belongs to one segment,
 * unless it is a constant. */
typedef struct ulna_slot {
    const ulna_tensor *tensor;
    ulna_device *device;
    size_t segment; /* of a device copy */
    void *constant; /* the device memory of an uploaded constant */
    /* A device copy that may be imported host memory or a bound buffer, and so is not planned. */
    bool is_external;
    bool is_stored;        /* some step writes it, so it is not fused away */
    bool needs_own_buffer; /* it outlasts its segment or a device imports it, so no arena will do */
    bool is_persistent;    /* a cached step writes it, and it must keep its data between runs */
    bool may_stride;       /* every step that touches it accepts a row stride */
    bool is_private;       /* only the nodes of its producer's batch read it */
    bool is_read;          /* its data is read when the model runs */
    bool is_read_on_host;  /* something other than the caller and `peer` needs it on the host */
    size_t released_uses;  /* of a constant: how many of its readers are done with it */
    ulna_device *peer;     /* the first domain that it is transferred from or to */
    ulna_dependence dependence; /* of the step that writes it */
    size_t first_step;          /* the step that writes it */
    size_t last_step;           /* the last that reads it; SIZE_MAX for an output of the graph */
} ulna_slot;

typedef enum ulna_dependent_kind {
    ULNA_NODE_READS_SHAPE,
    ULNA_NODE_READS_DATA, /* while reshaping, and the shape as well */
    ULNA_STEP_READS_SHAPE,
} ulna_dependent_kind;

/* A node that is inferred again, or a step that is reshaped, when some tensor changes. */
typedef struct ulna_dependent {
    uint32_t index; /* the node's id, or the step's index */
    uint32_t segment;
    ulna_dependent_kind kind;
} ulna_dependent;

typedef struct ulna_program {
    const ulna_graph *graph;
    ulna_node_info *nodes; /* by id */
    ulna_slot *slots;
    size_t slot_count;
    ulna_segment *segments;
    size_t segment_count;
    /* The first segments, whose shapes follow from the inputs without running on their data. */
    size_t preparable_count;
    ulna_step **steps; /* in running order; shape arithmetic is not among them */
    size_t step_count;
    ulna_dependent *dependents; /* grouped by tensor */
    size_t *first_dependents;   /* by tensor id, with one more entry for the end */
} ulna_program;

typedef struct ulna_backend_instance {
    const ulna_backend *backend;
    void *state;
    ulna_device *device; /* NULL if it works in the host's memory */
    const char *failure; /* why it could not start, or NULL */
} ulna_backend_instance;

/* One large allocation that holds packed weights. */
typedef struct ulna_weight_slab {
    uint8_t *bytes;
    size_t size, used;
} ulna_weight_slab;

struct ulna_model {
    atomic_size_t references;
    ulna_arena arena;
    ulna_runtime *runtime;
    ulna_thread_pool *thread_pool;
    ulna_graph *graph;
    ulna_decoder decoder;
    uint32_t checksum;               /* if it has a decoder: of a sample of its weights */
    ulna_backend_instance *backends; /* in order of preference */
    size_t backend_count;
    size_t listed_count;   /* those that the user listed; the rest serve only pinned nodes */
    ulna_device **domains; /* by index; the first is NULL, for the host */
    size_t domain_count;
    bool may_use_16_bits;   /* in arithmetic: a back end has fast_math, or keeps a network in f16 */
    ulna_program *programs; /* by graph index */
    ulna_step **steps;      /* of all programs */
    size_t step_count;
    const ulna_edge_info **edges;
    size_t edge_count;
    ulna_weight_slab *slabs;
    size_t slab_count;
    ulna_storage *cache_file; /* or NULL */
    size_t cached_bytes;      /* of the packed weights that are mapped from that file */
};

struct ulna_compiler {
    ulna_model *model;
    ulna_workers *workers;
    size_t constant_bytes; /* in the whole model: a guide to the room that packed weights need */
    ulna_arena arena;      /* for as long as compiling lasts */
    ulna_cache cache;
    const ulna_interruption *interruption;
    ulna_detacher detacher;
    ulna_name_map packed; /* the results of packing, by constant and recipe */
    /* If a back end fails after it has released constants, the next one could not read them. So
     * compiling starts again, and then keeps them all. */
    bool may_release;
    bool has_released; /* in the current batch */
    bool must_start_again;
    ulna_name_map pins;
    struct ulna_pin_record *pin_records;
    size_t pin_count;
    ulna_program *program;                 /* the one being compiled */
    const ulna_backend_instance *assignee; /* the back end whose compile() is running, or NULL */
    size_t batch;                          /* counts the calls of compile(), from 1 */
};

extern const ulna_host ulna_host_table;

/* model.c */
ulna_model *ulna_model_retain(ulna_model *model);
/* ulna_graph_compile() for options of the full size, with a deadline in place of their timeout. */
ulna_status ulna_compile_until(const ulna_graph *graph, const ulna_model_options *options,
                               uint64_t deadline_ns, ulna_model **model, ulna_error *error);

/* backends.c */
ulna_status ulna_start_backends(ulna_model *model, const ulna_model_options *options,
                                ulna_error *error);
void ulna_stop_backends(ulna_model *model);
/* NULL if the model does not use it. */
const ulna_backend_instance *ulna_model_find_backend(const ulna_model *model, const char *name);
/* What follows "backend." in a key, or NULL if the key is another's. */
const char *ulna_key_for(const char *backend, const char *key);
/* Copies a back end's handles to `own`, without "backend." in their keys, and counts them. */
size_t ulna_handles_for(const char *backend, const ulna_handle *handles, size_t count,
                        ulna_handle *own);

/* pins.c. Checks the pins against the graph as the user knows it, and notes them. */
ulna_status ulna_read_pins(ulna_compiler *compiler, const ulna_model_options *options,
                           ulna_error *error);
/* NULL if the node is free to go anywhere. */
const ulna_backend_instance *ulna_pinned_backend(const ulna_compiler *compiler,
                                                 const ulna_node *node);
void ulna_warn_of_lost_pins(const ulna_compiler *compiler);

/* classify.c. Finds each node's dependence, and which nodes are shape arithmetic. Returns false
 * if memory runs out. */
bool ulna_classify_nodes(ulna_program *program, ulna_arena *temporary);
/* Does reshaping read the data of this input of the node, and not only its shape? */
bool ulna_reshaping_reads(const ulna_program *program, const ulna_node *node, size_t input);

/* segments.c: classifies the nodes and cuts the program into segments. */
ulna_status ulna_find_segments(ulna_compiler *compiler, ulna_error *error);

/* partition.c: gives every node to a back end or the runtime, and has it covered by a step. */
ulna_status ulna_partition(ulna_compiler *compiler, ulna_error *error);
bool ulna_is_uncovered(ulna_compiler *compiler, const ulna_node *node);
bool ulna_is_private(ulna_compiler *compiler, const ulna_tensor *tensor);

/* steps.c */
ulna_status ulna_add_step(ulna_compiler *compiler, const ulna_step_desc *desc, ulna_error *error);
ulna_status ulna_add_node_step(ulna_compiler *compiler, const ulna_node *node, ulna_step_kind kind,
                               ulna_error *error);
/* Makes the step that moves an edge's tensor into or out of the domain of `served`. Returns NULL if
 * memory runs out. */
ulna_step *ulna_make_transfer(ulna_compiler *compiler, const ulna_step *served,
                              const ulna_edge_info *edge);
const char *ulna_transfer_kernel(bool is_inward, ulna_edge_strategy strategy);

/* weights.c: these serve ulna_host. */
void *ulna_allocate_weights(ulna_compiler *compiler, size_t size);
const void *ulna_pack_weights(ulna_compiler *compiler, const ulna_packing *packing);
void ulna_evict_constant(ulna_compiler *compiler, const ulna_tensor *constant);
void ulna_release_input(ulna_compiler *compiler, const ulna_node *node, size_t input);

/* order.c: orders the steps, puts transfers between them, and notes how they use each slot. */
ulna_status ulna_order_steps(ulna_compiler *compiler, ulna_error *error);

/* dependents.c: for a program whose steps are in order. */
ulna_status ulna_list_dependents(ulna_program *program, ulna_arena *arena, ulna_error *error);

#endif

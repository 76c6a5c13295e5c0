/* A compiled model: for each graph, a program of steps, cut into segments. */
#ifndef ULNA_RUNTIME_MODEL_H
#define ULNA_RUNTIME_MODEL_H

#include <ulna/inspect.h>

#include "graph/graph.h"

typedef enum ulna_step_kind {
    ULNA_STEP_BACKEND,
    ULNA_STEP_REFERENCE, /* one node, by its reference kernel */
    ULNA_STEP_CONTROL,   /* control flow or a variable */
    ULNA_STEP_SHAPE,     /* follows from shapes and constants, so it runs while reshaping */
} ulna_step_kind;

typedef struct ulna_step {
    ulna_step_info info;
    ulna_step_desc desc;
    ulna_step_kind kind;
    size_t unplaced_nodes; /* while the steps are put in order */
} ulna_step;

/* A tensor that a segment reads but does not make. If it changes, the segment is reshaped. */
typedef struct ulna_import {
    const ulna_tensor *tensor;
    bool watch_data; /* shapes depend on its elements too */
} ulna_import;

/* A run of nodes whose shapes can all be inferred before the first of them runs. */
typedef struct ulna_segment {
    const ulna_node *first_node;
    const ulna_node *end_node; /* the next segment's first, or NULL */
    size_t first_step, end_step;
    ulna_import *imports;
    size_t import_count;
} ulna_segment;

typedef struct ulna_node_facts {
    size_t segment;
    bool is_shape_arithmetic;
    bool sets_own_shapes; /* a control node whose outputs' shapes only a run can tell */
    const char *declined;
    ulna_step *step;
} ulna_node_facts;

typedef struct ulna_tensor_facts {
    bool is_stored;   /* some step or the caller gives it memory */
    bool is_exported; /* a later segment, or the caller after later segments, reads it */
    bool may_stride;  /* every step that touches it accepts a row stride */
    bool is_read;     /* its data, when the model runs */
    size_t last_step; /* that reads it; SIZE_MAX for an output of the graph */
} ulna_tensor_facts;

typedef struct ulna_program {
    const ulna_graph *graph;
    ulna_node_facts *nodes;     /* by id */
    ulna_tensor_facts *tensors; /* by id */
    ulna_segment *segments;
    size_t segment_count;
    ulna_step **steps; /* in running order; shape arithmetic is not among them */
    size_t step_count;
} ulna_program;

typedef struct ulna_backend_instance {
    const ulna_backend *backend;
    void *state;
} ulna_backend_instance;

typedef struct ulna_weight_slab {
    uint8_t *bytes;
    size_t size, used;
} ulna_weight_slab;

struct ulna_model {
    atomic_size_t references;
    ulna_arena arena;
    ulna_runtime *runtime;
    ulna_graph *graph;
    ulna_backend_instance *backends; /* in order of preference */
    size_t backend_count;
    ulna_program *programs; /* by graph index */
    ulna_step **steps;      /* of all programs */
    size_t step_count;
    ulna_weight_slab *slabs;
    size_t slab_count;
};

struct ulna_compiler {
    ulna_model *model;
    ulna_workers *workers;
    size_t constant_bytes; /* in the whole model: a guide to the room that packed weights need */
    ulna_program *program; /* being compiled... */
    const char *backend;   /* ...by this back end */
};

extern const ulna_host ulna_host_table;

/* Finds the shape arithmetic and cuts the program into segments (segments.c). */
ulna_status ulna_find_segments(ulna_program *program, ulna_arena *arena, ulna_error *error);

/* Gives every node to a back end or the runtime, and has it covered by a step (partition.c). */
ulna_status ulna_partition(ulna_compiler *compiler, ulna_error *error);

/* Making steps, ordering them, and noting how they use each tensor (steps.c). */
ulna_status ulna_add_step(ulna_compiler *compiler, const ulna_step_desc *desc, ulna_error *error);
ulna_status ulna_add_node_step(ulna_compiler *compiler, const ulna_node *node, ulna_step_kind kind,
                               ulna_error *error);
ulna_status ulna_order_steps(ulna_compiler *compiler, ulna_error *error);

#endif

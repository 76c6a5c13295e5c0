/* Looking inside: back ends, where nodes went, memory, time, and tensors as they are made. */
#ifndef ULNA_INSPECT_H
#define ULNA_INSPECT_H

#include <ulna/graph.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Formats. An index out of range gives NULL. */

/* The formats that this build reads, by the names that ulna_graph_format() gives. */
ULNA_API const char *ulna_format_name(size_t index);
/* The operators that it takes in one of them, in no order, by the format's own names. */
ULNA_API const char *ulna_format_operator(size_t format, size_t index);

/* Back ends */

ULNA_API size_t ulna_runtime_backend_count(const ulna_runtime *runtime);
ULNA_API const char *ulna_runtime_backend_name(const ulna_runtime *runtime, size_t index);
/* Writes one line about the back end's hardware, or fails with why it cannot be used. */
ULNA_API ulna_status ulna_runtime_describe_backend(const ulna_runtime *runtime, size_t index,
                                                   char *text, size_t capacity, ulna_error *error);
/* The file that a back end came from, or NULL if it is not a plug-in. */
ULNA_API const char *ulna_runtime_backend_path(const ulna_runtime *runtime, size_t index);
/* Lists the plug-ins and folders that were skipped, as "path: reason". NULL past the last. */
ULNA_API const char *ulna_runtime_skipped_plugin(const ulna_runtime *runtime, size_t index);

/* Models */

typedef enum ulna_edge_strategy {
    ULNA_EDGE_DIRECT = 0,   /* both sides work in the same memory */
    ULNA_EDGE_IMPORTED = 1, /* a domain imports the host's memory; should it refuse, it copies */
    ULNA_EDGE_COPIED = 2,
} ulna_edge_strategy;

/* A tensor that passes from one back end to another. Between two memory domains it passes through
 * the host, on two edges. The host's end of an edge may be "runtime". */
typedef struct ulna_edge_info {
    const ulna_tensor *tensor;
    const char *from;
    const char *to;
    ulna_edge_strategy strategy;
} ulna_edge_info;

/* A unit of work: one kernel that covers one or more nodes. Control flow, variables, shape
 * arithmetic and transfers belong to the back end "runtime". */
typedef struct ulna_step_info {
    size_t index; /* in the model; SIZE_MAX for the copy of a bound buffer, which has no nodes */
    const char *backend;
    const char *kernel;
    const ulna_node *const *nodes; /* of ulna_model_graph() or a subgraph, in running order */
    size_t node_count;
    const char *declined; /* why back ends that were preferred did not take it, or NULL */
    /* For a transfer, the edge that it serves. Its one node is that edge's end in the domain. */
    const ulna_edge_info *edge;
} ulna_step_info;

/* The graph after its passes. */
ULNA_API const ulna_graph *ulna_model_graph(const ulna_model *model);
ULNA_API size_t ulna_model_step_count(const ulna_model *model);
ULNA_API const ulna_step_info *ulna_model_step(const ulna_model *model, size_t index);
/* The step that covers a node of ulna_model_graph() or of one of its subgraphs. */
ULNA_API const ulna_step_info *ulna_model_step_of(const ulna_model *model, const ulna_node *node);
ULNA_API size_t ulna_model_edge_count(const ulna_model *model);
ULNA_API const ulna_edge_info *ulna_model_edge(const ulna_model *model, size_t index);

/* Measures the operations per second on `type` (a multiply-add is two) that one thread of one of
 * the model's back ends can reach, in some tens of milliseconds. Gives 0 if it cannot tell. */
ULNA_API double ulna_model_measure_peak(const ulna_model *model, const char *backend,
                                        ulna_type type);

/* Writes a graph and its subgraphs for Graphviz. If it is the graph of `model`, which may be NULL,
 * nodes are coloured by back end. */
typedef void ulna_write_fn(void *user, const char *text, size_t length);
ULNA_API void ulna_graph_write_dot(const ulna_graph *graph, const ulna_model *model,
                                   ulna_write_fn *write, void *user);

/* Sessions */

/* The compiled graph of the selected entry point. */
ULNA_API const ulna_graph *ulna_session_graph(const ulna_session *session);
/* An input's or output's name in the selected signature, or NULL if it has none. */
ULNA_API const char *ulna_session_input_alias(const ulna_session *session, size_t index);
ULNA_API const char *ulna_session_output_alias(const ulna_session *session, size_t index);
/* The shape that a tensor of ulna_model_graph() or of a subgraph had in the last run. */
ULNA_API const ulna_shape *ulna_session_tensor_shape(const ulna_session *session,
                                                     const ulna_tensor *tensor);

/* Memory */

typedef struct ulna_memory_report {
    size_t size;          /* set by the caller */
    size_t weight_bytes;  /* packed weights and uploaded constants, which sessions share */
    size_t arena_bytes;   /* intermediate tensors and outputs, as planned */
    size_t live_bytes;    /* the largest sum of those alive at once: no plan can do with less */
    size_t scratch_bytes; /* kernels' working memory and tables */
    size_t input_bytes;
    size_t variable_bytes;
} ulna_memory_report;

/* Complete once the session has run. */
ULNA_API void ulna_session_report_memory(const ulna_session *session, ulna_memory_report *report);

/* A tensor's place in an arena. Each subgraph has its own arenas, which its steps reuse wherever a
 * shape depends on data. */
typedef struct ulna_placement {
    const ulna_tensor *tensor;
    const char *backend; /* whose memory domain it is in, or NULL for the host */
    size_t offset;
    size_t size;
    size_t first_step, last_step; /* its lifetime, as in ulna_step_info.index */
    const ulna_tensor *owner;     /* whose memory it shares, as a view or in place; else NULL */
} ulna_placement;

/* Lists the present memory plan, in the order in which the tensors are made. */
typedef void ulna_placement_fn(void *user, const ulna_placement *placement);
ULNA_API void ulna_session_visit_plan(const ulna_session *session, ulna_placement_fn *visit,
                                      void *user);

/* Profiling */

typedef struct ulna_profile_event {
    const ulna_step_info *step;
    const char *kernel;   /* the one chosen for the present shapes */
    uint64_t start_ns;    /* on CLOCK_MONOTONIC */
    uint64_t duration_ns; /* by the device's own clock, if its back end reads that */
    size_t depth;         /* of control flow: a WHILE's event spans those of its body */
    double operations;    /* that the direct algorithm needs; a multiply-add is two */
    ulna_type type;       /* of that arithmetic */
    size_t bytes;         /* of the step's operands, weights included */
    /* The time spent just before the step on reshaping it and the steps that follow it. */
    uint64_t reshape_ns;
} ulna_profile_event;

/* Called after each step, on the thread that runs the session. A step that depends only on shapes
 * and constants appears just in the runs that need it anew. NULL turns profiling off. */
typedef void ulna_profile_fn(void *user, const ulna_profile_event *event);
ULNA_API void ulna_session_set_profiler(ulna_session *session, ulna_profile_fn *profiler,
                                        void *user);

/* Debugging */

/* Called in each run with every tensor that a step makes, which excludes those inside a fused step.
 * It may overwrite `value->data`, and later steps then read that, unless it is shape arithmetic.
 * Any status but ULNA_OK ends the run. */
typedef ulna_status ulna_observer_fn(void *user, const ulna_step_info *step,
                                     const ulna_tensor *tensor, const ulna_value *value,
                                     ulna_error *error);
ULNA_API void ulna_session_set_observer(ulna_session *session, ulna_observer_fn *observer,
                                        void *user);

/* Element `index` of a value as a real number: dequantized, if the value is quantized. */
ULNA_API double ulna_value_get(const ulna_value *value, int64_t index);
/* The reverse: rounds and saturates as the type needs. */
ULNA_API void ulna_value_set(const ulna_value *value, int64_t index, double real);

#ifdef __cplusplus
}
#endif

#endif

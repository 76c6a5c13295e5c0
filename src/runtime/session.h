/* A session. It has a frame for each program, which holds the tensors and the steps' state. */
#ifndef ULNA_RUNTIME_SESSION_H
#define ULNA_RUNTIME_SESSION_H

#include <ulna/queue.h>

#include "base/interruption.h"
#include "ops/matrix/kv_cache.h"
#include "runtime/memory/buffer.h"
#include "runtime/memory/planner.h"
#include "runtime/memory/stacking.h"
#include "runtime/model.h"

typedef enum ulna_purpose {
    /* Working memory, which an idle session can release. */
    ULNA_FOR_ARENAS,
    ULNA_FOR_TENSORS,
    ULNA_FOR_SCRATCH,
    /* State, which it must keep. */
    ULNA_FOR_INPUTS,
    ULNA_FOR_VARIABLES,
    ULNA_PURPOSE_COUNT,
} ulna_purpose;

/* Memory that a session owns, and that grows on demand. A zeroed one is empty and on the host. */
typedef struct ulna_session_buffer {
    ulna_device *device;
    ulna_place place;
    size_t size;     /* the most that was asked for */
    size_t capacity; /* 0 while it has no memory */
    ulna_purpose purpose;
    bool is_listed; /* it is in the session's list, which `next` continues */
    struct ulna_session_buffer *next;
} ulna_session_buffer;

/* A value with memory of its own. */
typedef struct ulna_owned_value {
    ulna_value value;
    ulna_session_buffer memory;
} ulna_owned_value;

typedef struct ulna_owned_kv_cache {
    ulna_kv_cache cache;
    ulna_session_buffer memory;
} ulna_owned_kv_cache;

/* An input or output as its user sees it, and the buffer that may be bound to it. */
typedef struct ulna_session_port {
    ulna_value value;
    ulna_session_buffer memory;
    const ulna_slot *slot;
    bool is_input;
    ulna_buffer *buffer;
    bool demands_zero_copy;
    const char *why_unusable; /* why kernels cannot work in the buffer itself, or NULL */
    bool overlaps;            /* it is an output whose buffer overlaps another, so it is copied */
    bool is_in_domain;        /* in this run it stays in a buffer that the host cannot address */
    const char *why_copied;   /* in this run, or NULL */
    /* It is a branch's result and has no buffer. While the branch runs, `value` is its caller's. */
    bool is_loan;
} ulna_session_port;

static inline const char *ulna_side_of(const ulna_session_port *port) {
    return port->is_input ? "input" : "output";
}

/* The memory of a slot. Allocations that alias form a tree, whose root owns the memory and whose
 * other members are views into it. */
typedef struct ulna_allocation {
    /* Each memory plan sets these anew. */
    const ulna_segment *segment; /* that plans it; NULL for inputs, constants and the like */
    struct ulna_allocation *parent;
    size_t offset; /* into the parent, or for a root into its arena */
    int64_t row_stride;
    bool has_views;
    /* In a root, these five cover the whole tree. */
    bool needs_own_buffer;
    bool holds_output;
    ulna_session_port *target;    /* the bound output that fills it */
    size_t first_step, last_step; /* its lifetime */

    /* These change only when the step that writes it is reshaped. */
    size_t size; /* as it is stored */
    bool is_private;
    struct ulna_allocation *may_overwrite[2];

    ulna_session_port *port; /* the input or output that it is, if a buffer is bound there */
} ulna_allocation;

/* A step's call of suggest_view(). It is kept for the plans made until the step is reshaped. */
typedef struct ulna_view_hint {
    ulna_allocation *part, *whole;
    size_t offset;
    int64_t row_stride;
} ulna_view_hint;

typedef struct ulna_frame ulna_frame;

typedef struct ulna_step_state {
    ulna_step_call call; /* comes first, so that a function that is given it can find the rest */
    ulna_status (*run)(ulna_step_call *call);
    const ulna_step *step;
    ulna_frame *frame;
    bool is_empty;   /* no output has any elements */
    bool is_stale;   /* it is a cached step that has to run */
    bool is_bound;   /* its bind() has succeeded since it was reshaped */
    uint32_t domain; /* the index of the domain that it runs in */
    ulna_view_hint *hints;
    size_t hint_count;
    uint64_t input_versions; /* a cached step's sum of them, when it was last checked */
    /* What the step's bind() last saw, if it has one: its operands, and then its scratch. */
    ulna_place *bound_places;
    size_t bound_release_count;
    ulna_session_buffer table;
} ulna_step_state;

/* The part of a frame's arena that one segment uses: planned tensors, and then scratch. */
typedef struct ulna_arena_region {
    size_t tensor_bytes;
    size_t scratch_bytes;
    ulna_place start;
    ulna_stacking stacking; /* lets the plan be adjusted to other sizes */
} ulna_arena_region;

typedef struct ulna_segment_state {
    bool is_ready;   /* its last reshape succeeded, so the next need redo only what changes */
    bool is_planned; /* its memory plan suits the outputs that are bound */
    bool is_bound;   /* its values point into its regions */
    bool has_transfers;
    ulna_owned_value *inputs;   /* as they were at the last reshape */
    uint64_t cached_at;         /* the frame's `reshape_count` when its cached steps were checked */
    ulna_arena_region *regions; /* by domain */
    size_t *movable_slots;      /* the results that lie in memory that may move between runs */
    size_t movable_count;
} ulna_segment_state;

/* A frame's arena in one domain, which serves one segment after another. */
typedef struct ulna_tensor_arena {
    ulna_session_buffer memory; /* unused if the user lends an arena */
    size_t lent_offset;         /* in a lent arena, it starts above the frames that called it */
    size_t most_tensor_bytes, most_scratch_bytes, most_live_bytes;
    size_t most_region_bytes; /* of tensors and scratch together */
} ulna_tensor_arena;

struct ulna_frame {
    ulna_session *session;
    const ulna_program *program;
    /* By slot. */
    ulna_value *values;
    ulna_allocation *allocations;
    ulna_session_buffer *buffers; /* for what lies outside the arena */
    uint64_t *reshaped_at;        /* the `reshape_count` when the shape or stride last changed */
    uint64_t *versions; /* rises when shape arithmetic or a cached step changes the data */
    /* By node id. */
    ulna_call *calls;
    bool *needs_inference;
    /* By step. */
    ulna_step_state *steps;
    bool *needs_reshape;

    ulna_session_port *loans; /* by output */
    ulna_segment_state *segments;
    ulna_tensor_arena *arenas; /* by domain */
    uint64_t reshape_count;    /* of all its segments */
    bool has_run_once;         /* for CALL_ONCE */
};

/* An entry point: a graph that the user can select and run, with its ports. */
typedef struct ulna_entry {
    ulna_frame *frame;
    ulna_session_port *inputs; /* the outputs follow in the same array */
    ulna_session_port *outputs;
    size_t input_count, output_count;
    int64_t *by_address; /* room to sort the ports' indices */
    size_t bound_count;
    bool has_new_bindings;
} ulna_entry;

/* A session's queue of work in one memory domain. The host has one too, for its arena alone. */
typedef struct ulna_stream {
    ulna_device *device;
    void *handle; /* from the domain's open_stream() */
    bool has_handle;
    bool is_busy;       /* work has been queued since the last wait */
    ulna_buffer *arena; /* the one that the user lent, or NULL */
    size_t arena_need;  /* for ulna_session_arena_size() */
} ulna_stream;

typedef enum ulna_activity {
    ULNA_IDLE,
    ULNA_PREPARING,
    ULNA_RUNNING,
} ulna_activity;

struct ulna_session {
    atomic_size_t references;
    ulna_arena arena;
    ulna_model *model;
    ulna_workers *workers;
    ulna_stream *streams; /* by domain */
    ulna_frame *frames;   /* by graph index */
    ulna_entry *entries;  /* by graph index; made when first selected */
    ulna_entry *selected;
    const ulna_signature *signature; /* that gives the selected graph's ports second names */
    ulna_owned_value *variables;
    ulna_owned_kv_cache *kv_caches;
    size_t kv_cache_count;
    int64_t kv_capacity; /* the tokens that each makes room for at once, or 0 to grow as it fills */
    uint64_t seed;       /* 0 until a model asks for it, unless the user gave one */

    ulna_session_buffer *buffers;          /* a list of all that have had memory */
    ulna_session_buffer scratch;           /* for shape arithmetic */
    ulna_session_buffer observed;          /* the observer's copy of a tensor */
    struct ulna_transfer_state *transfers; /* a list of those that have tried to import */
    ulna_planner planner;                  /* its function is NULL for the default one */
    ulna_planner_workspace workspace;
    ulna_plan_block *blocks; /* the planner's input */
    ulna_allocation **roots; /* the allocation of each block */
    ulna_shape *old_shapes;  /* of the outputs of the node that is being inferred */

    uint64_t timeout_ns;
    ulna_interruption interruption; /* of the present run */
    ulna_activity activity;
    uint64_t loop_iterations;
    size_t depth;
    ulna_profile_fn *profiler;
    void *profiler_user;
    uint64_t reshape_ns; /* that the profiler has yet to hear of */
    ulna_observer_fn *observer;
    void *observer_user;

    /* The queue that holds its unfinished jobs. That queue's lock guards the next two. */
    _Atomic(ulna_queue *) queue;
    size_t job_count;
    bool is_taken; /* one of the queue's threads is using it */

    ulna_error error;
};

static inline ulna_status ulna_require_session(const ulna_session *session, ulna_error *error) {
    return session ? ULNA_OK : ulna_fail(error, ULNA_ERROR_ARGUMENT, "the session is NULL");
}

/* Call it after each kernel, before its outputs are read: it may have given up. */
static inline ulna_status ulna_session_check_interruption(ulna_session *session) {
    return ulna_check_interruption(&session->interruption, &session->error);
}

/* Functions with no `error` argument report in the session's. */

/* session.c */
/* Passes the session's error on to the caller. */
ulna_status ulna_session_report(const ulna_session *session, ulna_status status, ulna_error *error);
/* ulna_session_run() with a deadline, which may be 0. It does not clear a pending cancellation. */
ulna_status ulna_session_run_until(ulna_session *session, uint64_t deadline_ns, ulna_error *error);

/* Makes the calls on inputs and outputs refer to a graph, whether or not it has a signature. */
ulna_status ulna_select_graph(ulna_session *session, size_t graph_index);

/* ports.c */
ulna_status ulna_init_entry(ulna_session *session, size_t graph_index);
/* Looks in the selected entry point. */
ulna_status ulna_find_port(ulna_session *session, bool is_input, size_t index,
                           ulna_session_port **port, ulna_error *error);
ulna_status ulna_check_input_shape(const ulna_session_port *input, const ulna_shape *shape,
                                   ulna_error *error);
/* Gives an input zeroed memory that the session owns. */
ulna_status ulna_allocate_input(ulna_session *session, ulna_session_port *input,
                                const ulna_shape *shape);

/* bindings.c */
/* Records why a bound buffer is copied, and fails if the user demanded zero copies. */
ulna_status ulna_note_copy(ulna_session *session, ulna_session_port *port, const char *why);
/* Has a branch's next run write an output into `place`, if a kernel makes it and it is not bound.
 * NULL ends the loan. */
void ulna_lend_output(ulna_frame *branch, size_t index, const ulna_value *place);
void ulna_release_bindings(ulna_session *session);

/* bound_run.c. Inputs are taken before a run, and outputs delivered after one that succeeds. Access
 * to the buffers is ended either way. */
ulna_status ulna_take_bound_inputs(ulna_session *session);
ulna_status ulna_deliver_bound_outputs(ulna_session *session);
void ulna_end_buffer_access(const ulna_session *session);
/* The buffer in which the present run may keep the port's tensor, or NULL. `port` may be NULL. */
const ulna_buffer *ulna_usable_buffer(const ulna_session *session, const ulna_session_port *port,
                                      size_t size);

/* buffers.c */
/* Makes room for `size` bytes. Growing loses the contents, and failing to grow leaves them. */
ulna_status ulna_grow_buffer(ulna_session *session, ulna_session_buffer *buffer, size_t size,
                             ulna_purpose purpose);
/* The same for a buffer on the host, whose first `kept` bytes stay. */
ulna_status ulna_extend_buffer(ulna_session *session, ulna_session_buffer *buffer, size_t size,
                               size_t kept, ulna_purpose purpose);
/* Gives `value` a shape, and memory for it in `buffer`. */
ulna_status ulna_allocate_value(ulna_session *session, ulna_session_buffer *buffer,
                                ulna_purpose purpose, ulna_value *value, const ulna_shape *shape);
/* Gives `copy` the shape and the elements of `source`, in `buffer`. */
ulna_status ulna_copy_value(ulna_session *session, ulna_session_buffer *buffer,
                            ulna_purpose purpose, ulna_value *copy, const ulna_value *source);
/* Releases the buffers whose purpose comes before `end`. */
void ulna_release_buffers(ulna_session *session, ulna_purpose end);

/* frame.c */
ulna_status ulna_frame_init(ulna_frame *frame, ulna_session *session, const ulna_program *program);
void ulna_frame_release_states(ulna_frame *frame);
/* Points an input of the frame at an argument. Fails if the graph declares another shape. */
ulna_status ulna_frame_bind_input(ulna_frame *frame, size_t index, const ulna_value *argument);
const ulna_value *ulna_frame_output(const ulna_frame *frame, size_t index);
/* Makes the next run plan its memory anew. */
void ulna_frame_forget_plans(ulna_frame *frame);
/* Makes the next run of each frame reshape everything, and run every cached step. */
void ulna_session_forget_results(ulna_session *session);

/* shapes.c */
bool ulna_segment_inputs_changed(const ulna_frame *frame, size_t index);
/* Infers shapes and evaluates shape arithmetic, as far as the segment's inputs have changed, or
 * everywhere if `is_full`. Sets `needs_reshape` for the steps that the changes touch. */
ulna_status ulna_infer_segment(ulna_frame *frame, size_t index, bool is_full);

/* reshape.c */
/* Makes a segment ready to run on what its inputs now hold. */
ulna_status ulna_prepare_segment(ulna_frame *frame, size_t index);

/* cached.c */
/* Runs those of a prepared segment's cached steps whose results are out of date. */
ulna_status ulna_update_cached_steps(ulna_frame *frame, size_t index);
void ulna_invalidate_cached_steps(ulna_frame *frame, size_t index);

/* arenas.c */
size_t ulna_alignment_in(const ulna_device *device);
/* Gives the first `count` of the session's blocks their offsets in a region. */
ulna_status ulna_plan_region(ulna_frame *frame, size_t domain, size_t count,
                             ulna_arena_region *region);
/* Finds memory for a segment's regions. If that has moved, the segment is no longer bound. */
ulna_status ulna_place_regions(ulna_frame *frame, ulna_segment_state *segment);
/* In a lent arena, puts a subgraph's regions above those of the step that calls it. */
void ulna_stack_arenas(const ulna_step_state *caller, ulna_frame *callee);

/* streams.c */
ulna_status ulna_create_streams(ulna_session *session, const ulna_session_options *options);
void ulna_destroy_streams(ulna_session *session);
ulna_status ulna_enqueue_step(ulna_step_state *state);
ulna_status ulna_run_in_domain(ulna_step_call *call);
ulna_status ulna_stream_transfer(ulna_session *session, const ulna_device *device,
                                 const ulna_transfer *transfer);
ulna_status ulna_stream_wait(ulna_session *session, const ulna_device *device);
/* Waits for all streams after a failure, and keeps that failure's message. */
void ulna_drain_streams(ulna_session *session);

/* transfers.c */
size_t ulna_transfer_state_size(void);
/* Chooses how to transfer the host's tensor from where it now lies, and finds memory for an
 * external device copy. */
ulna_status ulna_bind_transfer(ulna_step_state *state);
ulna_status ulna_run_transfer(ulna_step_state *state);
size_t ulna_transfer_bytes_copied(const ulna_step_state *state);
/* Releases the imports of host memory that is about to go away. */
void ulna_forget_imports(ulna_session *session, const uint8_t *bytes, size_t size);

/* overlaps.c */
/* Among ports whose buffers share memory, sets `overlaps` in each output that is not the first. */
void ulna_mark_overlaps(ulna_entry *entry);

/* run.c */
ulna_status ulna_frame_run(ulna_frame *frame);
/* Prepares the segments whose shapes do not depend on a run. */
ulna_status ulna_frame_prepare(ulna_frame *frame);
/* Runs the steps from `first` up to `end`. */
ulna_status ulna_run_steps(ulna_frame *frame, size_t first, size_t end);
/* Runs a step's one node with its reference kernel. */
ulna_status ulna_run_reference(ulna_step_call *call);
/* Sets the function that runs a reshaped step. */
void ulna_choose_runner(ulna_step_state *state);

/* control.c */
size_t ulna_control_state_size(const ulna_node *node);
ulna_status ulna_run_control(ulna_step_call *call);
/* Gives the session a seed from the system, unless it has one. */
ulna_status ulna_ensure_seed(ulna_session *session, ulna_error *error);

/* kv_caches.c */
ulna_status ulna_create_kv_caches(ulna_session *session);
/* Makes room for so many tokens, and keeps those that the cache has. */
ulna_status ulna_reserve_kv_cache(ulna_session *session, ulna_owned_kv_cache *owned,
                                  int64_t tokens);
/* Gives the cache with its pages on the host. If they are in a domain, a copy is made in `arena`.
 */
ulna_status ulna_read_kv_cache(const ulna_owned_kv_cache *owned, ulna_arena *arena,
                               ulna_kv_cache *cache, ulna_error *error);
/* Replaces its tokens by those of a cache of the same type and shape, for which it has room. */
ulna_status ulna_write_kv_cache(ulna_owned_kv_cache *owned, const ulna_kv_cache *source,
                                ulna_error *error);
/* Runs a step that has a CACHED_ATTENTION. */
ulna_status ulna_run_with_kv_cache(ulna_step_call *call);
ulna_status ulna_copy_kv_caches(ulna_session *session, const ulna_session *source);

/* state.c */
ulna_status ulna_reset_variables(ulna_session *session);

/* watch.c, which serves the profiler and the observer */
ulna_status ulna_run_watched(ulna_step_state *state);
ulna_status ulna_observe_shape_arithmetic(ulna_frame *frame, const ulna_segment *segment);
void ulna_profile_binding_copy(const ulna_session *session, const ulna_session_port *port,
                               uint64_t start_ns);

#endif

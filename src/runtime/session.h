/* A session: for each program a frame, which holds its tensors and the state of its steps. */
#ifndef ULNA_RUNTIME_SESSION_H
#define ULNA_RUNTIME_SESSION_H

#include <ulna/queue.h>

#include "base/interruption.h"
#include "runtime/memory/buffer.h"
#include "runtime/memory/planner.h"
#include "runtime/model.h"

typedef enum ulna_purpose {
    /* Working memory, which an idle session can do without. */
    ULNA_FOR_ARENAS,
    ULNA_FOR_TENSORS,
    ULNA_FOR_SCRATCH,
    /* State. */
    ULNA_FOR_INPUTS,
    ULNA_FOR_VARIABLES,
    ULNA_PURPOSE_COUNT,
} ulna_purpose;

/* Tensor memory that grows, and is released with its session. Zeroed, it is empty, on the host. */
typedef struct ulna_session_buffer {
    ulna_device *device;
    ulna_place place;
    size_t size;     /* the most that was asked for */
    size_t capacity; /* 0 while it has no memory */
    ulna_purpose purpose;
    bool is_listed;
    struct ulna_session_buffer *next;
} ulna_session_buffer;

/* A value with memory of its own. */
typedef struct ulna_owned_value {
    ulna_value value;
    ulna_session_buffer memory;
} ulna_owned_value;

/* An input or output as its user sees it, and the buffer that may be bound to it. */
typedef struct ulna_session_port {
    ulna_value value;
    ulna_session_buffer memory;
    const ulna_slot *slot;
    bool is_input;
    ulna_buffer *buffer;
    bool demands_zero_copy;
    const char *why_unusable; /* why the buffer cannot be used where it lies, or NULL */
    bool overlaps;          /* another bound buffer, so an output must be kept out of it for now */
    bool is_in_domain;      /* in this run, a domain works in the buffer, which the host cannot */
    const char *why_copied; /* in this run */
} ulna_session_port;

static inline const char *ulna_side_of(const ulna_session_port *port) {
    return port->is_input ? "input" : "output";
}

/* Where a slot's tensor lives. A view has a parent; the root of a tree of views has the memory. */
typedef struct ulna_allocation {
    const ulna_segment *segment; /* that plans it; NULL for inputs, constants and the like */
    struct ulna_allocation *parent;
    size_t offset; /* into the parent */
    size_t size;   /* as it is stored */
    bool is_private;
    bool has_views;
    /* These three speak for its views too. */
    bool needs_own_buffer;
    bool holds_output;
    ulna_session_port *target; /* the bound output that fills it */
    struct ulna_allocation *may_overwrite[2];
    ulna_plan_block block;
    /* These outlast a plan. */
    ulna_session_buffer own; /* for a root outside the arena */
    ulna_session_port *port; /* that it is, if a buffer is bound there */
} ulna_allocation;

typedef struct ulna_frame ulna_frame;

typedef struct ulna_step_state {
    ulna_step_call call; /* first, so that the functions that get it can find the rest */
    ulna_status (*run)(ulna_step_call *call);
    const ulna_step *step;
    ulna_frame *frame;
    bool is_empty; /* its outputs are all empty */
    /* What the step's bind() last saw, if it has one: its operands, and then its scratch. */
    ulna_place *bound_places;
    size_t bound_release_count;
    bool is_bound;
} ulna_step_state;

/* What a segment takes of its frame's arena in one domain: planned tensors, and then scratch. */
typedef struct ulna_arena_region {
    size_t tensor_bytes;
    size_t scratch_bytes;
    ulna_place start;
} ulna_arena_region;

/* What a segment was last reshaped for. */
typedef struct ulna_segment_state {
    bool is_ready;
    bool is_bound; /* its values point into its regions */
    bool has_transfers;
    ulna_owned_value *inputs;
    ulna_session_buffer tables;
    ulna_arena_region *regions; /* by domain */
    size_t *movable_slots;      /* the slots that lie in memory that may move between runs */
    size_t movable_count;
} ulna_segment_state;

/* A frame's arena in one domain, which serves one segment after another. */
typedef struct ulna_tensor_arena {
    ulna_session_buffer memory; /* unless the user lends an arena... */
    size_t lent_offset;         /* ...where it lies above those of the frames that called it */
    size_t most_tensor_bytes, most_scratch_bytes, most_live_bytes;
} ulna_tensor_arena;

struct ulna_frame {
    ulna_session *session;
    const ulna_program *program;
    ulna_value *values;           /* by slot */
    ulna_allocation *allocations; /* by slot */
    ulna_call *calls;             /* by node id */
    ulna_step_state *steps;
    ulna_segment_state *segments;
    ulna_tensor_arena *arenas; /* by domain */
    bool has_run_once;         /* for CALL_ONCE */
};

/* A graph as its user sees it. */
typedef struct ulna_entry {
    ulna_frame *frame;
    ulna_session_port *inputs; /* the outputs follow in the same array */
    ulna_session_port *outputs;
    size_t input_count, output_count;
    int64_t *by_address; /* room to sort them all */
    size_t bound_count;
    bool has_new_bindings;
} ulna_entry;

/* A session's share of a memory domain, or of the host's memory. */
typedef struct ulna_stream {
    ulna_device *device;
    void *handle;
    bool has_handle;
    bool is_busy;
    ulna_buffer *arena; /* the user's */
    size_t arena_need;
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
    uint64_t seed; /* 0 until a model asks for it, unless the user gave one */

    ulna_session_buffer *buffers;
    ulna_session_buffer scratch;           /* of shape arithmetic */
    ulna_session_buffer observed;          /* the observer's copy of a tensor */
    struct ulna_transfer_state *transfers; /* that have tried to import */
    ulna_planner planner;                  /* with no function for the default */
    ulna_planner_workspace workspace;
    ulna_plan_block *blocks; /* for planners */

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

    _Atomic(ulna_queue *) queue; /* that has its unfinished jobs, and whose lock guards... */
    size_t job_count;            /* ...these two */
    bool is_taken;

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
/* ulna_session_run() with a deadline, which may be 0, and cancelled if it is so already. */
ulna_status ulna_session_run_until(ulna_session *session, uint64_t deadline_ns, ulna_error *error);

/* ports.c */
ulna_status ulna_init_entry(ulna_session *session, size_t graph_index);
/* Of the selected entry. */
ulna_status ulna_find_port(ulna_session *session, bool is_input, size_t index,
                           ulna_session_port **port, ulna_error *error);
ulna_status ulna_check_input_shape(const ulna_session_port *input, const ulna_shape *shape,
                                   ulna_error *error);
/* Gives an input zeroed memory of the session's own. */
ulna_status ulna_allocate_input(ulna_session *session, ulna_session_port *input,
                                const ulna_shape *shape);

/* bindings.c. Noting a copy fails if the user demanded that there be none. */
ulna_status ulna_note_copy(ulna_session *session, ulna_session_port *port, const char *why);
void ulna_release_bindings(ulna_session *session);

/* bound_run.c. The first two come before and after a run; the third follows the first, always. */
ulna_status ulna_take_bound_inputs(ulna_session *session);
ulna_status ulna_deliver_bound_outputs(ulna_session *session);
void ulna_leave_buffers(const ulna_session *session);
/* The buffer in which the present run may keep the port's tensor, or NULL. Accepts NULL. */
const ulna_buffer *ulna_usable_buffer(const ulna_session *session, const ulna_session_port *port,
                                      size_t size);

/* buffer.c. Growing loses the contents; failing to grow leaves them. */
ulna_status ulna_grow_buffer(ulna_session *session, ulna_session_buffer *buffer, size_t size,
                             ulna_purpose purpose);
/* Gives `value` a shape, and memory for it in `buffer`. */
ulna_status ulna_allocate_value(ulna_session *session, ulna_session_buffer *buffer,
                                ulna_purpose purpose, ulna_value *value, const ulna_shape *shape);
/* The same, with the shape and the elements of `source`. */
ulna_status ulna_copy_value(ulna_session *session, ulna_session_buffer *buffer,
                            ulna_purpose purpose, ulna_value *copy, const ulna_value *source);
/* Those whose purpose comes before `end`. */
void ulna_release_buffers(ulna_session *session, ulna_purpose end);

/* frame.c */
ulna_status ulna_frame_init(ulna_frame *frame, ulna_session *session, const ulna_program *program);
void ulna_frame_release_states(ulna_frame *frame);
/* Lends the frame an argument, if its shape is one that the graph declares. */
ulna_status ulna_frame_bind_input(ulna_frame *frame, size_t index, const ulna_value *argument);
const ulna_value *ulna_frame_output(const ulna_frame *frame, size_t index);
/* Makes the next run reshape and plan again. */
void ulna_frame_forget_plans(ulna_frame *frame);
void ulna_session_forget_plans(ulna_session *session);

/* reshape.c: makes a segment ready for what its imports now hold. */
ulna_status ulna_prepare_segment(ulna_frame *frame, size_t index);

/* arenas.c */
size_t ulna_alignment_in(const ulna_device *device);
/* Plans the first `count` of the session's blocks for a region. */
ulna_status ulna_plan_region(ulna_frame *frame, size_t domain, size_t count,
                             ulna_arena_region *region);
/* Finds memory for a segment's regions. If that has moved, the segment is no longer bound. */
ulna_status ulna_place_regions(ulna_frame *frame, ulna_segment_state *segment);
void ulna_stack_arenas(const ulna_step_state *caller, ulna_frame *callee);

/* streams.c */
ulna_status ulna_create_streams(ulna_session *session, const ulna_session_options *options);
void ulna_destroy_streams(ulna_session *session);
ulna_status ulna_run_in_domain(ulna_step_call *call);
ulna_status ulna_stream_transfer(ulna_session *session, const ulna_device *device,
                                 const ulna_transfer *transfer);
ulna_status ulna_stream_wait(ulna_session *session, const ulna_device *device);
/* After an error, which it leaves as it is. */
void ulna_drain_streams(ulna_session *session);

/* transfers.c: the transfer steps. */
size_t ulna_transfer_state_size(void);
/* Chooses the strategy for where the host's end now lies, and places the device_copy if it is
 * external. */
ulna_status ulna_bind_transfer(ulna_step_state *state);
ulna_status ulna_run_transfer(ulna_step_state *state);
size_t ulna_transfer_bytes_copied(const ulna_step_state *state);
/* Releases the imports of host memory that is about to go away. */
void ulna_forget_imports(ulna_session *session, const uint8_t *bytes, size_t size);

/* overlaps.c. Among ports whose buffers share memory, marks the outputs that come after
 * another. */
void ulna_mark_overlaps(ulna_entry *entry);

/* run.c */
ulna_status ulna_frame_run(ulna_frame *frame);
/* Sets the function that runs a reshaped step. */
void ulna_choose_runner(ulna_step_state *state);

/* control.c */
size_t ulna_control_state_size(const ulna_node *node);
ulna_status ulna_run_control(ulna_step_call *call);
/* Gives the session a seed from the system, unless it has one. */
ulna_status ulna_ensure_seed(ulna_session *session, ulna_error *error);

/* state.c */
ulna_status ulna_reset_variables(ulna_session *session);

/* watch.c: for the profiler and the observer. */
ulna_status ulna_run_watched(ulna_step_state *state);
ulna_status ulna_observe_shape_arithmetic(ulna_frame *frame, const ulna_segment *segment);
void ulna_profile_binding_copy(const ulna_session *session, const ulna_session_port *port,
                               uint64_t start_ns);

#endif

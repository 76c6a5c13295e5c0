/* A session: for each program a frame, which holds its tensors and the state of its steps. */
#ifndef ULNA_RUNTIME_SESSION_H
#define ULNA_RUNTIME_SESSION_H

#include "runtime/model.h"
#include "runtime/planner.h"

typedef enum ulna_purpose {
    ULNA_FOR_TENSORS,
    ULNA_FOR_SCRATCH,
    ULNA_FOR_INPUTS,
    ULNA_FOR_VARIABLES,
    ULNA_PURPOSE_COUNT,
} ulna_purpose;

/* Tensor memory that only ever grows, and is released with its session. Zeroed, it is empty. */
typedef struct ulna_reserve {
    uint8_t *bytes;
    size_t size; /* the most that was asked for */
    size_t capacity;
    ulna_purpose purpose;
    struct ulna_reserve *next;
} ulna_reserve;

/* A value with memory of its own. */
typedef struct ulna_held_value {
    ulna_value value;
    ulna_reserve memory;
} ulna_held_value;

/* Where a tensor lives. A view has a parent; the root of a tree of views has the memory. */
typedef struct ulna_home {
    const ulna_segment *segment; /* that plans it; NULL for inputs, constants and the like */
    struct ulna_home *parent;
    size_t offset; /* into the parent */
    bool has_views;
    bool is_exported; /* it, or one of its views */
    struct ulna_home *may_overwrite[2];
    ulna_block block;
    ulna_reserve own; /* for a root outside the arena */
} ulna_home;

typedef struct ulna_frame ulna_frame;

typedef struct ulna_step_state {
    ulna_step_call call; /* first, so that the host's functions can find the rest */
    const ulna_step *step;
    ulna_frame *frame;
    bool is_idle; /* its outputs are all empty */
} ulna_step_state;

/* What a segment was last reshaped for. */
typedef struct ulna_segment_state {
    bool is_ready;
    ulna_held_value *imports;
    ulna_reserve tables;
    const uint8_t *arena; /* that its tensors point into */
    size_t *borrowers;    /* ids of the views of memory that may move between runs */
    size_t borrower_count;
} ulna_segment_state;

struct ulna_frame {
    ulna_session *session;
    const ulna_program *program;
    ulna_value *values; /* by tensor id */
    ulna_home *homes;   /* by tensor id */
    ulna_call *calls;   /* by node id */
    ulna_step_state *steps;
    ulna_segment_state *segments;
    ulna_block **blocks; /* room for the planner */
    ulna_reserve arena;  /* serves one segment after another */
    size_t live_bytes;
    bool has_run_once; /* for CALL_ONCE */
};

/* A graph as its user sees it. */
typedef struct ulna_entry {
    ulna_held_value *inputs;
    ulna_value *outputs;
} ulna_entry;

struct ulna_session {
    ulna_arena arena;
    ulna_model *model;
    ulna_workers *workers;
    ulna_frame *frames;  /* by graph index */
    ulna_entry *entries; /* by graph index; made when first selected */
    const ulna_graph *selected;
    const ulna_signature *signature; /* that gives the selected graph's ports second names */
    ulna_held_value *variables;
    ulna_reserve *reserves;
    ulna_reserve scratch;
    ulna_reserve observed; /* a dense copy of a strided tensor */
    uint64_t loop_iterations;
    size_t depth;
    ulna_profile_fn *profiler;
    void *profiler_user;
    ulna_observer_fn *observer;
    void *observer_user;
    ulna_error error;
};

/* Functions with no `error` argument report in the session's. */

/* reserve.c. Growing loses the contents; failing to grow leaves them. */
ulna_status ulna_reserve_grow(ulna_session *session, ulna_reserve *reserve, size_t size,
                              ulna_purpose purpose);
/* Gives `value` a shape, and memory for it in `reserve`. */
ulna_status ulna_reserve_for(ulna_session *session, ulna_reserve *reserve, ulna_purpose purpose,
                             ulna_value *value, const ulna_shape *shape);
void ulna_release_reserves(ulna_session *session);

/* frame.c */
ulna_status ulna_frame_init(ulna_frame *frame, ulna_session *session, const ulna_program *program);
/* Lends the frame an argument, if its shape is one that the graph declares. */
ulna_status ulna_frame_bind_input(ulna_frame *frame, size_t index, const ulna_value *argument);
const ulna_value *ulna_frame_output(const ulna_frame *frame, size_t index);

/* reshape.c: makes a segment ready for what its imports now hold. */
ulna_status ulna_prepare_segment(ulna_frame *frame, size_t index);

/* homes.c */
void ulna_clear_homes(ulna_frame *frame, const ulna_segment *segment);
void ulna_suggest_view(ulna_step_call *call, const ulna_value *part, const ulna_value *whole,
                       size_t offset, int64_t row_stride);
void ulna_suggest_in_place(ulna_step_call *call, const ulna_value *output, const ulna_value *input);
/* Plans and allocates the memory of a segment whose steps have been reshaped. */
ulna_status ulna_settle_homes(ulna_frame *frame, size_t index);
/* Points the segment's values at their memory, as far as that may have moved. */
void ulna_bind_homes(ulna_frame *frame, size_t index);

/* run.c */
ulna_status ulna_frame_run(ulna_frame *frame);

/* control.c */
size_t ulna_control_state_size(const ulna_node *node);
ulna_status ulna_run_control(ulna_step_state *state);
ulna_status ulna_reset_variables(ulna_session *session);

/* watch.c: runs a step for the profiler or the observer. */
ulna_status ulna_run_watched(ulna_step_state *state, ulna_status (*run)(ulna_step_state *));

#endif

/* Memory under the user's control: buffers, running without copies, arenas and planners.
 *
 *     ulna_buffer_desc desc = {.size = sizeof desc, .bytes = frame_bytes};
 *     ulna_external frame = {.size = sizeof frame, .kind = ULNA_EXTERNAL_FD, .fd = dma_buf};
 *     ulna_buffer_import(&desc, &frame, &buffer, &error);
 *     ulna_session_bind_input(session, 0, buffer, ULNA_BIND_ZERO_COPY, &error);
 *     ulna_session_run(session, &error);
 */
#ifndef ULNA_MEMORY_H
#define ULNA_MEMORY_H

#include <ulna/ulna.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The alignment of all host memory that Ulna allocates. Views, constants and imported buffers are
 * aligned only to their type. */
#define ULNA_ALIGNMENT 64

/* Buffers. Any thread may use one; keeping writers and readers apart is up to the user. */

typedef struct ulna_buffer ulna_buffer;

typedef struct ulna_buffer_desc {
    size_t size;
    /* A buffer holds a tensor of this type and shape. */
    ulna_type type;
    ulna_shape shape;
    /* With no type it is raw instead: it has this many bytes, and holds any tensor that fits. */
    size_t bytes;
    ulna_runtime *runtime; /* whose allocator serves it; default: the model's, or Ulna's own */
    /* With these, it lies in the memory of one of a model's back ends, and serves that model. */
    ulna_model *model;
    const char *backend;
} ulna_buffer_desc;

typedef enum ulna_external_kind {
    ULNA_EXTERNAL_POINTER = 0,
    ULNA_EXTERNAL_FD = 1,     /* a dma-buf, a memfd, or any file that can be mapped */
    ULNA_EXTERNAL_HANDLE = 2, /* a back end's own kind of memory, such as a cl_mem */
} ulna_external_kind;

enum {
    /* The pointer is into a dma-buf's mapping, which some drivers must not be given. */
    ULNA_EXTERNAL_IS_DMA_BUF = 1,
};

/* Memory that belongs to the user. */
typedef struct ulna_external {
    size_t size;
    ulna_external_kind kind;
    int fd;          /* may be closed once it is imported */
    void *pointer;   /* or the handle; must outlive the buffer, its views and their bindings */
    uint64_t offset; /* in bytes */
    bool is_read_only;
    uint64_t flags; /* ULNA_EXTERNAL_IS_DMA_BUF, or 0 */
} ulna_external;

/* The contents start undefined. */
ULNA_API ulna_status ulna_buffer_create(const ulna_buffer_desc *desc, ulna_buffer **buffer,
                                        ulna_error *error);
/* Never copies. */
ULNA_API ulna_status ulna_buffer_import(const ulna_buffer_desc *desc, const ulna_external *memory,
                                        ulna_buffer **buffer, ulna_error *error);
/* The part of `parent` that has `shape` and starts at `origin`, which has an index for each axis.
 * A raw buffer has one axis, of bytes. */
ULNA_API ulna_status ulna_buffer_view(ulna_buffer *parent, const int64_t *origin,
                                      const ulna_shape *shape, ulna_buffer **view,
                                      ulna_error *error);
ULNA_API void ulna_buffer_release(ulna_buffer *buffer);

typedef struct ulna_buffer_info {
    ulna_type type; /* ULNA_TYPE_UNKNOWN for raw bytes */
    ulna_shape shape;
    int64_t strides[ULNA_MAX_RANK]; /* in elements */
    size_t bytes;                   /* of its elements, without the gaps between them */
    bool is_dense;                  /* there are no gaps */
    bool is_read_only;
    void *handle;  /* in a back end's memory; else NULL */
    size_t offset; /* into the handle */
} ulna_buffer_info;

ULNA_API const ulna_buffer_info *ulna_buffer_describe(const ulna_buffer *buffer);

/* These copy all of a buffer's elements from or to dense memory of `size` bytes. Of a raw buffer
 * they copy the first `size`. */
ULNA_API ulna_status ulna_buffer_write(ulna_buffer *buffer, const void *data, size_t size,
                                       ulna_error *error);
ULNA_API ulna_status ulna_buffer_read(ulna_buffer *buffer, void *data, size_t size,
                                      ulna_error *error);

typedef enum ulna_access {
    ULNA_READ = 1,
    ULNA_WRITE = 2,
    ULNA_READ_WRITE = 3,
} ulna_access;

/* Gives the address of the first element, until the buffer is unmapped; the others follow at its
 * strides. Memory that the host cannot address is copied. A buffer has one mapping at a time. */
ULNA_API ulna_status ulna_buffer_map(ulna_buffer *buffer, ulna_access access, void **data,
                                     ulna_error *error);
ULNA_API ulna_status ulna_buffer_unmap(ulna_buffer *buffer, ulna_error *error);

/* Binding */

enum {
    /* Fail, when binding or else when running, rather than copy. */
    ULNA_BIND_ZERO_COPY = 1U << 0,
};

/* Makes each run read an input from `buffer`, or write an output to it, until another is bound;
 * NULL returns to the session's own memory. The session keeps the buffer alive. Swapping buffers
 * costs no planning.
 *
 * A buffer with a type gives an input its shape. A raw one leaves the shape to
 * ulna_session_resize_input(). While an input is bound, its value has no data. */
ULNA_API ulna_status ulna_session_bind_input(ulna_session *session, size_t index,
                                             ulna_buffer *buffer, uint32_t flags,
                                             ulna_error *error);
ULNA_API ulna_status ulna_session_bind_output(ulna_session *session, size_t index,
                                              ulna_buffer *buffer, uint32_t flags,
                                              ulna_error *error);

/* Why the last run copied a bound input or output, or NULL if it did not. */
ULNA_API const char *ulna_session_why_input_copied(const ulna_session *session, size_t index);
ULNA_API const char *ulna_session_why_output_copied(const ulna_session *session, size_t index);

/* Working memory */

/* The arena that the session has needed so far, in the memory of `backend`, or of the host if that
 * is NULL. It is known after ulna_session_prepare(), even one that failed for want of room; with
 * control flow or shapes that depend on data, after a run. Once shapes have grown gradually, it
 * includes a margin of 5%, since another session may plan them differently. */
ULNA_API size_t ulna_session_arena_size(const ulna_session *session, const char *backend);

/* Makes the session plan its tensors and scratch in `arena`, rather than allocate for them. A
 * buffer in a back end's memory serves that back end. NULL takes all arenas back.
 *
 * Sessions that never run together can share one. Outputs that are not bound lie in it too, and so
 * last only until any of those sessions runs. */
ULNA_API ulna_status ulna_session_set_arena(ulna_session *session, ulna_buffer *arena,
                                            ulna_error *error);

/* Releases the working memory, and with it the outputs. Inputs, bindings and variables stay. The
 * next run plans and allocates again. */
ULNA_API void ulna_session_trim(ulna_session *session);

/* Planners */

typedef struct ulna_plan_block {
    size_t size;
    size_t first_step, last_step; /* its lifetime, both included */
    size_t offset;                /* for the planner to set */
} ulna_plan_block;

/* Sets the offsets so that blocks that live at the same time do not overlap. Sizes are multiples of
 * `alignment`, and offsets must be. */
typedef ulna_status ulna_plan_fn(void *user, ulna_plan_block *blocks, size_t count,
                                 size_t alignment, ulna_error *error);

typedef struct ulna_planner {
    size_t size;
    ulna_plan_fn *plan;
    void *user;
    bool forbids_aliasing; /* every tensor gets a block: no views, and no working in place */
} ulna_planner;

/* The default: places the blocks as tightly as a few greedy orders can. */
ULNA_API const ulna_planner *ulna_planner_compact(void);
/* For debugging: no two tensors of a plan share a byte. */
ULNA_API const ulna_planner *ulna_planner_without_reuse(void);

/* NULL is the default. The session checks each of another planner's plans with the call below. */
ULNA_API ulna_status ulna_session_set_planner(ulna_session *session, const ulna_planner *planner,
                                              ulna_error *error);
/* Checks a plan, and gives the size of its arena. `arena_size` may be NULL. */
ULNA_API ulna_status ulna_plan_validate(const ulna_plan_block *blocks, size_t count,
                                        size_t alignment, size_t *arena_size, ulna_error *error);

#ifdef __cplusplus
}
#endif

#endif

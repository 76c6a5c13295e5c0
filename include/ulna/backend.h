/* Writing a back end.
 *
 * Compiling: the runtime offers each node to the back ends in the user's order, and hands each
 * back end the runs of nodes that it took. The back end covers those with steps. A step may fuse
 * any nodes of one run; it takes the place of the last one, and the tensors between them are never
 * stored. Nodes that depend only on constants and shapes come in runs of their own, and their steps
 * are run only when their inputs have changed.
 *
 * Reshaping, whenever shapes change in a session: the runtime infers the new shapes, each step that
 * they touch says what memory it needs and which of its operands could share memory, and the
 * runtime plans the memory. For the other steps, what they last said still holds.
 *
 * Running: each step is called with its operands. Their addresses may differ from run to run.
 *
 * A back end may work in a memory domain of its own. The runtime then plans an arena there, moves
 * tensors in and out, and lets the steps run asynchronously.
 *
 * A back end needs no symbol of Ulna's: all services come through ulna_host.
 */
#ifndef ULNA_BACKEND_H
#define ULNA_BACKEND_H

#include <ulna/geometry.h>
#include <ulna/graph.h>
#include <ulna/memory.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ulna_host ulna_host;
typedef struct ulna_compiler ulna_compiler; /* a compilation in progress */
typedef struct ulna_workers ulna_workers; /* the threads that one session or compilation may use */

/* `thread` is below the thread count, and no two tasks have the same one at the same time. */
typedef void ulna_task_fn(void *context, size_t index, size_t thread);

/* What a step's functions are given. Each session has one for each step. */
typedef struct ulna_step_call {
    const ulna_host *host;
    const void *compiled;      /* ulna_step_desc.compiled */
    void *state;               /* ulna_step_desc.state_size bytes, at first zeros */
    ulna_value *const *inputs; /* in the order of ulna_step_desc; NULL where that has NULL */
    size_t input_count;
    ulna_value *const *outputs;
    size_t output_count;
    const ulna_value *values; /* by tensor id: for the shapes of all that its nodes read or write */
    ulna_workers *workers;
    size_t thread_count;
    /* reshape() sets the size to ask for memory that lasts for one call of run(). */
    size_t scratch_size;
    void *scratch;
    /* reshape() sets the size to ask for memory that fill_table() writes and run() reads. It stays
     * in place until the step is next reshaped. */
    size_t table_size;
    void *table;
    const char *kernel; /* reshape() may name the kernel that it chose for these shapes */
    ulna_error *error;  /* never NULL; the runtime puts the node's name before the message */
    /* In a memory domain: the session's stream, and the place of the scratch. */
    void *stream;
    void *scratch_memory;
    size_t scratch_offset;
    const ulna_interruption *interruption; /* for a run() that may take long */
    struct ulna_kv_cache *kv_cache;        /* private */
} ulna_step_call;

typedef struct ulna_step_desc {
    size_t size;
    const char *kernel; /* for profiles; copied */
    const ulna_node *const *nodes;
    size_t node_count;
    /* What run() reads and writes. A constant that no step lists is dropped after compiling. */
    const ulna_tensor *const *inputs;
    size_t input_count;
    const ulna_tensor *const *outputs;
    size_t output_count;
    /* Bit i is set if operand i may have a `row_stride`. Bit 31 also covers all later operands. */
    uint32_t strided_inputs;
    uint32_t strided_outputs;
    const void *compiled; /* shared by all sessions, so never written to after compiling */
    size_t state_size;
    /* Optional. Called before the first run, and again if the shape of a tensor of the step's
     * nodes, the data of a shape operand, or an operand's stride changes. Operands have their
     * shapes, but neither data nor strides yet. */
    ulna_status (*reshape)(ulna_step_call *call);
    /* Optional. Called after each reshape(), to compute what depends only on shapes and strides. */
    void (*fill_table)(ulna_step_call *call);
    /* Not called if no output has any elements. */
    ulna_status (*run)(ulna_step_call *call);
    /* Optional, in a memory domain. Called before run() if the step has been reshaped, or its
     * operands or scratch have moved, since it last ran: the time to set a kernel's arguments. */
    ulna_status (*bind)(ulna_step_call *call);
    /* Optional. Called as the session ends, with a `state` that may still be all zeros. */
    void (*release_state)(ulna_step_call *call);
} ulna_step_desc;

/* How to pack a constant into the layout that a kernel reads. */
typedef struct ulna_packing {
    size_t size;
    const ulna_tensor *constant;
    /* The cache's key: everything that the result depends on besides the constant and the build of
     * Ulna. A plug-in's own version belongs here. */
    const int64_t *recipe;
    size_t recipe_length;
    size_t packed_size;
    void (*pack)(void *context, void *packed); /* must store no pointers */
    void *context;
} ulna_packing;

struct ulna_host {
    size_t size;

    /* While compiling. Memory lasts as long as the model; NULL means that there is none left. */
    void *(*allocate)(ulna_compiler *compiler, size_t size);         /* zeroed, for bookkeeping */
    void *(*allocate_weights)(ulna_compiler *compiler, size_t size); /* not zeroed */
    ulna_status (*add_step)(ulna_compiler *compiler, const ulna_step_desc *step, ulna_error *error);
    /* Adds a step that runs one node with its reference kernel. */
    ulna_status (*add_reference_step)(ulna_compiler *compiler, const ulna_node *node,
                                      ulna_error *error);
    /* Hints that a constant has been packed, so that its pages of a mapped file can be dropped. */
    void (*evict)(ulna_compiler *compiler, const ulna_tensor *constant);
    ulna_workers *(*compile_workers)(ulna_compiler *compiler);
    void (*log)(ulna_compiler *compiler, ulna_log_level level, const char *message);

    /* While reshaping. These are only hints: run() must use the addresses that it is given. */

    /* `part` could lie at `offset` bytes into `whole`, with `row_stride` as in ulna_value. One is
     * an input of the step and the other an output. A step may give one hint for each operand. */
    void (*suggest_view)(ulna_step_call *call, const ulna_value *part, const ulna_value *whole,
                         size_t offset, int64_t row_stride);
    /* `output` could overwrite `input`, which has its size. Granted only if nothing else, not even
     * another input of this step, needs that memory. */
    void (*suggest_in_place)(ulna_step_call *call, const ulna_value *output,
                             const ulna_value *input);

    /* At any time. */

    /* Runs `task` for each index below `count`, and returns when all are done. Each thread starts
     * on its own contiguous share, so equal shares of successive steps stay on one core. */
    void (*parallel_for)(ulna_workers *workers, size_t count, ulna_task_fn *task, void *context);

    /* Private layouts. Between back ends a tensor is dense, and has its own type. */

    /* While compiling: is the tensor written and read only by the nodes of this compile()? */
    bool (*is_private)(ulna_compiler *compiler, const ulna_tensor *tensor);
    /* While reshaping: such an output will take `size` bytes, in a layout or precision of the back
     * end's choice. No reference step may read it, and observers do not see it. */
    void (*store_privately)(ulna_step_call *call, const ulna_value *output, size_t size);

    /* The public functions of these names, for plug-ins. */
    int64_t (*shape_count)(const ulna_shape *shape);
    size_t (*type_bits)(ulna_type type);
    const char *(*type_name)(ulna_type type);
    const char *(*op_name)(ulna_op op);
    double (*value_get)(const ulna_value *value, int64_t index);
    void (*value_set)(const ulna_value *value, int64_t index, double real);
    bool (*is_interrupted)(const ulna_interruption *interruption);

    /* While compiling: allocate_weights() and pack(), unless the model or its cache has the
     * result already. */
    const void *(*pack_weights)(ulna_compiler *compiler, const ulna_packing *packing);
    /* While compiling: is the node uncovered, that is, in this compile() and in no step yet? */
    bool (*is_open)(ulna_compiler *compiler, const ulna_node *node);

    /* parallel_for() for a step that is worth only some of the threads. The others are not woken,
     * and `thread` is below `thread_count`. */
    void (*parallel_for_on)(ulna_workers *workers, size_t thread_count, size_t count,
                            ulna_task_fn *task, void *context);

    /* Geometry, at any time. A host has a function only if its `size` reaches past it. */

    /* For a CONV, CONV_TRANSPOSE or POOL node and its operands' present shapes. `weights` is NULL
     * for pooling. */
    ulna_window_geometry (*window_geometry)(const ulna_node *node, const ulna_shape *input,
                                            const ulna_shape *weights, const ulna_shape *output);
    /* For weights of rank 3 to 5. */
    ulna_weight_axes (*weight_axes)(const ulna_shape *weights, ulna_weight_layout layout);
    /* Broadcasts two shapes of static rank together, as NumPy does. `result` may be either. */
    ulna_status (*broadcast_shapes)(const ulna_shape *a, const ulna_shape *b, ulna_shape *result,
                                    ulna_error *error);
    /* The strides of a dense operand along the `rank` axes of a result: 0 where it is repeated. */
    ulna_strides (*broadcast_strides)(const ulna_shape *shape, int rank);
    /* A walk over `result` with the offsets of at most ULNA_WALK_OPERANDS dense operands. The
     * offset of one that is NULL stays 0. */
    ulna_walk (*broadcast_walk)(const ulna_shape *result, const ulna_value *const *operands,
                                size_t count);

    /* While compiling, once at most: neither compile() nor the node's step will read the data of
     * this input again. A constant is freed as soon as all its readers have said so. */
    void (*release_input)(ulna_compiler *compiler, const ulna_node *node, size_t input);
};

/* Memory domains
 *
 * A step's operands have `memory` and `offset` instead of `data`; that holds for the constants that
 * it lists too, which the runtime uploads once. Shape operands are read from `values`, on the host.
 * Reference steps stay on the host.
 *
 * run() and transfer() may only queue their work, in order, on the session's stream. The runtime
 * calls wait() before any other back end's step and before a run ends, even one that failed. So a
 * network that stays in the domain waits once.
 */

typedef struct ulna_transfer {
    void *memory;
    size_t offset;
    void *host;
    size_t size; /* never 0 */
    bool to_domain;
    bool is_shared; /* `memory` is an import of `host`, so at most caches need flushing */
} ulna_transfer;

typedef struct ulna_memory_domain {
    size_t size;
    /* Of planned tensors and of bound buffers: a power of two. A view may lie at any offset. */
    size_t alignment;
    /* Importing a pointer is cheaper than copying, so edges try that first. */
    bool shares_host_memory;

    /* Sessions call these from several threads at once. A handle is never NULL, nor a size 0. */
    ulna_status (*allocate)(void *instance, size_t size, void **memory, ulna_error *error);
    /* Optional. Gives a handle whose offset 0 is the pointer, or the start of the file or handle;
     * `size` bytes from `external->offset` on will be used. May refuse for any reason. */
    ulna_status (*import)(void *instance, const ulna_external *external, size_t size, void **memory,
                          ulna_error *error);
    /* Releases an allocated or imported handle. No queued work uses the memory any longer. */
    void (*release)(void *instance, void *memory);
    /* Each session has a stream, and the model one more. `handles` are those of the session's
     * options that are for this back end, without the "name." before each key. Unknown ones are an
     * error. */
    ulna_status (*open_stream)(void *instance, const ulna_handle *handles, size_t handle_count,
                               void **stream, ulna_error *error);

    /* A stream serves one thread at a time. */
    void (*close_stream)(void *stream);
    ulna_status (*transfer)(void *stream, const ulna_transfer *transfer, ulna_error *error);
    /* Returns when all queued work is done, and reports what failed in it. */
    ulna_status (*wait)(void *stream, ulna_error *error);
    /* Optional, for profiles, which wait after each step: start_timer() comes before the step, and
     * stop_timer() after the wait. It gives the nanoseconds that the device worked in between. */
    void (*start_timer)(void *stream);
    uint64_t (*stop_timer)(void *stream);
} ulna_memory_domain;

/* What a back end is told about the model that it is made for. */
typedef struct ulna_backend_config {
    const ulna_host *host;
    const ulna_option *options; /* its own, without the "name." before each key */
    size_t option_count;
    bool fast_math;             /* the model's, unless the option "name.fast_math" is 0 or 1 */
    const ulna_handle *handles; /* its own, as the options are */
    size_t handle_count;
} ulna_backend_config;

typedef enum ulna_backend_flag {
    /* It keeps no address of a constant's data once compile() returns: run() gets that from its
     * call. It can then pack weights straight from the model's file, where floats may be
     * misaligned. */
    ULNA_BACKEND_LETS_CONSTANTS_MOVE = 1,
    /* It heeds ATTENTION's operands after `bias` and its attributes after `tokens_first`. Others
     * are not offered a node that hides keys, caps its scores or broadcasts them. */
    ULNA_BACKEND_KNOWS_ATTENTION_MASKS = 2,
} ulna_backend_flag;

typedef struct ulna_backend {
    size_t size;
    const char *name;
    /* Writes one line about the hardware that it would use, or fails with why there is none. */
    ulna_status (*describe)(char *text, size_t capacity, ulna_error *error);
    /* Makes the instance that serves one model. Unknown options or handles are
     * ULNA_ERROR_ARGUMENT; after any other error the model does without this back end. */
    ulna_status (*create)(const ulna_backend_config *config, void **instance, ulna_error *error);
    void (*destroy)(void *instance);
    /* ULNA_OK to take a node, whatever its dynamic dimensions will be. Else says why not. */
    ulna_status (*supports)(void *instance, const ulna_node *node, ulna_error *reason);
    /* Covers each of `nodes`, which are in running order, with exactly one step. If it fails, its
     * steps are dropped and the nodes are offered to the next back ends. */
    ulna_status (*compile)(void *instance, ulna_compiler *compiler, const ulna_node *const *nodes,
                           size_t node_count, ulna_error *error);
    /* Optional. Measures one thread's operations per second on `type`; a multiply-add is two. */
    double (*measure_peak)(void *instance, ulna_type type);
    /* Optional. The memory that the instance works in, or NULL for the host's. */
    const ulna_memory_domain *(*domain)(void *instance);
    /* It has no fast kernels for float16 or bfloat16, other than as weights. Where it is the first
     * choice, a network of those types is widened to float32 between its inputs and outputs. */
    bool lacks_halves;
    uint64_t flags; /* of ulna_backend_flag */
    /* Optional, for the first choice. Has activations stored in float16 where that is safe, and one
     * of those that must share a type has at least so many elements. Negative for never, which is
     * the only right answer unless fast_math is on or the network `was_float16`. */
    int64_t (*least_float16_count)(void *instance, bool was_float16);
} ulna_backend;

/* Adds a back end, which must outlive the runtime. Do this before the runtime is shared among
 * threads. */
ULNA_API ulna_status ulna_runtime_register_backend(ulna_runtime *runtime,
                                                   const ulna_backend *backend, ulna_error *error);

/* Plug-ins */

/* Rises when this interface gains something that a plug-in cannot do without. */
#define ULNA_PLUGIN_VERSION 1

/* The one function that a plug-in exports. `version` arrives as the newest that the host knows, and
 * is set to the one that the plug-in will use. */
ULNA_API const ulna_backend *ulna_plugin_entry(uint32_t *version);

#ifdef __cplusplus
}
#endif

#endif

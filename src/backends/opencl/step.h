/* Steps, the rules that make them from nodes, and the lists of kernel launches that run them. */
#ifndef ULNA_OPENCL_STEP_H
#define ULNA_OPENCL_STEP_H

#include "backends/opencl/backend.h"
#include "base/numbers.h"
#include "graph/chain.h"
#include "graph/graph.h"
#include "graph/shape.h"

enum {
    OCL_MAX_FEEDERS = 12, /* nodes that a step takes in before its own */
    OCL_MAX_STEP_NODES = OCL_MAX_FEEDERS + ULNA_CHAIN_NODES + 2, /* with the node and a view */
    OCL_MAX_SIBLINGS = 3,
    /* Kernels index with int32, and must have room to add two indices. */
    OCL_MAX_ELEMENTS = 1 << 30,
};

typedef struct ocl_compiler {
    ocl_backend *backend;
    ulna_compiler *host_compiler;
    ulna_error *error;
} ocl_compiler;

static inline bool ocl_is_uncovered(const ocl_compiler *compiler, const ulna_node *node) {
    return compiler->backend->host->is_open(compiler->host_compiler, node);
}

static inline bool ocl_is_private(const ocl_compiler *compiler, const ulna_tensor *tensor) {
    return compiler->backend->host->is_private(compiler->host_compiler, tensor);
}

/* Could a step that reads the tensor also cover its producer, and never store it? */
static inline bool ocl_can_take_in(const ocl_compiler *compiler, const ulna_tensor *tensor) {
    return ocl_is_private(compiler, tensor) && ocl_is_uncovered(compiler, tensor->producer);
}

typedef struct ocl_step {
    ocl_backend *backend;
    const struct ocl_rule *rule;
    const char *kernel;
    const ulna_node *node;
    const ulna_tensor *x; /* the node's first input, or that of a fused transposition */
    const ulna_node *nodes[OCL_MAX_STEP_NODES]; /* in running order */
    size_t node_count;
    /* An elementwise step is a copy of `x` with an epilogue, whose last node is `node`. */
    ulna_chain epilogue;
    const ulna_node *normalization; /* a feeder, which `x` is the input of; or NULL */
    /* Matmuls of the same x that run as one, the first of which is `node`. The step's outputs are
     * their `results`, or if it has none, those of its last node. */
    const ulna_node *siblings[OCL_MAX_SIBLINGS];
    const ulna_tensor *results[OCL_MAX_SIBLINGS];
    size_t sibling_count, result_count;
    /* Inputs and then outputs, each with the type that it is stored in. */
    const ulna_tensor **operands;
    ulna_type *types;
    size_t input_count, output_count;
    bool is_static;                        /* its shapes are known while compiling */
    const struct ocl_weights *weights;     /* of a convolution or a matmul */
    const struct ocl_block_matrix *blocks; /* one for each sibling, or for the node alone */
    /* For each node that is a GATHER of one slice, whose index is gone after compiling. */
    int64_t slice_indices[OCL_MAX_STEP_NODES];
    float fill; /* the value that a PAD pads with */
} ocl_step;

/* The kernel launches that run a step for one set of shapes. */
typedef struct ocl_launch_list {
    const ocl_step *step;
    ulna_step_call *call; /* NULL while compiling */
    ulna_error *error;
    ulna_type cache_type; /* of the key-value cache that its kernels are for, if it has one */
    size_t group_limit;   /* the most threads in a work group, which a kernel may lower */
    ocl_launch *first, *last;
    size_t scratch_size;
    bool is_view; /* it has no launches, and copies only if its output is no view of its input */
} ocl_launch_list;

/* How the back end takes and runs the nodes of some operators. */
typedef struct ocl_rule {
    const char *kernel;
    /* Bit i is set if the kernels read the node's input i. Bit 31 also stands for all later
     * ones. */
    uint32_t reads;
    /* Says whether one of those inputs, or an output, has a type that the kernels handle. The
     * default is ocl_is_real(). */
    bool (*takes)(const ulna_node *node, const ulna_tensor *tensor);
    bool refuses_epilogue;
    bool repeats_a_row; /* its one row, if an operand of its epilogue turns out to have several */
    /* Optional. Checks any further conditions. */
    ulna_status (*supports)(const ulna_node *node, ulna_error *reason);
    /* Optional. Takes in other nodes, in a step that has only its own so far. It gives false if
     * that leaves no room for an epilogue. */
    bool (*fuse)(ocl_step *step, const ocl_compiler *compiler);
    /* Optional. Packs weights, and may rename the kernel. */
    ulna_status (*prepare)(ocl_step *step, const ocl_compiler *compiler);
    ulna_status (*add_launches)(ocl_launch_list *list);
} ocl_rule;

#define ocl_decline(reason, ...) ulna_fail(reason, ULNA_ERROR_UNSUPPORTED, __VA_ARGS__)

/* Does it hold real numbers: floats, or integers of 8 or 16 bits with one scale? */
bool ocl_is_real(const ulna_tensor *tensor);

bool ocl_step_covers(const ocl_step *step, const ulna_node *node);
/* Puts a node that feeds the step's others in front of them. */
void ocl_add_feeder(ocl_step *step, const ulna_node *node);

/* Making a launch list */

/* A node's first few inputs as values, in the form that the helpers in ops/ take. */
typedef struct ocl_inputs {
    ulna_value values[5];
    const ulna_value *at[5];
} ocl_inputs;

/* These take any tensor of the step's nodes. Only shape operands have data. */
ulna_value ocl_value_of(const ocl_launch_list *list, const ulna_tensor *tensor);
ulna_shape ocl_shape_of(const ocl_launch_list *list, const ulna_tensor *tensor);
void ocl_read_inputs(const ocl_launch_list *list, const ulna_node *node, ocl_inputs *inputs);

/* Gives one of the step's inputs or outputs, or an absent operand for NULL. */
ocl_operand ocl_operand_of(const ocl_launch_list *list, const ulna_tensor *tensor);
/* The step's first output. */
ocl_operand ocl_result_of(const ocl_launch_list *list);
/* Allocates `count` floats of scratch memory, which last until the step ends. */
ulna_status ocl_allocate_scratch(ocl_launch_list *list, int64_t count, ocl_operand *scratch);

/* Appends a launch for the caller to define. The caller need not end it. */
ulna_status ocl_add_launch(ocl_launch_list *list, const ocl_kernel *kernel, int lanes,
                           ocl_launch **launch);
/* The same, with one thread for each LANES elements, of COUNT in all. */
ulna_status ocl_add_flat_launch(ocl_launch_list *list, const ocl_kernel *kernel, int lanes,
                                int64_t count, ocl_launch **launch);
/* Makes arguments of a new launch's sizes, and of its epilogue if that is the usual one, unless the
 * user has asked for literals. */
void ocl_prefer_shared_program(const ocl_launch_list *list, ocl_launch *launch);
/* The threads in a work group, for kernels that have no need of a certain number. */
int64_t ocl_default_group_size(const ocl_launch_list *list);

static inline int ocl_lanes_for(int64_t row_length) {
    return row_length % 4 == 0 ? 4 : 1;
}

/* Fills a list whose first three fields are set, and builds its kernels. Release it even if this
 * fails. */
ulna_status ocl_build_launch_list(ocl_launch_list *list);
void ocl_release_launch_list(ocl_launch_list *list);

/* Hands a complete step to the runtime. */
ulna_status ocl_add_step(const ocl_compiler *compiler, const ocl_step *step);

#endif

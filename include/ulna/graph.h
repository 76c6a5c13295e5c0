/* Building, loading, saving and reading a graph.
 *
 * Nodes are added in the order in which they run. Each is checked, and its outputs' types and
 * shapes inferred, as it is added, so a graph is valid at all times and a refused node leaves it
 * as it was. Tensors and nodes belong to their graph; their fields are for reading only.
 */
#ifndef ULNA_GRAPH_H
#define ULNA_GRAPH_H

#include <ulna/ops.h>
#include <ulna/ulna.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ulna_graph ulna_graph;
typedef struct ulna_node ulna_node;
typedef struct ulna_tensor ulna_tensor;
typedef struct ulna_custom_op ulna_custom_op;

/* One place where a tensor is read: `node->inputs[slot]`. */
typedef struct ulna_use {
    ulna_node *node;
    size_t slot;
    struct ulna_use *next;
    struct ulna_use *previous;
} ulna_use;

struct ulna_tensor {
    ulna_graph *graph;
    size_t id; /* below ulna_graph_tensor_count(); compiling keeps it */
    const char *name;
    ulna_type type;
    ulna_shape shape;
    ulna_quant quant;
    bool is_constant;
    bool is_input;
    size_t output_count; /* how many of the graph's outputs are this tensor */
    /* A constant's elements. NULL in a compiled model once only a packed copy is needed. */
    const void *data;
    ulna_node *producer;
    ulna_use *first_use;
    size_t use_count;
    /* In a compiled model: the id of the tensor of the original graph that this one equals once
     * that is transposed by `origin_order`, or ULNA_UNKNOWN. */
    int64_t origin;
    uint8_t origin_order[ULNA_MAX_RANK];
    /* The rest is private. */
    struct ulna_storage *storage;
    size_t first_output;
    bool is_variable;
    uint8_t variable_kind; /* a ulna_variable_kind */
    struct ulna_storage *quant_storage;
};

struct ulna_node {
    ulna_graph *graph;
    size_t id; /* unique in its graph */
    const char *name;
    ulna_op op;
    const void *attrs; /* the operator's whole attribute struct, or a custom operator's options */
    size_t attrs_size;
    const ulna_custom_op *custom;
    ulna_tensor **inputs; /* an optional input that was left out is NULL */
    size_t input_count;
    ulna_tensor **outputs;
    size_t output_count;
    ulna_node *next;
    ulna_node *previous;
    ulna_use *uses; /* one for each input */
};

/* Loading */

typedef struct ulna_load_options {
    size_t size;
    ulna_runtime *runtime; /* default: a private one */
    /* Names of tensors that replace the model's own inputs or outputs, cutting the graph there. */
    const char *const *inputs;
    size_t input_count;
    const char *const *outputs;
    size_t output_count;
    /* Compare all the weights of a .ulna file with their checksums at once. Without this, a graph
     * that is kept mapped has each checked when it is compiled or saved. */
    bool check_weights;
    /* As in ulna_model_options. */
    uint64_t timeout_ns;
    ulna_cancel_fn *is_cancelled;
    void *cancel_user;
    /* Leave the weights in the mapped file, perhaps misaligned, which saves time and memory.
     * It must then not be rewritten in place while the graph lives. Models do not depend on it. */
    bool keep_mapped;
} ulna_load_options;

ULNA_API ulna_status ulna_graph_load(const char *path, const ulna_load_options *options,
                                     ulna_graph **graph, ulna_error *error);
ULNA_API ulna_status ulna_graph_load_memory(const void *bytes, size_t size,
                                            const ulna_load_options *options, ulna_graph **graph,
                                            ulna_error *error);

/* Metadata: what a file says besides its graph. Saving and quantizing keep it.
 * docs/saved-models.md lists the entries that each format gives. */

typedef struct ulna_metadata {
    const char *name;
    const void *data; /* aligned for any type */
    size_t size;
} ulna_metadata;

/* NULL past the last. An entry lasts as long as the graph. Of two with one name, the later counts.
 */
ULNA_API const ulna_metadata *ulna_graph_metadata(const ulna_graph *graph, size_t index);
/* Copies the name and the data. */
ULNA_API ulna_status ulna_graph_add_metadata(ulna_graph *graph, const char *name, const void *data,
                                             size_t size, ulna_error *error);
/* Unpacks the files of the entry "archive", if there is one. Each is followed by a zero byte. The
 * results of this call and the next last as long as the graph. */
ULNA_API ulna_status ulna_graph_unpack_files(ulna_graph *graph, const ulna_metadata **files,
                                             size_t *count, ulna_error *error);
/* The name of each class, where the metadata has them. If it has none, `count` is 0. */
ULNA_API ulna_status ulna_graph_read_class_names(ulna_graph *graph, const char *const **names,
                                                 size_t *count, ulna_error *error);

/* Saving */

typedef struct ulna_save_options {
    size_t size;
    const char *format; /* default: the path's extension, or "ulna" where there is no path */
    /* Bytes that follow the model and that loading passes over, such as a ZIP of labels. They
     * take the place of the graph's metadata. */
    const void *appendix;
    size_t appendix_size;
} ulna_save_options;

/* Saves a main graph with its subgraphs, variables and signatures. Whatever happens, `path` holds
 * either the whole new file or what it held before. */
ULNA_API ulna_status ulna_graph_save(const ulna_graph *graph, const char *path,
                                     const ulna_save_options *options, ulna_error *error);

/* Takes the next bytes of a file. A failure ends the writing; `error` is never NULL. */
typedef ulna_status ulna_sink_fn(void *user, const void *bytes, size_t size, ulna_error *error);
/* The same as ulna_graph_save(), to memory or anywhere else. */
ULNA_API ulna_status ulna_graph_write(const ulna_graph *graph, const ulna_save_options *options,
                                      ulna_sink_fn *write, void *user, ulna_error *error);

/* Building */

/* `runtime` may be NULL. */
ULNA_API ulna_status ulna_graph_create(ulna_runtime *runtime, ulna_graph **graph,
                                       ulna_error *error);
ULNA_API void ulna_graph_release(ulna_graph *graph);

/* Ulna copies all that a description points to, except `data` when `borrow_data` is set. */
typedef struct ulna_tensor_desc {
    size_t size;
    const char *name;
    ulna_type type;
    ulna_shape shape;
    ulna_quant quant;
    const void *data;
    bool borrow_data; /* `data` outlives the graph and its models */
} ulna_tensor_desc;

/* The rank or any dimension may be ULNA_UNKNOWN. */
ULNA_API ulna_status ulna_graph_add_input(ulna_graph *graph, const ulna_tensor_desc *desc,
                                          ulna_tensor **tensor, ulna_error *error);
ULNA_API ulna_status ulna_graph_add_constant(ulna_graph *graph, const ulna_tensor_desc *desc,
                                             ulna_tensor **tensor, ulna_error *error);
/* Declares a node's output ahead of the node, to give it a name, a type or a quantization. The
 * shape is always inferred, and so is the type if it is ULNA_TYPE_UNKNOWN. */
ULNA_API ulna_status ulna_graph_add_tensor(ulna_graph *graph, const ulna_tensor_desc *desc,
                                           ulna_tensor **tensor, ulna_error *error);

typedef enum ulna_layout {
    ULNA_CHANNELS_LAST = 0,  /* NHWC, and likewise with fewer or more spatial axes */
    ULNA_CHANNELS_FIRST = 1, /* NCHW */
} ulna_layout;

typedef struct ulna_node_desc {
    size_t size;
    ulna_op op;
    const char *name;
    /* The operator's attribute struct. One that is NULL or short is extended with zeros. */
    const void *attrs;
    size_t attrs_size;
    ulna_tensor *const *inputs;
    size_t input_count;
    /* Each entry is a tensor from ulna_graph_add_tensor(), or NULL to have one made and stored. */
    ulna_tensor **outputs;
    size_t output_count;
    ulna_layout layout;      /* of the first input and output, for operators on images */
    const char *custom_name; /* for ULNA_OP_CUSTOM */
} ulna_node_desc;

ULNA_API ulna_status ulna_graph_add_node(ulna_graph *graph, const ulna_node_desc *desc,
                                         ulna_error *error);

/* `name` may be NULL, for the tensor's own. */
ULNA_API ulna_status ulna_graph_add_output(ulna_graph *graph, ulna_tensor *tensor, const char *name,
                                           ulna_error *error);

/* Declares an input's shape anew, to make static dimensions dynamic or the reverse. If
 * the nodes do not agree with it, the graph stays as it was. */
ULNA_API ulna_status ulna_graph_set_input_shape(ulna_graph *graph, size_t index,
                                                const ulna_shape *shape, ulna_error *error);
/* The sizes that an input's dynamic dimensions have in a new session. */
ULNA_API ulna_status ulna_graph_set_input_hint(ulna_graph *graph, size_t index,
                                               const ulna_shape *shape, ulna_error *error);

/* Converts a camera's uint8 pixels to a model's input: (pixel - mean) / deviation. */
typedef struct ulna_pixel_conversion {
    size_t size;
    /* A letter for each channel, in order. A frame may have more than the model takes, as "bgra"
     * has for "rgb". The model's default is "y", "rgb" or "rgba", and the frame's is the model's.
     */
    const char *frame_channels;
    const char *model_channels;
    ulna_layout layout; /* of the model's input */
    float mean[4];      /* for each of the model's channels, on the scale of 0 to 255 */
    float deviation[4]; /* likewise; 0 stands for 1 */
    float fill;         /* of a letterbox's bars, from 0 to 255 */
    /* With a YUV format there are no `frame_channels`, and the model's are among "rgby". */
    ulna_frame_format format;
    ulna_color_space color_space;
    /* With a fit, frames have any size, and the model's height and width must be static. */
    ulna_fit fit;
    /* The picture's size, for frames with padding: their shape then tells the row stride, and where
     * the chroma starts. 0 means all of the frame. */
    int32_t width, height;
} ulna_pixel_conversion;

/* Makes an input of four axes take a batch of uint8 frames, shaped as ulna_frame_format says, by
 * putting their conversion, and its quantization, at the start of the graph. */
ULNA_API ulna_status ulna_graph_accept_pixels(ulna_graph *graph, size_t index,
                                              const ulna_pixel_conversion *conversion,
                                              ulna_error *error);

/* A rectangle of pixels. */
typedef struct ulna_rectangle {
    int64_t left, top, width, height;
} ulna_rectangle;

/* Where a fit puts a picture, in the pixels of the model's input. A crop reaches outside that. All
 * sizes must be positive. */
ULNA_API ulna_rectangle ulna_fit_picture(ulna_fit fit, int32_t width, int32_t height,
                                         int32_t input_width, int32_t input_height);

/* Adds an empty graph for a control-flow node or a signature. It belongs to the main graph, whose
 * index is 0. Finish it before a node refers to it: from then on it cannot be added to. */
ULNA_API ulna_status ulna_graph_add_subgraph(ulna_graph *graph, ulna_graph **subgraph,
                                             int32_t *index, ulna_error *error);

/* Adds state that lasts from run to run and is shared by all subgraphs. It starts as `desc->data`
 * or, without that, as the value 0 (with no elements, if its shape is dynamic). */
ULNA_API ulna_status ulna_graph_add_variable(ulna_graph *graph, const ulna_tensor_desc *desc,
                                             int32_t *index, ulna_error *error);

/* Names `graph`, the main one or a subgraph, as an entry point. The lists, which may be NULL, give
 * each of its inputs and outputs a second name (or NULL). */
ULNA_API ulna_status ulna_graph_add_signature(ulna_graph *graph, const char *name,
                                              const char *const *input_names,
                                              const char *const *output_names, ulna_error *error);

/* Compiles a copy: the graph is left as it is, and can be released at once. */
ULNA_API ulna_status ulna_graph_compile(const ulna_graph *graph, const ulna_model_options *options,
                                        ulna_model **model, ulna_error *error);

/* Inspecting a graph. An index out of range gives NULL. */

ULNA_API const ulna_node *ulna_graph_first_node(const ulna_graph *graph);
ULNA_API size_t ulna_graph_tensor_count(const ulna_graph *graph);
ULNA_API ulna_tensor *ulna_graph_tensor(const ulna_graph *graph, size_t id);
ULNA_API size_t ulna_graph_input_count(const ulna_graph *graph);
ULNA_API ulna_tensor *ulna_graph_input(const ulna_graph *graph, size_t index);
ULNA_API size_t ulna_graph_output_count(const ulna_graph *graph);
ULNA_API ulna_tensor *ulna_graph_output(const ulna_graph *graph, size_t index);
ULNA_API const char *ulna_graph_output_name(const ulna_graph *graph, size_t index);
/* The main graph counts, as index 0. */
ULNA_API size_t ulna_graph_subgraph_count(const ulna_graph *graph);
ULNA_API const ulna_graph *ulna_graph_subgraph(const ulna_graph *graph, size_t index);
/* "tflite", "onnx", "graphdef", "tosa", "armnn", "gguf", "ulna" or "builder". */
ULNA_API const char *ulna_graph_format(const ulna_graph *graph);

/* Custom operators */

typedef struct ulna_interruption ulna_interruption;

/* Has the run been cancelled, or passed its deadline? A kernel that may take long asks now and
 * then, and if so returns at once: the run fails, so its outputs go unread. False for NULL. */
ULNA_API bool ulna_is_interrupted(const ulna_interruption *interruption);

/* What a shape rule or a kernel is given. */
typedef struct ulna_call {
    const ulna_node *node;
    const void *attrs;
    const ulna_value *const *inputs; /* an optional input that was left out is NULL */
    size_t input_count;
    ulna_value *const *outputs;
    size_t output_count;
    size_t scratch_size; /* a shape rule sets this to ask for working memory */
    void *scratch;       /* that memory, for the kernel */
    ulna_error *error;   /* never NULL; Ulna puts the node's name before the message */
    const ulna_interruption *interruption;
    struct ulna_kv_cache *kv_cache; /* private */
} ulna_call;

struct ulna_custom_op {
    size_t size;
    const char *name;
    /* Sets each output's shape, and its type if that is unknown. Every input's shape is fully
     * known, but only constants and `shape_operands` are sure to have data. */
    ulna_status (*infer)(void *user, ulna_call *call);
    /* Fills the outputs. Sessions may call it from several threads at once. */
    ulna_status (*run)(void *user, ulna_call *call);
    uint32_t shape_operands; /* bit i: infer() needs the data of input i */
    void *user;
};

/* Makes an operator known to the graphs that are loaded or built with `runtime` from now on. Do
 * this before the runtime is shared among threads. */
ULNA_API ulna_status ulna_runtime_register_op(ulna_runtime *runtime, const ulna_custom_op *op,
                                              ulna_error *error);

#ifdef __cplusplus
}
#endif

#endif

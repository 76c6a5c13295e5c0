/* What the parts of the .tflite importer share. */
#ifndef ULNA_FORMATS_TFLITE_READER_H
#define ULNA_FORMATS_TFLITE_READER_H

#include "base/name_map.h"
#include "formats/expansion.h"
#include "formats/lowerings/lowering.h"
#include "formats/tflite/schema.h"
#include "formats/wire/flatbuffer.h"

#define ulna_tflite_corrupt(file, ...)                                                             \
    ulna_fail((file)->error, ULNA_ERROR_INVALID, "the file is corrupt: " __VA_ARGS__)

typedef struct ulna_tflite_opcode {
    const char *name;
    const ulna_lowering *lowering; /* NULL if Ulna lacks it */
    bool is_listed;                /* the error message names it as missing already */
} ulna_tflite_opcode;

typedef struct ulna_tflite_file {
    ulna_flatbuffer buffer;
    ulna_storage *storage;
    ulna_graph *main;
    ulna_error *error;
    ulna_arena arena; /* lasts for the import */
    ulna_fb_vector subgraphs;
    ulna_fb_vector buffers;
    ulna_tflite_opcode *opcodes;
    size_t opcode_count;
    ulna_graph **entry_points; /* by subgraph; see ulna_tflite_entry_point() */
    ulna_name_map states;
    ulna_expansion_budget budget;
    size_t depth;
} ulna_tflite_file;

/* A resource variable or a variable tensor. */
typedef struct ulna_tflite_state {
    const char *name;
    int32_t variable; /* ULNA_NO_VARIABLE until its type is known */
    bool is_resource;
    bool has_shape;
    ulna_shape shape; /* what all its readers and writers agree on */
} ulna_tflite_state;

/* What one of the file's tensors stands for. */
typedef struct ulna_tflite_slot {
    ulna_tensor *tensor;
    ulna_tflite_state *state;
} ulna_tflite_slot;

/* One use of a subgraph. Each call of it has its own, as constants and resources are bound anew. */
typedef struct ulna_tflite_scope {
    ulna_tflite_file *file;
    ulna_graph *graph;
    size_t index;
    ulna_fb_vector tensors;
    ulna_fb_vector inputs;
    ulna_fb_vector outputs;
    ulna_fb_vector operators;
    ulna_tflite_slot *slots;
} ulna_tflite_scope;

/* An operator of the file. The control-flow lowerings cast their argument to this. */
typedef struct ulna_tflite_operator {
    ulna_source_op op;
    ulna_tflite_scope *scope;
    ulna_fb_table table;
    ulna_tflite_slot *arguments;
    ulna_tflite_state **result_states; /* for each output that is a resource */
} ulna_tflite_operator;

/* import.c */

/* Allocates zeroed memory and charges it to the budget. Gives NULL after filling the error. */
void *ulna_tflite_allocate(ulna_tflite_file *file, size_t count, size_t size);
/* Makes a terminated copy, and charges it to the budget. */
ulna_status ulna_tflite_text(ulna_tflite_file *file, ulna_fb_vector text, const char **copy);
/* Finds bytes that lie either in the vector at `vector_slot`, or after the FlatBuffer, at the
 * offset and size in the two fields from `offset_slot`. */
ulna_fb_vector ulna_tflite_bytes(ulna_fb_table table, size_t vector_slot, size_t offset_slot);

/* flex.c */

/* Fills `lowering` if the custom operator of that name is one of TensorFlow's that Ulna has. */
bool ulna_tflite_find_flex(const char *name, ulna_lowering *lowering);

/* metadata.c */

ulna_status ulna_tflite_read_metadata(const ulna_storage *file, ulna_module *module,
                                      ulna_error *error);

/* tensors.c */

ulna_shape ulna_tflite_claimed_shape(const ulna_tflite_scope *scope, size_t index);
/* The name, type, quantization and claimed shape. A resource's type is ULNA_TYPE_UNKNOWN. */
ulna_status ulna_tflite_describe(ulna_tflite_scope *scope, size_t index, ulna_tensor_desc *desc);
/* Fills the slot of a tensor that no operator wrote: a constant or a variable tensor. */
ulna_status ulna_tflite_load(ulna_tflite_scope *scope, size_t index);
/* Makes a tensor an input of the graph, as the file declares it. */
ulna_status ulna_tflite_add_input(ulna_tflite_scope *scope, size_t index, bool file_marks_ranks);

/* options.c */

/* For ulna_feeder. */
void ulna_tflite_refuse_unread_options(const ulna_source_op *op);
ulna_source_option ulna_tflite_read_option(const ulna_source_op *op, const char *name);

/* subgraphs.c */

ulna_status ulna_tflite_open_scope(ulna_tflite_file *file, int64_t index, ulna_graph *graph,
                                   ulna_tflite_scope *scope);
/* Reads an entry of a list of tensor indices, and checks its range. */
ulna_status ulna_tflite_index(const ulna_tflite_scope *scope, ulna_fb_vector list, size_t position,
                              size_t *index);
/* Gives NULL if the operator's code is out of range. */
ulna_tflite_opcode *ulna_tflite_opcode_of(const ulna_tflite_file *file, ulna_fb_table operator);
/* Lowers the operators, once the inputs' slots are filled. */
ulna_status ulna_tflite_run_scope(ulna_tflite_scope *scope);
ulna_status ulna_tflite_result(ulna_tflite_scope *scope, size_t position, ulna_tflite_slot *result);
/* Imports, once, a subgraph that has no caller, such as a signature's. Subgraph 0 is the main
 * graph. */
ulna_status ulna_tflite_entry_point(ulna_tflite_file *file, int64_t index, ulna_graph **graph);

/* control.c, variables.c */

extern const ulna_lowering ulna_tflite_control_lowerings[];
extern const ulna_lowering ulna_tflite_variable_lowerings[];

/* For ulna_feeder.name_function. */
const char *ulna_tflite_name_function(const ulna_source_op *op, int64_t subgraph);
/* Finds or makes the state of that name, which must outlive the import. NULL on failure. */
ulna_tflite_state *ulna_tflite_find_state(ulna_tflite_file *file, const char *name);
/* Finds each resource variable's shape, which the file gives only where it is read or written. */
ulna_status ulna_tflite_survey_resources(ulna_tflite_file *file);

#endif

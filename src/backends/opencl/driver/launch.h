/* A launch: one kernel with its operands, its grid, and the definitions that specialize its
 * source. */
#ifndef ULNA_OPENCL_DRIVER_LAUNCH_H
#define ULNA_OPENCL_DRIVER_LAUNCH_H

#include <stdio.h>

#include "backends/opencl/driver/programs.h"
#include "backends/opencl/driver/stream.h"

enum {
    OCL_MAX_OPERANDS = 16,
    /* With the buffers, this many int32 fit the 1024 bytes of arguments that every device
     * allows. */
    OCL_MAX_NUMBERS = 216,
};

typedef enum ocl_location {
    OCL_ABSENT,
    OCL_INPUT, /* of the step */
    OCL_OUTPUT,
    OCL_SCRATCH,
    OCL_KV_CACHE,
    OCL_BUFFER, /* such as weights */
} ocl_location;

typedef struct ocl_operand {
    ocl_location location;
    size_t index;  /* of an input or output */
    cl_mem buffer; /* for OCL_BUFFER */
    size_t offset, size;
    ulna_type type;
    float scale; /* 0 if it is not quantized */
    int32_t zero_point;
} ocl_operand;

typedef struct ocl_launch {
    const ocl_kernel *kernel;
    int lanes;
    /* Sizes are literals. Otherwise they are arguments, and layers of all sizes share a program. */
    bool is_specialized;
    bool prefers_sharing; /* a few idle instructions are worth a program fewer */
    char *definitions;    /* NULL if memory ran out */
    size_t definitions_size, definitions_capacity;
    bool is_ended;
    char tuned_definitions[256];

    ocl_operand operands[OCL_MAX_OPERANDS];
    const char *names[OCL_MAX_OPERANDS];
    size_t owners[OCL_MAX_OPERANDS]; /* the first operand with the same buffer */
    size_t operand_count;
    cl_int numbers[OCL_MAX_NUMBERS]; /* the operands' offsets come first */
    size_t number_count;
    size_t global[3], local[3];

    cl_mem table;              /* a small buffer that the launch owns, or NULL */
    ocl_error_flag error_flag; /* used if it has a node's name */
    cl_kernel handle;
    struct ocl_launch *next;
} ocl_launch;

/* A number as OpenCL source. `ocl_integer(launch, 3).text` lasts for the enclosing statement. */
typedef struct ocl_expression {
    char text[48];
} ocl_expression;

/* Writing the definitions. A failure shows in ocl_launch_end(). The launch must not move. */

void ocl_launch_begin(ocl_launch *launch, const ocl_kernel *kernel, int lanes, bool is_specialized);
void ocl_print(ocl_launch *launch, const char *format, ...) ULNA_PRINTF(2);
ocl_expression ocl_integer(ocl_launch *launch, int64_t value);
ocl_expression ocl_real(ocl_launch *launch, float value);
/* Gives PREFIX_name. */
ocl_expression ocl_macro_name(const char *prefix, const char *name);
/* Defines a literal, for a number that shapes the code. The next two may pass theirs as
 * arguments. */
void ocl_define(ocl_launch *launch, const char *name, int64_t value);
void ocl_define_size(ocl_launch *launch, const char *name, int64_t value);
void ocl_define_real(ocl_launch *launch, const char *name, float value);
/* The kernel sees the operand as `j.name`, with HAS_name defined. An absent one is left out. */
void ocl_add_operand(ocl_launch *launch, const char *name, ocl_operand operand);
/* Adds a copy of `bytes` as `j.table`. */
ulna_status ocl_add_table(ocl_launch *launch, const ocl_device *device, const void *bytes,
                          size_t size, ulna_error *error);
/* Sets the grid to `groups` work groups of THREADS threads. */
void ocl_launch_groups(ocl_launch *launch, int64_t groups, int64_t threads);
ulna_status ocl_launch_end(ocl_launch *launch, ulna_error *error);

/* Running */

static inline ocl_program_source ocl_source_of(const ocl_launch *launch) {
    return (ocl_program_source){launch->kernel, launch->definitions, launch->tuned_definitions};
}

/* Creates its kernel. `group_limit` gets the most threads that the device allows this kernel in a
 * work group: on Mali, the more registers it uses, the fewer. */
ulna_status ocl_launch_load(ocl_launch *launch, const ocl_device *device, cl_program program,
                            size_t *group_limit, ulna_error *error);
/* `call` may be NULL if every operand is an OCL_BUFFER. */
ulna_status ocl_launch_bind(ocl_launch *launch, const ulna_step_call *call, ulna_error *error);
ulna_status ocl_launch_run(ocl_launch *launch, ocl_stream *stream, ulna_error *error);
void ocl_launch_release(ocl_launch *launch);

#endif

/* Matrices of weights in blocks, as they lie on the device: in about as many bits as in their file,
 * and in one form for all the block types, and for integers with a scale for each block. */
#ifndef ULNA_OPENCL_BLOCKS_MATRIX_H
#define ULNA_OPENCL_BLOCKS_MATRIX_H

#include "backends/opencl/step.h"

enum {
    OCL_RUN_LENGTH = ULNA_DYNAMIC_BLOCK_LENGTH /* a run is so many weights along the depth */
};

/* kernels/blocks.cl shows how these are used. It has no padding, so that it can be compared. */
typedef struct ocl_block_format {
    int32_t depth, block_length, group_length, code_bits, zero_code;
    int32_t has_levels; /* those of IQ4_NL */
    int32_t scale_size; /* 2 for float16, or 4 for float32; also of the offsets */
    /* A column has its codes, and then these arrays. They are at 0 if it has none. */
    int32_t scales_at, offsets_at, scale_factors_at, offset_factors_at;
    int32_t column_size;
} ocl_block_format;

typedef struct ocl_block_matrix {
    ocl_block_format format;
    int64_t columns;
    cl_mem buffer;
} ocl_block_matrix;

/* Gives false unless the tensor is a constant [columns, depth] of such weights. */
bool ocl_describe_blocks(const ulna_tensor *weights, ocl_block_format *format);
/* Packs and uploads the matrix, unless the device has it. */
ulna_status ocl_pack_blocks(const ocl_compiler *compiler, const ulna_tensor *weights,
                            ocl_block_matrix *matrix);
void ocl_define_block_format(ocl_launch *launch, const ocl_block_format *format);

static inline ocl_operand ocl_block_operand(const ocl_block_matrix *matrix) {
    return (ocl_operand){OCL_BUFFER, .buffer = matrix->buffer};
}

#endif

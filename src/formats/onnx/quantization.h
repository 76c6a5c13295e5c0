/* ONNX's quantized tensors are plain integers, with scales and zero points as separate operands.
 * Ulna's carry their own. */
#ifndef ULNA_FORMATS_ONNX_QUANTIZATION_H
#define ULNA_FORMATS_ONNX_QUANTIZATION_H

#include "formats/onnx/lowering.h"

/* What integers mean. With more than one scale, `axis` and `block_size` are as in ulna_quant. */
typedef struct ulna_onnx_encoding {
    ulna_tensor *scale;
    ulna_tensor *zero_point; /* may be NULL */
    int32_t axis;
    int32_t block_size;
} ulna_onnx_encoding;

/* Is the encoding constant, and of a form that a ulna_quant can hold? `x` is a tensor of the right
 * shape, or NULL for an encoding per tensor. */
bool ulna_onnx_is_static(const ulna_onnx_encoding *encoding, const ulna_tensor *x);
/* For a static encoding: x with it attached, and a declared output that has it. */
ulna_tensor *ulna_onnx_attach(const ulna_onnx_node *n, ulna_tensor *x,
                              const ulna_onnx_encoding *encoding);
ulna_tensor *ulna_onnx_declare_encoded(const ulna_onnx_node *n, ulna_type type,
                                       const ulna_onnx_encoding *encoding);

/* These work for any encoding, and take or give unquantized integers. */
ulna_tensor *ulna_onnx_dequantize(const ulna_onnx_node *n, ulna_tensor *x,
                                  const ulna_onnx_encoding *encoding, ulna_type type);
ulna_tensor *ulna_onnx_quantize(const ulna_onnx_node *n, ulna_tensor *x,
                                const ulna_onnx_encoding *encoding, ulna_type type);
/* A scale or zero point, shaped to broadcast to x. */
ulna_tensor *ulna_onnx_align(const ulna_onnx_node *n, ulna_tensor *parameter, ulna_tensor *x,
                             const ulna_onnx_encoding *encoding);

/* If this Mul scales the MatMulInteger or ConvInteger of a dynamically quantized tensor, gives the
 * whole pattern as one node, and otherwise NULL (integer_matmul.c). */
ulna_tensor *ulna_onnx_fuse_dynamic_quantization(const ulna_onnx_node *mul);
/* The matmul of the first two inputs, in floats. Their scales are the two inputs from `scales` on,
 * and their zero points the two from `zero_points` on. */
ulna_tensor *ulna_onnx_dequantized_matmul(const ulna_onnx_node *n, size_t scales,
                                          size_t zero_points, ulna_tensor *bias);

#endif

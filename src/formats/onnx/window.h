/* Sliding windows on channels-first images, for the plain and the quantized operators. */
#ifndef ULNA_FORMATS_ONNX_WINDOW_H
#define ULNA_FORMATS_ONNX_WINDOW_H

#include "formats/onnx/lowering.h"

/* Fills in the window and the groups, and gives the number of spatial axes. */
int ulna_onnx_read_conv(const ulna_onnx_node *n, const ulna_tensor *weights,
                        ulna_conv_attrs *attrs);
/* Reads the window's attributes from the node. `bias` and the declared `output` may be NULL. */
ulna_tensor *ulna_onnx_conv(const ulna_onnx_node *n, ulna_tensor *x, ulna_tensor *weights,
                            ulna_tensor *bias, ulna_dynamic_range dynamic_range,
                            ulna_tensor *output);
/* Likewise. The image is channels-first unless `is_channels_last`. */
ulna_tensor *ulna_onnx_average_pool(const ulna_onnx_node *n, ulna_tensor *x, bool is_channels_last,
                                    ulna_tensor *output);

#endif

/* The OpenCL sources in kernels/, which the build embeds. */
#ifndef ULNA_OPENCL_DRIVER_KERNELS_H
#define ULNA_OPENCL_DRIVER_KERNELS_H

extern const char ocl_source_tensor[], ocl_source_epilogue[];
extern const char ocl_source_map[], ocl_source_sample[], ocl_source_gather[];
extern const char ocl_source_window[], ocl_source_depthwise[], ocl_source_pool[];
extern const char ocl_source_gemm_input[], ocl_source_gemm_output[], ocl_source_tensor_cores[];
extern const char ocl_source_gemm_plain[], ocl_source_gemm_tensor_cores[], ocl_source_gemm[];
extern const char ocl_source_stages[], ocl_source_staged_plain[], ocl_source_staged_tensor_cores[],
    ocl_source_staged_normalization[], ocl_source_staged_gemm[];
extern const char ocl_source_winograd_input[], ocl_source_winograd_output[];
extern const char ocl_source_rows[], ocl_source_reduce[], ocl_source_arg_reduce[],
    ocl_source_softmax[], ocl_source_normalize_rows[], ocl_source_quantize_rows[];
extern const char ocl_source_deviation[], ocl_source_normalize_held[];
extern const char ocl_source_attention_operands[], ocl_source_kv_cache[],
    ocl_source_attention_scores[], ocl_source_attention_plain[],
    ocl_source_attention_tensor_cores[];
extern const char ocl_source_rotation[], ocl_source_rotate[], ocl_source_kv_append[];
extern const char ocl_source_blocks[], ocl_source_block_rows[], ocl_source_round_blocks[],
    ocl_source_block_matmul[];
extern const char ocl_source_integers[], ocl_source_integer_map[], ocl_source_integer_conv[];
extern const char ocl_source_top_k_select[], ocl_source_top_k_sort[], ocl_source_grid_sample[];
extern const char ocl_source_local_response[], ocl_source_copy[];
extern const char ocl_source_read_frame[];

enum {
    OCL_MAX_SOURCES = 8
};

/* A program is a launch's definitions, tensor.cl, epilogue.cl, and then these sources. */
typedef struct ocl_kernel {
    const char *name;
    const char *sources[OCL_MAX_SOURCES]; /* up to the first NULL */
} ocl_kernel;

#endif

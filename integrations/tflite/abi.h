/* What a delegate sees of TFLite's binary interface. Structs that TFLite allocates end at the last
 * field that is used. tests/clients/layouts.cc checks all of it against TFLite's own headers. */
#ifndef ULNA_INTEGRATIONS_TFLITE_ABI_H
#define ULNA_INTEGRATIONS_TFLITE_ABI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum tfl_status {
    TFL_OK = 0,
    TFL_ERROR = 1,
} tfl_status;

enum {
    TFL_NO_TENSOR = -1,
    TFL_ALLOW_DYNAMIC_TENSORS = 1, /* a delegate's flag */
};

enum {
    TFL_DEQUANTIZE = 6,
    TFL_CUSTOM = 32,
    TFL_DELEGATE = 51,
    TFL_DENSIFY = 124,
};

typedef enum tfl_allocation {
    TFL_READ_ONLY = 1,
    TFL_DYNAMIC = 4,
} tfl_allocation;

/* Those that are handed to TFLite come from malloc(). */
typedef struct tfl_ints {
    int size;
    int data[];
} tfl_ints;

typedef struct tfl_floats {
    int size;
    float data[];
} tfl_floats;

/* Tensors */

typedef struct tfl_affine {
    const tfl_floats *scale;
    const tfl_ints *zero_point;
    int32_t quantized_dimension;
} tfl_affine;

enum {
    TFL_NOT_QUANTIZED = 0,
    TFL_AFFINE = 1,
};

typedef struct tfl_quantization {
    int type;
    const void *params;
} tfl_quantization;

typedef struct tfl_level {
    int format;
    int dense_size;
    const tfl_ints *array_segments;
    const tfl_ints *array_indices;
} tfl_level;

typedef struct tfl_sparsity {
    const tfl_ints *traversal_order;
    const tfl_ints *block_map;
    const tfl_level *dim_metadata;
    int dim_metadata_size;
} tfl_sparsity;

typedef struct tfl_tensor {
    int type;
    void *data;
    const tfl_ints *dims;
    struct {
        float scale;
        int32_t zero_point;
    } params;
    tfl_allocation allocation_type;
    size_t bytes;
    const void *allocation;
    const char *name;
    struct tfl_delegate *delegate;
    int buffer_handle;
    bool data_is_stale;
    bool is_variable;
    tfl_quantization quantization;
    const tfl_sparsity *sparsity;
    const tfl_ints *dims_signature;
} tfl_tensor;

/* The classic interface */

typedef struct tfl_context tfl_context;

typedef struct tfl_node {
    const tfl_ints *inputs;
    const tfl_ints *outputs;
    const tfl_ints *intermediates;
    const tfl_ints *temporaries;
    void *user_data;
    const void *builtin_data;
    const void *custom_initial_data;
    int custom_initial_data_size;
    struct tfl_delegate *delegate;
    bool might_have_side_effect; /* never read; only hosts from 2.5 on have room for it */
} tfl_node;

typedef struct tfl_registration {
    void *(*init)(tfl_context *context, const char *buffer, size_t length);
    void (*free)(tfl_context *context, void *user_data);
    tfl_status (*prepare)(tfl_context *context, tfl_node *node);
    tfl_status (*invoke)(tfl_context *context, tfl_node *node);
    void (*profiling_string)(void);
    int32_t builtin_code;
    const char *custom_name;
    int version;
    /* Older hosts lack the last one, two or three of these. */
    void *registration_external;
    void (*async_kernel)(void);
    uint64_t inplace_operator;
} tfl_registration;

typedef struct tfl_delegate {
    void *data_;
    tfl_status (*Prepare)(tfl_context *context, struct tfl_delegate *delegate);
    void (*buffer_functions[3])(void);
    int64_t flags;
    void *opaque_delegate_builder;
} tfl_delegate;

/* What init() is given. */
typedef struct tfl_delegate_params {
    tfl_delegate *delegate;
    const tfl_ints *nodes_to_replace;
    const tfl_ints *input_tensors;
    const tfl_ints *output_tensors;
} tfl_delegate_params;

struct tfl_context {
    size_t tensors_size;
    tfl_status (*GetExecutionPlan)(tfl_context *context, tfl_ints **plan);
    tfl_tensor *tensors;
    void *impl_;
    tfl_status (*ResizeTensor)(tfl_context *context, tfl_tensor *tensor, tfl_ints *dims);
    void (*ReportError)(tfl_context *context, const char *format, ...);
    void (*AddTensors)(void);
    tfl_status (*GetNodeAndRegistration)(tfl_context *context, int index, tfl_node **node,
                                         tfl_registration **registration);
    tfl_status (*ReplaceNodeSubsetsWithDelegateKernels)(tfl_context *context,
                                                        tfl_registration registration,
                                                        const tfl_ints *nodes,
                                                        tfl_delegate *delegate);
    int recommended_num_threads; /* -1 if the user has not chosen */
};

/* The opaque interface */

typedef struct tfl_opaque_builder {
    void *data;
    tfl_status (*Prepare)(void *context, void *delegate, void *data);
    void (*buffer_functions[3])(void);
    int64_t flags;
} tfl_opaque_builder;

typedef struct tfl_opaque_params {
    void *delegate;
    void *delegate_data;
    const tfl_ints *nodes_to_replace;
    const tfl_ints *input_tensors;
    const tfl_ints *output_tensors;
} tfl_opaque_params;

typedef struct tfl_plugin {
    void *(*create)(const void *settings);
    void (*destroy)(void *delegate);
    int (*get_delegate_errno)(void *delegate);
} tfl_plugin;

typedef struct tfl_stable_delegate {
    const char *delegate_abi_version;
    const char *delegate_name;
    const char *delegate_version;
    const tfl_plugin *delegate_plugin;
} tfl_stable_delegate;

#endif

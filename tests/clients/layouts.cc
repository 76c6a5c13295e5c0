// Compiles only if Ulna's declarations of TFLite's and the support library's structs are right.
#include "tensorflow/lite/builtin_ops.h"
#include "tensorflow/lite/core/acceleration/configuration/c/stable_delegate.h"
#include "tensorflow/lite/nnapi/sl/public/NeuralNetworksSupportLibraryImpl.h"

#include "nnapi/support_library.h"
#include "tflite/abi.h"

#define FIELD(name)                                                                                \
    static_assert(offsetof(ours, name) == offsetof(theirs, name) &&                                \
                  sizeof(ours::name) == sizeof(theirs::name));
#define WHOLE static_assert(sizeof(ours) == sizeof(theirs));
#define CHECK(our_type, their_type, checks)                                                        \
    namespace check_##our_type {                                                                   \
        using ours = our_type;                                                                     \
        using theirs = their_type;                                                                 \
        checks                                                                                     \
    }

CHECK(tfl_ints, TfLiteIntArray, WHOLE FIELD(size))
CHECK(tfl_floats, TfLiteFloatArray, WHOLE FIELD(size))
CHECK(tfl_affine, TfLiteAffineQuantization,
      FIELD(scale) FIELD(zero_point) FIELD(quantized_dimension))
CHECK(tfl_quantization, TfLiteQuantization, WHOLE FIELD(type) FIELD(params))
CHECK(tfl_level, TfLiteDimensionMetadata,
      WHOLE FIELD(format) FIELD(dense_size) FIELD(array_segments) FIELD(array_indices))
CHECK(tfl_sparsity, TfLiteSparsity,
      FIELD(traversal_order) FIELD(block_map) FIELD(dim_metadata) FIELD(dim_metadata_size))
CHECK(tfl_tensor, TfLiteTensor,
      WHOLE FIELD(type) FIELD(data) FIELD(dims) FIELD(allocation_type) FIELD(bytes) FIELD(name)
          FIELD(is_variable) FIELD(quantization) FIELD(sparsity))
CHECK(tfl_node, TfLiteNode,
      WHOLE FIELD(inputs) FIELD(outputs) FIELD(intermediates) FIELD(user_data) FIELD(builtin_data)
          FIELD(custom_initial_data) FIELD(custom_initial_data_size) FIELD(might_have_side_effect))
CHECK(tfl_registration, TfLiteRegistration,
      WHOLE FIELD(init) FIELD(free) FIELD(prepare) FIELD(invoke) FIELD(builtin_code)
          FIELD(custom_name) FIELD(version))
CHECK(tfl_delegate, TfLiteDelegate, WHOLE FIELD(data_) FIELD(Prepare) FIELD(flags))
CHECK(tfl_delegate_params, TfLiteDelegateParams,
      FIELD(delegate) FIELD(nodes_to_replace) FIELD(output_tensors))
CHECK(tfl_context, TfLiteContext,
      FIELD(tensors_size) FIELD(GetExecutionPlan) FIELD(tensors) FIELD(ResizeTensor)
          FIELD(ReportError) FIELD(GetNodeAndRegistration)
              FIELD(ReplaceNodeSubsetsWithDelegateKernels) FIELD(recommended_num_threads))
CHECK(tfl_opaque_builder, TfLiteOpaqueDelegateBuilder,
      WHOLE FIELD(data) FIELD(Prepare) FIELD(flags))
CHECK(tfl_opaque_params, TfLiteOpaqueDelegateParams,
      FIELD(delegate_data) FIELD(nodes_to_replace) FIELD(output_tensors))
CHECK(tfl_plugin, TfLiteOpaqueDelegatePlugin, WHOLE FIELD(create) FIELD(destroy))
CHECK(tfl_stable_delegate, TfLiteStableDelegate, WHOLE FIELD(delegate_name) FIELD(delegate_plugin))

static_assert(+TFL_DEQUANTIZE == kTfLiteBuiltinDequantize && +TFL_CUSTOM == kTfLiteBuiltinCustom &&
              +TFL_DELEGATE == kTfLiteBuiltinDelegate && +TFL_DENSIFY == kTfLiteBuiltinDensify);
static_assert(+TFL_READ_ONLY == kTfLiteMmapRo && +TFL_DYNAMIC == kTfLiteDynamic &&
              +TFL_AFFINE == kTfLiteAffineQuantization &&
              +TFL_ALLOW_DYNAMIC_TENSORS == kTfLiteDelegateFlagsAllowDynamicTensors);

#define DECLARE(name) void (*name)();
struct support_library {
    int64_t feature_level;
    NN_SUPPORT_LIBRARY_FUNCTIONS(DECLARE, DECLARE)
};
CHECK(support_library, NnApiSLDriverImplFL5, WHOLE NN_SUPPORT_LIBRARY_FUNCTIONS(FIELD, FIELD))

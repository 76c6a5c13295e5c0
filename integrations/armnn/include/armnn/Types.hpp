// Enumerations, with Arm NN's values.
#ifndef ULNA_ARMNN_TYPES_HPP
#define ULNA_ARMNN_TYPES_HPP

// Programs count on Arm NN's headers for some of these.
#include <array>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>

#include "BackendId.hpp"

namespace armnn {

constexpr unsigned int MaxNumOfTensorDimensions = ULNA_MAX_RANK;

using LayerBindingId = int;
using LayerGuid = uint64_t;
using ImportedInputId = unsigned int;
using ImportedOutputId = unsigned int;

enum class Status {
    Success,
    Failure
};
enum class DataType {
    Float16,
    Float32,
    QAsymmU8,
    Signed32,
    Boolean,
    QSymmS16,
    QSymmS8,
    QAsymmS8,
    BFloat16,
    Signed64
};
enum class DataLayout {
    NCHW = 1,
    NHWC,
    NDHWC,
    NCDHW
};
enum class Dimensionality {
    NotSpecified,
    Specified,
    Scalar
};
enum class ShapeInferenceMethod {
    ValidateOnly,
    InferAndValidate
};
enum class ProfilingDetailsMethod {
    Undefined,
    DetailsWithEvents,
    DetailsOnly
};
enum class MemorySource : uint32_t {
    Undefined = 0,
    Malloc = 1,
    DmaBuf = 2,
    DmaBufProtected = 4,
    Gralloc = 8
};

} // namespace armnn

#endif

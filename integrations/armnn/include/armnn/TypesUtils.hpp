// The sizes and names of types, and quantization.
#ifndef ULNA_ARMNN_TYPESUTILS_HPP
#define ULNA_ARMNN_TYPESUTILS_HPP

#include <algorithm>
#include <cmath>
#include <limits>
#include <ostream>
#include <set>

#include "Types.hpp"

namespace armnn {

constexpr unsigned int GetDataTypeSize(DataType type) {
    return type == DataType::Signed64                                ? 8
           : type == DataType::Float32 || type == DataType::Signed32 ? 4
           : type == DataType::Float16 || type == DataType::BFloat16 || type == DataType::QSymmS16
               ? 2
               : 1;
}

inline const char *GetDataTypeName(DataType type) {
    const char *const names[] = {"Float16", "Float32", "QAsymmU8", "Signed32", "Boolean",
                                 "QSymm16", "QSymmS8", "QAsymmS8", "BFloat16", "Signed64"};
    return names[static_cast<int>(type)];
}

constexpr bool IsQuantized8BitType(DataType type) {
    return type == DataType::QAsymmU8 || type == DataType::QAsymmS8 || type == DataType::QSymmS8;
}

constexpr bool IsQuantizedType(DataType type) {
    return IsQuantized8BitType(type) || type == DataType::QSymmS16;
}

constexpr const char *GetStatusAsCString(Status status) {
    return status == Status::Success ? "Status::Success" : "Status::Failure";
}

inline std::ostream &operator<<(std::ostream &stream, Status status) {
    return stream << GetStatusAsCString(status);
}

template <typename Stored> Stored Quantize(float real, float scale, int32_t offset) {
    if (scale == 0 || std::isnan(real))
        throw InvalidArgumentException("a NaN cannot be quantized, nor anything by a scale of 0");
    const double stored = static_cast<double>(std::round(real / scale)) + offset;
    return static_cast<Stored>(
        std::min<double>(std::max<double>(stored, std::numeric_limits<Stored>::lowest()),
                         std::numeric_limits<Stored>::max()));
}

template <typename Stored> float Dequantize(Stored stored, float scale, int32_t offset) {
    return static_cast<float>(static_cast<int64_t>(stored) - offset) * scale;
}

} // namespace armnn

#endif

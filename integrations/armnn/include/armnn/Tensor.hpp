// Shapes, descriptions of tensors, and views of the user's memory.
#ifndef ULNA_ARMNN_TENSOR_HPP
#define ULNA_ARMNN_TENSOR_HPP

#include <initializer_list>
#include <numeric>
#include <utility>
#include <vector>

#include "Optional.hpp"
#include "TypesUtils.hpp"

namespace armnn {

// Every size is known.
class TensorShape {
  public:
    TensorShape() = default;
    explicit TensorShape(unsigned int count) : m_Sizes(count) {
    }
    TensorShape(unsigned int count, const unsigned int *sizes) : m_Sizes(sizes, sizes + count) {
    }
    TensorShape(std::initializer_list<unsigned int> sizes) : m_Sizes(sizes) {
    }

    unsigned int operator[](unsigned int axis) const {
        return m_Sizes[Checked(axis)];
    }
    unsigned int &operator[](unsigned int axis) {
        return m_Sizes[Checked(axis)];
    }
    bool operator==(const TensorShape &other) const {
        return m_Sizes == other.m_Sizes;
    }
    bool operator!=(const TensorShape &other) const {
        return m_Sizes != other.m_Sizes;
    }
    unsigned int GetNumDimensions() const {
        return static_cast<unsigned int>(m_Sizes.size());
    }
    unsigned int GetNumElements() const {
        return std::accumulate(m_Sizes.begin(), m_Sizes.end(), m_Sizes.empty() ? 0U : 1U,
                               std::multiplies<unsigned int>());
    }
    void SetDimensionSize(unsigned int axis, unsigned int size) {
        (*this)[axis] = size;
    }
    Dimensionality GetDimensionality() const {
        return Dimensionality::Specified;
    }
    bool GetDimensionSpecificity(unsigned int axis) const {
        return Checked(axis) == axis;
    }
    bool AreAllDimensionsSpecified() const {
        return true;
    }

  private:
    unsigned int Checked(unsigned int axis) const {
        if (axis >= m_Sizes.size())
            throw InvalidArgumentException("the shape has no axis " + std::to_string(axis));
        return axis;
    }

    std::vector<unsigned int> m_Sizes;
};

inline std::ostream &operator<<(std::ostream &stream, const TensorShape &shape) {
    stream << '[';
    for (unsigned int axis = 0; axis < shape.GetNumDimensions(); axis++)
        stream << (axis ? "," : "") << shape[axis];
    return stream << ']';
}

class TensorInfo {
  public:
    TensorInfo() = default;
    TensorInfo(TensorShape shape, DataType type, float scale = 1, int32_t offset = 0,
               bool isConstant = false)
        : m_Shape(std::move(shape)), m_Type(type), m_Scales{scale}, m_Offset(offset),
          m_IsConstant(isConstant) {
    }
    TensorInfo(unsigned int count, const unsigned int *sizes, DataType type, float scale = 1,
               int32_t offset = 0, bool isConstant = false)
        : TensorInfo(TensorShape(count, sizes), type, scale, offset, isConstant) {
    }
    TensorInfo(TensorShape shape, DataType type, std::vector<float> scales, unsigned int axis,
               bool isConstant = false)
        : m_Shape(std::move(shape)), m_Type(type), m_Scales(std::move(scales)), m_Axis(axis),
          m_IsConstant(isConstant) {
    }

    bool IsTypeSpaceMatch(const TensorInfo &other) const {
        return m_Type == other.m_Type &&
               (!IsQuantized() || (m_Scales == other.m_Scales && m_Offset == other.m_Offset));
    }
    bool operator==(const TensorInfo &other) const {
        return m_Shape == other.m_Shape && IsTypeSpaceMatch(other) && m_Axis == other.m_Axis &&
               m_IsConstant == other.m_IsConstant;
    }
    bool operator!=(const TensorInfo &other) const {
        return !(*this == other);
    }

    const TensorShape &GetShape() const {
        return m_Shape;
    }
    TensorShape &GetShape() {
        return m_Shape;
    }
    void SetShape(const TensorShape &shape) {
        m_Shape = shape;
    }
    unsigned int GetNumDimensions() const {
        return m_Shape.GetNumDimensions();
    }
    unsigned int GetNumElements() const {
        return m_Shape.GetNumElements();
    }
    unsigned int GetNumBytes() const {
        return GetNumElements() * GetDataTypeSize(m_Type);
    }
    DataType GetDataType() const {
        return m_Type;
    }
    void SetDataType(DataType type) {
        m_Type = type;
    }
    bool IsConstant() const {
        return m_IsConstant;
    }
    void SetConstant(bool isConstant = true) {
        m_IsConstant = isConstant;
    }

    bool IsQuantized() const {
        return IsQuantizedType(m_Type);
    }
    bool HasMultipleQuantizationScales() const {
        return m_Scales.size() > 1;
    }
    bool HasPerAxisQuantization() const {
        return m_Scales.size() > 1 || m_Axis.has_value();
    }
    float GetQuantizationScale() const {
        return m_Scales.empty() ? 1 : m_Scales[0];
    }
    void SetQuantizationScale(float scale) {
        m_Scales = {scale};
    }
    std::vector<float> GetQuantizationScales() const {
        return m_Scales;
    }
    void SetQuantizationScales(const std::vector<float> &scales) {
        m_Scales = scales;
    }
    int32_t GetQuantizationOffset() const {
        return m_Offset;
    }
    void SetQuantizationOffset(int32_t offset) {
        m_Offset = offset;
    }
    Optional<unsigned int> GetQuantizationDim() const {
        return m_Axis;
    }
    void SetQuantizationDim(const Optional<unsigned int> &axis) {
        m_Axis = axis;
    }

  private:
    TensorShape m_Shape;
    DataType m_Type = DataType::Float32;
    std::vector<float> m_Scales;
    int32_t m_Offset = 0;
    Optional<unsigned int> m_Axis;
    bool m_IsConstant = false;
};

template <typename Pointer> class BaseTensor {
  public:
    BaseTensor() = default;
    BaseTensor(TensorInfo info, Pointer memory) : m_Info(std::move(info)), m_Memory(memory) {
    }

    const TensorInfo &GetInfo() const {
        return m_Info;
    }
    TensorInfo &GetInfo() {
        return m_Info;
    }
    const TensorShape &GetShape() const {
        return m_Info.GetShape();
    }
    TensorShape &GetShape() {
        return m_Info.GetShape();
    }
    DataType GetDataType() const {
        return m_Info.GetDataType();
    }
    unsigned int GetNumDimensions() const {
        return m_Info.GetNumDimensions();
    }
    unsigned int GetNumElements() const {
        return m_Info.GetNumElements();
    }
    unsigned int GetNumBytes() const {
        return m_Info.GetNumBytes();
    }
    Pointer GetMemoryArea() const {
        return m_Memory;
    }

  private:
    TensorInfo m_Info;
    Pointer m_Memory = nullptr;
};

class Tensor : public BaseTensor<void *> {
  public:
    using BaseTensor::BaseTensor;
};

// Its description need not say that it is constant, as programs for older releases do not.
class ConstTensor : public BaseTensor<const void *> {
  public:
    using BaseTensor::BaseTensor;
    ConstTensor() = default;
    ConstTensor(const Tensor &other) : BaseTensor(other.GetInfo(), other.GetMemoryArea()) {
    }
    template <template <typename, typename...> class List, typename Element, typename... Rest>
    ConstTensor(const TensorInfo &info, const List<Element, Rest...> &list)
        : BaseTensor(info, list.data()) {
        if (list.size() * sizeof(Element) != info.GetNumBytes())
            throw InvalidArgumentException("the container has not the tensor's size");
    }
};

using BindingPointInfo = std::pair<LayerBindingId, TensorInfo>;
using InputTensors = std::vector<std::pair<LayerBindingId, ConstTensor>>;
using OutputTensors = std::vector<std::pair<LayerBindingId, Tensor>>;

namespace detail {

// A scalar is a vector of one element.
inline TensorShape ShapeOf(const ulna_shape &shape, const char *name) {
    if (ulna_shape_count(&shape) < 0 || ulna_shape_count(&shape) > INT32_MAX)
        throw UnimplementedException(std::string("the size of '") + name +
                                     "' is too large, or depends on data");
    TensorShape sizes =
        shape.rank > 0 ? TensorShape(static_cast<unsigned int>(shape.rank)) : TensorShape({1});
    for (int axis = 0; axis < shape.rank; axis++)
        sizes[static_cast<unsigned int>(axis)] = static_cast<unsigned int>(shape.dims[axis]);
    return sizes;
}

// Takes a ulna_tensor or a ulna_value.
template <typename Described> TensorInfo InfoOf(const Described &tensor) {
    // By DataType. QSymmS8 is for a scale on each channel.
    const ulna_type types[] = {ULNA_FLOAT16,
                               ULNA_FLOAT32,
                               ULNA_UINT8,
                               ULNA_INT32,
                               ULNA_BOOL,
                               ULNA_INT16,
                               tensor.quant.count > 1 ? ULNA_INT8 : ULNA_TYPE_UNKNOWN,
                               ULNA_INT8,
                               ULNA_BFLOAT16,
                               ULNA_INT64};
    const ulna_type *found = std::find(std::begin(types), std::end(types), tensor.type);
    if (found == std::end(types))
        throw UnimplementedException(std::string("Arm NN has no type for ") +
                                     ulna_type_name(tensor.type));
    const ulna_quant &quant = tensor.quant;
    const TensorShape shape = ShapeOf(tensor.shape, tensor.name);
    const auto type = static_cast<DataType>(found - types);
    if (quant.count > 1)
        return {shape, type, std::vector<float>(quant.scales, quant.scales + quant.count),
                static_cast<unsigned int>(quant.axis)};
    return {shape, type, quant.count ? quant.scales[0] : 1, quant.count ? quant.zero_points[0] : 0};
}

} // namespace detail
} // namespace armnn

#endif

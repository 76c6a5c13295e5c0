// A tensor as a debug callback sees it.
#ifndef ULNA_ARMNN_BACKENDS_ITENSORHANDLE_HPP
#define ULNA_ARMNN_BACKENDS_ITENSORHANDLE_HPP

#include "../Tensor.hpp"

namespace armnn {

class ITensorHandle {
  public:
    explicit ITensorHandle(const ulna_value &value) : m_Value(value) {
    }
    void *Map(bool /* blocking */ = true) const {
        return m_Value.data;
    }
    void Unmap() const {
    }
    TensorShape GetShape() const {
        return detail::ShapeOf(m_Value.shape, m_Value.name);
    }
    const ulna_value &Value() const {
        return m_Value;
    }

  private:
    const ulna_value &m_Value;
};

using DebugCallbackFunction = std::function<void(LayerGuid, unsigned int slot, ITensorHandle *)>;

} // namespace armnn

#endif

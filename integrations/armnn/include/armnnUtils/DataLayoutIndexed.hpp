// Which axis is which in a layout.
#ifndef ULNA_ARMNNUTILS_DATALAYOUTINDEXED_HPP
#define ULNA_ARMNNUTILS_DATALAYOUTINDEXED_HPP

#include "../armnn/Tensor.hpp"

namespace armnnUtils {

class DataLayoutIndexed {
  public:
    DataLayoutIndexed(armnn::DataLayout layout) : m_Layout(layout) {
    }

    armnn::DataLayout GetDataLayout() const {
        return m_Layout;
    }
    unsigned int GetChannelsIndex() const {
        return IsChannelsFirst() ? 1 : GetWidthIndex() + 1;
    }
    unsigned int GetDepthIndex() const {
        return IsChannelsFirst() ? 2 : 1;
    }
    unsigned int GetHeightIndex() const {
        return GetDepthIndex() + (m_Layout >= armnn::DataLayout::NDHWC);
    }
    unsigned int GetWidthIndex() const {
        return GetHeightIndex() + 1;
    }

  private:
    bool IsChannelsFirst() const {
        return m_Layout == armnn::DataLayout::NCHW || m_Layout == armnn::DataLayout::NCDHW;
    }

    armnn::DataLayout m_Layout;
};

} // namespace armnnUtils

#endif

// The reader of .armnn files.
#ifndef ULNA_ARMNNDESERIALIZER_IDESERIALIZER_HPP
#define ULNA_ARMNNDESERIALIZER_IDESERIALIZER_HPP

#include <istream>
#include <iterator>

#include "../armnn/Parser.hpp"

namespace armnnDeserializer {

struct BindingPointInfo {
    armnn::LayerBindingId m_BindingId;
    armnn::TensorInfo m_TensorInfo;
};

class IDeserializer : armnn::detail::Parser, public armnn::detail::Owned<IDeserializer> {
  public:
    static Pointer Create() {
        return Own(CreateRaw());
    }

    armnn::INetworkPtr CreateNetworkFromBinary(const std::vector<uint8_t> &bytes) {
        return Parse(bytes);
    }
    armnn::INetworkPtr CreateNetworkFromBinary(std::istream &stream) {
        return Parse(std::vector<uint8_t>(std::istreambuf_iterator<char>(stream), {}));
    }

    // As in Arm NN, the name alone decides.
    BindingPointInfo GetNetworkInputBindingInfo(unsigned int /* layer */,
                                                const std::string &name) const {
        return From(Find(true, name));
    }
    BindingPointInfo GetNetworkOutputBindingInfo(unsigned int /* layer */,
                                                 const std::string &name) const {
        return From(Find(false, name));
    }

  private:
    static BindingPointInfo From(const armnn::BindingPointInfo &pair) {
        return {pair.first, pair.second};
    }
};

using IDeserializerPtr = IDeserializer::Pointer;

} // namespace armnnDeserializer

#endif

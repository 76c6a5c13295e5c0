// The TFLite parser.
#ifndef ULNA_ARMNNTFLITEPARSER_ITFLITEPARSER_HPP
#define ULNA_ARMNNTFLITEPARSER_ITFLITEPARSER_HPP

#include "../armnn/Parser.hpp"

namespace armnnTfLiteParser {

using BindingPointInfo = armnn::BindingPointInfo;

class ITfLiteParser : armnn::detail::Parser, public armnn::detail::Owned<ITfLiteParser> {
  public:
    // Shapes are always inferred.
    struct TfLiteParserOptions {
        bool m_AllowExpandedDims = false;
        bool m_StandInLayerForUnsupported = false;
        bool m_InferAndValidate = false;
    };

    explicit ITfLiteParser(
        const armnn::Optional<TfLiteParserOptions> &options = armnn::EmptyOptional()) {
        armnn::detail::NameUnused(options && options.value().m_StandInLayerForUnsupported,
                                  "StandInLayerForUnsupported");
    }
    static Pointer
    Create(const armnn::Optional<TfLiteParserOptions> &options = armnn::EmptyOptional()) {
        return Own(CreateRaw(options));
    }

    armnn::INetworkPtr CreateNetworkFromBinaryFile(const char *path) {
        return Parse(path);
    }
    armnn::INetworkPtr CreateNetworkFromBinary(const std::vector<uint8_t> &bytes) {
        return Parse(bytes);
    }

    // Any others are the bodies of loops and branches.
    size_t GetSubgraphCount() const {
        return 1;
    }
    std::vector<std::string> GetSubgraphInputTensorNames(size_t subgraph) const {
        return Main(subgraph).m_Names[true];
    }
    std::vector<std::string> GetSubgraphOutputTensorNames(size_t subgraph) const {
        return Main(subgraph).m_Names[false];
    }
    BindingPointInfo GetNetworkInputBindingInfo(size_t subgraph, const std::string &name) const {
        return Main(subgraph).Find(true, name);
    }
    BindingPointInfo GetNetworkOutputBindingInfo(size_t subgraph, const std::string &name) const {
        return Main(subgraph).Find(false, name);
    }

  private:
    const ITfLiteParser &Main(size_t subgraph) const {
        if (subgraph != 0)
            throw armnn::ParseException("only subgraph 0 has bindings");
        return *this;
    }
};

using ITfLiteParserPtr = ITfLiteParser::Pointer;

} // namespace armnnTfLiteParser

#endif

// The ONNX parser.
#ifndef ULNA_ARMNNONNXPARSER_IONNXPARSER_HPP
#define ULNA_ARMNNONNXPARSER_IONNXPARSER_HPP

#include "../armnn/Parser.hpp"

namespace armnnOnnxParser {

using BindingPointInfo = armnn::BindingPointInfo;

class IOnnxParser : armnn::detail::Parser, public armnn::detail::Owned<IOnnxParser> {
  public:
    static Pointer Create() {
        return Own(CreateRaw());
    }

    armnn::INetworkPtr CreateNetworkFromBinaryFile(const char *path, const Shapes &shapes = {}) {
        return Parse(path, shapes);
    }
    armnn::INetworkPtr CreateNetworkFromBinary(const std::vector<uint8_t> &bytes,
                                               const Shapes &shapes = {}) {
        return Parse(bytes, shapes);
    }
    armnn::INetworkPtr CreateNetworkFromTextFile(const char *, const Shapes & = {}) {
        throw armnn::ParseException("Ulna reads no ONNX models as text; save it with onnx.save()");
    }
    armnn::INetworkPtr CreateNetworkFromString(const std::string &, const Shapes & = {}) {
        return CreateNetworkFromTextFile("");
    }

    BindingPointInfo GetNetworkInputBindingInfo(const std::string &name) const {
        return Find(true, name);
    }
    BindingPointInfo GetNetworkOutputBindingInfo(const std::string &name) const {
        return Find(false, name);
    }
};

using IOnnxParserPtr = IOnnxParser::Pointer;

} // namespace armnnOnnxParser

#endif

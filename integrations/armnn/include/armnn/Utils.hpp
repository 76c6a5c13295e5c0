// ConfigureLogging() and the version.
#ifndef ULNA_ARMNN_UTILS_HPP
#define ULNA_ARMNN_UTILS_HPP

#include "Logging.hpp"
#include "Version.hpp"

#define ARMNN_FALLTHROUGH __attribute__((fallthrough))

namespace armnn {

inline std::string GetVersion() {
    return ARMNN_VERSION;
}

} // namespace armnn

#endif

// Marks variables as used.
#ifndef ULNA_ARMNN_UTILITY_IGNOREUNUSED_HPP
#define ULNA_ARMNN_UTILITY_IGNOREUNUSED_HPP

namespace armnn {

template <typename... Anything> void IgnoreUnused(Anything &&...) {
}

} // namespace armnn

#endif

// Unchecked, as in Arm NN's release builds.
#ifndef ULNA_ARMNN_UTILITY_NUMERICCAST_HPP
#define ULNA_ARMNN_UTILITY_NUMERICCAST_HPP

namespace armnn {

template <typename To, typename From> To numeric_cast(From number) {
    return static_cast<To>(number);
}

} // namespace armnn

#endif

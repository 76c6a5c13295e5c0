// Arm NN's C++ interface, on Ulna, for programs that load a model from a file. See
// docs/migrating.md.
#ifndef ULNA_ARMNN_ARMNN_HPP
#define ULNA_ARMNN_ARMNN_HPP

#include <cstring>

#include "IRuntime.hpp"
#include "Utils.hpp"
#include "utility/IgnoreUnused.hpp"
#include "utility/NumericCast.hpp"

#endif

// The release of Arm NN whose interface these headers follow, 23.08.
#ifndef ULNA_ARMNN_VERSION_HPP
#define ULNA_ARMNN_VERSION_HPP

#define ARMNN_MAJOR_VERSION 33
#define ARMNN_MINOR_VERSION 0
#define ARMNN_PATCH_VERSION 0
#define ARMNN_VERSION "33.0.0"

#endif

/* The type in which the device stores each tensor. */
#ifndef ULNA_OPENCL_PRECISION_H
#define ULNA_OPENCL_PRECISION_H

#include "backends/opencl/step.h"

/* Its own, but under fast math float16 for most float32 that only this back end sees. */
ulna_type ocl_stored_type(const ocl_compiler *compiler, const ulna_tensor *tensor);

#endif

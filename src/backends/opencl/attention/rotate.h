/* Describing a ROTATE to kernels/rotation.cl. */
#ifndef ULNA_OPENCL_ATTENTION_ROTATE_H
#define ULNA_OPENCL_ATTENTION_ROTATE_H

#include "backends/opencl/step.h"

/* Adds the tables, and defines WIDTH and DISTANCE. */
void ocl_define_rotation(const ocl_launch_list *list, ocl_launch *launch,
                         const ulna_node *rotation);

#endif

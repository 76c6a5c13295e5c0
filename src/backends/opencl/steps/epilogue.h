/* The elementwise nodes, or links, that a step's results pass through before they are stored. */
#ifndef ULNA_OPENCL_STEPS_EPILOGUE_H
#define ULNA_OPENCL_STEPS_EPILOGUE_H

#include "backends/opencl/step.h"
#include "backends/opencl/steps/views.h"

/* Could the only reader of the step's result so far become its next link? */
bool ocl_can_link(const ocl_step *step, const ulna_node *reader);

/* Each launch needs one of these. `prelude` is code for a result, `v`, before all else. */

/* Has it store its results in `y`, without the links. */
void ocl_store_in(ocl_launch *launch, ocl_operand y, const char *prelude);
/* Has it make the step's output. */
void ocl_finish_step(const ocl_plan *plan, ocl_launch *launch, const char *prelude);

#endif

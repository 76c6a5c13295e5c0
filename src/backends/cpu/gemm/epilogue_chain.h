/* The part of a GEMM's epilogue that has no fast path. The kernel stores its results, and each of
 * its tasks then runs the elementwise kernels over the tile that it has just written, while that is
 * still in the cache. */
#ifndef ULNA_CPU_GEMM_EPILOGUE_CHAIN_H
#define ULNA_CPU_GEMM_EPILOGUE_CHAIN_H

#include "backends/cpu/step.h"
#include "graph/chain.h"

typedef struct ulna_epilogue_chain ulna_epilogue_chain;
typedef struct ulna_epilogue_job ulna_epilogue_job; /* one with the operands of a run */

/* While compiling. */

/* Where a step keeps its chains. Either may stay NULL. */
typedef struct ulna_epilogue_chains {
    const ulna_epilogue_chain *rest;  /* what follows the kernel's fast paths */
    const ulna_epilogue_chain *whole; /* the fast paths' nodes, and then the rest */
} ulna_epilogue_chains;

/* Adds a GEMM's step, extended by the epilogue of its one output. The chains' other operands follow
 * the step's inputs. `whole` starts from the tensor `whole_from`, and is made unless that is NULL.
 * A step that could have an epilogue waits for ulna_add_deferred_steps(), so that other kernels can
 * first fuse what they want. */
ulna_status ulna_add_step_with_epilogue(ulna_cpu_compiler *compiler, const ulna_step_desc *desc,
                                        const ulna_tensor *whole_from,
                                        ulna_epilogue_chains *chains);
ulna_status ulna_add_deferred_steps(ulna_cpu_compiler *compiler);

/* While reshaping. */

/* Can the kernel store its results in the step's output? If not, they go to scratch memory. */
bool ulna_epilogue_is_in_place(const ulna_epilogue_chain *chain, const ulna_step_call *call);
/* The size is aligned. It is 0 for a `chain` of NULL. */
int64_t ulna_epilogue_scratch_size(const ulna_epilogue_chain *chain, const ulna_step_call *call);

/* While running. */

/* Makes a job at the start of `scratch`, and gives the place for the kernel's results. */
const ulna_value *ulna_epilogue_begin(const ulna_epilogue_chain *chain, const ulna_step_call *call,
                                      ulna_epilogue_job *scratch);

/* Some columns of a rectangle of pixels. The result is a matrix with a row of `row_length` for each
 * pixel, and the other numbers on the first two lines count those rows. */
typedef struct ulna_result_tile {
    int64_t first, width, height;
    int64_t pixel_stride, line_stride;
    int64_t row_length, first_column, columns;
} ulna_result_tile;

/* The tasks' tiles must cover each result exactly once. */
void ulna_epilogue_run_tile(const ulna_epilogue_job *job, ulna_result_tile tile, size_t thread);
/* Call this once the tasks are done. */
void ulna_epilogue_end(ulna_epilogue_job *job, const ulna_step_call *call);

/* A tile of consecutive rows. */
static inline ulna_result_tile ulna_tile_of_rows(int64_t first, int64_t count, int64_t row_length,
                                                 int64_t first_column, int64_t columns) {
    return (ulna_result_tile){first, count, 1, 1, 0, row_length, first_column, columns};
}

#endif

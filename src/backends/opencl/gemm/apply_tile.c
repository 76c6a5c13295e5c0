/* The kernel and the grid that a tile stands for. */
#include "backends/opencl/gemm/layout.h"

#define OPERANDS ocl_source_window, ocl_source_gemm_input, ocl_source_gemm_output
#define STAGES ocl_source_stages, ocl_source_staged_normalization

/* By whether it is staged, and whether it uses tensor cores. */
const ocl_kernel ocl_gemm_kernels[2][2] = {
    {
        {"gemm", {OPERANDS, ocl_source_gemm_plain, ocl_source_gemm}},
        {"gemm",
         {OPERANDS, ocl_source_tensor_cores, ocl_source_gemm_tensor_cores, ocl_source_gemm}},
    },
    {
        {"staged_gemm", {OPERANDS, STAGES, ocl_source_staged_plain, ocl_source_staged_gemm}},
        {"staged_gemm",
         {OPERANDS, ocl_source_tensor_cores, STAGES, ocl_source_staged_tensor_cores,
          ocl_source_staged_gemm}},
    },
};

void ocl_apply_tile(ocl_launch *launch, const ocl_problem *problem, ocl_tile tile) {
    ocl_layout l = ocl_layout_of(problem, tile);
    launch->kernel = &ocl_gemm_kernels[ocl_is_staged(tile)][problem->uses_tensor_cores];
    snprintf(launch->tuned_definitions, sizeof launch->tuned_definitions,
             "#define TILE_ROWS %d\n#define TILE_VECTORS %d\n#define THREADS_ACROSS %d\n"
             "#define THREADS_DOWN %d\n#define SPLIT %d\n#define UNROLL %d\n#define STAGES %d\n"
             "#define THREADS %d\n",
             l.rows, l.vectors, l.across, l.down, l.split, l.unroll, l.stages, l.threads);
    if (ocl_is_staged(tile)) {
        l.groups[0] *= l.groups[1];
        l.groups[1] = 1;
    }
    launch->local[0] = (size_t)l.threads;
    for (int i = 0; i < 3; i++)
        launch->global[i] = (size_t)l.groups[i] * launch->local[i];
}

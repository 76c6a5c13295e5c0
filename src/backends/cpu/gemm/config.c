#include "backends/cpu/gemm/config.h"

ulna_gemm_config ulna_gemm_config_for(const ulna_kernel_set *kernels, ulna_gemm_type gemm_type) {
    const ulna_gemm_kernels *gemm = kernels->gemm[gemm_type];
    return (ulna_gemm_config){
        .gemm = gemm,
        .depthwise = kernels->depthwise[gemm_type],
        .pack = kernels->pack,
        .epilogue = gemm_type == ULNA_GEMM_F16 ? kernels->f16.epilogue : kernels->epilogue,
        .winograd = gemm_type == ULNA_GEMM_F16 ? kernels->f16.winograd : kernels->winograd,
        .speed = 2.0 * (double)gemm->multiply_adds, /* most cores have two units */
    };
}

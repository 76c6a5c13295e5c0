#include "backends/cpu/kernels/gemm/outliers.h"

#include "backends/cpu/kernels/gemm/sums.h"

enum {
    EVEN_BYTES = 0x00ff00ff
};

/* A bit for each K group in which a pair of neighbours adds up to more than 256. */
INLINE uint32_t find_outliers(vuint k_groups) {
    vuint pairs = (k_groups & EVEN_BYTES) + (k_groups >> 8 & EVEN_BYTES);
    return vnonzero_bits((vfloat)(((pairs + EVEN_BYTES) & 0x02000200) != 0));
}

static void extract(const ulna_gemm_job *job, ulna_outlier *outliers, int32_t *firsts) {
    const int64_t depth = job->run_k_groups;
    int32_t count = 0;
    for (int64_t row = 0; row < job->row_count; row++) {
        uint32_t *k_groups = (uint32_t *)ulna_row(&job->left, row);
        firsts[row] = count;
        for (int64_t first = 0; first < depth; first += LANES) {
            uint32_t found =
                find_outliers((vuint)vload_int32(k_groups + first, lanes_at(first, depth)));
            for (; found != 0; found &= found - 1) {
                int64_t k_group = first + __builtin_ctz(found);
                outliers[count++] =
                    (ulna_outlier){(int32_t)row, (int32_t)k_group, k_groups[k_group] & ~EVEN_BYTES};
                k_groups[k_group] &= EVEN_BYTES;
            }
        }
    }
    firsts[job->row_count] = count;
}

static void add(const ulna_gemm_job *job, int64_t first_row, const ulna_outlier *outliers,
                const int32_t *firsts) {
    const ulna_rows output = job->output;
    const int64_t size = job->vectors * VECTOR_SIZE;
    const ulna_outlier *end = outliers + firsts[first_row + job->row_count];
    for (const ulna_outlier *outlier = outliers + firsts[first_row]; outlier < end; outlier++) {
        char *sums = ulna_row(&output, outlier->row - first_row);
        const char *weights = job->panel + outlier->k_group * size;
        vint left = vsplat_int((int32_t)outlier->bytes);
        for (int64_t at = 0; at < size; at += VECTOR_SIZE)
            vstore_vector(sums + at,
                          vmultiply_add(vload_vector(sums + at), left, vload_vector(weights + at)));
    }
}

extern const ulna_gemm_kernels ULNA_KERNELS(gemm);

const ulna_outlier_kernels ULNA_KERNELS(outlier) = {&ULNA_KERNELS(gemm), extract, add};

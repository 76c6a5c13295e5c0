/* The inner loop for instruction sets that broadcast a K group as they load it. */
#ifndef ULNA_CPU_KERNELS_GEMM_TILES_BROADCAST_H
#define ULNA_CPU_KERNELS_GEMM_TILES_BROADCAST_H

#define BROADCASTS

enum {
    ROUND_K_GROUPS = 4,
    LOAD_K_GROUPS = 1,
    MULTIPLY_ADDS = LANES * KR,
};

INLINE int full_height(int vectors) {
    const int height = ULNA_MR * MAX_VECTORS / vectors;
    return height < MAX_HEIGHT ? height : MAX_HEIGHT;
}

INLINE const char *accumulate(tile sums, const char *const *rows, int64_t offset, const char *panel,
                              int k_groups, int height, int vectors) {
    UNROLLED
    for (int i = 0; i < k_groups; i++, offset += ULNA_K_GROUP_SIZE) {
        vk_groups right[MAX_VECTORS];
        UNROLLED
        for (int v = 0; v < vectors; v++, panel += VECTOR_SIZE)
            right[v] = vload_vector(panel);
        FOR_EACH_SUM (r, v)
            sums[r][v] = vmultiply_add(sums[r][v], vbroadcast_k_group(rows[r] + offset), right[v]);
    }
    return panel;
}

INLINE vsums multiply_most(vsums sums, vk_groups x) {
    return vmultiply_add(sums, x, x);
}

#endif

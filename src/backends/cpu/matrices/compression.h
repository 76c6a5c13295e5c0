/* Packing a matrix of weights into panels that keep their 4, 8 or 16 bits. */
#ifndef ULNA_CPU_MATRICES_COMPRESSION_H
#define ULNA_CPU_MATRICES_COMPRESSION_H

#include "backends/cpu/kernels/compressed.h"
#include "backends/cpu/products/filters.h"
#include "backends/cpu/step.h"

typedef struct ulna_compressed_matrix {
    const ulna_compressed_kernels *kernels;
    ulna_compressed_panel first; /* but for its scales and zero points... */
    int64_t scales, zero_points; /* ...which lie so many bytes after its weights */
    int64_t panel_count;
    int64_t panel_size; /* in bytes, from each array of a panel to the next one's */
} ulna_compressed_matrix;

/* Both take the filters of a matrix. */
bool ulna_can_compress(const ulna_filters *filters);
ulna_status ulna_compress(ulna_compressed_matrix *matrix, const ulna_tensor *weights,
                          const ulna_filters *filters, const ulna_cpu_compiler *compiler);

ulna_compressed_panel ulna_compressed_panel_at(const ulna_compressed_matrix *matrix, int64_t index);

#endif

#include "backends/cpu/products/products.h"

ulna_status ulna_cpu_match_product(ulna_cpu_compiler *compiler, const ulna_node *node) {
    (void)compiler, (void)node;
    return ULNA_OK;
}

#include "backends/cpu/steps/steps.h"

ulna_status ulna_cpu_match_step(ulna_cpu_compiler *compiler, const ulna_node *node) {
    (void)compiler, (void)node;
    return ULNA_OK;
}

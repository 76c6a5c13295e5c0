/* Which of an Arm chip's cores are in-order ones that load only 64 bits in a cycle, such as the
 * Cortex-A53 and A55. Other architectures have none. */
#ifndef ULNA_BASE_OS_CORE_KINDS_H
#define ULNA_BASE_OS_CORE_KINDS_H

#include "base/os/cores.h"

typedef struct ulna_core_kinds {
    ulna_core_set in_order;
    bool has_in_order, has_others;
} ulna_core_kinds;

/* As the system describes them under `root`, which is "" except in tests. A core that it does not
 * describe is of neither kind. */
ulna_core_kinds ulna_read_core_kinds(const char *root, size_t core_count);
/* This machine's, which are read once. */
const ulna_core_kinds *ulna_machine_core_kinds(void);
/* For the calling thread. It is quick, and may be a little out of date. */
bool ulna_is_on_in_order_core(void);

#endif

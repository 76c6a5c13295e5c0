/* What the kernels of UNIQUE share. */
#ifndef ULNA_OPS_INDEX_UNIQUE_H
#define ULNA_OPS_INDEX_UNIQUE_H

/* Its outputs. */
enum {
    ULNA_UNIQUE_VALUES,
    ULNA_UNIQUE_INVERSE,
    ULNA_UNIQUE_FIRST_INDICES,
    ULNA_UNIQUE_COUNTS,
};

#endif

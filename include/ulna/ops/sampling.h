/* Operators that read or write an image at computed positions. */
#ifndef ULNA_OPS_SAMPLING_H
#define ULNA_OPS_SAMPLING_H

#include <stdint.h>

enum {
    /* GRID_SAMPLE(x, grid) -> y, as torch.nn.functional.grid_sample */
    ULNA_OP_GRID_SAMPLE = 0xa00,
};

#endif

/* The epilogue for sums in f16. Its results are always real. */
#include "backends/cpu/kernels/activate.h"

static void apply(const ulna_epilogue *e, const ulna_strip *strip) {
    if (only_adds_and_clamps(e, strip))
        clamp_floats(e, strip);
    else
        activate(e, strip, only_activates(e) ? BARE : GENERAL);
}

const ulna_epilogue_kernels ULNA_KERNELS(epilogue) = {apply};

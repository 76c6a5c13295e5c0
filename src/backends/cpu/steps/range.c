/* Evenly spaced numbers. As in the reference, they are computed in 64 bits. */
#include "backends/cpu/codings.h"
#include "backends/cpu/kernels/typed.h"
#include "backends/cpu/steps/steps.h"
#include "ops/support/number.h"

enum {
    TILE_LENGTH = ULNA_TYPED_TILE_SIZE / sizeof(ulna_number),
    GROUP = 8, /* numbers are made in whole groups, so that the compiler vectorizes the loop */
    CYCLES_PER_ELEMENT = 1,
};

typedef struct range {
    const ulna_typed_kernels *kernels;
} range;

static void fill(void *context, int64_t first, int64_t end, ulna_cpu_thread thread) {
    (void)thread;
    const ulna_step_call *call = context;
    const range *r = call->compiled;
    const ulna_value *y = call->outputs[0];
    const ulna_domain domain = ulna_domain_of(y);
    const ulna_number start = ulna_number_get(domain, call->inputs[0], 0);
    const ulna_number stride = ulna_number_get(domain, call->inputs[2], 0);
    const ulna_type wide = ulna_widest_type(y->type);
    ulna_number tile[TILE_LENGTH];
    for (; first < end; first += TILE_LENGTH) {
        const int64_t count = ulna_min(TILE_LENGTH, end - first);
        void *target = (char *)y->data + first * ulna_element_size(y->type);
        ulna_number *numbers = y->type == wide && count % GROUP == 0 ? target : tile;
        if (domain == ULNA_DOMAIN_REAL)
            for (int64_t i = 0; i < count; i++)
                numbers[i].real = start.real + (double)(first + i) * stride.real;
        else
            for (uint64_t i = 0, next = start.bits + (uint64_t)first * stride.bits;
                 i < ((uint64_t)count + GROUP - 1) / GROUP * GROUP; i++, next += stride.bits)
                numbers[i].bits = next;
        if (numbers == tile)
            r->kernels->cast(y->type, target, wide, tile, count);
    }
}

static ulna_status run(ulna_step_call *call) {
    const int64_t count = call->outputs[0]->shape.dims[0];
    ulna_cpu_run_ranges(call, count, (double)count * CYCLES_PER_ELEMENT, fill, call);
    return ULNA_OK;
}

ulna_status ulna_cpu_match_range(ulna_cpu_compiler *compiler, const ulna_node *node) {
    for (size_t i = 0; i < node->input_count; i++)
        if (!ulna_is_native(node->inputs[i]) ||
            !ulna_codings_match(node->inputs[i], node->outputs[0]))
            return ULNA_OK;
    const range r = {compiler->cpu->kernels.typed};
    return ulna_cpu_add_node_step(compiler, node, (ulna_step_desc){.kernel = "range", .run = run},
                                  &r, sizeof r);
}

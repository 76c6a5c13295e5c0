#include "tflite/layouts.h"

#include <string.h>

/* No registration that TFLite has had comes near this, so a larger gap is not one. */
enum {
    LARGEST_STRUCT = 512
};

static size_t gap_between(uintptr_t start, uintptr_t end) {
    return end - start <= LARGEST_STRUCT ? end - start : 0;
}

static bool locate(tfl_context *context, int index, uintptr_t *node, uintptr_t *registration) {
    tfl_node *found = NULL;
    tfl_registration *kernel = NULL;
    bool exists = context->GetNodeAndRegistration(context, index, &found, &kernel) == TFL_OK;
    *node = (uintptr_t)found;
    *registration = (uintptr_t)kernel;
    return exists;
}

tfl_layouts tfl_measure_layouts(tfl_context *context, bool has_two_nodes) {
    tfl_layouts layouts = {0};
    uintptr_t node, registration, next, unused;
    if (!locate(context, 0, &node, &registration))
        return layouts;
    layouts.node_size = gap_between(node, registration);
    if (layouts.node_size && has_two_nodes && locate(context, 1, &next, &unused))
        layouts.registration_size = gap_between(registration, next);
    return layouts;
}

tfl_release tfl_release_of(tfl_layouts layouts) {
    if (layouts.registration_size >= sizeof(tfl_registration))
        return TFL_RELEASE_2_14;
    return layouts.node_size >= sizeof(tfl_node) ? TFL_RELEASE_2_5 : TFL_ANY_RELEASE;
}

/* The registration is passed by value. On 64-bit systems it has a place of its own, and a host
 * reads as much as it knows. On 32-bit ones the later arguments follow it, so its size must be the
 * host's. */

#define SIZE_WITHOUT(field) offsetof(tfl_registration, field)
#define SIZE_WITHOUT_INPLACE_OPERATOR (SIZE_WITHOUT(async_kernel) + sizeof(void *))

bool tfl_can_replace_nodes(tfl_layouts layouts) {
    if (sizeof(void *) == 8)
        return true;
    size_t size = layouts.registration_size;
    return size == sizeof(tfl_registration) || size == SIZE_WITHOUT_INPLACE_OPERATOR ||
           size == SIZE_WITHOUT(async_kernel) || size == SIZE_WITHOUT(registration_external);
}

#define REPLACE_IF_SIZE_IS(size)                                                                   \
    if (layouts.registration_size == (size)) {                                                     \
        typedef struct older {                                                                     \
            uintptr_t words[(size) / sizeof(uintptr_t)];                                           \
        } older;                                                                                   \
        older part;                                                                                \
        memcpy(&part, kernel, sizeof part);                                                        \
        return ((tfl_status(*)(tfl_context *, older, const tfl_ints *, tfl_delegate *))replace)(   \
            context, part, nodes, delegate);                                                       \
    }

tfl_status tfl_replace_nodes(tfl_context *context, tfl_layouts layouts,
                             const tfl_registration *kernel, const tfl_ints *nodes,
                             tfl_delegate *delegate) {
    void (*replace)(void) = (void (*)(void))context->ReplaceNodeSubsetsWithDelegateKernels;
    REPLACE_IF_SIZE_IS(SIZE_WITHOUT(registration_external))
    REPLACE_IF_SIZE_IS(SIZE_WITHOUT(async_kernel))
    REPLACE_IF_SIZE_IS(SIZE_WITHOUT_INPLACE_OPERATOR)
    return context->ReplaceNodeSubsetsWithDelegateKernels(context, *kernel, nodes, delegate);
}

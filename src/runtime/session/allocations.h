/* Deciding which tensors share memory (aliases.c), and where each lies (allocations.c). */
#ifndef ULNA_RUNTIME_SESSION_ALLOCATIONS_H
#define ULNA_RUNTIME_SESSION_ALLOCATIONS_H

#include "runtime/session.h"

/* Visits the slots of a segment's results, in running order. */
#define FOR_EACH_RESULT(result, segment)                                                           \
    for (size_t result##_index = 0, result; result##_index < (segment)->result_count &&            \
                                            (result = (segment)->results[result##_index], true);   \
         result##_index++)

static inline ulna_allocation *ulna_allocation_of(const ulna_frame *frame,
                                                  const ulna_value *value) {
    return &frame->allocations[value - frame->values];
}

static inline ulna_value *ulna_allocation_value(const ulna_frame *frame,
                                                const ulna_allocation *allocation) {
    return &frame->values[allocation - frame->allocations];
}

static inline const ulna_slot *ulna_allocation_slot(const ulna_frame *frame,
                                                    const ulna_allocation *allocation) {
    return &frame->program->slots[allocation - frame->allocations];
}

/* The slow path of ulna_find_root(), for a view. */
ulna_allocation *ulna_follow_parents(ulna_allocation *view, const ulna_segment *segment,
                                     size_t *offset);

/* Follows the parents to a root, or to a tensor that `segment` does not plan. Adds the allocation's
 * offset in that to `offset`. */
static inline ulna_allocation *ulna_find_root(ulna_allocation *allocation,
                                              const ulna_segment *segment, size_t *offset) {
    bool is_view = allocation->segment == segment && allocation->parent;
    return is_view ? ulna_follow_parents(allocation, segment, offset) : allocation;
}

static inline ulna_allocation *ulna_root_of(ulna_allocation *allocation,
                                            const ulna_segment *segment) {
    return ulna_find_root(allocation, segment, &(size_t){0});
}

/* Is it a root that lies in the segment's arena? */
static inline bool ulna_has_block(const ulna_allocation *allocation, const ulna_segment *segment) {
    return allocation->segment == segment && !allocation->parent && !allocation->needs_own_buffer &&
           !allocation->target;
}

/* A step may suggest one view for each operand. */
static inline size_t ulna_most_view_hints(const ulna_step *step) {
    return step->desc.input_count + step->desc.output_count;
}

/* These three are ulna_host's. They only take notes. */
void ulna_suggest_view(ulna_step_call *call, const ulna_value *part, const ulna_value *whole,
                       size_t offset, int64_t row_stride);
void ulna_suggest_in_place(ulna_step_call *call, const ulna_value *output, const ulna_value *input);
void ulna_store_privately(ulna_step_call *call, const ulna_value *output, size_t size);
/* Grants those of the steps' hints that are safe, and sets the values' strides. Returns whether any
 * stride has changed, and notes those slots in `reshaped_at`. */
bool ulna_grant_aliases(ulna_frame *frame, const ulna_segment *segment);

/* Plans the memory of a segment whose aliases have been granted. Unless `must_search`, the last
 * plan may be adjusted. */
ulna_status ulna_plan_memory(ulna_frame *frame, size_t index, bool must_search);
/* Points the segment's values at their memory, as far as that may have moved. */
ulna_status ulna_bind_allocations(ulna_frame *frame, size_t index);

#endif

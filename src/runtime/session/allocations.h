/* Deciding which tensors share memory (aliases.c), and where each lives (allocations.c). */
#ifndef ULNA_RUNTIME_SESSION_ALLOCATIONS_H
#define ULNA_RUNTIME_SESSION_ALLOCATIONS_H

#include "runtime/session.h"

/* The allocations of what a segment's steps make, each with the index of its `step`. A control step
 * that sets its own shapes has none. */
#define FOR_EACH_RESULT(allocation, frame, segment)                                                \
    for (size_t step = (segment)->first_step; step < (segment)->end_step; step++)                  \
        for (size_t result = 0; ((allocation) = ulna_result_allocation(frame, step, result));      \
             result++)

static inline ulna_allocation *ulna_result_allocation(const ulna_frame *frame, size_t index,
                                                      size_t result) {
    const ulna_step *step = frame->program->steps[index];
    bool exists = result < step->desc.output_count && !step->sets_own_shapes;
    return exists ? &frame->allocations[step->output_slots[result]] : NULL;
}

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

/* Stops at a tensor that `segment` does not plan. Adds the distance from there to `offset`. */
ulna_allocation *ulna_find_root(ulna_allocation *allocation, const ulna_segment *segment,
                                size_t *offset);

static inline ulna_allocation *ulna_root_of(ulna_allocation *allocation,
                                            const ulna_segment *segment) {
    return ulna_find_root(allocation, segment, &(size_t){0});
}

static inline bool ulna_has_block(const ulna_allocation *allocation, const ulna_segment *segment) {
    return allocation->segment == segment && !allocation->parent && !allocation->needs_own_buffer &&
           !allocation->target;
}

/* These are ulna_host's. */
void ulna_suggest_view(ulna_step_call *call, const ulna_value *part, const ulna_value *whole,
                       size_t offset, int64_t row_stride);
void ulna_suggest_in_place(ulna_step_call *call, const ulna_value *output, const ulna_value *input);
void ulna_store_privately(ulna_step_call *call, const ulna_value *output, size_t size);
/* Once all views are known, and with them how long each root must last. */
void ulna_grant_overwrites(const ulna_frame *frame, const ulna_segment *segment);

/* Before a segment's steps are reshaped, and after its shapes are inferred. */
void ulna_reset_allocations(ulna_frame *frame, const ulna_segment *segment);
/* Plans the memory of a segment whose steps have been reshaped. */
ulna_status ulna_plan_memory(ulna_frame *frame, size_t index);
/* Points the segment's values at their memory, as far as that may have moved. */
ulna_status ulna_bind_allocations(ulna_frame *frame, size_t index);

#endif

/* Where the indices of a gather or a scatter point. Each of them moves a list of equal slices,
 * which may be single elements, out of x or into it. x and the indices are the step's first two
 * inputs. */
#ifndef ULNA_CPU_STEPS_INDEX_ADDRESSES_H
#define ULNA_CPU_STEPS_INDEX_ADDRESSES_H

#include "backends/cpu/steps/nest.h"

enum {
    /* Offsets are found so many at a time, so that they stay in the first-level cache. */
    ULNA_OFFSET_CHUNK = 512,
    /* What a slice costs, at a place that the caches cannot foresee. */
    ULNA_CYCLES_PER_SLICE = 2,
    ULNA_SLICE_BYTES_PER_CYCLE = 10,
};

/* An operator and the attributes that say how it reads its indices. */
typedef struct ulna_addressing {
    ulna_op op;
    int32_t axis, batch_dims;
    bool no_negatives;
} ulna_addressing;

typedef struct ulna_addresses {
    ulna_nest list;     /* has a position for each slice */
    int64_t slice_size; /* in bytes */
    bool no_negatives;
    /* The axes of x that the coordinates of one index choose along. */
    int coordinate_count;
    int64_t lengths[ULNA_MAX_RANK], strides[ULNA_MAX_RANK];
} ulna_addresses;

void ulna_schedule_addresses(ulna_addresses *addresses, const ulna_step_call *call,
                             const ulna_addressing *addressing);

/* Gives the bytes from the start of x to each of `count` slices of the list, from slice `first` on.
 * False if an index is out of range, and the offsets must then not be used. */
bool ulna_find_offsets(const ulna_addresses *addresses, const ulna_value *indices, int64_t first,
                       int64_t count, int64_t *offsets);

/* Where a slice is one move and an index one coordinate, storing offsets would double the time. */
bool ulna_can_pick_elements(const ulna_addresses *addresses, const ulna_value *indices);
/* Copies such slices [first, end) from x to their places in y. False if an index is out of range.
 */
bool ulna_pick_elements(const ulna_addresses *addresses, const ulna_value *indices, int64_t first,
                        int64_t end, const void *x, void *y);

/* Fails as the reference does, at the first index that is out of range. */
ulna_status ulna_check_indices(const ulna_step_call *call, const ulna_addresses *addresses);

static inline double ulna_cycles_for_slices(int64_t count, int64_t size) {
    return (double)count * (ULNA_CYCLES_PER_SLICE + (double)size / ULNA_SLICE_BYTES_PER_CYCLE);
}

#endif

/* Finding the bound buffers that share memory, by a sweep over them in the order of addresses. */
#include "ops/support/sort.h"
#include "runtime/session.h"

typedef struct range {
    uintptr_t memory; /* 0 on the host */
    uintptr_t start, end;
} range;

/* Empty if nothing is bound. */
static range range_of(const ulna_terminal *terminal) {
    if (!terminal->buffer)
        return (range){0};
    ulna_place place = terminal->buffer->place;
    uintptr_t start = place.bytes ? (uintptr_t)place.bytes : place.offset;
    return (range){place.bytes ? 0 : (uintptr_t)place.memory, start,
                   start + terminal->buffer->extent};
}

static int by_address(const void *context, int64_t first, int64_t second) {
    const ulna_terminal *terminals = context;
    range a = range_of(&terminals[first]), b = range_of(&terminals[second]);
    if (a.memory != b.memory)
        return a.memory < b.memory ? -1 : 1;
    return (a.start > b.start) - (a.start < b.start);
}

void ulna_mark_overlaps(ulna_entry *entry) {
    ulna_terminal *terminals = entry->inputs, *keeper = NULL;
    int64_t count = (int64_t)(entry->input_count + entry->output_count);
    ulna_sort_indices(entry->by_address, count, count, by_address, terminals);
    range cluster = {0};
    for (int64_t i = 0; i < count; i++) {
        ulna_terminal *terminal = &terminals[entry->by_address[i]];
        range own = range_of(terminal);
        terminal->overlaps = false;
        if (own.start == own.end)
            continue;
        if (!keeper || own.memory != cluster.memory || own.start >= cluster.end) {
            cluster = own;
            keeper = terminal;
            continue;
        }
        cluster.end = own.end > cluster.end ? own.end : cluster.end;
        ulna_terminal *loser = terminal < keeper ? keeper : terminal;
        keeper = terminal < keeper ? terminal : keeper;
        loser->overlaps = !loser->is_input;
    }
}

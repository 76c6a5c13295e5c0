/* Finding the bound buffers that share memory, by a sweep over them in the order of addresses. */
#include <string.h>

#include "ops/support/sort.h"
#include "runtime/session.h"

typedef struct range {
    uint64_t space[2]; /* names a device allocation or a file; zeros for host memory */
    uint64_t start, end;
} range;

typedef struct sweep {
    const ulna_entry *entry;
    range (*range_of)(const ulna_buffer *buffer);
} sweep;

static range range_in_memory(const ulna_buffer *buffer) {
    ulna_place place = buffer->place;
    uint64_t start = place.bytes ? (uintptr_t)place.bytes : place.offset;
    return (range){{place.bytes ? 0 : (uintptr_t)place.memory}, start, start + buffer->extent};
}

/* Two imports of one file have different addresses for the same bytes. */
static range range_in_file(const ulna_buffer *buffer) {
    ulna_file_position at = buffer->position;
    return (range){{at.device, at.inode}, at.offset, at.offset + (at.inode ? buffer->extent : 0)};
}

/* The range of a port's buffer, which is empty if none is bound. */
static range range_at(const sweep *s, int64_t port) {
    const ulna_buffer *buffer = s->entry->inputs[port].buffer;
    return buffer ? s->range_of(buffer) : (range){0};
}

static int compare_spaces(const range *a, const range *b) {
    return memcmp(a->space, b->space, sizeof a->space);
}

static int by_address(const void *context, int64_t first, int64_t second) {
    range a = range_at(context, first), b = range_at(context, second);
    int order = compare_spaces(&a, &b);
    return order ? order : (a.start > b.start) - (a.start < b.start);
}

static void mark(sweep s) {
    const ulna_entry *entry = s.entry;
    int64_t count = (int64_t)(entry->input_count + entry->output_count);
    ulna_sort_indices(entry->by_address, count, count, by_address, &s);
    ulna_session_port *keeper = NULL;
    range cluster = {0};
    for (int64_t i = 0; i < count; i++) {
        ulna_session_port *port = &entry->inputs[entry->by_address[i]];
        range own = range_at(&s, entry->by_address[i]);
        if (own.start == own.end)
            continue;
        if (!keeper || compare_spaces(&own, &cluster) != 0 || own.start >= cluster.end) {
            cluster = own;
            keeper = port;
            continue;
        }
        cluster.end = own.end > cluster.end ? own.end : cluster.end;
        ulna_session_port *loser = port < keeper ? keeper : port;
        keeper = port < keeper ? port : keeper;
        loser->overlaps = !loser->is_input;
    }
}

void ulna_mark_overlaps(ulna_entry *entry) {
    size_t file_count = 0;
    for (size_t i = 0; i < entry->input_count + entry->output_count; i++) {
        ulna_session_port *port = &entry->inputs[i];
        port->overlaps = false;
        file_count += port->buffer && port->buffer->position.inode;
    }
    mark((sweep){entry, range_in_memory});
    if (file_count > 1)
        mark((sweep){entry, range_in_file});
}

/* Making and binding buffers. The sizes of descriptions are filled in. */
#ifndef ULNA_TESTS_SUPPORT_BUFFERS_H
#define ULNA_TESTS_SUPPORT_BUFFERS_H

#include <ulna/memory.h>

#include "support/runs.h"

#define FLOATS_OF(...) ((ulna_buffer_desc){.type = ULNA_FLOAT32, .shape = SHAPE(__VA_ARGS__)})
#define RAW_BYTES(count) ((ulna_buffer_desc){.bytes = (count)})

ulna_buffer *new_buffer(ulna_buffer_desc desc);
ulna_buffer *import_pointer(ulna_buffer_desc desc, void *pointer);
/* `origin` holds its indices as dimensions. */
ulna_buffer *new_view(ulna_buffer *parent, ulna_shape origin, ulna_shape shape);

void write_floats(ulna_buffer *buffer, real_list reals);
void assert_floats(ulna_buffer *buffer, real_list expected);

void bind_input(runner run, size_t index, ulna_buffer *buffer, uint32_t flags);
void bind_output(runner run, size_t index, ulna_buffer *buffer, uint32_t flags);

#endif

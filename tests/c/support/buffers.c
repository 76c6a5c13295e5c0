#include "support/buffers.h"

enum {
    MOST_FLOATS = 64
};

ulna_buffer *new_buffer(ulna_buffer_desc desc) {
    ulna_buffer *buffer = NULL;
    ulna_error error;
    desc.size = sizeof desc;
    assert_ok(ulna_buffer_create(&desc, &buffer, &error), &error);
    return buffer;
}

ulna_buffer *import_pointer(ulna_buffer_desc desc, void *pointer) {
    ulna_buffer *buffer = NULL;
    ulna_error error;
    desc.size = sizeof desc;
    ulna_external memory = {sizeof memory, .pointer = pointer};
    assert_ok(ulna_buffer_import(&desc, &memory, &buffer, &error), &error);
    return buffer;
}

ulna_buffer *new_view(ulna_buffer *parent, ulna_shape origin, ulna_shape shape) {
    ulna_buffer *view = NULL;
    ulna_error error;
    assert_ok(ulna_buffer_view(parent, origin.dims, &shape, &view, &error), &error);
    return view;
}

void write_floats(ulna_buffer *buffer, real_list reals) {
    float floats[MOST_FLOATS];
    for (size_t i = 0; i < reals.count; i++)
        floats[i] = (float)reals.at[i];
    ulna_error error;
    assert_ok(ulna_buffer_write(buffer, floats, reals.count * sizeof *floats, &error), &error);
}

void assert_floats(ulna_buffer *buffer, real_list expected) {
    float floats[MOST_FLOATS];
    ulna_value value = {.type = ULNA_FLOAT32,
                        .shape = SHAPE((int64_t)expected.count),
                        .data = floats,
                        .size = expected.count * sizeof *floats};
    ulna_error error;
    assert_ok(ulna_buffer_read(buffer, floats, value.size, &error), &error);
    assert_value(&value, value.shape, expected);
}

void bind_input(runner run, size_t index, ulna_buffer *buffer, uint32_t flags) {
    ulna_error error;
    assert_ok(ulna_session_bind_input(run.session, index, buffer, flags, &error), &error);
}

void bind_output(runner run, size_t index, ulna_buffer *buffer, uint32_t flags) {
    ulna_error error;
    assert_ok(ulna_session_bind_output(run.session, index, buffer, flags, &error), &error);
}

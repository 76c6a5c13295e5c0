/* Buffers and views, apart from any session. */
#include <sys/mman.h>
#include <unistd.h>

#include "support/buffers.h"
#include "support/programs.h"

static ulna_error error;

TEST(a_buffer_is_written_read_and_mapped) {
    ulna_buffer *buffer = new_buffer(FLOATS_OF(2, 2));
    write_floats(buffer, REALS(1, 2, 3, 4));
    void *data = NULL;
    assert_ok(ulna_buffer_map(buffer, ULNA_READ_WRITE, &data, &error), &error);
    assert_int_equal((uintptr_t)data % ULNA_ALIGNMENT, 0);
    ((float *)data)[3] += ((float *)data)[0];
    assert_fails(ulna_buffer_map(buffer, ULNA_READ, &data, &error), &error, "mapped already");
    assert_ok(ulna_buffer_unmap(buffer, &error), &error);
    assert_fails(ulna_buffer_unmap(buffer, &error), &error, "not mapped");
    assert_floats(buffer, REALS(1, 2, 3, 5));
    assert_fails(ulna_buffer_write(buffer, data, 12, &error), &error, "holds 16 bytes, not 12");
    ulna_buffer_release(buffer);
}

TEST(bad_descriptions_are_refused) {
    static const struct {
        ulna_buffer_desc desc;
        const char *words;
    } cases[] = {
        {{.type = ULNA_FLOAT32, .bytes = 4}, "either a type"},
        {{.shape = {1, {4}}}, "either a type"},
        {{.type = ULNA_INT8, .shape = {1, {ULNA_UNKNOWN}}}, "[?]"},
        {{.bytes = SIZE_MAX}, "too many"},
        {{.bytes = 4, .backend = "cpu"}, "needs a model"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        ulna_buffer_desc desc = cases[i].desc;
        desc.size = sizeof desc;
        ulna_buffer *buffer = NULL;
        assert_fails(ulna_buffer_create(&desc, &buffer, &error), &error, cases[i].words);
        assert_null(buffer);
    }
}

TEST(views_share_their_parents_memory_and_keep_it_alive) {
    ulna_buffer *parent = new_buffer(FLOATS_OF(3, 4));
    write_floats(parent, REALS(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11));
    ulna_buffer *row = new_view(parent, SHAPE(1, 0), SHAPE(1, 4));
    ulna_buffer *corner = new_view(parent, SHAPE(1, 1), SHAPE(2, 3));
    ulna_buffer *column = new_view(corner, SHAPE(0, 2), SHAPE(2, 1));
    assert_true(ulna_buffer_describe(row)->is_dense);
    assert_false(ulna_buffer_describe(corner)->is_dense);
    assert_int_equal(ulna_buffer_describe(corner)->strides[0], 4);
    write_floats(column, REALS(-7, -11));
    assert_floats(parent, REALS(0, 1, 2, 3, 4, 5, 6, -7, 8, 9, 10, -11));
    ulna_buffer_release(parent);
    ulna_buffer_release(column);
    assert_floats(row, REALS(4, 5, 6, -7));
    assert_floats(corner, REALS(5, 6, -7, 9, 10, -11));
    ulna_buffer_release(row);
    ulna_buffer_release(corner);
}

static void assert_view_refused(ulna_buffer *parent, ulna_shape origin, ulna_shape shape,
                                const char *words) {
    ulna_buffer *view = NULL;
    assert_fails(ulna_buffer_view(parent, origin.dims, &shape, &view, &error), &error, words);
}

TEST(a_view_that_does_not_fit_is_refused_with_the_reason) {
    ulna_buffer *parent = new_buffer(FLOATS_OF(3, 4));
    assert_view_refused(parent, SHAPE(0, 2), SHAPE(3, 3), "axis 1: it takes 3 from 2 on");
    assert_view_refused(parent, SHAPE(-1, 0), SHAPE(1, 1), "axis 0");
    assert_view_refused(parent, SHAPE(INT64_MAX, 0), SHAPE(INT64_MAX, 1), "axis 0");
    assert_view_refused(parent, SHAPE(0), SHAPE(12), "needs rank 2");
    ulna_buffer_release(new_view(parent, SHAPE(3, 4), SHAPE(0, 0)));
    ulna_buffer_release(parent);

    parent = new_buffer((ulna_buffer_desc){.type = ULNA_INT4, .shape = SHAPE(8)});
    assert_view_refused(parent, SHAPE(1), SHAPE(2), "share bytes");
    ulna_buffer_release(parent);
}

TEST(a_file_descriptor_is_imported_at_any_offset) {
    enum {
        OFFSET = 5000
    };
    int file = memfd_create("frame", 0);
    assert_int_equal(pwrite(file, (float[]){1, 2, 3}, 12, OFFSET), 12);
    ulna_buffer_desc desc = {sizeof desc, ULNA_FLOAT32, .shape = SHAPE(3)};
    ulna_external memory = {sizeof memory, ULNA_EXTERNAL_FD, dup(file), .offset = OFFSET + 4};
    ulna_buffer *buffer = NULL;
    assert_fails(ulna_buffer_import(&desc, &memory, &buffer, &error), &error, "too few for 12");
    memory.offset = OFFSET;
    assert_ok(ulna_buffer_import(&desc, &memory, &buffer, &error), &error);
    close(memory.fd);

    assert_floats(buffer, REALS(1, 2, 3));
    write_floats(buffer, REALS(4, 5, 6));
    float last = 0;
    assert_int_equal(pread(file, &last, sizeof last, OFFSET + 8), sizeof last);
    assert_true(last == 6);
    ulna_buffer_release(buffer);
    close(file);
    assert_fails(ulna_buffer_import(&desc, &memory, &buffer, &error), &error, "Bad file");
}

TEST(read_only_memory_is_not_written) {
    static const float constants[] = {1, 2};
    ulna_buffer_desc desc = {sizeof desc, .bytes = sizeof constants};
    ulna_external memory = {sizeof memory, .pointer = (void *)constants, .is_read_only = true};
    ulna_buffer *buffer = NULL;
    assert_ok(ulna_buffer_import(&desc, &memory, &buffer, &error), &error);
    ulna_buffer *second = new_view(buffer, SHAPE(4), SHAPE(4));
    assert_floats(second, REALS(2));
    assert_fails(ulna_buffer_write(second, constants, 4, &error), &error, "read-only");
    assert_fails(ulna_buffer_map(buffer, ULNA_WRITE, &(void *){0}, &error), &error, "read-only");
    ulna_buffer_release(second);
    ulna_buffer_release(buffer);
}

TEST(the_runtimes_allocator_serves_a_buffer) {
    ledger counts = {0};
    ulna_allocator allocator = ledger_allocator(&counts);
    ulna_runtime *runtime = new_runtime((ulna_runtime_options){.allocator = &allocator});
    ulna_buffer *buffer = new_buffer((ulna_buffer_desc){.bytes = 100, .runtime = runtime});
    ulna_runtime_release(runtime);
    assert_int_equal(counts.bytes_held, 100);
    ulna_buffer_release(buffer);
    assert_int_equal(counts.bytes_held, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_buffer_is_written_read_and_mapped),
        cmocka_unit_test(bad_descriptions_are_refused),
        cmocka_unit_test(views_share_their_parents_memory_and_keep_it_alive),
        cmocka_unit_test(a_view_that_does_not_fit_is_refused_with_the_reason),
        cmocka_unit_test(a_file_descriptor_is_imported_at_any_offset),
        cmocka_unit_test(read_only_memory_is_not_written),
        cmocka_unit_test(the_runtimes_allocator_serves_a_buffer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The opencl back end's dealings with the driver: devices, memory, the user's objects, failures. */
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ulna/memory.h>
#include <unistd.h>

#include "opencl/mock_driver.h"
#include "support/expressions.h"
#include "support/testing.h"

static const float numbers[] = {1, -2, 3, -4}, results[] = {2, 0, 6, 0};
static ulna_error error;

static int reset(void **state) {
    (void)state;
    mock = (mock_driver){0};
    return 0;
}

/* Two matmuls, which double four numbers and then keep the positive ones. */
static ulna_status try_compile(const char *backends, ulna_handle handle, ulna_model **model) {
    ulna_graph *graph = new_graph();
    ulna_tensor *x = add_input(graph, F32, SHAPE(1, 4));
    ulna_tensor *swap = add_constant(graph, F32, SHAPE(4, 4),
                                     REALS(0, 1, 0, 0, 1, 0, 0, 0, 0, 0, 0, 1, 0, 0, 1, 0));
    add_output(clamp_of(WITH(MUL, matmul_of(matmul_of(x, swap), swap), 2), 0, INFINITY));
    ulna_model_options options = {sizeof options, .backends = backends, .skip_passes = true,
                                  .handles = &handle, .handle_count = handle.key != NULL};
    ulna_status status = ulna_graph_compile(graph, &options, model, &error);
    ulna_graph_release(graph);
    return status;
}

static runner open_on(const char *backends, ulna_handle handle) {
    runner run = {0};
    assert_ok(try_compile(backends, handle, &run.model), &error);
    assert_ok(ulna_session_create(run.model, NULL, &run.session, &error), &error);
    return run;
}

static runner open_plainly(const char *backends) {
    return open_on(backends, (ulna_handle){0});
}

static void assert_runs(runner run) {
    assert_ok(ulna_session_set_input(run.session, 0, numbers, sizeof numbers, &error), &error);
    assert_memory_equal(run_once(run)->data, results, sizeof results);
}

static ulna_status try_import(ulna_model *model, ulna_external memory, ulna_buffer **buffer) {
    ulna_buffer_desc desc = {sizeof desc, ULNA_FLOAT32, SHAPE(1, 4), .model = model,
                             .backend = model ? "opencl" : NULL};
    memory.size = sizeof memory;
    return ulna_buffer_import(&desc, &memory, buffer, &error);
}

static void run_without_copies(runner run, ulna_model *home, ulna_external x, ulna_external y) {
    ulna_buffer *input = NULL, *output = NULL;
    assert_ok(try_import(home, x, &input), &error);
    assert_ok(try_import(home, y, &output), &error);
    assert_ok(ulna_session_bind_input(run.session, 0, input, ULNA_BIND_ZERO_COPY, &error), &error);
    assert_ok(ulna_session_bind_output(run.session, 0, output, ULNA_BIND_ZERO_COPY, &error),
              &error);
    assert_ok(ulna_session_run(run.session, &error), &error);
    ulna_buffer_release(input);
    ulna_buffer_release(output);
}

static cl_device_id first_device(void) {
    cl_platform_id platform = NULL;
    cl_device_id device = NULL;
    assert_int_equal(clGetPlatformIDs(1, &platform, &(cl_uint){0}), CL_SUCCESS);
    assert_int_equal(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), CL_SUCCESS);
    return device;
}

static runner open_on_shared_memory(void) {
    cl_bool is_shared = CL_FALSE;
    clGetDeviceInfo(first_device(), CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof is_shared, &is_shared,
                    NULL);
    if (!is_shared)
        skip();
    return open_on("opencl", (ulna_handle){"opencl.device", first_device()});
}

TEST(a_later_run_binds_nothing_and_waits_once) {
    runner run = open_plainly("opencl");
    assert_runs(run);
    assert_true(mock.argument_count > 0);
    mock = (mock_driver){0};
    assert_runs(run);
    assert_int_equal(mock.argument_count, 0);
    assert_int_equal(mock.wait_count, 1);
    close_runner(run);
}

TEST(a_device_with_its_own_memory_gets_copies) {
    mock.has_own_memory = true;
    runner run = open_plainly("opencl");
    assert_int_equal(ulna_model_edge(run.model, 0)->strategy, ULNA_EDGE_COPIED);
    for (int i = 1; i <= 3; i++) { /* the later ones pass through pinned memory */
        feed_input(run, 0, SHAPE(1, 4), REALS(i, -i, 0, 3 * i));
        assert_value(run_once(run), SHAPE(1, 4), REALS(2 * i, 0, 0, 6 * i));
    }
    close_runner(run);
}

TEST(the_users_context_queue_and_buffers_are_used) {
    cl_device_id device = first_device();
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem x = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof numbers, NULL, NULL);
    cl_mem y = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof results, NULL, NULL);
    ulna_external input = {.kind = ULNA_EXTERNAL_HANDLE, .pointer = x}, output = input;
    output.pointer = y;
    ulna_session_options options = {sizeof options, 1, &(ulna_handle){"opencl.queue", queue}, 1};

    runner run = {0};
    assert_ok(try_compile("opencl", (ulna_handle){"opencl.context", context}, &run.model), &error);
    assert_ok(ulna_session_create(run.model, &options, &run.session, &error), &error);
    clEnqueueWriteBuffer(queue, x, CL_FALSE, 0, sizeof numbers, numbers, 0, NULL, NULL);
    run_without_copies(run, run.model, input, output);
    float got[4];
    clEnqueueReadBuffer(queue, y, CL_TRUE, 0, sizeof got, got, 0, NULL, NULL);
    assert_memory_equal(got, results, sizeof results);

    ulna_buffer *buffer = NULL;
    output.offset = 4;
    assert_fails(try_import(run.model, output, &buffer), &error, "has 16 bytes, but 20 are needed");
    runner stranger = open_plainly("opencl");
    ulna_session *session = NULL;
    assert_fails(try_import(stranger.model, input, &buffer), &error, "another context");
    assert_fails(ulna_session_create(stranger.model, &options, &session, &error), &error,
                 "the queue is not of the model's context");
    clReleaseMemObject(x);
    clReleaseMemObject(y);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    close_runner(stranger);
    close_runner(run);
}

TEST(shared_host_memory_is_used_in_place) {
    _Alignas(ULNA_ALIGNMENT) float x[4], y[4];
    memcpy(x, numbers, sizeof x);
    runner run = open_on_shared_memory();
    run_without_copies(run, NULL, (ulna_external){.pointer = x}, (ulna_external){.pointer = y});
    assert_memory_equal(y, results, sizeof results);
    close_runner(run);
}

static ulna_external new_frame(void) {
    ulna_external frame = {sizeof frame, ULNA_EXTERNAL_FD, .fd = memfd_create("frame", 0)};
    assert_int_equal(ftruncate(frame.fd, 512), 0);
    return frame;
}

static void run_in_a_dma_buf(void) {
    mock.has_arm_imports = true;
    runner run = open_on_shared_memory();
    ulna_external x = new_frame(), y = x;
    y.offset = 256;
    assert_int_equal(pwrite(x.fd, numbers, sizeof numbers, 0), sizeof numbers);
    run_without_copies(run, run.model, x, y);
    float got[4];
    assert_int_equal(pread(x.fd, got, sizeof got, (off_t)y.offset), sizeof got);
    assert_memory_equal(got, results, sizeof results);
    assert_int_equal(mock.import_count, 2);
    close(x.fd);
    close_runner(run);
}

TEST(a_dma_buf_is_imported_as_consistent_with_the_host) {
    run_in_a_dma_buf();
    assert_int_equal(mock.consistent_import_count, 2);
}

TEST(or_plainly_by_a_driver_that_always_keeps_it_so) {
    mock.lacks_consistency_property = true;
    run_in_a_dma_buf();
}

enum {
    LINE_FLOATS = 64 /* a multiple of any cache line */
};

/* Its one step copies, since the input and the output are both bound. */
static runner open_reshape(int64_t count) {
    mock.has_arm_imports = true;
    close_runner(open_on_shared_memory());
    ulna_graph *graph = new_graph();
    add_output(NODE(graph, ULNA_OP_RESHAPE,
                    INPUTS(add_input(graph, F32, SHAPE(1, count)), INTEGERS(graph, count, 1))));
    runner run = open_runner(graph, (run_setup){.backends = "opencl"});
    ulna_graph_release(graph);
    return run;
}

static ulna_buffer *bind_raw(runner run, bool is_input, const char *backend, ulna_external memory) {
    ulna_buffer_desc desc = {sizeof desc, .bytes = LINE_FLOATS * sizeof(float), .model = run.model,
                             .backend = backend};
    ulna_buffer *buffer = NULL;
    assert_ok(ulna_buffer_import(&desc, &memory, &buffer, &error), &error);
    assert_ok((is_input ? ulna_session_bind_input : ulna_session_bind_output)(run.session, 0,
                                                                              buffer, 0, &error),
              &error);
    ulna_buffer_release(buffer);
    return buffer;
}

TEST(a_kernel_reads_writes_and_copies_imported_memory) {
    runner run = open_reshape(4);
    ulna_external x = new_frame(), y = x;
    y.offset = 256;
    ulna_buffer *input = bind_raw(run, true, "opencl", x),
                *output = bind_raw(run, false, "opencl", y);
    float got[4];
    assert_ok(ulna_buffer_write(input, numbers, sizeof numbers, &error), &error);
    assert_ok(ulna_session_run(run.session, &error), &error);
    assert_ok(ulna_buffer_read(output, got, sizeof got, &error), &error);
    assert_memory_equal(got, numbers, sizeof numbers);
    close(x.fd);
    close_runner(run);
}

static bool is_used_in_place(int64_t count, ulna_external memory) {
    runner run = open_reshape(count);
    assert_ok(ulna_buffer_write(bind_raw(run, true, NULL, memory), numbers, sizeof numbers, &error),
              &error);
    assert_memory_equal(run_once(run)->data, numbers, sizeof numbers);
    bool is_copied = ulna_session_why_input_copied(run.session, 0) != NULL;
    close_runner(run);
    return !is_copied;
}

TEST(host_memory_is_imported_only_in_whole_cache_lines) {
    static _Alignas(LINE_FLOATS * sizeof(float)) float x[2 * LINE_FLOATS];
    ulna_external memory = {sizeof memory, .pointer = x};
    assert_true(is_used_in_place(LINE_FLOATS, memory));
    assert_true(mock.host_import_count > 0);
    assert_false(is_used_in_place(LINE_FLOATS - 4, memory));
    memory.pointer = x + 4;
    assert_false(is_used_in_place(LINE_FLOATS, memory));
}

TEST(the_mapping_of_a_dma_buf_is_never_imported) {
    static _Alignas(LINE_FLOATS * sizeof(float)) float x[LINE_FLOATS];
    ulna_external frame = new_frame();
    assert_true(is_used_in_place(LINE_FLOATS, frame));
    mock.has_dma_bufs = true;
    assert_false(is_used_in_place(LINE_FLOATS, frame));
    close(frame.fd);
    ulna_external mapped = {sizeof mapped, .pointer = x, .flags = ULNA_EXTERNAL_IS_DMA_BUF};
    assert_false(is_used_in_place(LINE_FLOATS, mapped));
}

TEST(work_groups_shrink_to_what_each_kernel_is_allowed) {
    mock.group_limit = 6;
    ulna_graph *graph = new_graph();
    ulna_tensor *x =
        matmul_of(add_input(graph, F32, SHAPE(8, 16)), add_random(graph, F32, SHAPE(16, 32)));
    add_output(NODE(graph, ULNA_OP_SOFTMAX, INPUTS(x), ATTRS(softmax, .axis = -1, .beta = 1)));
    add_output(clamp_of(x, 0, 1));
    assert_matches_reference(graph, (run_setup){.backends = "opencl"});
    ulna_graph_release(graph);
}

TEST(a_forked_child_gets_errors_and_never_calls_the_driver) {
    runner run = open_plainly("opencl");
    assert_runs(run);
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        ulna_model *model = NULL;
        ulna_session *session = NULL;
        bool is_refused = ulna_session_run(run.session, &error) != ULNA_OK &&
                          strstr(error.message, "forked child") &&
                          ulna_session_create(run.model, NULL, &session, &error) != ULNA_OK;
        close_runner(run);
        _exit(!is_refused || try_compile("opencl", (ulna_handle){0}, &model) == ULNA_OK);
    }
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    assert_runs(run);
    close_runner(run);
}

static void assert_falls_back(const char *cause) {
    ulna_model *model = NULL;
    assert_fails(try_compile("opencl", (ulna_handle){0}, &model), &error, cause);
    runner run = open_plainly("opencl,reference");
    const ulna_step_info *step = ulna_model_step(run.model, 0);
    assert_string_equal(step->backend, "reference");
    assert_non_null(strstr(step->declined, cause));
    assert_runs(run);
    close_runner(run);
}

TEST(a_failed_build_is_an_error_or_a_reported_fallback) {
    mock.fails_to_build = true;
    assert_falls_back("kernel 'gemm': cannot build it: the driver's compiler failed");
}

TEST(so_is_want_of_memory_for_weights) {
    mock.is_out_of_memory = true;
    assert_falls_back("the device is out of memory");
}

TEST(want_of_memory_for_a_run_leaves_the_session_usable) {
    runner run = open_plainly("opencl");
    mock.is_out_of_memory = true;
    assert_int_equal(ulna_session_run(run.session, &error), ULNA_ERROR_MEMORY);
    assert_non_null(strstr(error.message, "the device is out of memory"));
    mock.is_out_of_memory = false;
    assert_runs(run);
    close_runner(run);
}

TEST(a_gpu_is_preferred_on_any_platform) {
    mock.has_gpu_last = true;
    ulna_runtime *runtime = NULL;
    assert_ok(ulna_runtime_create(NULL, &runtime, &error), &error);
    char text[1024] = "";
    for (size_t i = 0; i < ulna_runtime_backend_count(runtime); i++)
        if (strcmp(ulna_runtime_backend_name(runtime, i), "opencl") == 0)
            assert_ok(ulna_runtime_describe_backend(runtime, i, text, sizeof text, &error), &error);
    ulna_runtime_release(runtime);
    assert_non_null(strstr(text, "Mock GPU (GPU"));
    assert_non_null(strstr(strstr(text, "(GPU"), "the default"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_later_run_binds_nothing_and_waits_once, reset),
        cmocka_unit_test_setup(a_device_with_its_own_memory_gets_copies, reset),
        cmocka_unit_test_setup(the_users_context_queue_and_buffers_are_used, reset),
        cmocka_unit_test_setup(shared_host_memory_is_used_in_place, reset),
        cmocka_unit_test_setup(a_dma_buf_is_imported_as_consistent_with_the_host, reset),
        cmocka_unit_test_setup(or_plainly_by_a_driver_that_always_keeps_it_so, reset),
        cmocka_unit_test_setup(a_kernel_reads_writes_and_copies_imported_memory, reset),
        cmocka_unit_test_setup(host_memory_is_imported_only_in_whole_cache_lines, reset),
        cmocka_unit_test_setup(the_mapping_of_a_dma_buf_is_never_imported, reset),
        cmocka_unit_test_setup(work_groups_shrink_to_what_each_kernel_is_allowed, reset),
        cmocka_unit_test_setup(a_forked_child_gets_errors_and_never_calls_the_driver, reset),
        cmocka_unit_test_setup(a_failed_build_is_an_error_or_a_reported_fallback, reset),
        cmocka_unit_test_setup(so_is_want_of_memory_for_weights, reset),
        cmocka_unit_test_setup(want_of_memory_for_a_run_leaves_the_session_usable, reset),
        cmocka_unit_test_setup(a_gpu_is_preferred_on_any_platform, reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

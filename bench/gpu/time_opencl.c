/* Times a model on the first GPU, in an OpenCL context of this program's, and prints JSON.
 *
 * usage: time_opencl MODEL [--fast-math] [--once]
 *
 * With --once, it stops after the first result.
 */
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <ulna/memory.h>

enum {
    MOST_PLATFORMS = 16,
    WARM_UP_RUNS = 50,
    TIMED_RUNS = 301,
};

static ulna_error error;

static void require(bool has_worked, const char *message) {
    if (has_worked)
        return;
    fprintf(stderr, "time_opencl: %s\n", message);
    exit(EXIT_FAILURE);
}

static void check(ulna_status status) {
    require(status == ULNA_OK, error.message);
}

static double now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static cl_context open_gpu(char *name, size_t capacity) {
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_device_id device = NULL;
    cl_uint count = 0;
    clGetPlatformIDs(MOST_PLATFORMS, platforms, &count);
    for (cl_uint i = 0; i < count && i < MOST_PLATFORMS && !device; i++)
        clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_GPU, 1, &device, NULL);
    require(device != NULL, "there is no GPU");
    clGetDeviceInfo(device, CL_DEVICE_NAME, capacity, name, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    require(context != NULL, "cannot make a context");
    return context;
}

static int compare_times(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median_ms(ulna_session *session) {
    double times[TIMED_RUNS];
    for (int run = -WARM_UP_RUNS; run < TIMED_RUNS; run++) {
        double began = now_ms();
        check(ulna_session_run(session, &error));
        times[run < 0 ? 0 : run] = now_ms() - began;
    }
    qsort(times, TIMED_RUNS, sizeof *times, compare_times);
    return times[TIMED_RUNS / 2];
}

static ulna_buffer *copy_to_device(ulna_model *model, const ulna_value *value) {
    ulna_buffer_desc desc = {sizeof desc, value->type, value->shape, .model = model,
                             .backend = "opencl"};
    ulna_buffer *buffer = NULL;
    check(ulna_buffer_create(&desc, &buffer, &error));
    check(ulna_buffer_write(buffer, value->data, value->size, &error));
    return buffer;
}

/* Integers, which may be tokens or masks, are all 1. */
static void fill(const ulna_value *x) {
    for (int64_t i = 0; i < ulna_shape_count(&x->shape); i++) {
        if (x->type == ULNA_FLOAT32)
            ((float *)x->data)[i] = (float)(2 * drand48() - 1);
        else if (x->type == ULNA_INT64)
            ((int64_t *)x->data)[i] = 1;
        else
            require(false, "inputs must be float32 or int64");
    }
}

static void time_runs(ulna_model *model, ulna_session *session) {
    for (size_t i = 0; i < ulna_session_input_count(session); i++)
        fill(ulna_session_input(session, i));
    printf(", \"with_transfers_ms\": %g", median_ms(session));

    for (size_t i = 0; i < ulna_session_input_count(session); i++) {
        ulna_buffer *input = copy_to_device(model, ulna_session_input(session, i));
        check(ulna_session_bind_input(session, i, input, ULNA_BIND_ZERO_COPY, &error));
        ulna_buffer_release(input);
    }
    for (size_t i = 0; i < ulna_session_output_count(session); i++) {
        ulna_buffer *output = copy_to_device(model, ulna_session_output(session, i));
        check(ulna_session_bind_output(session, i, output, ULNA_BIND_ZERO_COPY, &error));
        ulna_buffer_release(output);
    }
    printf(", \"on_device_ms\": %g", median_ms(session));
}

static bool has_flag(int argc, char **argv, const char *flag) {
    for (int i = 2; i < argc; i++)
        if (strcmp(argv[i], flag) == 0)
            return true;
    return false;
}

int main(int argc, char **argv) {
    const bool fast_math = has_flag(argc, argv, "--fast-math");
    const bool once = has_flag(argc, argv, "--once");
    require(argc == 2 + fast_math + once, "usage: time_opencl MODEL [--fast-math] [--once]");
    double began = now_ms();
    char device[256] = "";
    ulna_handle context = {"opencl.context", open_gpu(device, sizeof device)};
    printf("{\"device\": \"%s\", \"context_ms\": %g", device, now_ms() - began);

    began = now_ms();
    ulna_model_options options = {sizeof options, .backends = "opencl", .fast_math = fast_math,
                                  .handles = &context, .handle_count = 1};
    ulna_model *model = NULL;
    ulna_session *session = NULL;
    check(ulna_model_open(argv[1], &options, &model, &error));
    check(ulna_session_create(model, NULL, &session, &error));
    check(ulna_session_run(session, &error));
    printf(", \"first_result_ms\": %g", now_ms() - began);
    if (!once)
        time_runs(model, session);
    puts("}");

    ulna_session_release(session);
    ulna_model_release(model);
    clReleaseContext(context.object);
    return EXIT_SUCCESS;
}

/* The classic delegate in a mock of TFLite, whose structs are as short as old releases have them.
 * Every byte after a struct's end is set, as it may be on a real heap. */
#include <stdlib.h>
#include <string.h>

#include "support/testing.h"
#include "tflite/abi.h"

tfl_delegate *tflite_plugin_create_delegate(const char *const *keys, const char *const *values,
                                            size_t count, void (*report_error)(const char *));
void tflite_plugin_destroy_delegate(tfl_delegate *delegate);

enum {
    /* TFLite's numbers for types, allocations, operators and options. */
    FLOAT32 = 1,
    INT32 = 2,
    IN_ARENA = 2,
    FULLY_CONNECTED = 9,
    GATHER = 36,
    STRIDED_SLICE = 45,
    TRANSPOSE_CONV = 67,
    PADDING_VALID = 2,
    RELU = 1,

    ROOM = 8, /* for tensors, lists and elements */
    GARBAGE = 1,
};

#define SIZE_BEFORE(field) offsetof(tfl_registration, field)
#define OLD_NODE_SIZE offsetof(tfl_node, might_have_side_effect)

typedef struct release {
    size_t node_size, registration_size;
    void (*replace_nodes)(void);
} release;

static struct host {
    release release;
    tfl_context context;
    tfl_tensor tensors[ROOM];
    float results[ROOM];
    /* The operator, a node that stays with the host, and the delegate's kernel. */
    _Alignas(tfl_registration) char pairs[3 * (sizeof(tfl_node) + sizeof(tfl_registration))];
    _Alignas(int64_t) char parameters[64];
    tfl_ints *lists[4 * ROOM];
    size_t list_count;
    tfl_registration kernel;
    tfl_node kernel_node;
} host;

static tfl_ints *keep(tfl_ints *list) {
    return host.lists[host.list_count++] = list;
}

static tfl_ints *list_of(const int *items, size_t size) {
    tfl_ints *list = keep(malloc(sizeof *list + size));
    list->size = (int)(size / sizeof *items);
    memcpy(list->data, items, size);
    return list;
}

#define LIST(...) list_of((const int[]){__VA_ARGS__}, sizeof((int[]){__VA_ARGS__}))

static tfl_status get_plan(tfl_context *context, tfl_ints **plan) {
    (void)context;
    *plan = LIST(0, 1);
    return TFL_OK;
}

static tfl_status get_node(tfl_context *context, int index, tfl_node **node,
                           tfl_registration **registration) {
    (void)context;
    char *pair = host.pairs + index * (host.release.node_size + host.release.registration_size);
    *node = (void *)pair;
    *registration = (void *)(pair + host.release.node_size);
    return TFL_OK;
}

static tfl_status resize(tfl_context *context, tfl_tensor *tensor, tfl_ints *dims) {
    (void)context;
    tensor->dims = keep(dims);
    tensor->bytes = sizeof(float);
    for (int axis = 0; axis < dims->size; axis++)
        tensor->bytes *= (size_t)dims->data[axis];
    assert_true(tensor->bytes <= sizeof host.results);
    tensor->data = host.results;
    return TFL_OK;
}

static void report(tfl_context *context, const char *format, ...) {
    (void)context;
    fail_msg("the delegate reports %s", format);
}

static tfl_status replace_nodes(const void *registration, const tfl_ints *nodes,
                                tfl_delegate *delegate) {
    memcpy(&host.kernel, registration, host.release.registration_size);
    assert_null(host.kernel.registration_external);
    tfl_delegate_params params = {delegate, nodes, .output_tensors = LIST(0)};
    if (nodes->size > 0)
        host.kernel_node.user_data = host.kernel.init(&host.context, (const char *)&params, 0);
    return TFL_OK;
}

/* Each release takes a registration of its own size by value. */
#define RELEASE(name, node_size, size, word)                                                       \
    typedef struct name##_registration {                                                           \
        word words[(size) / sizeof(word)];                                                         \
    } name##_registration;                                                                         \
    static tfl_status name##_replace(tfl_context *context, name##_registration registration,       \
                                     const tfl_ints *nodes, tfl_delegate *delegate) {              \
        assert_ptr_equal(context, &host.context);                                                  \
        return replace_nodes(&registration, nodes, delegate);                                      \
    }                                                                                              \
    static const release name = {node_size, size, (void (*)(void))name##_replace};

RELEASE(oldest, OLD_NODE_SIZE, SIZE_BEFORE(registration_external), uintptr_t)
RELEASE(older, sizeof(tfl_node), SIZE_BEFORE(async_kernel), uintptr_t)
RELEASE(old, sizeof(tfl_node), SIZE_BEFORE(async_kernel) + sizeof(void *), uintptr_t)
RELEASE(recent, sizeof(tfl_node), sizeof(tfl_registration), uint64_t)

static int add_tensor(int type, const tfl_ints *dims, const void *data, size_t bytes) {
    host.tensors[host.context.tensors_size] = (tfl_tensor){
        type, (void *)data, dims, .allocation_type = TFL_READ_ONLY, .bytes = bytes, .name = "t"};
    return (int)host.context.tensors_size++;
}

#define TENSOR(type, element, dims, ...)                                                           \
    add_tensor(type, dims, (const element[]){__VA_ARGS__}, sizeof((element[]){__VA_ARGS__}))
#define FLOATS(dims, ...) TENSOR(FLOAT32, float, dims, __VA_ARGS__)
#define INTS(dims, ...) TENSOR(INT32, int32_t, dims, __VA_ARGS__)

/* Tensor 0 is the result. */
static void start_host(release chosen) {
    host =
        (struct host){chosen, .context = {0, get_plan, host.tensors, .ResizeTensor = resize,
                                          .ReportError = report, .GetNodeAndRegistration = get_node,
                                          .recommended_num_threads = 1}};
    memcpy((void *)&host.context.ReplaceNodeSubsetsWithDelegateKernels,
           (const void *)&chosen.replace_nodes, sizeof chosen.replace_nodes);
    add_tensor(FLOAT32, LIST(1), host.results, sizeof(float));
    host.tensors[0].allocation_type = IN_ARENA;
}

static void set_node(int index, int code, int version, const tfl_ints *inputs) {
    tfl_node *node;
    tfl_registration *registration;
    get_node(NULL, index, &node, &registration);
    node->inputs = inputs;
    node->outputs = LIST(0);
    node->builtin_data = host.parameters;
    registration->builtin_code = code;
    registration->version = version;
}

/* Gives the number of results, which is 0 if the delegate leaves the operator to the host. */
static size_t run_operator(int code, int version, const tfl_ints *inputs, const tfl_ints *fields) {
    memset(host.parameters, GARBAGE, sizeof host.parameters);
    memcpy(host.parameters, fields->data, (size_t)fields->size * sizeof(int));
    set_node(0, code, version, inputs);
    set_node(1, TFL_DELEGATE, 1, NULL);
    tfl_delegate *delegate = tflite_plugin_create_delegate((const char *[]){"logging-severity"},
                                                           (const char *[]){"error"}, 1, NULL);
    assert_int_equal(delegate->Prepare(&host.context, delegate), TFL_OK);
    void *partition = host.kernel_node.user_data;
    if (partition) {
        assert_int_equal(host.kernel.prepare(&host.context, &host.kernel_node), TFL_OK);
        assert_int_equal(host.kernel.invoke(&host.context, &host.kernel_node), TFL_OK);
        host.kernel.free(&host.context, partition);
    }
    tflite_plugin_destroy_delegate(delegate);
    while (host.list_count > 0)
        free(host.lists[--host.list_count]);
    return partition ? host.tensors[0].bytes / sizeof(float) : 0;
}

#define assert_results(count, ...)                                                                 \
    do {                                                                                           \
        const float expected[] = {__VA_ARGS__};                                                    \
        assert_int_equal(count, sizeof expected / sizeof *expected);                               \
        assert_memory_equal(host.results, expected, sizeof expected);                              \
    } while (0)

/* From 1 to 3, or three from 1 on if the byte after the masks is read as `offset`. */
static size_t slice(release chosen, int version) {
    start_host(chosen);
    return run_operator(
        STRIDED_SLICE, version,
        LIST(FLOATS(LIST(5), 0, 1, 2, 3, 4), INTS(LIST(1), 1), INTS(LIST(1), 3), INTS(LIST(1), 1)),
        LIST(0, 0, 0, 0, 0));
}

TEST(a_slice_has_an_offset_only_in_a_new_host_or_version) {
    assert_results(slice(oldest, 1), 1, 2);
    assert_results(slice(older, 6), 1, 2);
    assert_results(slice(old, 6), 1, 2);
    assert_results(slice(old, 8), 1, 2, 3);
    assert_results(slice(recent, 1), 1, 2, 3);
}

static size_t transpose_conv(release chosen, int version, const tfl_ints *(*fields)(void)) {
    start_host(chosen);
    return run_operator(TRANSPOSE_CONV, version,
                        LIST(INTS(LIST(4), 1, 1, 2, 1), FLOATS(LIST(1, 1, 1, 1), 2),
                             FLOATS(LIST(1, 1, 2, 1), -1, 4)),
                        fields());
}

static const tfl_ints *without_activation(void) {
    return LIST(PADDING_VALID, 1, 1);
}

static const tfl_ints *with_relu(void) {
    return LIST(PADDING_VALID, 1, 1, RELU);
}

TEST(so_has_a_transposed_convolution_an_activation) {
    assert_results(transpose_conv(older, 3, without_activation), -2, 8);
    assert_results(transpose_conv(old, 4, with_relu), 0, 8);
}

TEST(the_oldest_hosts_gather_without_batches) {
    start_host(oldest);
    size_t count = run_operator(
        GATHER, 1, LIST(FLOATS(LIST(2, 2), 1, 2, 3, 4), INTS(LIST(2, 1), 1, 0)), LIST(1));
    assert_results(count, 2, 1, 4, 3);
}

static size_t fully_connect(int version) {
    start_host(recent);
    return run_operator(FULLY_CONNECTED, version,
                        LIST(FLOATS(LIST(1, 2), 1, 2), FLOATS(LIST(1, 2), 3, 4)), LIST(0, 0, 0));
}

TEST(a_quant_spec_is_left_to_the_host) {
    assert_results(fully_connect(14), 11);
    assert_int_equal(fully_connect(15), 0);
}

TEST(so_is_a_version_that_is_newer_than_ulna) {
    assert_int_equal(slice(recent, 99), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slice_has_an_offset_only_in_a_new_host_or_version),
        cmocka_unit_test(so_has_a_transposed_convolution_an_activation),
        cmocka_unit_test(the_oldest_hosts_gather_without_batches),
        cmocka_unit_test(a_quant_spec_is_left_to_the_host),
        cmocka_unit_test(so_is_a_version_that_is_newer_than_ulna),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

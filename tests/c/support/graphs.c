#include "support/graphs.h"

#include <stdlib.h>

#include "base/numbers.h"
#include "graph/element.h"
#include "support/random.h"

typedef ulna_status add_tensor_fn(ulna_graph *graph, const ulna_tensor_desc *desc,
                                  ulna_tensor **tensor, ulna_error *error);

static void *allocate(int64_t count, size_t size) {
    void *memory = calloc((size_t)count + 1, size);
    if (!memory)
        fail_test("out of memory");
    return memory;
}

static int64_t pair_count(encoding form, ulna_shape shape) {
    if (!form.has_axis)
        return form.scale != 0;
    if (form.block_size == 0)
        return shape.dims[form.axis];
    shape.dims[form.axis] = ulna_divide_up(shape.dims[form.axis], form.block_size);
    return ulna_shape_count(&shape);
}

/* A value with no data yet, for add_value() to free. */
static ulna_value describe(encoding form, ulna_shape shape) {
    int64_t count = pair_count(form, shape);
    float *scales = allocate(count, sizeof *scales);
    int32_t *zero_points = allocate(count, sizeof *zero_points);
    for (int64_t i = 0; i < count; i++) {
        scales[i] = form.scale * (1 + (float)(i % 5) / 4);
        zero_points[i] = form.zero_point;
    }
    return (ulna_value){.type = form.type,
                        .shape = shape,
                        .quant = {count, form.axis, form.block_size, scales, zero_points}};
}

static ulna_value describe_with_data(encoding form, ulna_shape shape) {
    ulna_value value = describe(form, shape);
    value.size = ulna_type_bytes(form.type, ulna_shape_count(&shape));
    value.data = allocate((int64_t)value.size, 1);
    return value;
}

static ulna_tensor *add_value(ulna_graph *graph, add_tensor_fn *add, ulna_value value) {
    ulna_tensor_desc desc = {.size = sizeof desc,
                             .type = value.type,
                             .shape = value.shape,
                             .quant = value.quant,
                             .data = value.data};
    ulna_tensor *tensor = NULL;
    ulna_error error;
    ulna_status status = add(graph, &desc, &tensor, &error);
    free(value.data);
    free((void *)value.quant.scales);
    free((void *)value.quant.zero_points);
    assert_ok(status, &error);
    return tensor;
}

void fill_reals(const ulna_value *value, real_list reals) {
    assert_int_equal(ulna_shape_count(&value->shape), reals.count);
    for (size_t i = 0; i < reals.count; i++)
        ulna_value_set(value, (int64_t)i, reals.at[i]);
}

ulna_graph *new_graph(void) {
    ulna_graph *graph = NULL;
    ulna_error error;
    assert_ok(ulna_graph_create(NULL, &graph, &error), &error);
    return graph;
}

ulna_tensor *add_input(ulna_graph *graph, encoding form, ulna_shape shape) {
    return add_value(graph, ulna_graph_add_input, describe(form, shape));
}

ulna_tensor *add_constant(ulna_graph *graph, encoding form, ulna_shape shape, real_list reals) {
    ulna_value value = describe_with_data(form, shape);
    fill_reals(&value, reals);
    return add_value(graph, ulna_graph_add_constant, value);
}

ulna_tensor *add_random(ulna_graph *graph, encoding form, ulna_shape shape) {
    ulna_value value = describe_with_data(form, shape);
    fill_random(&value);
    return add_value(graph, ulna_graph_add_constant, value);
}

ulna_tensor *add_integers(ulna_graph *graph, ulna_shape shape, const int64_t *integers) {
    ulna_value value = describe_with_data(I64, shape);
    for (int64_t i = 0; i < ulna_shape_count(&shape); i++)
        ulna_value_set_integer(&value, i, integers[i]);
    return add_value(graph, ulna_graph_add_constant, value);
}

void add_output(ulna_tensor *tensor) {
    ulna_error error;
    assert_ok(ulna_graph_add_output(tensor->graph, tensor, NULL, &error), &error);
}

ulna_status try_add_node(ulna_graph *graph, node_spec spec, ulna_tensor **result,
                         ulna_error *error) {
    ulna_tensor *outputs[MAX_RESULTS] = {NULL};
    assert_true(spec.result_count <= MAX_RESULTS);
    if (spec.result.type != ULNA_TYPE_UNKNOWN)
        outputs[0] = add_value(graph, ulna_graph_add_tensor, describe(spec.result, ANY_RANK));
    ulna_node_desc desc = {
        .size = sizeof desc,
        .op = spec.op,
        .name = spec.name,
        .attrs = spec.attrs,
        .attrs_size = spec.attrs_size,
        .inputs = spec.inputs,
        .input_count = spec.input_count,
        .outputs = outputs,
        .output_count = spec.result_count ? spec.result_count : 1,
        .layout = spec.layout,
    };
    ulna_status status = ulna_graph_add_node(graph, &desc, error);
    *result = outputs[0];
    return status;
}

ulna_tensor *add_node(ulna_graph *graph, node_spec spec) {
    ulna_tensor *result;
    ulna_error error;
    assert_ok(try_add_node(graph, spec, &result, &error), &error);
    return result;
}

void assert_node_refused(ulna_graph *graph, node_spec spec, const char *part_of_message) {
    ulna_tensor *result;
    ulna_error error;
    assert_fails(try_add_node(graph, spec, &result, &error), &error, part_of_message);
}

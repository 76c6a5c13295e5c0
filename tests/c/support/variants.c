#include "support/variants.h"

#include <stdlib.h>
#include <string.h>

#include "backends/cpu/kernel_list.h"
#include "support/random.h"
#include "support/runs.h"

static const char *chosen_isa(void) {
    ulna_kernel_set kernels;
    assert_int_equal(ulna_choose_kernels(&kernels, NULL), ULNA_OK);
    return kernels.isa;
}

static size_t left_out_count; /* of the last instruction sets */

static void lift_cap(void) {
    if (left_out_count > 0)
        setenv("ULNA_ISA", ulna_isa_names[ulna_isa_count - left_out_count - 1], true);
    else
        unsetenv("ULNA_ISA");
}

void leave_out_isa(const char *name) {
    for (size_t i = 0; i < ulna_isa_count; i++)
        if (strcmp(ulna_isa_names[i], name) == 0)
            left_out_count = ulna_isa_count - i;
    lift_cap();
}

const char *use_isa(size_t index) {
    lift_cap();
    const char *only = getenv("ULNA_TEST_BEST_ISA") ? chosen_isa() : NULL;
    for (size_t i = 0; i < ulna_isa_count - left_out_count; i++) {
        const char *isa = ulna_isa_names[i];
        setenv("ULNA_ISA", isa, true);
        if (strcmp(isa, only ? only : chosen_isa()) == 0 && index-- == 0)
            return isa;
    }
    lift_cap();
    return NULL;
}

void assert_variants_match(ulna_graph *graph, const char *kernels, const ulna_shape *shapes,
                           size_t shape_count) {
    runner expected = open_runner(graph, REFERENCE);
    for (size_t i = 0; use_isa(i / 2); i++) {
        runner actual = open_runner(
            graph, (run_setup){.backends = "cpu", .threads = i % 2 ? 3 : 1, .skip_passes = true});
        assert_kernels(actual.model, kernels);
        for (size_t shape = 0; shape < shape_count || shape == 0; shape++) {
            if (shapes)
                resize_input(actual, 0, shapes[shape]);
            assert_runners_agree(actual, expected, 1e-5);
        }
        close_runner(actual);
    }
    close_runner(expected);
    ulna_graph_release(graph);
}

ulna_tensor *add_strided_input(ulna_graph *graph, encoding form, ulna_shape shape) {
    shape.dims[shape.rank - 1] += 5;
    return NODE(graph, ULNA_OP_SLICE,
                INPUTS(add_input(graph, form, shape), INTEGERS(graph, 3), INTEGERS(graph, -2),
                       INTEGERS(graph, -1)));
}

void add_strided_output(ulna_tensor *tensor) {
    ulna_graph *graph = tensor->graph;
    const ulna_quant *quant = &tensor->quant;
    encoding form = quant->count ? QUANTIZED(tensor->type, quant->scales[0], quant->zero_points[0])
                                 : PLAIN(tensor->type);
    ulna_shape shape = tensor->shape;
    shape.dims[shape.rank - 1] = 3;
    ulna_tensor *margin = add_input(graph, form, shape);
    add_output(
        NODE(graph, ULNA_OP_CONCAT, INPUTS(margin, tensor, margin), ATTRS(concat, .axis = -1)));
}

ulna_tensor *add_given_floats(ulna_graph *graph, ulna_shape shape, real_list reals) {
    ulna_tensor *constant = add_constant(graph, F32, shape, reals);
    shape.dims[0] = 0;
    return NODE(graph, ULNA_OP_CONCAT, INPUTS(constant, add_input(graph, F32, shape)));
}

ulna_tensor *add_special_floats(ulna_graph *graph, ulna_shape shape) {
    int64_t count = ulna_shape_count(&shape);
    double *reals = malloc((size_t)count * sizeof *reals);
    if (!reals)
        fail_test("out of memory");
    for (int64_t i = 0; i < count; i++)
        reals[i] = random_real(-1, 1);
    reals[count / 7] = NAN;
    reals[count / 2] = INFINITY;
    reals[count - 1] = -INFINITY;
    ulna_tensor *floats = add_given_floats(graph, shape, (real_list){(size_t)count, reals});
    free(reals);
    return floats;
}

encoding real_form(int index) {
    const encoding forms[REAL_FORM_COUNT] = {
        F32,
        QUANTIZED(ULNA_INT8, 0.0131F, -7),
        QUANTIZED(ULNA_UINT8, 0.0173F, 121),
        QUANTIZED(ULNA_INT16, 0.000071F, 0),
        PLAIN(ULNA_FLOAT16),
    };
    return forms[index % REAL_FORM_COUNT];
}

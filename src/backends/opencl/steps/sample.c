/* Padding and resizing. The host works out each axis' taps, so they are the reference's exactly. */
#include <math.h>
#include <stdlib.h>

#include "backends/opencl/steps/epilogue.h"
#include "backends/opencl/steps/rules.h"
#include "ops/layout/geometry.h"
#include "ops/support/types.h"
#include "ops/window/resize.h"

static const ocl_kernel sample_kernel = {"sample", {ocl_source_sample}};

typedef struct tap {
    cl_int source; /* an index along the axis, or -1 for the fill */
    cl_float weight;
} tap;

typedef struct sampling {
    const ulna_node *node;
    ocl_inputs inputs;
    ulna_shape y;
    int taps[ULNA_MAX_RANK]; /* for each output; 0 where the axis stays as it is */
    void (*find_taps)(const struct sampling *s, int axis, int64_t output, tap *taps);
    float fill;
} sampling;

static void fill_table(const sampling *s, tap *table) {
    ulna_strides strides = ulna_dense_strides(&s->inputs.values[0].shape);
    for (int axis = 0; axis < s->y.rank; axis++) {
        for (int64_t output = 0; s->taps[axis] > 0 && output < s->y.dims[axis]; output++) {
            s->find_taps(s, axis, output, table);
            for (const tap *end = table + s->taps[axis]; table < end; table++)
                table->source = table->source < 0 ? -1 : (cl_int)(table->source * strides.of[axis]);
        }
    }
}

/* Defines AXES, KEPT and TAPS. Gives the length of the table. */
static int64_t define_axes(const sampling *s, ocl_launch *launch) {
    ulna_strides kept = ulna_dense_strides(&s->inputs.values[0].shape);
    ulna_strides inner = ulna_dense_strides(&s->y);
    int64_t entries = 0, taps = 1;
    ocl_print(launch, "#define AXES(AS)");
    for (int axis = 0; axis < s->y.rank; axis++) {
        if (s->taps[axis] == 0)
            continue;
        ocl_print(launch, " AS(%s, ", ocl_integer(launch, inner.of[axis]).text);
        ocl_print(launch, "%s, %d, ", ocl_integer(launch, s->y.dims[axis]).text, s->taps[axis]);
        ocl_print(launch, "%s)", ocl_integer(launch, entries).text);
        entries += s->y.dims[axis] * s->taps[axis];
        taps *= s->taps[axis];
        kept.of[axis] = 0;
    }
    ocl_print(launch, "\n");
    ocl_view view = ocl_view_of(&s->y, kept, 0);
    ocl_define_index(launch, "KEPT", &view);
    ocl_define(launch, "TAPS", taps);
    return entries;
}

static ulna_status add_sampling(ocl_launch_list *list, const sampling *s) {
    bool keeps_rows = s->y.rank > 0 && s->taps[s->y.rank - 1] == 0;
    ocl_launch *launch;
    ULNA_TRY(ocl_add_flat_launch(list, &sample_kernel,
                                 keeps_rows ? ocl_lanes_for(ulna_shape_last(&s->y)) : 1,
                                 ulna_shape_count(&s->y), &launch));
    size_t entries = (size_t)ulna_max(define_axes(s, launch), 1);
    ocl_define_real(launch, "FILL", s->fill);
    ocl_add_operand(launch, "x", ocl_operand_of(list, list->step->x));
    ocl_store_with_epilogue(list, launch, "");

    tap *table = calloc(entries, sizeof *table);
    if (!table)
        return ulna_out_of_memory(list->error);
    fill_table(s, table);
    ulna_status status = ocl_add_table(launch, &list->step->backend->device, table,
                                       entries * sizeof *table, list->error);
    free(table);
    return status;
}

static void begin_sampling(const ocl_launch_list *list, sampling *s) {
    s->node = list->step->node;
    s->y = ocl_shape_of(list, s->node->outputs[0]);
    ocl_read_inputs(list, list->step->node, &s->inputs);
}

/* Pictures are often padded or resized as plain uint8. */
static bool takes(const ulna_node *node, const ulna_tensor *tensor) {
    (void)node;
    return ocl_is_real(tensor) || (ulna_tensor_is_plain(tensor) && tensor->type == ULNA_UINT8);
}

/* Padding */

static void find_padded(const sampling *s, int axis, int64_t output, tap *taps) {
    ulna_pad_mode mode = ((const ulna_pad_attrs *)s->node->attrs)->mode;
    ulna_pads pads = ulna_pads_of(s->inputs.at[1], s->y.rank);
    int64_t cropped = ulna_max(-pads.before[axis], 0);
    int64_t length = s->inputs.values[0].shape.dims[axis] - cropped + ulna_min(pads.after[axis], 0);
    int64_t position = output - ulna_max(pads.before[axis], 0);
    if (mode != ULNA_PAD_CONSTANT)
        position = ulna_pad_source(mode, position, length);
    *taps = (tap){position >= 0 && position < length ? (cl_int)(cropped + position) : -1, 1};
}

static ulna_status supports_pad(const ulna_node *node, ulna_error *reason) {
    if (node->inputs[2] && !node->inputs[2]->is_constant)
        return ocl_decline(reason, "the value to pad with is not constant");
    return ULNA_OK;
}

/* The runtime drops the data of a constant that no step lists. */
static ulna_status keep_fill(ocl_step *step, const ocl_compiler *compiler) {
    (void)compiler;
    double fill = 0;
    ulna_tensor_scalar(step->node->inputs[2], &fill);
    step->fill = (float)fill;
    return ULNA_OK;
}

static ulna_status launch_pad(ocl_launch_list *list) {
    sampling s = {.find_taps = find_padded, .fill = list->step->fill};
    begin_sampling(list, &s);
    ulna_pads pads = ulna_pads_of(s.inputs.at[1], s.y.rank);
    for (int axis = 0; axis < s.y.rank; axis++)
        s.taps[axis] = pads.before[axis] != 0 || pads.after[axis] != 0;
    return add_sampling(list, &s);
}

const ocl_rule ocl_pad_rule = {
    .kernel = "pad",
    .reads = 1,
    .takes = takes,
    .supports = supports_pad,
    .prepare = keep_fill,
    .add_launches = launch_pad,
};

/* Resizing */

static void find_resized(const sampling *s, int axis, int64_t output, tap *taps) {
    const ulna_resize_attrs *attrs = s->node->attrs;
    ulna_resize_axis along = ulna_resize_axis_of(attrs, s->inputs.at, &s->y, axis);
    if (attrs->mode == ULNA_RESIZE_NEAREST) {
        *taps = (tap){(cl_int)ulna_resize_nearest(attrs, &along, output), 1};
        return;
    }
    float last = (float)(along.input - 1);
    float source = fminf(fmaxf(ulna_resize_source(attrs, &along, output), 0), last);
    float below = floorf(source);
    taps[0] = (tap){(cl_int)ulna_min((int64_t)below, along.input - 1), 1 - (source - below)};
    taps[1] = (tap){(cl_int)ulna_min((int64_t)below + 1, along.input - 1), source - below};
}

static ulna_status supports_resize(const ulna_node *node, ulna_error *reason) {
    const ulna_resize_attrs *attrs = node->attrs;
    if (attrs->mode == ULNA_RESIZE_CUBIC || attrs->antialias ||
        attrs->coordinates == ULNA_COORDINATES_CROP)
        return ocl_decline(reason, "there is no kernel for cubic, antialiased or cropped resizing");
    return ULNA_OK;
}

static ulna_status launch_resize(ocl_launch_list *list) {
    sampling s = {.find_taps = find_resized};
    begin_sampling(list, &s);
    const ulna_resize_attrs *attrs = s.node->attrs;
    for (int axis = 0; axis < s.y.rank; axis++)
        if (!ulna_resize_axis_of(attrs, s.inputs.at, &s.y, axis).is_kept)
            s.taps[axis] = attrs->mode == ULNA_RESIZE_NEAREST ? 1 : 2;
    return add_sampling(list, &s);
}

const ocl_rule ocl_resize_rule = {
    .kernel = "resize",
    .reads = 1,
    .takes = takes,
    .supports = supports_resize,
    .add_launches = launch_resize,
};

#include "ops/window/resize.h"

#include "ops/support/copy.h"
#include "ops/support/number.h"
#include "ops/support/types.h"

enum {
    INPUT,
    SIZES,
    SCALES,
    REGION,
};

/* Positions are floats, and must fit an int64 when they are turned back into integers. */
#define MAX_LENGTH 0x1p56F

static float scale_of(const ulna_value *const *inputs, const ulna_shape *output, int axis) {
    if (inputs[SCALES])
        return (float)ulna_value_get(inputs[SCALES], axis);
    return (float)output->dims[axis] / (float)inputs[INPUT]->shape.dims[axis];
}

ulna_resize_axis ulna_resize_axis_of(const ulna_resize_attrs *attrs,
                                     const ulna_value *const *inputs, const ulna_shape *output,
                                     int axis) {
    ulna_resize_axis result = {.input = inputs[INPUT]->shape.dims[axis],
                               .output = output->dims[axis],
                               .scale = scale_of(inputs, output, axis),
                               .end = 1};
    if (attrs->coordinates == ULNA_COORDINATES_CROP && inputs[REGION]) {
        result.start = (float)ulna_value_get(inputs[REGION], axis);
        result.end = (float)ulna_value_get(inputs[REGION], output->rank + axis);
    }
    result.is_kept =
        result.input == result.output && result.scale == 1 && result.start == 0 && result.end == 1;
    return result;
}

/* position * inputs / outputs, which is position / scale, rounded as the attributes ask. */
static float scale_back(const ulna_resize_attrs *attrs, const ulna_resize_axis *axis,
                        float position) {
    if (attrs->multiply_by_step)
        return position * ((float)axis->input / (float)axis->output);
    return position / axis->scale;
}

float ulna_resize_source(const ulna_resize_attrs *attrs, const ulna_resize_axis *axis,
                         int64_t output) {
    float i = (float)output;
    float last_input = (float)(axis->input - 1);
    float last_output = (float)(axis->output - 1);
    if (axis->is_kept)
        return i;
    switch (attrs->coordinates) {
    case ULNA_COORDINATES_HALF_PIXEL:
        break;
    case ULNA_COORDINATES_ASYMMETRIC:
        return scale_back(attrs, axis, i);
    case ULNA_COORDINATES_ALIGN_CORNERS:
        if (axis->output == 1)
            return 0;
        return attrs->multiply_by_step ? i * (last_input / last_output)
                                       : i * last_input / last_output;
    case ULNA_COORDINATES_PYTORCH_HALF_PIXEL:
        if (axis->output == 1)
            return 0;
        break;
    case ULNA_COORDINATES_HALF_PIXEL_SYMMETRIC: {
        float kept_fraction = (float)axis->output / (axis->scale * (float)axis->input);
        float margin = (float)axis->input / 2 * (1 - kept_fraction);
        return margin + scale_back(attrs, axis, i + 0.5F) - 0.5F;
    }
    case ULNA_COORDINATES_PIXEL_CENTER:
        return scale_back(attrs, axis, i + 0.5F);
    case ULNA_COORDINATES_CROP:
        if (axis->output == 1)
            return (axis->start + axis->end) / 2 * last_input;
        return axis->start * last_input + i * (axis->end - axis->start) * last_input / last_output;
    }
    return scale_back(attrs, axis, i + 0.5F) - 0.5F;
}

/* No further than one pixel outside the input, and never NaN. */
static double bounded_source(const ulna_resize_attrs *attrs, const ulna_resize_axis *axis,
                             int64_t output) {
    return fmin(fmax(ulna_resize_source(attrs, axis, output), -1), (double)axis->input);
}

static double round_as(ulna_rounding rounding, double x) {
    switch (rounding) {
    case ULNA_ROUND_FLOOR:
        break;
    case ULNA_ROUND_CEIL:
        return ceil(x);
    case ULNA_ROUND_HALF_DOWN:
        return ceil(x - 0.5);
    case ULNA_ROUND_HALF_UP:
        return floor(x + 0.5);
    }
    return floor(x);
}

int64_t ulna_resize_nearest(const ulna_resize_attrs *attrs, const ulna_resize_axis *axis,
                            int64_t output) {
    if (axis->is_kept)
        return output;
    double nearest = round_as(attrs->rounding, bounded_source(attrs, axis, output));
    return ulna_clamp((int64_t)nearest, 0, axis->input - 1);
}

/* Antialiasing widens the filter by the factor that the axis shrinks by. */
static double filter_stretch(const ulna_resize_attrs *attrs, float scale, int64_t input) {
    return attrs->antialias && scale < 1 ? fmin(1.0 / scale, 2.0 * (double)input) : 1;
}

/* The taps on each side of a position. */
static int64_t filter_reach(const ulna_resize_attrs *attrs, double stretch) {
    return (int64_t)ceil(attrs->mode == ULNA_RESIZE_CUBIC ? 2 * stretch : stretch);
}

static double filter_weight(const ulna_resize_attrs *attrs, double distance) {
    double a = attrs->cubic_coefficient;
    if (attrs->mode == ULNA_RESIZE_LINEAR)
        return fmax(1 - distance, 0);
    if (distance <= 1)
        return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
    return distance < 2 ? a * (((distance - 5) * distance + 8) * distance - 4) : 0;
}

static ulna_status check_resize(const ulna_node *node, ulna_error *error) {
    const ulna_resize_attrs *attrs = node->attrs;
    if (!node->inputs[SIZES] && !node->inputs[SCALES])
        return ulna_refuse(error, "it needs sizes or scales");
    ULNA_TRY(ulna_check_finite(attrs->cubic_coefficient, "cubic_coefficient", error));
    if (attrs->multiply_by_step && node->inputs[SCALES])
        return ulna_refuse(error, "multiply_by_step is for sizes, not scales");
    return ulna_check_arithmetic(node, error);
}

static ulna_status scale_shape(ulna_call *call, ulna_shape *shape) {
    const ulna_value *scales = call->inputs[SCALES];
    for (int axis = 0; scales->data && axis < shape->rank; axis++) {
        float scale = (float)ulna_value_get(scales, axis);
        int64_t input = call->inputs[INPUT]->shape.dims[axis];
        if (!(scale > 0 && scale * (float)ulna_max(input, 1) < MAX_LENGTH))
            return ulna_refuse(call->error, "the scale %g is out of range", scale);
        if (!call->inputs[SIZES] && input != ULNA_UNKNOWN)
            shape->dims[axis] = scale == 1 ? input : (int64_t)(scale * (float)input);
    }
    return ULNA_OK;
}

static ulna_status reserve_taps(ulna_call *call) {
    const ulna_shape *input = &call->inputs[INPUT]->shape;
    const ulna_shape *output = &call->outputs[0]->shape;
    const ulna_value *scales = call->inputs[SCALES];
    if (!ulna_shape_is_known(input) || ulna_shape_count(output) <= 0 || (scales && !scales->data))
        return ULNA_OK;
    if (ulna_shape_count(input) == 0)
        return ulna_refuse(call->error, "the empty input %s cannot become %s",
                           ulna_shape_text(input).text, ulna_shape_text(output).text);
    for (int axis = 0; axis < input->rank; axis++) {
        if ((float)input->dims[axis] >= MAX_LENGTH)
            return ulna_refuse(call->error, "the input is too large");
        double stretch =
            filter_stretch(call->attrs, scale_of(call->inputs, output, axis), input->dims[axis]);
        ULNA_TRY(ulna_reserve_scratch(call, filter_reach(call->attrs, stretch),
                                      2 * sizeof(ulna_resize_tap)));
    }
    return ULNA_OK;
}

static ulna_status infer_resize(ulna_call *call) {
    int rank = call->inputs[INPUT]->shape.rank;
    ulna_shape shape = ulna_dynamic_shape(rank);
    ULNA_TRY(ulna_expect_count(call->inputs[SCALES], "the scales", rank, call->error));
    ULNA_TRY(ulna_expect_count(call->inputs[REGION], "the region", 2 * (int64_t)rank, call->error));
    if (call->inputs[SIZES]) {
        ulna_int_list sizes;
        ULNA_TRY(ulna_read_int_list(call->inputs[SIZES], "the sizes", rank, &sizes, call->error));
        for (int axis = 0; axis < rank && sizes.is_known; axis++) {
            int64_t size = sizes.at[axis];
            if (size < -1)
                return ulna_refuse(call->error, "a size cannot be %" PRId64, size);
            shape.dims[axis] = size == -1 ? call->inputs[INPUT]->shape.dims[axis] : size;
        }
    }
    if (call->inputs[SCALES])
        ULNA_TRY(scale_shape(call, &shape));
    call->outputs[0]->shape = shape;
    return reserve_taps(call);
}

ulna_resize_filter ulna_resize_filter_for(const ulna_resize_attrs *attrs, ulna_resize_axis axis,
                                          int64_t stride) {
    double stretch = filter_stretch(attrs, axis.scale, axis.input);
    return (ulna_resize_filter){axis, stride, stretch, .reach = filter_reach(attrs, stretch)};
}

void ulna_resize_place_filter(const ulna_resize_attrs *attrs, ulna_resize_filter *f,
                              int64_t output) {
    const ulna_resize_axis *axis = &f->axis;
    f->tap_count = 0;
    if (attrs->coordinates == ULNA_COORDINATES_CROP) {
        float source = ulna_resize_source(attrs, axis, output);
        if (!(source >= 0 && source <= (float)(axis->input - 1)))
            return;
    }
    if (axis->is_kept || attrs->mode == ULNA_RESIZE_NEAREST) {
        f->taps[f->tap_count++] =
            (ulna_resize_tap){ulna_resize_nearest(attrs, axis, output) * f->stride, 1};
        return;
    }
    double source = bounded_source(attrs, axis, output);
    int64_t below = (int64_t)floor(source);
    double total = 0;
    for (int64_t i = below - f->reach + 1; i <= below + f->reach; i++) {
        int64_t inside = ulna_clamp(i, 0, axis->input - 1);
        double weight = filter_weight(attrs, fabs((double)i - source) / f->stretch);
        if (weight == 0 || (attrs->exclude_outside && inside != i))
            continue;
        /* Taps beyond an edge join its own, so that no output reads more than the whole input. */
        if (f->tap_count == 0 || f->taps[f->tap_count - 1].offset != inside * f->stride)
            f->taps[f->tap_count++] = (ulna_resize_tap){inside * f->stride, 0};
        f->taps[f->tap_count - 1].weight += weight;
        total += weight;
    }
    for (int64_t i = 0; i < f->tap_count; i++)
        f->taps[i].weight /= total;
}

/* Recurses once for each of the `count` axes that are left. */
static double interpolate(const ulna_value *x, const ulna_resize_filter *filters, int count,
                          int64_t offset) {
    if (count == 0)
        return ulna_value_get(x, offset);
    double sum = 0;
    for (const ulna_resize_tap *t = filters->taps; t < filters->taps + filters->tap_count; t++)
        sum += t->weight * interpolate(x, filters + 1, count - 1, offset + t->offset);
    return sum;
}

static void write_output(const ulna_call *call, const ulna_resize_filter *filters, int64_t index) {
    const ulna_resize_attrs *attrs = call->attrs;
    const ulna_value *x = call->inputs[INPUT];
    const ulna_value *y = call->outputs[0];
    int64_t nearest = 0;
    for (int axis = 0; axis < y->shape.rank; axis++) {
        if (filters[axis].tap_count == 0) {
            ulna_value_set(y, index, attrs->extrapolation);
            return;
        }
        nearest += filters[axis].taps[0].offset;
    }
    if (attrs->mode == ULNA_RESIZE_NEAREST)
        ulna_copy_elements(y, index, x, nearest, 1);
    else
        ulna_value_set(y, index, interpolate(x, filters, y->shape.rank, 0));
}

static ulna_status run_resize(ulna_call *call) {
    const ulna_resize_attrs *attrs = call->attrs;
    ulna_walk outputs = {.shape = call->outputs[0]->shape};
    int rank = outputs.shape.rank;
    ulna_strides strides = ulna_dense_strides(&call->inputs[INPUT]->shape);
    ulna_resize_filter filters[ULNA_MAX_RANK] = {0};
    ulna_resize_tap *taps = call->scratch;
    for (int axis = 0; axis < rank; axis++) {
        ulna_resize_filter *f = &filters[axis];
        *f = ulna_resize_filter_for(attrs,
                                    ulna_resize_axis_of(attrs, call->inputs, &outputs.shape, axis),
                                    strides.of[axis]);
        f->taps = taps;
        taps += 2 * f->reach;
    }
    ULNA_FOR_EACH_POSITION (i, &outputs) {
        /* An axis has moved only if all those after it are back at their start. */
        for (int axis = rank - 1; axis >= 0; axis--) {
            ulna_resize_place_filter(attrs, &filters[axis], outputs.position[axis]);
            if (outputs.position[axis] != 0)
                break;
        }
        write_output(call, filters, i);
        if (attrs->mode != ULNA_RESIZE_NEAREST && ulna_is_interrupted(call->interruption))
            break;
    }
    return ULNA_OK;
}

static double count_resize(const ulna_call *call) {
    const ulna_resize_attrs *attrs = call->attrs;
    const ulna_shape *output = &call->outputs[0]->shape;
    double count = (double)ulna_shape_count(output);
    if (attrs->mode == ULNA_RESIZE_NEAREST)
        return count;
    for (int axis = 0; axis < output->rank; axis++) {
        int64_t input = call->inputs[INPUT]->shape.dims[axis];
        float scale = scale_of(call->inputs, output, axis);
        int64_t taps = 2 * filter_reach(attrs, filter_stretch(attrs, scale, input));
        bool may_move = scale != 1 || input != output->dims[axis] || call->inputs[REGION];
        count *= may_move ? (double)ulna_min(taps, input) : 1;
    }
    return 2 * count;
}

static const char *const mode_names[] = {"nearest", "linear", "cubic", NULL};
static const char *const coordinates_names[] = {
    "half_pixel",           "asymmetric",   "align_corners", "pytorch_half_pixel",
    "half_pixel_symmetric", "pixel_center", "crop",          NULL,
};
static const char *const rounding_names[] = {"floor", "ceil", "half_down", "half_up", NULL};

static const ulna_attr_info resize_attrs[] = {
    ULNA_ENUM_ATTR(ulna_resize_attrs, mode, mode_names),
    ULNA_ENUM_ATTR(ulna_resize_attrs, coordinates, coordinates_names),
    ULNA_ENUM_ATTR(ulna_resize_attrs, rounding, rounding_names),
    ULNA_FLOAT_ATTR(ulna_resize_attrs, cubic_coefficient),
    ULNA_BOOL_ATTR(ulna_resize_attrs, exclude_outside),
    ULNA_BOOL_ATTR(ulna_resize_attrs, antialias),
    ULNA_FLOAT_ATTR(ulna_resize_attrs, extrapolation),
    ULNA_BOOL_ATTR(ulna_resize_attrs, multiply_by_step),
    {0},
};

const ulna_op_def ulna_resize_op = {
    .op = ULNA_OP_RESIZE,
    .name = "resize",
    .min_inputs = 1,
    .max_inputs = 4,
    .min_outputs = 1,
    .max_outputs = 1,
    .shape_operands = 1U << SIZES | 1U << SCALES,
    .attrs = resize_attrs,
    .attrs_size = sizeof(ulna_resize_attrs),
    .check = check_resize,
    .infer = infer_resize,
    .run = run_resize,
    .operations = count_resize,
};

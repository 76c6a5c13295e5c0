#include "ops/sampling/roi_align.h"

#include "ops/support/number.h"
#include "ops/support/types.h"

enum {
    INPUT,
    BOXES,
    IMAGES,
    /* The most samples along one side of a bin. No box that lies in a real image needs more. */
    MAX_SAMPLES = 1 << 12,
};

static ulna_status check(const ulna_node *node, ulna_error *error) {
    const ulna_roi_align_attrs *attrs = node->attrs;
    if (attrs->size[0] < 1 || attrs->size[1] < 1)
        return ulna_refuse(error, "the output's size must be at least 1");
    if (attrs->samples < 0 || attrs->samples > MAX_SAMPLES)
        return ulna_refuse(error, "samples cannot be %d", attrs->samples);
    return ulna_check_arithmetic(node, error);
}

static ulna_status infer(ulna_call *call) {
    const ulna_roi_align_attrs *attrs = call->attrs;
    const ulna_value *x = call->inputs[INPUT], *boxes = call->inputs[BOXES];
    ULNA_TRY(ulna_expect_rank(x, "the input", 4, 4, call->error));
    if (!ulna_shape_compatible(&boxes->shape, &(ulna_shape){2, {ULNA_UNKNOWN, 4}}))
        return ulna_refuse(call->error, "the boxes are %s, not [N,4]",
                           ulna_shape_text(&boxes->shape).text);
    int64_t count = boxes->shape.dims[0], channels = x->shape.dims[3];
    ULNA_TRY(ulna_expect_count(call->inputs[IMAGES], "the images' indices", count, call->error));
    ULNA_TRY(ulna_expect_integers(call->inputs[IMAGES], "the images' indices", call->error));
    if (x->shape.dims[1] == 0 || x->shape.dims[2] == 0)
        return ulna_refuse(call->error, "the input %s has no pixels",
                           ulna_shape_text(&x->shape).text);
    call->outputs[0]->shape = (ulna_shape){4, {count, attrs->size[0], attrs->size[1], channels}};
    return ulna_reserve_scratch(call, channels, 2 * sizeof(double));
}

static ulna_status measure(const ulna_call *call, int64_t box, int axis, ulna_roi_side *s) {
    const ulna_roi_align_attrs *attrs = call->attrs;
    float offset = attrs->half_pixel ? 0.5F : 0;
    float start =
        (float)ulna_value_get(call->inputs[BOXES], 4 * box + 1 - axis) * attrs->scale - offset;
    float end =
        (float)ulna_value_get(call->inputs[BOXES], 4 * box + 3 - axis) * attrs->scale - offset;
    float bin =
        (attrs->half_pixel ? end - start : fmaxf(end - start, 1)) / (float)attrs->size[axis];
    float samples = attrs->samples > 0 ? (float)attrs->samples : fmaxf(ceilf(bin), 0);
    if (samples > MAX_SAMPLES)
        return ulna_refuse(call->error, "box %" PRId64 " is too large: it spans %g pixels", box,
                           end - start);
    *s = (ulna_roi_side){start, bin, (int64_t)samples, call->inputs[INPUT]->shape.dims[1 + axis]};
    return ULNA_OK;
}

ulna_status ulna_roi_of(const ulna_call *call, int64_t box, ulna_roi *roi) {
    int64_t batch = call->inputs[INPUT]->shape.dims[0];
    roi->image = ulna_integer_at(call->inputs[IMAGES], box);
    if (roi->image < 0 || roi->image >= batch)
        return ulna_refuse(call->error, "image %" PRId64 " is not in a batch of %" PRId64,
                           roi->image, batch);
    ULNA_TRY(measure(call, box, 0, &roi->sides[0]));
    return measure(call, box, 1, &roi->sides[1]);
}

ulna_roi_neighbours ulna_roi_neighbours_of(const ulna_roi_side *s, int64_t bin, int64_t sample) {
    double position =
        s->start + (float)bin * s->bin + ((float)sample + 0.5F) * s->bin / (float)s->samples;
    if (!(position >= -1 && position <= (double)s->length))
        return (ulna_roi_neighbours){0};
    position = ulna_real_clamp(position, 0, (double)(s->length - 1));
    int64_t low = (int64_t)position;
    double fraction = position - (double)low;
    return (ulna_roi_neighbours){{low, ulna_min(low + 1, s->length - 1)}, {1 - fraction, fraction}};
}

static void pool_bin(const ulna_call *call, int64_t image, const ulna_roi_side sides[2],
                     int64_t bin, int64_t first_output) {
    const ulna_roi_align_attrs *attrs = call->attrs;
    int64_t channels = call->inputs[INPUT]->shape.dims[3];
    int64_t samples = sides[0].samples * sides[1].samples;
    double *totals = call->scratch, *pixel = totals + channels;
    for (int64_t c = 0; c < channels; c++)
        totals[c] = attrs->largest && samples > 0 ? -INFINITY : 0;
    for (int64_t sample = 0; sample < samples && !ulna_is_interrupted(call->interruption);
         sample++) {
        ulna_roi_neighbours rows =
            ulna_roi_neighbours_of(&sides[0], bin / attrs->size[1], sample / sides[1].samples);
        ulna_roi_neighbours columns =
            ulna_roi_neighbours_of(&sides[1], bin % attrs->size[1], sample % sides[1].samples);
        for (int corner = 0; corner < 4; corner++) {
            int64_t row = image * sides[0].length + rows.pixels[corner / 2];
            int64_t source = row * sides[1].length + columns.pixels[corner % 2];
            double weight = rows.weights[corner / 2] * columns.weights[corner % 2];
            ulna_value_get_many(call->inputs[INPUT], source * channels, 1, channels, pixel);
            for (int64_t c = 0; c < channels; c++)
                totals[c] = attrs->largest ? ulna_real_max(totals[c], weight * pixel[c])
                                           : totals[c] + weight * pixel[c] / (double)samples;
        }
    }
    for (int64_t c = 0; c < channels; c++)
        ulna_value_set(call->outputs[0], first_output + c, totals[c]);
}

static ulna_status run(ulna_call *call) {
    const int64_t *dims = call->outputs[0]->shape.dims;
    int64_t bins = dims[1] * dims[2];
    for (int64_t box = 0; box < dims[0]; box++) {
        ulna_roi roi;
        ULNA_TRY(ulna_roi_of(call, box, &roi));
        for (int64_t bin = 0; bin < bins; bin++)
            pool_bin(call, roi.image, roi.sides, bin, (box * bins + bin) * dims[3]);
    }
    return ULNA_OK;
}

static const ulna_attr_info attr_list[] = {
    ULNA_INT_ATTR(ulna_roi_align_attrs, size),     ULNA_FLOAT_ATTR(ulna_roi_align_attrs, scale),
    ULNA_INT_ATTR(ulna_roi_align_attrs, samples),  ULNA_BOOL_ATTR(ulna_roi_align_attrs, half_pixel),
    ULNA_BOOL_ATTR(ulna_roi_align_attrs, largest), {0},
};

const ulna_op_def ulna_roi_align_op = {
    .op = ULNA_OP_ROI_ALIGN,
    .name = "roi_align",
    .min_inputs = 3,
    .max_inputs = 3,
    .min_outputs = 1,
    .max_outputs = 1,
    .flags = ULNA_OP_ON_IMAGES | ULNA_OP_HIDES_WORK,
    .attrs = attr_list,
    .attrs_size = sizeof(ulna_roi_align_attrs),
    .check = check,
    .infer = infer,
    .run = run,
};

/* READ_FRAME. It samples as OpenCV's cvtColor() and linear resize() do: a pixel takes the chroma of
 * its block, and pixels are blended by their centres. */
#include "ops/sampling/read_frame.h"

#include <math.h>

#include "ops/support/types.h"

/* Sides stay below this, so that positions fit in 32 bits. */
#define LONGEST_SIDE (1 << 24)

static const char *const format_names[] = {"packed", "nv12", "nv21", "i420", "yuyv", NULL};
static const char *const color_space_names[] = {"bt601", "bt709", "bt601_full", "bt709_full", NULL};
static const char *const fit_names[] = {"none", "stretch", "crop", "letterbox", NULL};

static bool is_planar(ulna_frame_format format) {
    return format != ULNA_FRAME_PACKED && format != ULNA_FRAME_YUYV;
}

/* The rows of pixels that a frame has room for. */
static int64_t rows_of(ulna_frame_format format, const ulna_shape *frames) {
    const int64_t rows = frames->dims[1];
    return is_planar(format) && rows != ULNA_UNKNOWN ? rows - ulna_divide_up(rows, 3) : rows;
}

ulna_rectangle ulna_fit_picture(ulna_fit fit, int32_t width, int32_t height, int32_t input_width,
                                int32_t input_height) {
    if ((fit != ULNA_FIT_CROP && fit != ULNA_FIT_LETTERBOX) || width < 1 || height < 1)
        return (ulna_rectangle){0, 0, input_width, input_height};
    const double scale = (fit == ULNA_FIT_CROP ? fmax : fmin)((double)input_width / width,
                                                              (double)input_height / height);
    const int64_t wide = ulna_max(llrint(width * scale), 1);
    const int64_t high = ulna_max(llrint(height * scale), 1);
    return (ulna_rectangle){(input_width - wide) / 2, (input_height - high) / 2, wide, high};
}

static void place_yuv_planes(ulna_frame_format format, const ulna_shape *frames,
                             ulna_pixel_plane *planes) {
    const int64_t stride = ulna_shape_span(frames, 2, frames->rank);
    const int64_t luma_size = rows_of(format, frames) * stride;
    if (format == ULNA_FRAME_YUYV) {
        planes[0] = (ulna_pixel_plane){0, stride, 2, 0, 0};
        planes[1] = (ulna_pixel_plane){1, stride, 4, 0, 1};
        planes[2] = (ulna_pixel_plane){3, stride, 4, 0, 1};
        return;
    }
    planes[0] = (ulna_pixel_plane){0, stride, 1, 0, 0};
    if (format == ULNA_FRAME_I420) {
        planes[1] = planes[2] = (ulna_pixel_plane){luma_size, stride / 2, 1, 1, 1};
        planes[2].offset += (frames->dims[1] * stride - luma_size) / 2;
    } else {
        planes[1] = planes[2] = (ulna_pixel_plane){luma_size, stride, 2, 1, 1};
        planes[format == ULNA_FRAME_NV12 ? 2 : 1].offset++;
    }
}

ulna_pixel_layout ulna_pixel_layout_of(const ulna_read_frame_attrs *attrs,
                                       const ulna_shape *frames) {
    ulna_pixel_layout layout = {
        .width = attrs->width ? attrs->width : frames->dims[2],
        .height = attrs->height ? attrs->height : rows_of(attrs->format, frames),
        .frame_size = ulna_shape_span(frames, 1, frames->rank),
        .plane_count = attrs->format == ULNA_FRAME_PACKED ? attrs->channel_count : 3,
    };
    if (attrs->format != ULNA_FRAME_PACKED)
        place_yuv_planes(attrs->format, frames, layout.planes);
    for (int i = 0; attrs->format == ULNA_FRAME_PACKED && i < layout.plane_count; i++)
        layout.planes[i] = (ulna_pixel_plane){attrs->sources[i], ulna_shape_span(frames, 2, 4),
                                              frames->dims[3], 0, 0};
    layout.region = attrs->fit == ULNA_FIT_NONE
                        ? (ulna_rectangle){0, 0, layout.width, layout.height}
                        : ulna_fit_picture(attrs->fit, (int32_t)layout.width,
                                           (int32_t)layout.height, attrs->size[1], attrs->size[0]);
    return layout;
}

static ulna_pixel_taps taps_at(int64_t position, int64_t scaled_length, int64_t length) {
    if (position < 0 || position >= scaled_length)
        return (ulna_pixel_taps){-1, -1, 0};
    const double centre = ((double)position + 0.5) * (double)length / (double)scaled_length - 0.5;
    const double source = fmin(fmax(centre, 0), (double)(length - 1));
    const int32_t first = (int32_t)source;
    return (ulna_pixel_taps){first, (int32_t)ulna_min(first + 1, length - 1),
                             (float)(source - first)};
}

ulna_pixel_taps ulna_pixel_row_taps(const ulna_pixel_layout *layout, int64_t row) {
    return taps_at(row - layout->region.top, layout->region.height, layout->height);
}

ulna_pixel_taps ulna_pixel_column_taps(const ulna_pixel_layout *layout, int64_t column) {
    return taps_at(column - layout->region.left, layout->region.width, layout->width);
}

ulna_pixel_channel ulna_pixel_channel_of(const ulna_read_frame_attrs *attrs, int channel) {
    ulna_pixel_channel c = {.gain = attrs->gains[channel], .offset = attrs->offsets[channel]};
    c.bar = c.gain * attrs->fill + c.offset;
    if (attrs->format == ULNA_FRAME_PACKED) {
        c.factors[channel] = 1;
        return c;
    }
    const bool is_709 = attrs->color_space == ULNA_BT709 || attrs->color_space == ULNA_BT709_FULL;
    const bool is_full = attrs->color_space >= ULNA_BT601_FULL;
    /* The shares of the three colours in luma. */
    const float red = is_709 ? 0.2126F : 0.299F, blue = is_709 ? 0.0722F : 0.114F;
    const float green = 1 - red - blue;
    const float from_u[] = {0, -blue / green, 1, 0}, from_v[] = {1, -red / green, 0, 0};
    const float chroma_scale = is_full ? 2 : 2 * 255.F / 224;
    c.factors[0] = is_full ? 1 : 255.F / 219;
    c.factors[1] = chroma_scale * (1 - blue) * from_u[attrs->sources[channel]];
    c.factors[2] = chroma_scale * (1 - red) * from_v[attrs->sources[channel]];
    c.bias = (is_full ? 0 : -16 * c.factors[0]) - 128 * (c.factors[1] + c.factors[2]);
    return c;
}

static ulna_status check(const ulna_node *node, ulna_error *error) {
    const ulna_read_frame_attrs *attrs = node->attrs;
    if (node->inputs[0]->type != ULNA_UINT8 || node->inputs[0]->quant.count > 0)
        return ulna_refuse(error, "frames must be plain uint8");
    if (attrs->channel_count < 1 || attrs->channel_count > ULNA_PIXEL_CHANNELS)
        return ulna_refuse(error, "channel_count cannot be %d", attrs->channel_count);
    for (int i = 0; i < attrs->channel_count; i++)
        if (attrs->sources[i] < 0 || attrs->sources[i] >= ULNA_PIXEL_CHANNELS)
            return ulna_refuse(error, "a frame has no channel %d", attrs->sources[i]);
    if (attrs->width < 0 || attrs->height < 0)
        return ulna_refuse(error, "the picture's size cannot be negative");
    for (int axis = 0; axis < 2 && attrs->fit != ULNA_FIT_NONE; axis++)
        if (attrs->size[axis] < 1 || attrs->size[axis] > LONGEST_SIDE)
            return ulna_refuse(error, "the result's size cannot be %d", attrs->size[axis]);
    ULNA_TRY(ulna_settle_converted(node->outputs[0], &(ulna_tensor){.type = ULNA_FLOAT32}, error));
    return ulna_check_not_complex(node, error);
}

static ulna_status check_side(int64_t room, int32_t stated, const char *what, ulna_error *error) {
    if (room != ULNA_UNKNOWN && (room < ulna_max(stated, 1) || room > LONGEST_SIDE))
        return ulna_refuse(error, "a frame has %" PRId64 " %s, but needs from %" PRId64 " to %d",
                           room, what, ulna_max(stated, 1), LONGEST_SIDE);
    return ULNA_OK;
}

static ulna_status check_frames(const ulna_read_frame_attrs *attrs, const ulna_shape *frames,
                                ulna_error *error) {
    const char *format = format_names[attrs->format];
    const int64_t columns = frames->dims[2], last = ulna_shape_last(frames);
    ULNA_TRY(check_side(rows_of(attrs->format, frames), attrs->height, "rows", error));
    ULNA_TRY(check_side(columns, attrs->width, "columns", error));
    if (is_planar(attrs->format) && frames->dims[1] % 3 == 1)
        return ulna_refuse(error, "%" PRId64 " rows are not the luma and chroma of a frame of %s",
                           frames->dims[1], format);
    if (attrs->format != ULNA_FRAME_PACKED && columns % 2 == 1)
        return ulna_refuse(error, "a row of %s has room for an even number of pixels, not %" PRId64,
                           format, columns);
    if (attrs->format == ULNA_FRAME_YUYV && !ulna_dims_agree(last, 2))
        return ulna_refuse(error, "a pixel of yuyv has 2 bytes, not %" PRId64, last);
    for (int i = 0; attrs->format == ULNA_FRAME_PACKED && i < attrs->channel_count; i++)
        if (last != ULNA_UNKNOWN && attrs->sources[i] >= last)
            return ulna_refuse(error, "the frames have no channel %d", attrs->sources[i]);
    return ULNA_OK;
}

static ulna_status infer(ulna_call *call) {
    const ulna_read_frame_attrs *attrs = call->attrs;
    const ulna_shape *frames = &call->inputs[0]->shape;
    const int rank = is_planar(attrs->format) ? 3 : 4;
    ULNA_TRY(ulna_expect_rank(call->inputs[0], "the batch of frames", rank, rank, call->error));
    ULNA_TRY(check_frames(attrs, frames, call->error));
    ulna_shape shape = {4, {frames->dims[0], attrs->size[0], attrs->size[1], attrs->channel_count}};
    if (attrs->fit == ULNA_FIT_NONE) {
        shape.dims[1] = attrs->height ? attrs->height : rows_of(attrs->format, frames);
        shape.dims[2] = attrs->width ? attrs->width : frames->dims[2];
    }
    call->outputs[0]->shape = shape;
    return ULNA_OK;
}

static double sample(const uint8_t *frame, const ulna_pixel_plane *plane, ulna_pixel_taps rows,
                     ulna_pixel_taps columns) {
    double sum = 0;
    for (int corner = 0; corner < 4; corner++) {
        const bool is_below = corner / 2, is_right = corner % 2;
        const int64_t row = (is_below ? rows.second : rows.first) >> plane->row_shift;
        const int64_t column = (is_right ? columns.second : columns.first) >> plane->column_shift;
        sum += (is_below ? rows.weight : 1.0 - rows.weight) *
               (is_right ? columns.weight : 1.0 - columns.weight) *
               frame[plane->offset + row * plane->row_stride + column * plane->column_stride];
    }
    return sum;
}

static double channel_at(const ulna_pixel_layout *layout, const ulna_pixel_channel *channel,
                         const uint8_t *frame, int64_t row, int64_t column) {
    const ulna_pixel_taps rows = ulna_pixel_row_taps(layout, row);
    const ulna_pixel_taps columns = ulna_pixel_column_taps(layout, column);
    if (rows.first < 0 || columns.first < 0)
        return channel->bar;
    double level = channel->bias;
    for (int i = 0; i < layout->plane_count; i++)
        level += channel->factors[i] * sample(frame, &layout->planes[i], rows, columns);
    return channel->gain * fmin(fmax(level, 0), 255) + channel->offset;
}

static ulna_status run(ulna_call *call) {
    const ulna_value *frames = call->inputs[0], *y = call->outputs[0];
    const ulna_pixel_layout layout = ulna_pixel_layout_of(call->attrs, &frames->shape);
    const int64_t height = y->shape.dims[1], width = y->shape.dims[2], depth = y->shape.dims[3];
    for (int c = 0; c < depth; c++) {
        const ulna_pixel_channel channel = ulna_pixel_channel_of(call->attrs, c);
        for (int64_t row = 0; row < y->shape.dims[0] * height; row++) {
            const uint8_t *frame = (const uint8_t *)frames->data + row / height * layout.frame_size;
            for (int64_t column = 0; column < width; column++)
                ulna_value_set(y, (row * width + column) * depth + c,
                               channel_at(&layout, &channel, frame, row % height, column));
        }
    }
    return ULNA_OK;
}

static const ulna_attr_info attr_list[] = {
    ULNA_ENUM_ATTR(ulna_read_frame_attrs, format, format_names),
    ULNA_ENUM_ATTR(ulna_read_frame_attrs, color_space, color_space_names),
    ULNA_ENUM_ATTR(ulna_read_frame_attrs, fit, fit_names),
    ULNA_INT_ATTR(ulna_read_frame_attrs, size),
    ULNA_INT_ATTR(ulna_read_frame_attrs, width),
    ULNA_INT_ATTR(ulna_read_frame_attrs, height),
    ULNA_INT_ATTR(ulna_read_frame_attrs, channel_count),
    ULNA_INT_ATTR(ulna_read_frame_attrs, sources),
    ULNA_FLOAT_ATTR(ulna_read_frame_attrs, gains),
    ULNA_FLOAT_ATTR(ulna_read_frame_attrs, offsets),
    ULNA_FLOAT_ATTR(ulna_read_frame_attrs, fill),
    {0},
};

const ulna_op_def ulna_read_frame_op = {
    .op = ULNA_OP_READ_FRAME,
    .name = "read_frame",
    .min_inputs = 1,
    .max_inputs = 1,
    .min_outputs = 1,
    .max_outputs = 1,
    .attrs = attr_list,
    .attrs_size = sizeof(ulna_read_frame_attrs),
    .check = check,
    .infer = infer,
    .run = run,
};

#include "backends/cpu/gemm/filters.h"

#include <stdlib.h>
#include <string.h>

#include "graph/element.h"
#include "graph/graph.h"
#include "graph/shape.h"

ulna_filters ulna_filters_of_conv(const ulna_node *node) {
    const ulna_conv_attrs *attrs = node->attrs;
    ulna_weight_axes axes = ulna_weight_axes_of(&node->inputs[1]->shape, attrs->weight_layout);
    ulna_filters filters = {
        .value = ulna_tensor_value(node->inputs[1]),
        .groups = ulna_max(attrs->groups, 1),
        .columns = axes.outputs,
        .column_stride = axes.output_stride,
        .channels = axes.inputs,
        .channel_stride = axes.input_stride,
    };
    memcpy(filters.sizes, axes.sizes, sizeof filters.sizes);
    memcpy(filters.tap_strides, axes.strides, sizeof filters.tap_strides);
    if (node->op == ULNA_OP_CONV) {
        filters.columns /= filters.groups;
        filters.group_stride = filters.columns * filters.column_stride;
    } else {
        filters.channels /= filters.groups;
        filters.group_stride = filters.channels * filters.channel_stride;
    }
    return filters;
}

ulna_filters ulna_filters_of_matrix(const ulna_value *value, int64_t depth, int64_t columns,
                                    bool is_transposed) {
    return (ulna_filters){
        .value = *value,
        .groups = 1,
        .columns = columns,
        .column_stride = is_transposed ? depth : 1,
        .sizes = {1, 1, 1},
        .channels = depth,
        .channel_stride = is_transposed ? 1 : columns,
    };
}

int64_t ulna_filters_locate(const ulna_filters *filters, int64_t filter, int64_t tap) {
    int64_t index = filters->first;
    if (filter >= filters->columns) {
        index += filter / filters->columns * filters->group_stride;
        filter %= filters->columns;
    }
    for (int axis = 2; tap > 0; tap /= filters->sizes[axis--])
        index += tap % filters->sizes[axis] * filters->tap_strides[axis];
    return index + filter * filters->column_stride;
}

/* The index of a filter's scale and zero point. */
static int64_t pair_of(const ulna_filters *filters, int64_t filter) {
    int64_t count = filters->value.quant.count;
    return filter < count ? filter : filter % count;
}

bool ulna_filters_can_be_centred(const ulna_filters *filters) {
    const ulna_value *value = &filters->value;
    const ulna_quant *quant = &value->quant;
    if (!ulna_type_is_integer(value->type) || ulna_type_bits(value->type) > 8 || quant->count == 0)
        return false;
    const int64_t lowest = ulna_type_min(value->type), highest = ulna_type_max(value->type);
    for (int64_t i = 0; i < quant->count; i++)
        if (quant->zero_points[i] < lowest || quant->zero_points[i] > highest)
            return false;
    if (quant->count == 1)
        return true;
    int64_t stride = ulna_shape_span(&value->shape, quant->axis + 1, value->shape.rank);
    return quant->block_size == 0 && stride == filters->column_stride &&
           (filters->columns > 1 || filters->group_stride == stride) &&
           (quant->count == filters->columns || quant->count == filters->columns * filters->groups);
}

float ulna_filters_scale(const ulna_filters *filters, int64_t filter) {
    return filters->value.quant.scales[pair_of(filters, filter)];
}

bool ulna_filters_share_zero_point(const ulna_filters *filters) {
    const ulna_quant *quant = &filters->value.quant;
    for (int64_t i = 1; i < quant->count; i++)
        if (quant->zero_points[i] != quant->zero_points[0])
            return false;
    return true;
}

bool ulna_filters_fit_int8(const ulna_filters *filters) {
    return ulna_type_bits(filters->value.type) < 8 ||
           (ulna_filters_int8_zero_point(filters) == 0 && ulna_filters_share_zero_point(filters));
}

int32_t ulna_filters_int8_zero_point(const ulna_filters *filters) {
    const ulna_value *value = &filters->value;
    return value->type == ULNA_INT8    ? value->quant.zero_points[0]
           : value->type == ULNA_UINT8 ? value->quant.zero_points[0] - 128
                                       : 0;
}

/* Copies elements that lie `stride` apart, as their own type if that is `type`. */
static void gather(const ulna_value *value, int64_t first, int64_t stride, int64_t count,
                   ulna_type type, int32_t zero_point, void *target) {
    const char *data = value->data;
    if (type != value->type && type == ULNA_FLOAT32) {
        double reals[ULNA_MAX_FILTER_READ];
        ulna_value_get_many(value, first, stride, count, reals);
        for (int64_t i = 0; i < count; i++)
            ((float *)target)[i] = (float)reals[i];
    } else if (type != value->type) {
        for (int64_t i = 0; i < count; i++)
            ((int8_t *)target)[i] =
                (int8_t)(ulna_value_get_integer(value, first + i * stride) - zero_point);
    } else if (type == ULNA_FLOAT32) {
        for (int64_t i = 0; i < count; i++)
            memcpy((char *)target + 4 * i, data + 4 * (first + i * stride), 4);
    } else if (type == ULNA_FLOAT16) {
        for (int64_t i = 0; i < count; i++)
            memcpy((char *)target + 2 * i, data + 2 * (first + i * stride), 2);
    } else {
        for (int64_t i = 0; i < count; i++)
            ((char *)target)[i] = data[first + i * stride];
    }
}

bool ulna_filters_are_contiguous(const ulna_filters *filters) {
    int64_t size = filters->channels;
    if (size > 1 && filters->channel_stride != 1)
        return false;
    for (int axis = 2; axis >= 0; size *= filters->sizes[axis--])
        if (filters->sizes[axis] > 1 && filters->tap_strides[axis] != size)
            return false;
    return true;
}

/* With an odd number of channels, any two weights may be paired. */
bool ulna_filters_have_small_pairs(const ulna_filters *filters) {
    const ulna_value *value = &filters->value;
    if (value->type != ULNA_INT8 || !ulna_filters_are_contiguous(filters))
        return false;
    const int8_t *codes = value->data;
    const int64_t count = ulna_shape_count(&value->shape), partner = filters->channels % 2 == 0;
    for (int64_t first = 0; first < count; first += ULNA_MAX_FILTER_READ) {
        int largest = 0;
        for (int64_t i = first; i < ulna_min(first + ULNA_MAX_FILTER_READ, count); i += 1 + partner)
            largest = (int)ulna_max(largest, abs(codes[i] + codes[i + partner]));
        if (largest > -INT8_MIN)
            return false;
    }
    return true;
}

void ulna_filters_read(const ulna_filters *filters, const ulna_pack_kernels *kernels,
                       int64_t filter, int64_t first, int64_t count, ulna_gemm_type gemm_type,
                       char *target) {
    const ulna_value *value = &filters->value;
    int32_t zero_point =
        filters->are_centred ? value->quant.zero_points[pair_of(filters, filter)] : 0;
    ulna_conversion conversion = {.type = ULNA_FLOAT32, .gemm_type = gemm_type};
    if (filters->are_centred)
        conversion.type = value->type == ULNA_UINT8 ? ULNA_UINT8 : ULNA_INT8;
    else if (value->type == ULNA_FLOAT16)
        conversion.type = ULNA_FLOAT16;
    if (conversion.type == value->type)
        conversion.zero_point =
            zero_point - (gemm_type == ULNA_GEMM_INT8 ? ulna_filters_int8_zero_point(filters) : 0);

    float gathered[ULNA_MAX_FILTER_READ];
    int64_t size = (int64_t)ulna_type_bits(conversion.type) / 8;
    ulna_pixel_copy copy = {(char *)gathered, 0, target, 0, 1, count};
    if (conversion.type == value->type && ulna_filters_are_contiguous(filters)) {
        copy.source =
            (char *)value->data + (ulna_filters_locate(filters, filter, 0) + first) * size;
    } else {
        int64_t tap = first / filters->channels, channel = first % filters->channels;
        for (int64_t done = 0, length; done < count; done += length, tap++, channel = 0) {
            length = ulna_min(count - done, filters->channels - channel);
            int64_t start =
                ulna_filters_locate(filters, filter, tap) + channel * filters->channel_stride;
            gather(value, start, filters->channel_stride, length, conversion.type, zero_point,
                   (char *)gathered + done * size);
        }
    }
    kernels->convert(&conversion, &copy);
}

ulna_bounds ulna_filters_weigh(const ulna_filters *filters, const ulna_pack_kernels *kernels,
                               int64_t filter) {
    ulna_bounds sums = {0, 0};
    float centred[ULNA_MAX_FILTER_READ];
    int64_t depth = ulna_filters_taps(filters) * filters->channels;
    for (int64_t first = 0; first < depth; first += ULNA_MAX_FILTER_READ) {
        int64_t count = ulna_min(depth - first, ULNA_MAX_FILTER_READ);
        ulna_filters_read(filters, kernels, filter, first, count, ULNA_GEMM_F32, (char *)centred);
        kernels->sum_by_sign(centred, count, &sums);
    }
    return sums;
}

#include "backends/cpu/gemm/input.h"

#include <string.h>

#include "backends/cpu/kernels/copy.h"

enum {
    GATHERED_ELEMENTS = 1024 /* at a time, in a buffer on the stack */
};

int ulna_padding_byte(const ulna_layer *layer, const ulna_dynamic_quant *range) {
    if (layer->conversion.gemm_type != ULNA_GEMM_INT8)
        return 0;
    return range ? range->zero_point - INT8_MIN + ULNA_LEFT_8BIT_MIN
                 : layer->zero_point + layer->conversion.zero_point;
}

/* Copies one channel into pixels of `channels` elements. */
static inline void gather_channel(const char *source, int64_t stride, int64_t pixels, char *target,
                                  int64_t channels, size_t size) {
#pragma GCC unroll 4
    for (int64_t i = 0; i < pixels; i++, source += stride, target += channels * (int64_t)size)
        memcpy(target, source, size);
}

/* For channels that are not contiguous. There are few of them: the planes of a channels-first
 * image, or the repeated channels of one depthwise panel. */
static void pack_scattered(const ulna_layer *layer, const ulna_operands *operands,
                           const ulna_input_part *part, const ulna_conversion *conversion,
                           ulna_pixel_copy copy) {
    float gathered[GATHERED_ELEMENTS];
    const char *pixels = copy.source;
    const int64_t stride = copy.source_stride, size = ulna_element_size(conversion->type);
    const int64_t batch = GATHERED_ELEMENTS / part->channels;
    copy.source = (const char *)gathered;
    copy.source_stride = part->channels * size;
    for (int64_t first = 0; first < part->pixels; first += batch) {
        copy.pixels = ulna_min(batch, part->pixels - first);
        const bool are_planes = part->repeats == 1 && stride == size;
        if (are_planes)
            layer->cpu->kernels.copy->transpose(
                (ulna_even_rows){gathered, copy.source_stride},
                (ulna_even_rows){(char *)pixels + first * size +
                                     part->channel * operands->channel_stride,
                                 operands->channel_stride},
                copy.pixels, part->channels, (int)size);
        for (int64_t c = 0; c < part->channels && !are_planes; c++) {
            const char *source = pixels + first * stride +
                                 (part->channel + c) / part->repeats * operands->channel_stride;
            char *target = (char *)gathered + c * size;
            if (size == 4)
                gather_channel(source, stride, copy.pixels, target, part->channels, 4);
            else if (size == 2)
                gather_channel(source, stride, copy.pixels, target, part->channels, 2);
            else
                gather_channel(source, stride, copy.pixels, target, part->channels, 1);
        }
        copy.target = part->target + first * part->target_stride;
        layer->kernels.pack->convert(conversion, &copy);
    }
}

void ulna_pack_input(const ulna_layer *layer, const ulna_operands *operands,
                     const ulna_input_part *part) {
    ulna_conversion conversion = layer->conversion;
    conversion.range = ulna_range_at(operands, part->image, part->pixel);
    if (operands->gates)
        conversion.gates = operands->gates + part->image * operands->gates_stride +
                           part->channel * ulna_element_size(conversion.type);
    if (conversion.type != layer->input->type) {
        const ulna_tensor *x = layer->input;
        conversion.lsbs_per_unit = 1 / x->quant.scales[0];
        conversion.bounds = ulna_epilogue_into(x->type, &x->quant).bounds;
        conversion.zero_point = ulna_padding_byte(layer, NULL);
    }
    ulna_pixel_copy copy = {
        .source = operands->input + part->image * operands->image_stride +
                  part->pixel * operands->input_stride,
        .source_stride = part->pixel_stride * operands->input_stride,
        .target = part->target,
        .target_stride = part->target_stride,
        .pixels = part->pixels,
        .channels = part->channels,
    };
    if (part->repeats > 1 || operands->channel_stride != ulna_element_size(conversion.type)) {
        pack_scattered(layer, operands, part, &conversion, copy);
        return;
    }
    copy.source += part->channel * operands->channel_stride;
    if (operands->range_stride == 0) {
        layer->kernels.pack->convert(&conversion, &copy);
        return;
    }
    copy.pixels = 1;
    for (int64_t i = 0; i < part->pixels; i++, conversion.range++) {
        layer->kernels.pack->convert(&conversion, &copy);
        copy.source += copy.source_stride;
        copy.target += copy.target_stride;
    }
}

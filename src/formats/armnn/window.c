/* Pooling, resizing, and the windows of convolutions. */
#include "formats/armnn/layer.h"

typedef struct axis_names {
    const char *size, *stride, *dilation, *pad_before, *pad_after;
} axis_names;

static const axis_names *names_of(int axis, int axes) {
    static const axis_names names[] = {
        {"poolDepth", "strideZ", "dilationZ", "padFront", "padBack"},
        {"poolHeight", "strideY", "dilationY", "padTop", "padBottom"},
        {"poolWidth", "strideX", "dilationX", "padLeft", "padRight"},
    };
    return &names[3 - axes + axis];
}

ulna_window ulna_armnn_read_window(const ulna_source_op *op, int axes) {
    ulna_window window = {0};
    for (int axis = 0; axis < axes; axis++) {
        const axis_names *names = names_of(axis, axes);
        window.strides[axis] = ulna_option_int(op, names->stride, 0);
        window.dilations[axis] = ulna_option_int(op, names->dilation, 1);
        window.pads_before[axis] = ulna_option_int(op, names->pad_before, 0);
        window.pads_after[axis] = ulna_option_int(op, names->pad_after, 0);
    }
    return window;
}

static void lower_pool(ulna_source_op *op) {
    static const ulna_pool_kind kinds[] = {ULNA_POOL_MAX, ULNA_POOL_AVERAGE, ULNA_POOL_L2};
    int axes = op->lowering->kind;
    ulna_pool_attrs attrs = {
        .kind = ULNA_ARMNN_CHOOSE(op, "poolType", kinds),
        .window = ulna_armnn_read_window(op, axes),
        .ceil_mode = ulna_armnn_choice(op, "outputShapeRounding", 0, 2),
        .count_padding = !ulna_armnn_choice(op, "paddingMethod", 0, 2),
    };
    /* Strides of zero ask for global pooling. */
    const int32_t *strides = attrs.window.strides;
    bool is_global = strides[0] == 0 && strides[1] == 0 && strides[2] == 0;
    int first = ulna_armnn_is_channels_first(op, "dataLayout", ULNA_ARMNN_NHWC) ? 2 : 1;
    for (int axis = 0; axis < axes; axis++) {
        int32_t stated = ulna_option_int(op, names_of(axis, axes)->size, 0);
        int64_t size =
            is_global ? ulna_lowering_static_dim(op, op->inputs[0], first + axis) : stated;
        attrs.size[axis] = (int32_t)ulna_min(size, INT32_MAX);
    }
    ULNA_ARMNN_BUILD_ON_IMAGE(op, ULNA_ARMNN_NHWC, ULNA_OP_POOL, &attrs, op->inputs[0]);
}

static void lower_resize(ulna_source_op *op) {
    bool is_linear = ulna_armnn_choice(op, "method", op->lowering->kind == ULNA_RESIZE_LINEAR, 2);
    ulna_resize_attrs attrs =
        ulna_lowering_resize_attrs(op, is_linear ? ULNA_RESIZE_LINEAR : ULNA_RESIZE_NEAREST,
                                   ulna_option_bool(op, "alignCorners", false),
                                   ulna_option_bool(op, "halfPixelCenters", false));
    ulna_tensor *sizes = ULNA_INTEGERS(op->b, -1, ulna_option_int(op, "targetHeight", 0),
                                       ulna_option_int(op, "targetWidth", 0), -1);
    ULNA_ARMNN_BUILD_ON_IMAGE(op, ULNA_ARMNN_NHWC, ULNA_OP_RESIZE, &attrs, op->inputs[0], sizes);
}

/* clang-format off */
const ulna_lowering ulna_armnn_window_lowerings[] = {
    ULNA_LOWERING(Pooling2d, 1, 1, lower_pool, 2),
    ULNA_LOWERING(Pooling3d, 1, 1, lower_pool, 3),
    ULNA_LOWERING(Resize, 1, 1, lower_resize, ULNA_RESIZE_NEAREST),
    ULNA_LOWERING(ResizeBilinear, 1, 1, lower_resize, ULNA_RESIZE_LINEAR),
    {0},
};
/* clang-format on */

/* Depthwise convolution. A thread computes PIXELS neighbours in a row, which share their inputs.
 * With dilation, PIXELS is 1. */

KERNEL(depthwise) {
    DECLARE_JOB(j);
    uint i = get_global_id(0) * LANES;
    if (i >= COUNT)
        return;
    int3 runs = (int3)((OUTPUT.x + PIXELS - 1) / PIXELS, OUTPUT.yz);
    int channel = i % CHANNELS, image = i / CHANNELS / volume_of(runs);
    int3 first = position_of(i / CHANNELS, runs) * (int3)(PIXELS, 1, 1);

    floatn sums[PIXELS] = {0};
#pragma unroll UNROLL
    for (int line = 0; line < SIZE.y * SIZE.z; line++) {
        int3 tap = position_of(line * SIZE.x, SIZE);
#pragma unroll UNROLL
        for (tap.x = 0; tap.x < (PIXELS - 1) * STRIDE.x + SIZE.x; tap.x++) {
            int3 source = first * STRIDE - PAD + tap * DILATION;
            int offset =
                pixel_at(image, source, INPUT) * (CHANNELS / MULTIPLIER) + channel / MULTIPLIER;
            floatn x = load_or(j.x, offset, is_inside(source, INPUT), 0);
            FOR_UNROLLED (p, PIXELS) {
                int column = tap.x - p * STRIDE.x;
                if (column >= 0 && column < SIZE.x)
                    sums[p] += x * load(j.w, (line * SIZE.x + column) * W_STRIDE + channel);
            }
        }
    }
    floatn scale = 1, bias = load(j.bias, channel);
#ifdef HAS_scales
    scale = load(j.scales, channel);
#endif
    FOR_UNROLLED (p, PIXELS)
        if (first.x + p < OUTPUT.x)
            store_result(j, (pixel_at(image, first, OUTPUT) + p) * CHANNELS + channel,
                         sums[p] * scale + bias);
}

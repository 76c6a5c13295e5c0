/* A convolution of plain int32, whose weights are [group][tap][channel][column]. */

KERNEL(integer_conv) {
    DECLARE_JOB(j);
    const uint i = get_global_id(0);
    if (i >= COUNT)
        return;
    const int output = i % (GROUPS * COLUMNS), pixel = i / (GROUPS * COLUMNS);
    const int group = output / COLUMNS, image = pixel / volume_of(OUTPUT);
    const int3 corner = position_of(pixel, OUTPUT) * STRIDE - PAD;
    uint sum = 0;
#ifdef HAS_bias
    sum = AT(uint, j.bias, output);
#endif
    for (int tap = 0; tap < volume_of(SIZE); tap++) {
        const int3 source = corner + position_of(tap, SIZE) * DILATION;
        if (!is_inside(source, INPUT))
            continue;
        const int x = (pixel_at(image, source, INPUT) * GROUPS + group) * CHANNELS;
        const int w = (group * volume_of(SIZE) + tap) * CHANNELS * COLUMNS + output % COLUMNS;
#pragma unroll 8
        for (int c = 0; c < CHANNELS; c++)
            sum += AT(uint, j.x, x + c) * AT(uint, j.w, w + c * COLUMNS);
    }
    AT(uint, j.y, i) = sum;
}

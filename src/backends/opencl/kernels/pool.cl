/* Pooling. The divisor counts the taps in COUNTED, which begins COUNTED_PAD before the image. */

enum {
    MAXIMUM,
    AVERAGE,
    L2,
};

KERNEL(pool) {
    DECLARE_JOB(j);
    uint i = get_global_id(0) * LANES;
    if (i >= COUNT)
        return;
    int channel = i % CHANNELS, image = i / CHANNELS / volume_of(OUTPUT);
    int3 corner = position_of(i / CHANNELS, OUTPUT) * STRIDE - PAD;

    const float nothing = KIND == MAXIMUM ? -INFINITY : 0;
    floatn total = nothing;
    int taps = 0;
#pragma unroll UNROLL
    for (int tap = 0; tap < volume_of(SIZE); tap++) {
        int3 source = corner + position_of(tap, SIZE) * DILATION;
        floatn x = load_or(j.x, pixel_at(image, source, INPUT) * CHANNELS + channel,
                           is_inside(source, INPUT), nothing);
        if (IS_CENTRED)
            x = rint(x * j.x.inverse_scale);
        total = KIND == MAXIMUM ? op_max(total, x) : total + (KIND == L2 ? x * x : x);
        taps += is_inside(source + COUNTED_PAD, COUNTED);
    }
    if (KIND != MAXIMUM)
        total /= (float)max(taps, 1);
    if (IS_CENTRED)
        total = rint(total) * j.x.scale;
    store_result(j, i, KIND == L2 ? sqrt(total) : total);
}

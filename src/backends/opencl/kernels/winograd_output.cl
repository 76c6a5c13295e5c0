/* The output transform of Winograd's F(4x4, 3x3): one element of each of the 36 GEMMs' results
 * becomes 4x4 pixels of a channel. */

INLINE void transform_output(float *m, int stride) {
    float near_sum = m[stride] + m[2 * stride], near_difference = m[stride] - m[2 * stride];
    float far_sum = m[3 * stride] + m[4 * stride], far_difference = m[3 * stride] - m[4 * stride];
    m[0] += near_sum + far_sum;
    m[stride] = near_difference + 2 * far_difference;
    m[2 * stride] = near_sum + 4 * far_sum;
    m[3 * stride] = near_difference + 8 * far_difference + m[5 * stride];
}

/* Along an axis, points 0 and 5 are multiples of the outer taps, and the middle tap is all that
 * points 1 and 2 differ by. */
INLINE float3 recover_line(float first, float second, float third, float last) {
    return (float3)(4 * first, 3 * (third - second), last);
}

INLINE float3 recover_row(job j, int offset, int row) {
    int stride = INPUT_CHANNELS * W_STRIDE, first = offset + 6 * row * stride;
    return recover_line(load(j.w, first), load(j.w, first + stride), load(j.w, first + 2 * stride),
                        load(j.w, first + 5 * stride));
}

/* One result from its own window, with taps that are recovered from the transformed ones. */
INLINE float convolve_directly(job j, int image, int3 target, int column) {
    float sum = 0;
    for (int channel = 0; channel < INPUT_CHANNELS; channel++) {
        int offset = channel * W_STRIDE + column;
        float3 taps[3] = {4 * recover_row(j, offset, 0),
                          3 * (recover_row(j, offset, 2) - recover_row(j, offset, 1)),
                          recover_row(j, offset, 5)};
        /* An infinite input would tell a zero tap from rounding noise, which only the centre tap
         * comes back with. */
        float3 sizes = fabs(taps[0]) + fabs(taps[1]) + fabs(taps[2]);
        if (fabs(taps[1].y) <= (sizes.x + sizes.y + sizes.z) * FLT_EPSILON)
            taps[1].y = 0;
        FOR_UNROLLED (n, 9) {
            int3 source = target - PAD + (int3)(n % 3, n / 3, 0);
            sum += lane_of(taps[n / 3].xyzz, n % 3) *
                   load_or(j.input, pixel_at(image, source, INPUT) * INPUT_CHANNELS + channel,
                           is_inside(source, INPUT), 0);
        }
    }
    return sum;
}

KERNEL(winograd_output) {
    DECLARE_JOB(j);
    uint i = get_global_id(0);
    if (i >= COUNT)
        return;
    int channel = i % CHANNELS, image = i / CHANNELS / volume_of(TILES);
    int3 corner = position_of(i / CHANNELS, TILES) * 4;
    float m[36], squares = 0, bias = load(j.bias, channel);
    FOR_UNROLLED (n, 36) {
        m[n] = load(j.x, n * COUNT + i);
        squares += m[n] * m[n];
    }
    FOR_UNROLLED (n, 6)
        transform_output(m + n, 6);
    FOR_UNROLLED (n, 4)
        transform_output(m + 6 * n, 1);
    /* One NaN, infinity or huge input spoils the whole tile. No ordinary square overflows. */
    if (!isfinite(squares)) {
#pragma unroll 1
        for (int n = 0; n < 16; n++) {
            int3 target = corner + (int3)(n % 4, n / 4, 0);
            if (is_inside(target, OUTPUT))
                store_result(j, pixel_at(image, target, OUTPUT) * CHANNELS + channel,
                             convolve_directly(j, image, target, channel) + bias);
        }
        return;
    }
    FOR_UNROLLED (n, 16) {
        int3 target = corner + (int3)(n % 4, n / 4, 0);
        if (is_inside(target, OUTPUT))
            store_result(j, pixel_at(image, target, OUTPUT) * CHANNELS + channel,
                         m[n / 4 * 6 + n % 4] + bias);
    }
}

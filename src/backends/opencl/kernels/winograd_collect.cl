/* The last part of Winograd's F(4x4, 3x3): one element of each of the 36 products becomes 4x4
 * pixels of a channel. */

INLINE void collect(float *m, int stride) {
    float near_sum = m[stride] + m[2 * stride], near_difference = m[stride] - m[2 * stride];
    float far_sum = m[3 * stride] + m[4 * stride], far_difference = m[3 * stride] - m[4 * stride];
    m[0] += near_sum + far_sum;
    m[stride] = near_difference + 2 * far_difference;
    m[2 * stride] = near_sum + 4 * far_sum;
    m[3 * stride] = near_difference + 8 * far_difference + m[5 * stride];
}

KERNEL(winograd_collect) {
    OPEN_JOB(j);
    uint i = get_global_id(0);
    if (i >= COUNT)
        return;
    int channel = i % CHANNELS, image = i / CHANNELS / volume_of(TILES);
    int3 corner = position_of(i / CHANNELS, TILES) * 4;
    float m[36], bias = load(j.bias, channel);
    FOR_UNROLLED (n, 36)
        m[n] = load(j.x, n * COUNT + i);
    FOR_UNROLLED (n, 6)
        collect(m + n, 6);
    FOR_UNROLLED (n, 4)
        collect(m + 6 * n, 1);
    FOR_UNROLLED (n, 16) {
        int3 target = corner + (int3)(n % 4, n / 4, 0);
        if (is_inside(target, OUTPUT))
            finish(j, pixel_at(image, target, OUTPUT) * CHANNELS + channel,
                   m[n / 4 * 6 + n % 4] + bias);
    }
}

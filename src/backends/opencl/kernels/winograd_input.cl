/* The input transform of Winograd's F(4x4, 3x3): 6x6 pixels of a channel become one element in each
 * of 36 matrices of [tile][channel]. */

INLINE void transform_input(float *d, int stride) {
    float d0 = d[0], d1 = d[stride], d2 = d[2 * stride], d3 = d[3 * stride], d4 = d[4 * stride];
    d[0] = 4 * d0 - 5 * d2 + d4;
    d[stride] = (d4 - 4 * d2) + (d3 - 4 * d1);
    d[2 * stride] = (d4 - 4 * d2) - (d3 - 4 * d1);
    d[3 * stride] = (d4 - d2) + 2 * (d3 - d1);
    d[4 * stride] = (d4 - d2) - 2 * (d3 - d1);
    d[5 * stride] += 4 * d1 - 5 * d3;
}

KERNEL(winograd_input) {
    DECLARE_JOB(j);
    uint i = get_global_id(0);
    if (i >= COUNT)
        return;
    int channel = i % CHANNELS, image = i / CHANNELS / volume_of(TILES);
    int3 corner = position_of(i / CHANNELS, TILES) * 4 - PAD;
    float d[36];
    FOR_UNROLLED (n, 36) {
        int3 source = corner + (int3)(n % 6, n / 6, 0);
        d[n] = load_or(j.x, pixel_at(image, source, INPUT) * CHANNELS + channel,
                       is_inside(source, INPUT), 0);
    }
    FOR_UNROLLED (n, 6)
        transform_input(d + n, 6);
    FOR_UNROLLED (n, 6)
        transform_input(d + 6 * n, 1);
    FOR_UNROLLED (n, 36)
        store(j.y, n * COUNT + i, d[n]);
}

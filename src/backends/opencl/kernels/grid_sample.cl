/* GRID_SAMPLE of pictures, at the nearest pixel or between four. It follows
 * ops/sampling/grid_sample.c. */

/* As in ulna_grid_coordinates and ulna_grid_border. */
enum {
    EDGES,
    CORNERS,
    PIXELS,
};
enum {
    ZEROS,
    EDGE,
    REFLECT,
};

/* Each operation is rounded by itself, since that decides what is a tie. */
INLINE float to_pixels(float coordinate, float length) {
#pragma OPENCL FP_CONTRACT OFF
    const float shifted = coordinate + 1, stretched = shifted * length;
    return COORDINATES == PIXELS    ? coordinate
           : COORDINATES == CORNERS ? shifted / 2 * (length - 1)
                                    : (stretched - 1) / 2;
}

INLINE float bring_inside(float position, float length) {
    if (BORDER == ZEROS || (position >= 0 && position <= length - 1))
        return position;
    const float margin = COORDINATES == EDGES ? 0.5f : 0, span = length - 1 + 2 * margin;
    if (BORDER == REFLECT && span > 0)
        position = span - fabs(fmod(fabs(position + margin), 2 * span) - span) - margin;
    position = position > 0 ? position : 0; /* also for a NaN */
    return position < length - 1 ? position : length - 1;
}

/* Gives one of an axis' taps: its pixel, which is negative if there is none, and its weight. */
INLINE float2 tap_of(float coordinate, float length, int tap) {
    const float stated = to_pixels(coordinate, length);
    const float position = bring_inside(IS_NEAREST ? rint(stated) : stated, length);
    const float near = floor(position) + tap, pixel = bring_inside(near, length);
    return (float2)(pixel >= 0 && pixel < length ? pixel : -1,
                    IS_NEAREST ? 1 : 1 - fabs(position - near));
}

KERNEL(grid_sample) {
    DECLARE_JOB(j);
    const int i = get_global_id(0) * LANES, point = i / CHANNELS;
    if (i >= COUNT)
        return;
    const float across = load1(j.grid, 2 * point), down = load1(j.grid, 2 * point + 1);
    floatn sum = 0;
    FOR_UNROLLED (corner, IS_NEAREST ? 1 : 4) {
        const float2 column = tap_of(across, WIDTH, corner % 2),
                     row = tap_of(down, HEIGHT, corner / 2);
        if (column.x < 0 || row.x < 0)
            continue;
        const int pixel = (point / POINTS * HEIGHT + (int)row.x) * WIDTH + (int)column.x;
        sum += row.y * column.y * load(j.x, pixel * CHANNELS + i % CHANNELS);
    }
    store_result(j, i, sum);
}

/* READ_FRAME, with a thread for each pixel of the result. The table has the taps of each row and
 * then of each column: two positions in the picture, which are negative in a bar, and a weight. */

INLINE float sample_plane(tensor x, int offset, int row_stride, int column_stride, int row_shift,
                          int column_shift, int4 rows, int4 columns) {
    int2 starts = offset + (rows.xy >> row_shift) * row_stride;
    int2 steps = (columns.xy >> column_shift) * column_stride;
    float2 upper = (float2)(AT(uchar, x, starts.x + steps.x), AT(uchar, x, starts.x + steps.y));
    float2 lower = (float2)(AT(uchar, x, starts.y + steps.x), AT(uchar, x, starts.y + steps.y));
    float2 blend = upper + as_float(rows.z) * (lower - upper);
    return blend.x + as_float(columns.z) * (blend.y - blend.x);
}

KERNEL(read_frame) {
    DECLARE_JOB(j);
    int i = get_global_id(0);
    if (i >= COUNT)
        return;
    int4 rows = AT(int4, j.table, i / WIDTH % HEIGHT);
    int4 columns = AT(int4, j.table, HEIGHT + i % WIDTH);
    bool is_bar = rows.x < 0 || columns.x < 0;
    int frame = i / WIDTH / HEIGHT * FRAME_SIZE;
    float4 planes = 0;
#define TAKE_PLANE(lane, offset, row_stride, column_stride, row_shift, column_shift)               \
    planes.lane = sample_plane(j.x, frame + offset, row_stride, column_stride, row_shift,          \
                               column_shift, rows, columns);
    if (!is_bar) {
        PLANES(TAKE_PLANE)
    }
    /* The channels follow the taps, as two float4s each: see ulna_pixel_channel. */
    FOR_UNROLLED (k, DEPTH) {
        float4 factors = AT(float4, j.table, HEIGHT + WIDTH + 2 * k);
        float4 rest = AT(float4, j.table, HEIGHT + WIDTH + 2 * k + 1);
        float level = clamp(rest.x + dot(factors, planes), 0.0f, 255.0f);
        store_result(j, i * DEPTH + k, is_bar ? rest.w : rest.y * level + rest.z);
    }
}

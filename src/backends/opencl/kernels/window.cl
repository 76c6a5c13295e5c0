/* Positions in images, as (column, row, plane). A kernel that slides a window is given the INPUT's
 * and the OUTPUT's extents, and the window's SIZE, STRIDE, DILATION and PAD, in that form. */

INLINE int volume_of(int3 extent) {
    return extent.x * extent.y * extent.z;
}

INLINE int offset_of(int3 position, int3 strides) {
    return position.x * strides.x + position.y * strides.y + position.z * strides.z;
}

/* These two count pixels through a batch of images. */

INLINE int3 position_of(uint pixel, int3 extent) {
    return (int3)(pixel % extent.x, pixel / extent.x % extent.y,
                  pixel / extent.x / extent.y % extent.z);
}

INLINE int pixel_at(int image, int3 position, int3 extent) {
    return ((image * extent.z + position.z) * extent.y + position.y) * extent.x + position.x;
}

INLINE bool is_inside(int3 position, int3 extent) {
    return all(as_uint3(position) < as_uint3(extent));
}

/* Padding loads the first element and drops it, because a load behind a branch would have to wait
 * for the loads before it. */
INLINE floatn load_or(tensor t, int i, bool is_there, float padding) {
    floatn v = load(t, is_there ? i : 0);
    return is_there ? v : (floatn)padding;
}

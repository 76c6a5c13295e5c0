/* Copies a byte for each thread. It is a program by itself: see driver/copies.h. */
kernel void copy(global uchar *target, ulong target_offset, global const uchar *source,
                 ulong source_offset) {
    size_t i = get_global_id(0);
    target[target_offset + i] = source[source_offset + i];
}

/* Sets that have no masks move a part of a vector in pieces. These take the last 4, 2 and 1 of
 * `size` bytes: those that follow the whole pieces of 8. */
#ifndef ULNA_CPU_KERNELS_VECTOR_PIECES_H
#define ULNA_CPU_KERNELS_VECTOR_PIECES_H

INLINE uint64_t load_last_pieces(const void *source, int size) {
    uint64_t tail = 0;
    UNROLLED
    for (int piece = 1; piece <= 4; piece *= 2) {
        if (size & piece) {
            uint32_t bits = 0;
            memcpy(&bits, (const char *)source + (size & -2 * piece), (size_t)piece);
            tail = tail << 8 * piece | bits;
        }
    }
    return tail;
}

INLINE void store_last_pieces(void *target, uint64_t tail, int size) {
    char *bytes = (char *)target + (size & -8);
    UNROLLED
    for (int piece = 4; piece >= 1; piece /= 2) {
        if (size & piece) {
            memcpy(bytes, &tail, (size_t)piece);
            tail >>= 8 * piece;
            bytes += piece;
        }
    }
}

#endif

/* Rotary embeddings. The tables have WIDTH entries in a row. A pair's elements are DISTANCE apart.
 */

#ifdef HAS_cos
/* Element `d` of the row of x that begins at `start`, turned by the row of the tables at `angles`.
 */
INLINE float load_turned(job j, tensor x, int start, int angles, int d) {
    const float own = load1(x, start + d);
    if (d >= WIDTH)
        return own;
    const float partner =
        d / DISTANCE % 2 ? load1(x, start + d - DISTANCE) : -load1(x, start + d + DISTANCE);
    return own * load1(j.cos, angles + d) + partner * load1(j.sin, angles + d);
}
#else
#define load_turned(j, x, start, angles, d) load1(x, start + d)
#endif

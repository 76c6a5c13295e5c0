/* Plain integers of any type but uint64, as longs. Arithmetic wraps around. */

INLINE long load_integer(tensor t, int i) {
    if (IS(t, FLOAT32) || IS(t, FLOAT16)) {
        const float real = load1(t, i);
        return isnan(real) ? 0 : convert_long_sat(real);
    }
    return IS(t, INT64)    ? AT(long, t, i)
           : IS(t, INT32)  ? (long)AT(int, t, i)
           : IS(t, UINT32) ? (long)AT(uint, t, i)
                           : (long)load1(t, i);
}

INLINE void store_integer(tensor t, int i, long v) {
    if (IS(t, INT64))
        AT(long, t, i) = v;
    else if (IS(t, INT32) || IS(t, UINT32))
        AT(uint, t, i) = (uint)v;
    else if (IS(t, INT16) || IS(t, UINT16))
        AT(ushort, t, i) = (ushort)v;
    else if (IS(t, INT8) || IS(t, UINT8))
        AT(uchar, t, i) = (uchar)v;
    else
        store(t, i, (float)v);
}

#define WRAPPED(a, sign, b) as_long(as_ulong(a) sign as_ulong(b))

/* The divisor is never 0. */
INLINE long divide(long a, long b, bool floors) {
    if (b == -1)
        return WRAPPED(0L, -, a);
    return a / b - (floors && a % b != 0 && (a < 0) != (b < 0));
}

#define exact_abs(x) as_long(abs(x))
#define exact_neg(x) WRAPPED(0L, -, x)
#define exact_sign(x) ((x > 0) - (x < 0))
#define exact_square(x) exact_mul(x, x)
#define exact_not(x) (~x)

#define exact_add(a, b) WRAPPED(a, +, b)
#define exact_sub(a, b) WRAPPED(a, -, b)
#define exact_mul(a, b) WRAPPED(a, *, b)
#define exact_div(a, b) divide(a, b, false)
#define exact_floor_div(a, b) divide(a, b, true)
#define exact_rem(a, b) exact_sub(a, exact_mul(divide(a, b, false), b))
#define exact_mod(a, b) exact_sub(a, exact_mul(divide(a, b, true), b))
#define exact_min(a, b) min(a, b)
#define exact_max(a, b) max(a, b)
#define exact_and(a, b) (a & b)
#define exact_or(a, b) (a | b)
#define exact_xor(a, b) (a ^ b)
#define exact_shift_left(a, b) (as_ulong(b) < 64 ? WRAPPED(a, <<, b) : 0)
#define exact_shift_right(a, b) (a >> min(as_ulong(b), 63UL))
#define exact_equal(a, b) (a == b)
#define exact_not_equal(a, b) (a != b)
#define exact_less(a, b) (a < b)
#define exact_less_equal(a, b) (a <= b)
#define exact_greater(a, b) (a > b)
#define exact_greater_equal(a, b) (a >= b)

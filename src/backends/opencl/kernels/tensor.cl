/* What every program begins with: operands, and reading and writing them as floats.
 *
 * The host defines each operand's type, so all choices between types fold away. Any other name in
 * capitals is either a literal or one of the launch's numbers, which it finds through the job `j`.
 */

#define INLINE static inline __attribute__((always_inline))
#define DIVIDE_UP(a, b) (((a) + (b)-1) / (b))
#define FOR_UNROLLED(i, count) _Pragma("unroll") for (int i = 0; i < (count); i++)

/* As in ulna_type. */
enum {
    FLOAT32 = 1,
    FLOAT16 = 2,
    INT8 = 7,
    UINT8 = 8,
    INT16 = 9,
    UINT16 = 10,
    INT32 = 11,
    UINT32 = 12,
    INT64 = 13,
    BOOL = 15,
};

/* Integers stand for scale * (stored - zero_point). */
typedef struct {
    global uchar *bytes;
    int type;
    float scale, inverse_scale, zero_point;
} tensor;

/* The host sets a bit for each of the launch's TYPES. The code for the others is dropped as it is
 * parsed, which makes a program far quicker to build. */
#define IS(t, kind) ((TYPES >> kind & 1) && (t).type == kind)
#define HAS_INTEGERS ((TYPES & ~(1 << FLOAT32 | 1 << FLOAT16)) != 0)

typedef struct {
    int at[NUMBER_COUNT];
} number_list;

INLINE tensor tensor_at(global uint4 *start, int type, float scale, float inverse, float zero) {
    return (tensor){(global uchar *)start, type, scale, inverse, zero};
}

/* The host lists the OPERANDS in this form. Number `n` is the operand's offset in its buffer. */
#define AS_FIELD(name, buffer, n, type, scale, inverse, zero) tensor name;
#define AS_TENSOR(name, buffer, n, type, scale, inverse, zero)                                     \
    , tensor_at(buffer + numbers.at[n], type, scale, inverse, zero)

typedef struct {
    number_list numbers;
    OPERANDS(AS_FIELD)
    float partner; /* an input of the epilogue that the kernel computes beside its result */
} job;

#define KERNEL(name)                                                                               \
    kernel __attribute__((reqd_work_group_size(THREADS, 1, 1))) void name(                         \
        number_list numbers BUFFERS)
#define DECLARE_JOB(j) const job j = {numbers OPERANDS(AS_TENSOR)}

#define AT(type, t, i) (*(global type *)((t).bytes + (size_t)(i) * sizeof(type)))

/* Not vload4(), which cannot count on the alignment that these have. `i` is a multiple of 4. */
#define AT4(type, t, i) (*(global type##4 *)&AT(type, t, i))

INLINE float load1(tensor t, int i) {
    if (IS(t, FLOAT32))
        return AT(float, t, i);
    if (IS(t, FLOAT16))
        return vload_half(i, (global half *)t.bytes);
    if (!HAS_INTEGERS)
        return 0;
    float stored = IS(t, INT8)     ? (float)AT(char, t, i)
                   : IS(t, UINT8)  ? (float)AT(uchar, t, i)
                   : IS(t, INT16)  ? (float)AT(short, t, i)
                   : IS(t, UINT16) ? (float)AT(ushort, t, i)
                   : IS(t, INT32)  ? (float)AT(int, t, i)
                                   : (float)(AT(uchar, t, i) != 0);
    return (stored - t.zero_point) * t.scale;
}

/* Four elements that lie `stride` apart, anywhere. */
INLINE float4 gather4(tensor t, int i, int stride) {
    return (float4)(load1(t, i), load1(t, i + stride), load1(t, i + 2 * stride),
                    load1(t, i + 3 * stride));
}

/* NVIDIA's own functions would move these one by one. */
#if HAS_PTX
INLINE uint pack_pair(float first, float second) {
    uint pair;
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(second), "f"(first));
    return pair;
}

INLINE float2 unpack_pair(uint pair) {
    float first, second;
    asm("{.reg .b16 a, b; mov.b32 {a, b}, %2; cvt.f32.f16 %0, a; cvt.f32.f16 %1, b;}"
        : "=f"(first), "=f"(second)
        : "r"(pair));
    return (float2)(first, second);
}

INLINE float4 load_f16x4(global ushort *halves) {
    const uint2 pairs = *(global uint2 *)halves;
    return (float4)(unpack_pair(pairs.x), unpack_pair(pairs.y));
}

#define store_f16x4(v, halves)                                                                     \
    (*(global uint2 *)(halves) = (uint2)(pack_pair(v.x, v.y), pack_pair(v.z, v.w)))
#else
#define load_f16x4(halves) vloada_half4(0, (global half *)(halves))
#define store_f16x4(v, halves) vstorea_half4(v, 0, (global half *)(halves))
#endif

INLINE float4 load4(tensor t, int i) {
    if (IS(t, FLOAT32))
        return AT4(float, t, i);
    if (IS(t, FLOAT16))
        return load_f16x4(&AT(ushort, t, i));
    if (IS(t, INT8))
        return (convert_float4(AT4(char, t, i)) - t.zero_point) * t.scale;
    if (IS(t, UINT8))
        return (convert_float4(AT4(uchar, t, i)) - t.zero_point) * t.scale;
    return HAS_INTEGERS ? gather4(t, i, 1) : 0;
}

INLINE float lane_of(float4 v, int lane) {
    return lane == 0 ? v.x : lane == 1 ? v.y : lane == 2 ? v.z : v.w;
}

/* A kernel makes LANES neighbouring results at a time. */
#if LANES == 4
typedef float4 floatn;
#define load load4
#define ATN AT4
#define CONVERT(type, v) convert_##type##4##_sat(v)
#define store_f16 store_f16x4
#else
typedef float floatn;
#define load load1
#define ATN AT
#define CONVERT(type, v) convert_##type##_sat(v)
#define store_f16(v, element) vstore_half(v, 0, (global half *)(element))
#endif

/* A NaN is quantized as zero. */
INLINE floatn nan_to_zero(floatn v) {
    return v != v ? (floatn)0 : v;
}

INLINE void store(tensor t, int i, floatn v) {
    floatn stored = HAS_INTEGERS ? nan_to_zero(rint(v * t.inverse_scale)) + t.zero_point : 0;
    if (IS(t, FLOAT32))
        ATN(float, t, i) = v;
    else if (IS(t, FLOAT16))
        store_f16(v, &AT(ushort, t, i));
    else if (IS(t, INT8))
        ATN(char, t, i) = CONVERT(char, stored);
    else if (IS(t, UINT8))
        ATN(uchar, t, i) = CONVERT(uchar, stored);
    else if (IS(t, INT16))
        ATN(short, t, i) = CONVERT(short, stored);
    else if (IS(t, UINT16))
        ATN(ushort, t, i) = CONVERT(ushort, stored);
    else if (IS(t, BOOL))
        ATN(uchar, t, i) = CONVERT(uchar, v != 0 ? (floatn)1 : (floatn)0);
}

/* The index is clamped, so that sums of a few do not overflow. */
INLINE long load_index(tensor t, int i) {
    return clamp(IS(t, INT64) ? AT(long, t, i) : (long)AT(int, t, i), -(1L << 60), 1L << 60);
}

#if HAS_PTX
/* Gives the value of the thread whose number in the warp differs from this one's in `bits`. All 32
 * must come here. */
INLINE float exchange_in_warp(float own, int bits) {
    float other;
    asm volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, -1;" : "=f"(other) : "f"(own), "r"(bits));
    return other;
}
#endif

/* Conversions between f32 and f16 or bf16. Those to 16 bits round ties to even. */
#ifndef ULNA_BASE_FLOAT16_H
#define ULNA_BASE_FLOAT16_H

#include <stdint.h>
#include <string.h>

static inline float ulna_float_from_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint32_t ulna_float_to_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float ulna_f32_from_f16(uint16_t f16) {
    uint32_t sign = (uint32_t)(f16 & 0x8000U) << 16;
    uint32_t magnitude = f16 & 0x7fffU;
    if (magnitude >= 0x7c00U)
        return ulna_float_from_bits(sign | 0x7f800000U | magnitude << 13);
    if (magnitude < 0x0400U)
        return ulna_float_from_bits(sign | ulna_float_to_bits((float)magnitude * 0x1p-24F));
    return ulna_float_from_bits(sign | ((magnitude << 13) + (112U << 23)));
}

static inline uint16_t ulna_f16_from_f32(float value) {
    uint32_t sign = ulna_float_to_bits(value) >> 16 & 0x8000U;
    uint32_t magnitude = ulna_float_to_bits(value) & 0x7fffffffU;
    if (magnitude > 0x7f800000U)
        return (uint16_t)(sign | 0x7e00U);
    if (magnitude >= 0x477ff000U)
        return (uint16_t)(sign | 0x7c00U);
    /* Adding 0.5 leaves a subnormal's rounded bits at the bottom of the mantissa. */
    if (magnitude < 0x38800000U)
        return (uint16_t)(sign |
                          (ulna_float_to_bits(ulna_float_from_bits(magnitude) + 0.5F) & 0x7ffU));
    return (uint16_t)(sign | (magnitude - (112U << 23) + 0xfffU + (magnitude >> 13 & 1U)) >> 13);
}

static inline float ulna_f32_from_bf16(uint16_t bf16) {
    return ulna_float_from_bits((uint32_t)bf16 << 16);
}

static inline uint16_t ulna_bf16_from_f32(float value) {
    uint32_t bits = ulna_float_to_bits(value);
    if ((bits & 0x7fffffffU) > 0x7f800000U)
        return (uint16_t)(bits >> 16 | 0x40U);
    return (uint16_t)((bits + 0x7fffU + (bits >> 16 & 1U)) >> 16);
}

#endif

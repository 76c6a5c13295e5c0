/* Tensors that the program owns. Their names and quantization are only borrowed. */
#ifndef ULNA_CLI_SUPPORT_VALUE_H
#define ULNA_CLI_SUPPORT_VALUE_H

#include <ulna/inspect.h>

bool type_is_float(ulna_type type);
/* A tensor's size, as a double so that it cannot overflow. */
double value_bytes(ulna_type type, const ulna_shape *shape);

/* Its data is zeroed. */
ulna_value value_create(ulna_type type, const ulna_shape *shape);
ulna_value value_copy(const ulna_value *value);
/* The same real numbers in another type, as near as it holds them. `quant` may be NULL. */
ulna_value value_convert(const ulna_value *value, ulna_type type, const ulna_quant *quant);
/* Axis i of the result is axis order[i] of `value`. */
ulna_value value_transpose(const ulna_value *value, const uint8_t *order);
void value_free(ulna_value *value);

/* A view of the stored numbers, without their quantization. */
ulna_value value_stored(const ulna_value *value);

#endif

/* Reading an operator's options, whichever feeder supplies them.
 *
 * An option goes by its name in TFLite's schema ("fused_activation_function") or, for a custom
 * operator, by its key in the FlexBuffers map. Every function here records the name. Once the
 * lowering returns, ulna_lower_op() refuses an operator that sets an option which was never asked
 * for. So a lowering either reads an option or dismisses it.
 */
#ifndef ULNA_FORMATS_LOWERINGS_OPTIONS_H
#define ULNA_FORMATS_LOWERINGS_OPTIONS_H

#include "formats/lowerings/source_op.h"

/* For lowerings. `fallback` stands for an absent option, so it must be the schema's default. */

int32_t ulna_option_int(const ulna_source_op *op, const char *name, int32_t fallback);
/* Gives 0 if the option is absent. */
int64_t ulna_option_int64(const ulna_source_op *op, const char *name);
bool ulna_option_bool(const ulna_source_op *op, const char *name, bool fallback);
float ulna_option_float(const ulna_source_op *op, const char *name, float fallback);
bool ulna_has_option(const ulna_source_op *op, const char *name);
/* Reads a list of at most `capacity` integers, and gives their count. */
size_t ulna_option_list(const ulna_source_op *op, const char *name, int64_t *values,
                        size_t capacity);
/* Makes a constant vector of a list of any length. It is empty if the option is absent. */
ulna_tensor *ulna_option_vector(const ulna_source_op *op, const char *name);
/* Is the option this string? */
bool ulna_option_is(const ulna_source_op *op, const char *name, const char *text);
/* Gives a custom operator's options as raw bytes. That counts as reading all of them. */
const uint8_t *ulna_option_bytes(const ulna_source_op *op, size_t *size);

/* Counts options as read. It is for those that cannot change this operator's results. */
void ulna_dismiss_options(const ulna_source_op *op, const char *const *names);
#define ULNA_DISMISS_OPTIONS(op, ...)                                                              \
    ulna_dismiss_options(op, (const char *const[]){__VA_ARGS__, NULL})

/* Reads the option "fused_activation_function". False if there is no activation. */
bool ulna_fused_activation(const ulna_source_op *op, ulna_unary_attrs *activation);
/* Does the same for a value of the schema's ActivationFunctionType. */
bool ulna_numbered_activation(const ulna_source_op *op, int32_t code, ulna_unary_attrs *activation);

/* For feeders */

/* Makes an option that holds a copy of `value`. */
ulna_source_option ulna_integer_option(const ulna_source_op *op, int64_t value);
/* `name` need not be terminated. */
bool ulna_option_was_read(const ulna_source_op *op, const char *name, size_t length);
/* Fails if an option was not read. */
void ulna_refuse_if_unread(const ulna_source_op *op, const char *name, size_t length);
/* Is it other than 0, or than an empty list? That is the default of nearly every option, and the
 * few that have another are always read or dismissed. */
bool ulna_option_is_set(ulna_source_option option, bool is_list);
/* Fails if a key of a custom operator's FlexBuffers map was not read. */
void ulna_refuse_unread_keys(const ulna_source_op *op);

/* The options that one lowering has asked for. */
struct ulna_options_read {
    const char *names[32]; /* a convolution, which asks for the most, needs about 20 */
    size_t count;
    bool has_all;
};

#endif

#include "formats/tosa/schema.h"

#include <string.h>

#include "base/numbers.h"

static const struct {
    const char *name, *signatures, *types;
} operators[TOSA_OP_END] = {{"UNKNOWN", "", ""},
#define ROW(name, signatures, types) {#name, signatures, types},
                            ULNA_TOSA_OPERATORS(ROW)
#undef ROW
};

static const struct {
    const char *name;
    char letter;
    ulna_type type;
} types_by_code[] = {
    {.name = "UNKNOWN"},          {"BOOL", 'o', ULNA_BOOL},    {"INT4", 'n', ULNA_INT4},
    {"INT8", 'b', ULNA_INT8},     {"INT16", 's', ULNA_INT16},  {"INT32", 'i', ULNA_INT32},
    {"INT48", 'l', ULNA_INT64},   {"FP32", 'f', ULNA_FLOAT32}, {"FP16", 'h', ULNA_FLOAT16},
    {"BF16", 'g', ULNA_BFLOAT16}, {"SHAPE", 'x', ULNA_INT64},  {.name = "FP8E4M3"},
    {.name = "FP8E5M2"},          {.name = "FP6E2M3"},         {.name = "FP6E3M2"},
    {.name = "FP4E2M1"},          {.name = "FP8UE8M0"},        {.name = "INT64"},
    {.name = "MXINT8"},
};

const char *ulna_tosa_op_name(ulna_tosa_op op) {
    return operators[op].name;
}

const char *ulna_tosa_type_name(uint64_t type) {
    return types_by_code[type < ULNA_COUNT_OF(types_by_code) ? type : 0].name;
}

ulna_type ulna_type_from_tosa(uint64_t type) {
    return types_by_code[type < ULNA_COUNT_OF(types_by_code) ? type : 0].type;
}

/* Gives what follows the letters that `types` match, or NULL. */
static const char *match(const char *letters, char generic, const ulna_tosa_type *types,
                         size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (types_by_code[types[i]].letter != (*letters == 'T' ? generic : *letters))
            return NULL;
        letters += letters[1] != '+' ? 1 : i + 1 == count ? 2 : 0;
    }
    return letters;
}

static bool has_signature(ulna_tosa_op op, char generic, const ulna_tosa_type *types,
                          size_t input_count, size_t output_count) {
    for (const char *next = operators[op].signatures; *next; next += strspn(next, " ")) {
        const char *rest = match(next, generic, types, input_count);
        if (rest && *rest == '>') {
            rest = match(rest + 1, generic, types + input_count, output_count);
            if (rest && strcspn(rest, " ") == 0)
                return true;
        }
        next += strcspn(next, " ");
    }
    return false;
}

ulna_status ulna_tosa_check_types(ulna_tosa_op op, const ulna_tosa_type *types, size_t input_count,
                                  size_t output_count, ulna_error *error) {
    if (!*operators[op].signatures)
        return ULNA_OK;
    const char *generic = *operators[op].types ? operators[op].types : "?";
    for (; *generic; generic++)
        if (has_signature(op, *generic, types, input_count, output_count))
            return ULNA_OK;
    ulna_error_set(error, ULNA_ERROR_INVALID, "TOSA 1.0 has no %s from (", operators[op].name);
    for (size_t i = 0; i < input_count; i++)
        ulna_error_append(error, "%s%s", i ? ", " : "", ulna_tosa_type_name(types[i]));
    ulna_error_append(error, ") to (");
    for (size_t i = 0; i < output_count; i++)
        ulna_error_append(error, "%s%s", i ? ", " : "",
                          ulna_tosa_type_name(types[input_count + i]));
    ulna_error_append(error, ")");
    return ULNA_ERROR_INVALID;
}

/* The bounds are those of RESIZE in TOSA's specification. */
bool ulna_tosa_sampling_is_valid(const ulna_tosa_sampling *s, int64_t inputs, int64_t outputs) {
    return ulna_max(inputs, outputs) < 16384 && s->unit > 0 && s->unit <= 2048 && s->stride > 0 &&
           s->stride < 16 * s->unit && s->offset >= -s->unit && s->offset < 16 * s->unit &&
           s->border >= -16 * s->unit && s->border < s->unit &&
           (inputs - 1) * s->unit - s->offset + s->border == (outputs - 1) * s->stride;
}

ulna_tosa_sample ulna_tosa_sample_at(const ulna_tosa_sampling *s, int64_t inputs, int64_t output) {
    int64_t position = output * s->stride + s->offset + s->unit; /* one input on: never negative */
    int64_t after = position / s->unit;
    return (ulna_tosa_sample){ulna_clamp(after - 1, 0, inputs - 1), ulna_min(after, inputs - 1),
                              position % s->unit};
}

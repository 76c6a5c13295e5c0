#include "files/json.h"

#include "support/text.h"

#include <math.h>
#include <stdlib.h>

static void *allocate_bytes(size_t size) {
    return allocate(size, 1);
}

cJSON *json_create(void) {
    cJSON_InitHooks(&(cJSON_Hooks){allocate_bytes, free});
    return cJSON_CreateObject();
}

static void write_and_free(cJSON *root, char *text, FILE *stream) {
    if (!text)
        fail("the JSON document would be too large");
    fprintf(stream, "%s\n", text);
    free(text);
    cJSON_Delete(root);
}

void json_write(cJSON *root, FILE *stream) {
    write_and_free(root, cJSON_Print(root), stream);
}

void json_print_line(cJSON *root) {
    write_and_free(root, cJSON_PrintUnformatted(root), stdout);
}

cJSON *json_text(const char *text) {
    if (!text)
        return cJSON_CreateNull();
    char *valid = text_escape(text, true);
    cJSON *item = cJSON_CreateString(valid);
    free(valid);
    return item;
}

void json_add_text(cJSON *object, const char *key, const char *text) {
    cJSON_AddItemToObject(object, key, json_text(text));
}

void json_add_size(cJSON *object, const char *key, size_t size) {
    cJSON_AddNumberToObject(object, key, (double)size);
}

cJSON *json_append(cJSON *array) {
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToArray(array, object);
    return object;
}

cJSON *json_double(double number) {
    if (isfinite(number))
        return cJSON_CreateNumber(number);
    return cJSON_CreateString(isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity");
}

cJSON *json_float(double number) {
    char digits[32];
    snprintf(digits, sizeof digits, "%.9g", number);
    return json_double(strtod(digits, NULL));
}

/* A dynamic rank or dimension is null. */
static cJSON *shape_json(const ulna_shape *shape) {
    if (shape->rank == ULNA_UNKNOWN)
        return cJSON_CreateNull();
    cJSON *dims = cJSON_CreateArray();
    for (int32_t axis = 0; axis < shape->rank; axis++) {
        int64_t size = shape->dims[axis];
        cJSON_AddItemToArray(dims, size == ULNA_UNKNOWN ? cJSON_CreateNull()
                                                        : cJSON_CreateNumber((double)size));
    }
    return dims;
}

cJSON *json_append_value(cJSON *array, const ulna_value *value, const ulna_shape *shape) {
    cJSON *item = json_append(array);
    json_add_text(item, "name", value->name);
    json_add_text(item, "type", ulna_type_name(value->type));
    cJSON_AddItemToObject(item, "shape", shape_json(shape));
    const ulna_quant *quant = &value->quant;
    if (quant->count == 1) {
        cJSON_AddNumberToObject(item, "scale", quant->scales[0]);
        cJSON_AddNumberToObject(item, "zero_point", quant->zero_points ? quant->zero_points[0] : 0);
    } else if (quant->count > 1) {
        cJSON_AddNumberToObject(item, "quant_axis", quant->axis);
        cJSON_AddNumberToObject(item, "quant_block_size", quant->block_size);
    }
    return item;
}

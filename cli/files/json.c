#include "files/json.h"

#include "text.h"

#include <stdlib.h>

static void *allocate_bytes(size_t size) {
    return allocate(size, 1);
}

cJSON *json_create(void) {
    cJSON_InitHooks(&(cJSON_Hooks){allocate_bytes, free});
    return cJSON_CreateObject();
}

void json_write(cJSON *root, FILE *stream) {
    char *text = cJSON_Print(root);
    if (!text)
        fail("the JSON document would be too large");
    fprintf(stream, "%s\n", text);
    free(text);
    cJSON_Delete(root);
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

/* Writing JSON, with cJSON. Text from a model must go through json_text(). */
#ifndef ULNA_CLI_FILES_JSON_H
#define ULNA_CLI_FILES_JSON_H

#include <cJSON.h>
#include <stdio.h>
#include <ulna/ulna.h>

/* The root of a document. From now on cJSON's calls end the program rather than fail. */
cJSON *json_create(void);
/* Writes a document and frees it. */
void json_write(cJSON *root, FILE *stream);
/* The same on one line of standard output, for JSON Lines. */
void json_print_line(cJSON *root);

/* Gives null for NULL. */
cJSON *json_text(const char *text);
void json_add_text(cJSON *object, const char *key, const char *text);
void json_add_size(cJSON *object, const char *key, size_t size);
/* JSON has only finite numbers, so the others are the strings "NaN", "Infinity" and "-Infinity". */
cJSON *json_double(double number);
/* The same, with no more digits than a float32 has. */
cJSON *json_float(double number);
/* Adds an object with a value's name, type, quantization and the given shape to an array. */
cJSON *json_append_value(cJSON *array, const ulna_value *value, const ulna_shape *shape);
/* Adds an empty object to an array. */
cJSON *json_append(cJSON *array);

#endif

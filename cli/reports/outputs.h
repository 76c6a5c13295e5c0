/* A session's outputs: as they are stored or, to `dequantize`, as float32. */
#ifndef ULNA_CLI_REPORTS_OUTPUTS_H
#define ULNA_CLI_REPORTS_OUTPUTS_H

#include "files/json.h"

/* Writes output_0.npy, output_1.npy... */
void outputs_write(const ulna_session *session, bool dequantize, const char *folder);
/* Prints the type, the shape and the first numbers of each. */
void outputs_print(const ulna_session *session, bool dequantize);
/* Adds "outputs", with or without a flat list of each one's numbers. */
void outputs_add_json(const ulna_session *session, bool dequantize, bool with_values,
                      cJSON *object);

#endif

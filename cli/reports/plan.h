/* A session's memory plan, as a table, as JSON and as a picture. */
#ifndef ULNA_CLI_REPORTS_PLAN_H
#define ULNA_CLI_REPORTS_PLAN_H

#include "files/json.h"

void plan_print(const ulna_session *session);
void plan_add_json(const ulna_session *session, cJSON *array);
/* In HTML: an SVG for each arena, with steps across and addresses upwards. */
void plan_draw(FILE *stream, const ulna_session *session);

#endif

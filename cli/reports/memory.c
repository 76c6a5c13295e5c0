#include "reports/memory.h"

#include "support/describe.h"
#include "support/text.h"

ulna_memory_report memory_of(const ulna_session *session) {
    ulna_memory_report report = {.size = sizeof report};
    ulna_session_report_memory(session, &report);
    return report;
}

void memory_print(const ulna_session *session) {
    ulna_memory_report report = memory_of(session);
    say("memory   weights %s, arena %s (%s alive at once), scratch %s",
        describe_bytes(report.weight_bytes).text, describe_bytes(report.arena_bytes).text,
        describe_bytes(report.live_bytes).text, describe_bytes(report.scratch_bytes).text);
}

void memory_add_json(const ulna_session *session, cJSON *object) {
    ulna_memory_report report = memory_of(session);
    json_add_size(object, "weight_bytes", report.weight_bytes);
    json_add_size(object, "arena_bytes", report.arena_bytes);
    json_add_size(object, "live_bytes", report.live_bytes);
    json_add_size(object, "scratch_bytes", report.scratch_bytes);
    json_add_size(object, "input_bytes", report.input_bytes);
    json_add_size(object, "variable_bytes", report.variable_bytes);
}

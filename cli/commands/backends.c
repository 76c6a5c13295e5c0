#include "commands/commands.h"
#include "conformance/suite.h"
#include "files/json.h"
#include "load.h"
#include "support/table.h"
#include "support/text.h"

#include <stdlib.h>

typedef struct backend_facts {
    const char *name;
    const char *path; /* of a plug-in */
    bool is_available;
    ulna_error description; /* of its hardware, or of why it is not available */
} backend_facts;

static backend_facts facts_of(const ulna_runtime *runtime, size_t index) {
    backend_facts facts = {ulna_runtime_backend_name(runtime, index),
                           .path = ulna_runtime_backend_path(runtime, index)};
    char hardware[512] = "";
    facts.is_available = ulna_runtime_describe_backend(runtime, index, hardware, sizeof hardware,
                                                       &facts.description) == ULNA_OK;
    if (facts.is_available)
        set_message(&facts.description, "%s", hardware);
    return facts;
}

static void print_text(const ulna_runtime *runtime) {
    text_table table = {.alignment = "lll"};
    for (size_t i = 0; i < ulna_runtime_backend_count(runtime); i++) {
        backend_facts facts = facts_of(runtime, i);
        table_cell(&table, "%s", facts.name);
        table_cell(&table, "%s%s",
                   facts.is_available ? "" : "not available: ", facts.description.message);
        table_cell(&table, "%s", facts.path ? facts.path : "");
    }
    table_print(&table);
    const char *skipped = NULL;
    for (size_t i = 0; (skipped = ulna_runtime_skipped_plugin(runtime, i)); i++)
        say("skipped %s", skipped);
}

static void print_json(const ulna_runtime *runtime) {
    cJSON *root = json_create();
    cJSON *list = cJSON_AddArrayToObject(root, "backends");
    for (size_t i = 0; i < ulna_runtime_backend_count(runtime); i++) {
        backend_facts facts = facts_of(runtime, i);
        cJSON *item = json_append(list);
        json_add_text(item, "name", facts.name);
        cJSON_AddBoolToObject(item, "available", facts.is_available);
        json_add_text(item, "description", facts.description.message);
        json_add_text(item, "path", facts.path);
    }
    list = cJSON_AddArrayToObject(root, "skipped");
    const char *skipped = NULL;
    for (size_t i = 0; (skipped = ulna_runtime_skipped_plugin(runtime, i)); i++)
        cJSON_AddItemToArray(list, json_text(skipped));
    json_write(root, stdout);
}

static int backends(const cli_options *options) {
    ulna_runtime *runtime = create_runtime(options);
    int status = EXIT_SUCCESS;
    if (options->tested_backend)
        status = test_backend(options, runtime);
    else
        (options->json ? print_json : print_text)(runtime);
    ulna_runtime_release(runtime);
    return status;
}

const cli_command command_backends = {
    .name = "backends",
    .id = BACKENDS,
    .summary = "list the back ends and their hardware, or test one",
    .usage = "[--test NAME] [OPTION]...",
    .details = "Lists the back ends, each with its hardware or with why it cannot be used, and\n"
               "the plug-ins that were skipped. --test compares one with the reference back end,\n"
               "and exits with 1 if they disagree.\n",
    .examples = "  ulna backends\n"
                "  ULNA_ISA=avx2 ulna backends --json\n"
                "  ulna backends --plugins build --test toy --match '*/int8'\n",
    .execute = backends,
};

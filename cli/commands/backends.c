#include "commands/commands.h"
#include "files/json.h"
#include "support/table.h"

#include <stdlib.h>
#include <ulna/inspect.h>

static int backends(const cli_options *options) {
    ulna_error error;
    ulna_runtime *runtime = NULL;
    require(ulna_runtime_create(NULL, &runtime, &error), &error);
    text_table table = {.alignment = "ll"};
    cJSON *root = json_create();
    cJSON *list = cJSON_AddArrayToObject(root, "backends");
    for (size_t i = 0; i < ulna_runtime_backend_count(runtime); i++) {
        const char *name = ulna_runtime_backend_name(runtime, i);
        char hardware[512] = "";
        bool is_available =
            ulna_runtime_describe_backend(runtime, i, hardware, sizeof hardware, &error) == ULNA_OK;
        const char *description = is_available ? hardware : error.message;
        if (options->json) {
            cJSON *item = json_append(list);
            json_add_text(item, "name", name);
            cJSON_AddBoolToObject(item, "available", is_available);
            json_add_text(item, "description", description);
        } else {
            table_cell(&table, "%s", name);
            table_cell(&table, "%s%s", is_available ? "" : "not available: ", description);
        }
    }
    if (options->json) {
        json_write(root, stdout);
    } else {
        table_print(&table);
        cJSON_Delete(root);
    }
    ulna_runtime_release(runtime);
    return EXIT_SUCCESS;
}

const cli_command command_backends = {
    .name = "backends",
    .id = BACKENDS,
    .summary = "list the back ends and the hardware that they would use",
    .usage = "[--json]",
    .details = "Lists the back ends, each with its hardware or with why it cannot be used.\n",
    .examples = "  ulna backends\n"
                "  ULNA_ISA=avx2 ulna backends --json\n",
    .execute = backends,
};

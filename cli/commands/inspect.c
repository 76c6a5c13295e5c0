#include "commands/commands.h"
#include "load.h"
#include "reports/memory.h"
#include "reports/notes.h"
#include "reports/plan.h"
#include "support/describe.h"
#include "support/table.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

/* Memory can be planned only if the model works with the sizes that dynamic dimensions start at. */
static bool plan_memory(ulna_session *session) {
    return ulna_session_prepare(session, NULL) == ULNA_OK;
}

static void add_port_row(text_table *table, const char *side, const ulna_value *value,
                         const ulna_shape *shape) {
    table_cell(table, "%-7s", side);
    table_cell(table, "%s", value->name);
    table_cell(table, "%s", describe_tensor(value->type, shape).text);
    table_cell(table, "%s", describe_quant(&value->quant).text);
}

/* The shape that holds for all inputs. For a signature, only the present shape is known. */
static const ulna_shape *output_shape(const loaded_model *loaded, const cli_options *options,
                                      size_t index) {
    if (options->signature)
        return &ulna_session_output(loaded->session, index)->shape;
    return &ulna_graph_output(ulna_model_graph(loaded->model), index)->shape;
}

static void print_steps(const ulna_model *model) {
    text_table table = {.alignment = "rlllll"};
    table_titles(&table, "step|back end|kernel|operators|shapes|name");
    for (size_t i = 0; i < ulna_model_step_count(model); i++) {
        const ulna_step_info *step = ulna_model_step(model, i);
        table_cell(&table, "%zu", step->index);
        table_cell(&table, "%s", step->backend);
        table_cell(&table, "%s", step->kernel);
        table_cell(&table, "%s", describe_ops(step).text);
        table_cell(&table, "%s", describe_flow(step, NULL).text);
        table_cell(&table, "%s", step_name(step));
    }
    table_print(&table);
}

static int by_reason(const void *left, const void *right) {
    const ulna_step_info *a = *(const ulna_step_info *const *)left;
    const ulna_step_info *b = *(const ulna_step_info *const *)right;
    int order = strcmp(a->declined, b->declined);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

/* A line for each reason, with the steps that it holds for. */
static void print_fallbacks(const ulna_model *model) {
    const ulna_step_info **steps = allocate(ulna_model_step_count(model), sizeof(ulna_step_info *));
    size_t count = 0;
    for (size_t i = 0; i < ulna_model_step_count(model); i++)
        if (ulna_model_step(model, i)->declined)
            steps[count++] = ulna_model_step(model, i);
    qsort(steps, count, sizeof(ulna_step_info *), by_reason);
    for (size_t first = 0, end = 0; first < count; first = end) {
        const char *reason = steps[first]->declined;
        char *indices = NULL;
        for (; end < count && strcmp(steps[end]->declined, reason) == 0; end++)
            text_add_item(&indices, "%zu", steps[end]->index);
        say("declined by %s (step%s %s)", reason, plural(end - first), indices);
        free(indices);
    }
    free(steps);
}

static const char *strategy_name(const ulna_edge_info *edge) {
    static const char *const names[] = {[ULNA_EDGE_DIRECT] = "direct",
                                        [ULNA_EDGE_IMPORTED] = "imported",
                                        [ULNA_EDGE_COPIED] = "copied"};
    return names[edge->strategy];
}

static void print_edges(const ulna_model *model) {
    if (ulna_model_edge_count(model) == 0)
        return;
    text_table table = {.alignment = "lllll"};
    table_titles(&table, "edge|from|to|tensor|name");
    const ulna_edge_info *edge = NULL;
    for (size_t i = 0; (edge = ulna_model_edge(model, i)); i++) {
        table_cell(&table, "%s", strategy_name(edge));
        table_cell(&table, "%s", edge->from);
        table_cell(&table, "%s", edge->to);
        table_cell(&table, "%s", describe_tensor(edge->tensor->type, &edge->tensor->shape).text);
        table_cell(&table, "%s", tensor_name(edge->tensor));
    }
    putchar('\n');
    table_print(&table);
}

static void print_text(ulna_graph *source, const loaded_model *loaded, const cli_options *options) {
    const ulna_session *session = loaded->session;
    bool is_planned = plan_memory(loaded->session);
    say("format   %s", ulna_graph_format(ulna_model_graph(loaded->model)));
    for (size_t i = 0; i < ulna_model_signature_count(loaded->model); i++)
        say("entry    %s", ulna_model_signature_name(loaded->model, i));
    text_table ports = {.alignment = "llll"};
    for (size_t i = 0; i < ulna_session_input_count(session); i++)
        add_port_row(&ports, "input", ulna_session_input(session, i),
                     ulna_session_declared_shape(session, i));
    for (size_t i = 0; i < ulna_session_output_count(session); i++)
        add_port_row(&ports, "output", ulna_session_output(session, i),
                     output_shape(loaded, options, i));
    table_print(&ports);
    if (is_planned)
        memory_print(session);
    else
        say("memory   depends on the inputs' shapes; give them with --shape");
    notes_print(source);
    putchar('\n');
    print_steps(loaded->model);
    print_fallbacks(loaded->model);
    print_edges(loaded->model);
    if (is_planned)
        plan_print(session);
}

static void append_tensors(cJSON *array, ulna_tensor *const *tensors, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const ulna_tensor *tensor = tensors[i];
        if (!tensor) {
            cJSON_AddItemToArray(array, cJSON_CreateNull());
            continue;
        }
        ulna_value value = {.name = tensor->name, .type = tensor->type, .quant = tensor->quant};
        cJSON *item = json_append_value(array, &value, &tensor->shape);
        json_add_size(item, "id", tensor->id);
        cJSON_AddBoolToObject(item, "constant", tensor->is_constant);
    }
}

static cJSON *attr_element_json(const ulna_node *node, const ulna_attr_info *attr, size_t index) {
    if (attr->kind == ULNA_ATTR_ENUM)
        return json_text(attr_choice(node, attr, index));
    double number = attr_number(node, attr, index);
    return attr->kind == ULNA_ATTR_BOOL ? cJSON_CreateBool(number != 0)
                                        : cJSON_CreateNumber(number);
}

static cJSON *attr_json(const ulna_node *node, const ulna_attr_info *attr) {
    if (attr->count == 1)
        return attr_element_json(node, attr, 0);
    cJSON *array = cJSON_CreateArray();
    for (size_t i = 0; i < attr->count; i++)
        cJSON_AddItemToArray(array, attr_element_json(node, attr, i));
    return array;
}

static void append_node(cJSON *array, const ulna_node *node, size_t subgraph,
                        const ulna_step_info *step) {
    cJSON *item = json_append(array);
    json_add_text(item, "name", node_name(node));
    json_add_text(item, "op", ulna_op_name(node->op));
    json_add_text(item, "backend", step->backend);
    json_add_text(item, "kernel", step->kernel);
    if (step->declined)
        json_add_text(item, "declined", step->declined);
    json_add_size(item, "step", step->index);
    json_add_size(item, "subgraph", subgraph);
    cJSON *attrs = cJSON_AddObjectToObject(item, "attrs");
    const ulna_attr_info *attr = NULL;
    for (size_t i = 0; (attr = ulna_op_attr(node->op, i)); i++)
        cJSON_AddItemToObject(attrs, attr->name, attr_json(node, attr));
    append_tensors(cJSON_AddArrayToObject(item, "inputs"), node->inputs, node->input_count);
    append_tensors(cJSON_AddArrayToObject(item, "outputs"), node->outputs, node->output_count);
}

static void append_edge(cJSON *array, const ulna_edge_info *edge) {
    cJSON *item = json_append(array);
    json_add_text(item, "name", tensor_name(edge->tensor));
    json_add_size(item, "id", edge->tensor->id);
    json_add_text(item, "from", edge->from);
    json_add_text(item, "to", edge->to);
    json_add_text(item, "strategy", strategy_name(edge));
}

static void print_json(ulna_graph *source, const loaded_model *loaded, const cli_options *options) {
    const ulna_session *session = loaded->session;
    const ulna_graph *graph = ulna_model_graph(loaded->model);
    cJSON *root = json_create();
    json_add_text(root, "format", ulna_graph_format(graph));
    notes_add_json(source, root);
    if (plan_memory(loaded->session)) {
        memory_add_json(session, cJSON_AddObjectToObject(root, "memory"));
        plan_add_json(session, cJSON_AddArrayToObject(root, "plan"));
    }
    cJSON *signatures = cJSON_AddArrayToObject(root, "signatures");
    for (size_t i = 0; i < ulna_model_signature_count(loaded->model); i++)
        cJSON_AddItemToArray(signatures, json_text(ulna_model_signature_name(loaded->model, i)));
    cJSON *inputs = cJSON_AddArrayToObject(root, "inputs");
    for (size_t i = 0; i < ulna_session_input_count(session); i++)
        json_append_value(inputs, ulna_session_input(session, i),
                          ulna_session_declared_shape(session, i));
    cJSON *outputs = cJSON_AddArrayToObject(root, "outputs");
    for (size_t i = 0; i < ulna_session_output_count(session); i++)
        json_append_value(outputs, ulna_session_output(session, i),
                          output_shape(loaded, options, i));
    cJSON *nodes = cJSON_AddArrayToObject(root, "nodes");
    for (size_t i = 0; i < ulna_graph_subgraph_count(graph); i++) {
        const ulna_node *node = ulna_graph_first_node(ulna_graph_subgraph(graph, i));
        for (; node; node = node->next)
            append_node(nodes, node, i, ulna_model_step_of(loaded->model, node));
    }
    cJSON *edges = cJSON_AddArrayToObject(root, "edges");
    for (size_t i = 0; i < ulna_model_edge_count(loaded->model); i++)
        append_edge(edges, ulna_model_edge(loaded->model, i));
    json_write(root, stdout);
}

static int inspect(const cli_options *options) {
    ulna_graph *graph = load_graph(options);
    loaded_model loaded = compile_model(graph, options, (ulna_handle){0});
    if (options->dot)
        ulna_graph_write_dot(ulna_model_graph(loaded.model), loaded.model, text_write, stdout);
    else if (options->json)
        print_json(graph, &loaded, options);
    else
        print_text(graph, &loaded, options);
    unload_model(&loaded);
    ulna_graph_release(graph);
    return EXIT_SUCCESS;
}

const cli_command command_inspect = {
    .name = "inspect",
    .id = INSPECT,
    .summary = "show a model's inputs, outputs, layers and memory",
    .usage = "MODEL [OPTION]...",
    .details = "Compiles a model, and shows which back end and kernel each layer got, and why a\n"
               "preferred back end declined it; then how tensors pass between back ends, and\n"
               "where they lie in memory. If Ulna lacks operators, all are listed.\n",
    .examples = "  ulna inspect mobilenet.tflite\n"
                "  ulna inspect resnet.onnx --no-passes --json\n"
                "  ulna inspect resnet.onnx --dot | dot -Tsvg > after.svg\n"
                "  ulna inspect resnet.onnx --dot --no-passes | dot -Tsvg > before.svg\n",
    .execute = inspect,
};

#include "support/listing.h"

#include <stdio.h>
#include <string.h>

#include "graph/graph.h"

enum {
    LONGEST_LIST = 10
};

const char *short_name_of(const ulna_node *node) {
    if (node->op != ULNA_OP_UNARY && node->op != ULNA_OP_BINARY)
        return ulna_op_name(node->op);
    return ulna_op_attr(node->op, 0)->choices[*(const int32_t *)node->attrs];
}

static void print_type(const ulna_tensor *tensor) {
    const ulna_quant *quant = &tensor->quant;
    fprintf(stderr, "%s%s", ulna_type_name(tensor->type), ulna_shape_text(&tensor->shape).text);
    if (quant->count == 1)
        fprintf(stderr, "<%g,%d>", quant->scales[0], quant->zero_points[0]);
    if (quant->count > 1)
        fprintf(stderr, "<axis %d>", quant->axis);
}

static void print_operand(const ulna_tensor *tensor) {
    if (!tensor) {
        fprintf(stderr, " -");
        return;
    }
    fprintf(stderr, tensor->is_constant ? " " : " %%%zu", tensor->id);
    if (!tensor->is_constant)
        return;
    ulna_value value = ulna_tensor_value(tensor);
    int64_t count = ulna_shape_count(&tensor->shape);
    bool is_index =
        tensor->type == ULNA_INT64 || (tensor->type == ULNA_INT32 && !tensor->quant.count);
    bool is_list = count <= (is_index ? LONGEST_LIST : 1);
    if (!value.data || !is_list || count == 0) {
        print_type(tensor);
        return;
    }
    for (int64_t i = 0; i < count; i++)
        fprintf(stderr, "%c%g", i == 0 ? '{' : ',', ulna_value_get(&value, i));
    fprintf(stderr, "}");
}

static void print_attr(const ulna_node *node, const ulna_attr_info *attr) {
    static const int32_t zeros[8];
    const void *field = (const char *)node->attrs + attr->offset;
    if (attr->count <= ULNA_COUNT_OF(zeros) && memcmp(field, zeros, attr->count * 4) == 0)
        return;
    fprintf(stderr, " %s", attr->name);
    for (size_t i = 0; i < attr->count; i++) {
        fputc(i == 0 ? '=' : ',', stderr);
        if (attr->kind == ULNA_ATTR_FLOAT)
            fprintf(stderr, "%g", ((const float *)field)[i]);
        else if (attr->kind == ULNA_ATTR_ENUM)
            fprintf(stderr, "%s", attr->choices[((const int32_t *)field)[i]]);
        else
            fprintf(stderr, "%d", ((const int32_t *)field)[i]);
    }
}

static void print_result(const ulna_tensor *tensor) {
    fprintf(stderr, " %%%zu:", tensor->id);
    print_type(tensor);
    fprintf(stderr, "%s", tensor->output_count > 0 ? " (output)" : "");
}

void print_graph(const ulna_graph *graph, const ulna_model *model) {
    for (size_t i = 0; i < graph->input_count; i++) {
        print_result(graph->inputs[i].tensor);
        fprintf(stderr, " = input\n");
    }
    for (const ulna_node *node = graph->first_node; node; node = node->next) {
        for (size_t i = 0; i < node->output_count; i++)
            print_result(node->outputs[i]);
        fprintf(stderr, " = %s", short_name_of(node));
        for (size_t i = 0; i < node->input_count; i++)
            print_operand(node->inputs[i]);
        size_t first_attr = node->op == ULNA_OP_UNARY || node->op == ULNA_OP_BINARY;
        for (size_t i = first_attr; ulna_op_attr(node->op, i); i++)
            print_attr(node, ulna_op_attr(node->op, i));
        const ulna_step_info *step = model ? ulna_model_step_of(model, node) : NULL;
        if (step)
            fprintf(stderr, "  [step %zu: %s]", step->index, step->kernel);
        fputc('\n', stderr);
    }
}

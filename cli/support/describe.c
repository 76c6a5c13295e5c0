#include "support/describe.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* What does not fit is cut off. */
PRINTF_LIKE(2) static void add(phrase *result, const char *format, ...) {
    size_t used = strlen(result->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result->text + used, sizeof result->text - used, format, arguments);
    va_end(arguments);
}

phrase describe(const char *format, ...) {
    phrase result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

phrase describe_shape(const ulna_shape *shape) {
    phrase result = {"["};
    if (shape->rank == ULNA_UNKNOWN)
        add(&result, "...");
    for (int32_t i = 0; i < shape->rank; i++) {
        const char *comma = i > 0 ? "," : "";
        if (shape->dims[i] == ULNA_UNKNOWN)
            add(&result, "%s?", comma);
        else
            add(&result, "%s%" PRId64, comma, shape->dims[i]);
    }
    add(&result, "]");
    return result;
}

phrase describe_tensor(ulna_type type, const ulna_shape *shape) {
    return describe("%s%s", ulna_type_name(type), describe_shape(shape).text);
}

phrase describe_quant(const ulna_quant *quant) {
    if (quant->count == 0)
        return (phrase){""};
    if (quant->count > 1)
        return describe("%" PRId64 " scales along axis %d", quant->count, quant->axis);
    return describe("scale %g, zero point %d", quant->scales[0],
                    quant->zero_points ? quant->zero_points[0] : 0);
}

phrase describe_bytes(size_t bytes) {
    const double kibibyte = 1024;
    double size = (double)bytes;
    if (size < kibibyte)
        return describe("%zu B", bytes);
    if (size < kibibyte * kibibyte)
        return describe("%.1f KiB", size / kibibyte);
    return describe("%.1f MiB", size / kibibyte / kibibyte);
}

phrase describe_ops(const ulna_step_info *step) {
    if (step->edge)
        return describe("%s to %s", step->edge->from, step->edge->to);
    phrase result = {""};
    for (size_t i = 0; i < step->node_count; i++) {
        const ulna_node *node = step->nodes[i];
        add(&result, "%s%s", i > 0 ? "+" : "",
            node->custom ? node->custom->name : ulna_op_name(node->op));
        /* Where the first attribute is an enum, it says which of a kind the operator is. */
        const ulna_attr_info *first = ulna_op_attr(node->op, 0);
        const char *kind = first ? attr_choice(node, first, 0) : NULL;
        if (kind)
            add(&result, "(%s)", kind);
    }
    return result;
}

static bool covers(const ulna_step_info *step, const ulna_node *node) {
    for (size_t i = 0; i < step->node_count; i++)
        if (step->nodes[i] == node)
            return true;
    return false;
}

/* A fused step may list a node that feeds its first one, such as a transpose, after the others. So
 * its ends are found by following its tensors. */
static const ulna_node *first_node(const ulna_step_info *step) {
    const ulna_node *node = step->nodes[0];
    while (node->input_count > 0 && node->inputs[0] && covers(step, node->inputs[0]->producer))
        node = node->inputs[0]->producer;
    return node;
}

static bool feeds_step(const ulna_step_info *step, const ulna_node *node) {
    const ulna_use *use = node->output_count > 0 ? node->outputs[0]->first_use : NULL;
    while (use && !covers(step, use->node))
        use = use->next;
    return use != NULL;
}

static const ulna_node *last_node(const ulna_step_info *step) {
    size_t last = step->node_count - 1;
    while (last > 0 && feeds_step(step, step->nodes[last]))
        last--;
    return step->nodes[last];
}

static phrase describe_extent(const ulna_tensor *tensor, const ulna_session *session) {
    return describe_shape(session ? ulna_session_tensor_shape(session, tensor) : &tensor->shape);
}

phrase describe_flow(const ulna_step_info *step, const ulna_session *session) {
    if (step->edge)
        return describe_extent(step->edge->tensor, session);
    phrase result = {""};
    if (step->node_count == 0)
        return result;
    const ulna_node *first = first_node(step), *last = last_node(step);
    if (first->input_count > 0 && first->inputs[0])
        add(&result, "%s ", describe_extent(first->inputs[0], session).text);
    if (last->output_count > 0)
        add(&result, "-> %s", describe_extent(last->outputs[0], session).text);
    return result;
}

phrase describe_attrs(const ulna_node *node) {
    phrase result = {""};
    const ulna_attr_info *attr = NULL;
    for (size_t i = 0; (attr = ulna_op_attr(node->op, i)); i++) {
        size_t count = attr->count;
        while (count > 0 && attr_number(node, attr, count - 1) == 0)
            count--;
        for (size_t index = 0; index < count; index++) {
            const char *choice = attr_choice(node, attr, index);
            add(&result, index == 0 ? " %s=" : ",", attr->name);
            add(&result, "%s",
                choice ? choice : describe("%g", attr_number(node, attr, index)).text);
        }
    }
    return result;
}

const char *tensor_name(const ulna_tensor *tensor) {
    return *tensor->name || !tensor->producer ? tensor->name : node_name(tensor->producer);
}

const char *node_name(const ulna_node *node) {
    if (node->name && *node->name)
        return node->name;
    return node->output_count > 0 && node->outputs[0]->name ? node->outputs[0]->name : "";
}

const char *step_name(const ulna_step_info *step) {
    if (step->edge)
        return tensor_name(step->edge->tensor);
    return step->node_count > 0 ? node_name(last_node(step)) : "";
}

double attr_number(const ulna_node *node, const ulna_attr_info *attr, size_t index) {
    union {
        float real;
        int32_t integer;
    } field;
    memcpy(&field, (const char *)node->attrs + attr->offset + index * sizeof field, sizeof field);
    return attr->kind == ULNA_ATTR_FLOAT ? (double)field.real : (double)field.integer;
}

const char *attr_choice(const ulna_node *node, const ulna_attr_info *attr, size_t index) {
    if (attr->kind != ULNA_ATTR_ENUM)
        return NULL;
    return attr->choices[(size_t)attr_number(node, attr, index)];
}

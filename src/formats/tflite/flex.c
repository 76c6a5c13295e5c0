/* Flex operators are TensorFlow's own, with a NodeDef for options, so the GraphDef importer's
 * lowerings serve them. A build without that importer has none. */
#include <string.h>

#include "formats/tflite/reader.h"

#if ULNA_WITH_GRAPHDEF
#include "formats/graphdef/operators.h"
#include "formats/wire/flexbuffer.h"

#define PREFIX "Flex"

static void lower_flex(ulna_source_op *op) {
    ulna_builder *b = op->b;
    size_t size;
    const uint8_t *options = ulna_option_bytes(op, &size);
    /* The options are the operator's name, and then its node. */
    const ulna_flex_value message = ulna_flex_item_at(options, size, 1);
    if (message.type != ULNA_UINT8)
        ulna_build_fail(b, ULNA_ERROR_INVALID, "its options are damaged");
    for (size_t i = 0; i < op->input_count; i++)
        if (!op->inputs[i] || op->inputs[i]->quant.count > 0)
            ulna_build_fail(b, ULNA_ERROR_INVALID, "input %zu is missing or quantized", i);
    if (b->status != ULNA_OK)
        return;
    const ulna_graphdef_node node = {.name = b->name,
                                     .op = op->lowering->name + strlen(PREFIX),
                                     .message = {message.data, message.count}};
    const ulna_graphdef_file file = {.storage = ((ulna_tflite_operator *)op)->scope->file->storage};
    ulna_graphdef_op fed = {
        .op = {.b = b, .arena = op->arena, .inputs = op->inputs, .input_count = op->input_count},
        .row = ulna_graphdef_find_row(node.op),
        .node = &node,
        .file = &file,
    };
    if (ulna_graphdef_lower(&fed) == ULNA_OK && fed.op.output_count < op->output_count)
        ulna_build_fail(b, ULNA_ERROR_UNSUPPORTED, "output %zu is not supported",
                        fed.op.output_count);
    for (size_t i = 0; i < op->output_count && b->status == ULNA_OK; i++)
        ulna_lowering_set_moved_output(op, i, fed.op.outputs[i]);
}

bool ulna_tflite_find_flex(const char *name, ulna_lowering *lowering) {
    const ulna_graphdef_row *row = strncmp(name, PREFIX, strlen(PREFIX)) == 0
                                       ? ulna_graphdef_find_row(name + strlen(PREFIX))
                                       : NULL;
    if (!row || !(row->shared || row->lowering.lower))
        return false;
    *lowering = (ulna_lowering){name, .is_custom = true, .lower = lower_flex};
    return true;
}
#else
bool ulna_tflite_find_flex(const char *name, ulna_lowering *lowering) {
    (void)name;
    (void)lowering;
    return false;
}
#endif

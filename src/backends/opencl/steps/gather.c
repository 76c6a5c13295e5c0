/* Looking up rows, such as a token's embedding, slices and single elements. */
#include "backends/opencl/blocks/matrix.h"
#include "backends/opencl/steps/epilogue.h"
#include "backends/opencl/steps/rules.h"
#include "backends/opencl/steps/words.h"
#include "ops/support/operands.h"

static const ocl_kernel gather_kernel = {"gather", {ocl_source_gather}};
static const ocl_kernel block_kernel = {"gather", {ocl_source_blocks, ocl_source_gather}};

/* Where each of the result's elements comes from. It is seen with the shape `walk`. */
typedef struct lookup {
    ulna_shape walk;
    ulna_strides kept, pick;    /* over x, and over the indices */
    int first_axis, axis_count; /* those of x that are indexed */
    bool keeps_rows;            /* the result's last axis is that of x */
} lookup;

static lookup lookup_of_rows(const ulna_gather_attrs *attrs, const ulna_shape *x,
                             const ulna_shape *indices) {
    const int axis = ulna_axis_index(attrs->axis, x->rank);
    const int batch = ulna_axis_index(attrs->batch_dims, indices->rank);
    const int64_t picks = ulna_shape_span(indices, batch, indices->rank);
    const int64_t tables = ulna_shape_span(x, batch, axis);
    const int64_t width = ulna_shape_span(x, axis + 1, x->rank), table = x->dims[axis] * width;
    return (lookup){{4, {ulna_shape_span(x, 0, batch), tables, picks, width}},
                    {{tables * table, table, 0, 1}},
                    {{picks, 0, 1, 0}},
                    axis,
                    1,
                    width > 1};
}

static lookup lookup_of_slices(const ulna_gather_attrs *attrs, const ulna_shape *x,
                               const ulna_shape *indices) {
    const int batch = ulna_axis_index(attrs->batch_dims, indices->rank);
    const int coordinates = (int)ulna_shape_last(indices);
    const int64_t picks = ulna_shape_span(indices, batch, indices->rank - 1);
    const int64_t width = ulna_shape_span(x, batch + coordinates, x->rank);
    return (lookup){{3, {ulna_shape_span(x, 0, batch), picks, width}},
                    {{ulna_shape_span(x, batch, x->rank), 0, 1}},
                    {{picks * coordinates, coordinates, 0}},
                    batch,
                    coordinates,
                    width > 1};
}

static lookup lookup_of_elements(const ulna_gather_attrs *attrs, const ulna_shape *x,
                                 const ulna_shape *indices) {
    lookup l = {*indices,
                ulna_dense_strides(x),
                ulna_dense_strides(indices),
                ulna_axis_index(attrs->axis, x->rank),
                1,
                false};
    l.kept.of[l.first_axis] = 0;
    return l;
}

static ulna_status launch_gather(ocl_launch_list *list) {
    const ulna_node *node = list->step->node;
    const ulna_gather_attrs *attrs = node->attrs;
    const ocl_block_matrix *blocks = list->step->blocks;
    const ulna_shape x = ocl_shape_of(list, node->inputs[0]);
    const ulna_shape indices = ocl_shape_of(list, node->inputs[1]);
    const ulna_shape y = ocl_shape_of(list, node->outputs[0]);
    const lookup l = (node->op == ULNA_OP_GATHER      ? lookup_of_rows
                      : node->op == ULNA_OP_GATHER_ND ? lookup_of_slices
                                                      : lookup_of_elements)(attrs, &x, &indices);
    const int64_t words = ocl_words_of(node->outputs[0]);
    const ocl_view kept = ocl_view_of_words(ocl_view_of(&l.walk, l.kept, 0), words);
    ocl_view pick = ocl_view_of(&l.walk, l.pick, 0);
    ocl_view_add(&pick, words, 0);

    ocl_launch *launch;
    ULNA_TRY(ocl_add_flat_launch(list, blocks ? &block_kernel : &gather_kernel,
                                 l.keeps_rows ? ocl_lanes_for(ulna_shape_last(&y)) : 1,
                                 ulna_shape_count(&y) * words, &launch));
    ocl_print(launch, "#define AXES(AS)");
    for (int axis = l.first_axis; axis < l.first_axis + l.axis_count; axis++) {
        ocl_print(launch, " AS(%s, ", ocl_integer(launch, x.dims[axis]).text);
        ocl_print(launch, "%s)",
                  ocl_integer(launch, ulna_shape_span(&x, axis + 1, x.rank) * words).text);
    }
    ocl_print(launch, "\n");
    ocl_define(launch, "NO_NEGATIVES", attrs->no_negatives != 0);
    ocl_define_index(launch, "KEPT", &kept);
    ocl_define_index(launch, "PICK", &pick);
    if (blocks) {
        ocl_define_block_format(launch, &blocks->format);
        ocl_define(launch, "DEPTH", blocks->format.depth);
    }
    ocl_add_operand(launch, "x",
                    blocks ? ocl_block_operand(blocks)
                           : ocl_moved(ocl_operand_of(list, node->inputs[0])));
    ocl_add_operand(launch, "indices", ocl_operand_of(list, node->inputs[1]));
    ocl_store_moved(list, launch, node->outputs[0]);
    ULNA_TRY(ocl_add_table(launch, &list->step->backend->device, &(cl_int){0}, sizeof(cl_int),
                           list->error));
    launch->error_flag = (ocl_error_flag){.memory = launch->table, .node_name = node->name};
    return ULNA_OK;
}

static bool takes(const ulna_node *node, const ulna_tensor *tensor) {
    if (tensor == node->inputs[1])
        return tensor->type == ULNA_INT32 || tensor->type == ULNA_INT64;
    return ocl_can_be_moved(node, tensor);
}

const ocl_rule ocl_gather_rule = {
    .kernel = "gather",
    .reads = 3,
    .takes = takes,
    .add_launches = launch_gather,
};

/* Block weights */

static ulna_status supports_blocks(const ulna_node *node, ulna_error *reason) {
    const ulna_gather_attrs *attrs = node->attrs;
    ocl_block_format format;
    if (!ocl_describe_blocks(node->inputs[0], &format) || ulna_axis_index(attrs->axis, 2) != 0 ||
        attrs->batch_dims != 0 || ulna_shape_count(&node->inputs[0]->shape) > OCL_MAX_ELEMENTS)
        return ocl_decline(reason,
                           "of tables in blocks, it looks up only a constant matrix's rows");
    return ULNA_OK;
}

static ulna_status pack_table(ocl_step *step, const ocl_compiler *compiler) {
    ocl_block_matrix *table = ULNA_NEW(&step->backend->arena, ocl_block_matrix, 1);
    step->blocks = table;
    return table ? ocl_pack_blocks(compiler, step->node->inputs[0], table)
                 : ulna_out_of_memory(compiler->error);
}

const ocl_rule ocl_block_gather_rule = {
    .kernel = "block_gather",
    .reads = 2,
    .takes = takes,
    .supports = supports_blocks,
    .prepare = pack_table,
    .add_launches = launch_gather,
};

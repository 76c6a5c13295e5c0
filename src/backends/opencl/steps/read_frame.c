/* READ_FRAME. The host works out the taps, so they are the reference's exactly. */
#include "ops/sampling/read_frame.h"

#include <stdlib.h>
#include <string.h>

#include "backends/opencl/steps/epilogue.h"
#include "backends/opencl/steps/rules.h"

static const ocl_kernel frame_kernel = {"read_frame", {ocl_source_read_frame}};

typedef struct entry {
    ulna_pixel_taps taps;
    cl_int unused; /* so that the kernel can read it as an int4 */
} entry;

_Static_assert(sizeof(ulna_pixel_channel) == 2 * sizeof(entry), "a channel is two entries");

static void define_planes(ocl_launch *launch, const ulna_pixel_layout *layout) {
    ocl_print(launch, "#define PLANES(AS)");
    for (int i = 0; i < layout->plane_count; i++) {
        const ulna_pixel_plane *plane = &layout->planes[i];
        ocl_print(launch, " AS(s%d, %s, ", i, ocl_integer(launch, plane->offset).text);
        ocl_print(launch, "%s, %d, %d, %d)", ocl_integer(launch, plane->row_stride).text,
                  (int)plane->column_stride, plane->row_shift, plane->column_shift);
    }
    ocl_print(launch, "\n");
}

static ulna_status add_table(ocl_launch_list *list, ocl_launch *launch,
                             const ulna_pixel_layout *layout, const ulna_shape *y) {
    const int64_t height = y->dims[1], width = y->dims[2];
    const size_t count = (size_t)(height + width + 2 * y->dims[3]);
    entry *table = calloc(count, sizeof *table);
    if (!table)
        return ulna_out_of_memory(list->error);
    for (int64_t row = 0; row < height; row++)
        table[row].taps = ulna_pixel_row_taps(layout, row);
    for (int64_t column = 0; column < width; column++)
        table[height + column].taps = ulna_pixel_column_taps(layout, column);
    for (int64_t k = 0; k < y->dims[3]; k++) {
        const ulna_pixel_channel channel = ulna_pixel_channel_of(list->step->node->attrs, (int)k);
        memcpy(&table[height + width + 2 * k], &channel, sizeof channel);
    }
    const ulna_status status = ocl_add_table(launch, &list->step->backend->device, table,
                                             count * sizeof *table, list->error);
    free(table);
    return status;
}

static ulna_status add_launches(ocl_launch_list *list) {
    const ulna_node *node = list->step->node;
    const ulna_shape frames = ocl_shape_of(list, node->inputs[0]);
    const ulna_shape y = ocl_shape_of(list, node->outputs[0]);
    const ulna_pixel_layout layout = ulna_pixel_layout_of(node->attrs, &frames);
    ocl_launch *launch;
    ULNA_TRY(ocl_add_flat_launch(list, &frame_kernel, 1, ulna_shape_span(&y, 0, 3), &launch));
    ocl_define_size(launch, "HEIGHT", y.dims[1]);
    ocl_define_size(launch, "WIDTH", y.dims[2]);
    ocl_define(launch, "DEPTH", y.dims[3]);
    ocl_define_size(launch, "FRAME_SIZE", layout.frame_size);
    define_planes(launch, &layout);
    ocl_add_operand(launch, "x", ocl_operand_of(list, list->step->x));
    ocl_store_with_epilogue(list, launch, "");
    return add_table(list, launch, &layout, &y);
}

static bool takes(const ulna_node *node, const ulna_tensor *tensor) {
    return tensor == node->inputs[0] || ocl_is_real(tensor);
}

const ocl_rule ocl_read_frame_rule = {
    .kernel = "read_frame",
    .reads = 1,
    .takes = takes,
    .add_launches = add_launches,
};

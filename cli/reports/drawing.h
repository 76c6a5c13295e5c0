/* Drawing a model's answer over its picture, into the file of --draw. */
#ifndef ULNA_CLI_REPORTS_DRAWING_H
#define ULNA_CLI_REPORTS_DRAWING_H

#include "reports/boxes.h"

void draw_boxes(const box_list *list, const picture_view *view, const cli_options *options);
/* `mask` has a class, or a score for each class, for each pixel. A single score counts from 0.5.
 * Class 0 is left clear. */
void draw_segmentation(const ulna_value *mask, const picture_view *view,
                       const cli_options *options);

#endif

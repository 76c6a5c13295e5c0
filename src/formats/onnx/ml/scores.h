/* What the models of ai.onnx.ml share: they turn rows of features into scores, and a classifier
 * then picks a label. Where ONNX is silent, as on classifiers of one score, ONNX Runtime decides.
 */
#ifndef ULNA_FORMATS_ONNX_ML_SCORES_H
#define ULNA_FORMATS_ONNX_ML_SCORES_H

#include "formats/onnx/lowering.h"

/* In the order of TreeEnsemble's codes. */
typedef enum ulna_onnx_transform {
    ULNA_ONNX_NO_TRANSFORM,
    ULNA_ONNX_SOFTMAX,
    ULNA_ONNX_LOGISTIC,
    ULNA_ONNX_SOFTMAX_ZERO,
    ULNA_ONNX_PROBIT,
} ulna_onnx_transform;

/* The first input as a matrix of `type`. A vector is one row. */
ulna_tensor *ulna_onnx_features(const ulna_onnx_node *n, ulna_type type);
/* A list of floats that is required. */
ulna_tensor *ulna_onnx_needed_floats(const ulna_onnx_node *n, const char *name);

/* Reads the attribute "post_transform". */
ulna_onnx_transform ulna_onnx_read_transform(const ulna_onnx_node *n);
ulna_tensor *ulna_onnx_apply_transform(ulna_builder *b, ulna_onnx_transform transform,
                                       ulna_tensor *scores);

/* A classifier's labels, from that attribute. Labels that are strings are refused. */
ulna_tensor *ulna_onnx_labels(const ulna_onnx_node *n, const char *name);
/* The label of each row's first largest score. */
ulna_tensor *ulna_onnx_best_label(ulna_builder *b, ulna_tensor *labels, ulna_tensor *scores);
/* From the second class's score to both classes', which add up to `total`. */
ulna_tensor *ulna_onnx_both_scores(ulna_builder *b, ulna_tensor *scores, float total);

#endif

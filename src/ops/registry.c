/* Finding an operator's descriptor from its constant. */
#include "ops/families.h"

/* In the order of the constants' high bytes, which start at 1. */
static const ulna_op_def *const *const families[] = {
    ulna_elementwise_ops, ulna_matrix_ops,   ulna_window_ops,    ulna_reduce_ops,
    ulna_layout_ops,      ulna_index_ops,    ulna_recurrent_ops, ulna_detection_ops,
    ulna_signal_ops,      ulna_sampling_ops, ulna_control_ops,
};

const ulna_op_def *ulna_op_lookup(ulna_op op) {
    size_t family = ((uint32_t)op >> 8) - 1;
    if (family >= ULNA_COUNT_OF(families))
        return NULL;
    const ulna_op_def *const *member = families[family];
    while (*member && (*member)->op != op)
        member++;
    return *member;
}

ulna_op ulna_op_at(size_t index) {
    for (size_t family = 0; family < ULNA_COUNT_OF(families); family++)
        for (const ulna_op_def *const *member = families[family]; *member; member++)
            if (index-- == 0)
                return (*member)->op;
    return 0;
}

const char *ulna_op_name(ulna_op op) {
    const ulna_op_def *def = ulna_op_lookup(op);
    return def ? def->name : NULL;
}

const ulna_attr_info *ulna_op_attr(ulna_op op, size_t index) {
    const ulna_op_def *def = ulna_op_lookup(op);
    for (const ulna_attr_info *attr = def ? def->attrs : NULL; attr && attr->name; attr++)
        if (index-- == 0)
            return attr;
    return NULL;
}

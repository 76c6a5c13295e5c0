#include "formats/graphdef/plan.h"

static ulna_graphdef_step *step_of(const ulna_graphdef_plan *plan, const ulna_graphdef_node *node) {
    return &plan->steps[node->position];
}

const ulna_graphdef_port *ulna_graphdef_feed(const ulna_graphdef_plan *plan,
                                             ulna_graphdef_edge edge) {
    for (size_t i = 0; step_of(plan, edge.node)->is_fed && i < plan->input_count; i++)
        if (plan->inputs[i].edge.node == edge.node && plan->inputs[i].edge.index == edge.index)
            return &plan->inputs[i];
    return NULL;
}

/* Branches */

static bool is_switch(const ulna_graphdef_node *node) {
    return ULNA_GRAPHDEF_IS(node, "Switch") && node->input_count == 2;
}

static bool is_skipped(const ulna_graphdef_plan *plan, ulna_graphdef_edge edge) {
    const ulna_graphdef_step *source = step_of(plan, edge.node);
    bool is_other_branch = source->branch.is_constant && edge.index != (size_t)source->branch.truth;
    return !ulna_graphdef_feed(plan, edge) && (source->is_skipped || is_other_branch);
}

static ulna_graphdef_flag flag_of(const ulna_graphdef_plan *plan, ulna_graphdef_edge edge) {
    return ulna_graphdef_feed(plan, edge) ? (ulna_graphdef_flag){0}
                                          : step_of(plan, edge.node)->value;
}

static void find_guard(const ulna_graphdef_plan *plan, const ulna_graphdef_node *node) {
    ulna_graphdef_step *step = step_of(plan, node);
    bool is_merge = ULNA_GRAPHDEF_IS(node, "Merge");
    size_t arriving = 0;
    for (size_t i = 0; i < (is_merge ? node->input_count : node->edge_count); i++) {
        ulna_graphdef_edge edge = node->edges[i];
        const ulna_graphdef_step *source = step_of(plan, edge.node);
        if (ulna_graphdef_feed(plan, edge) || is_skipped(plan, edge))
            continue;
        bool is_open = i < node->input_count && is_switch(edge.node) && !source->branch.is_constant;
        size_t count = source->guard_count + is_open;
        if (arriving++ == 0 || (is_merge ? count < step->guard_count : count > step->guard_count)) {
            step->guard = is_open ? edge : source->guard;
            step->guard_count = count;
        }
    }
    /* A Merge of two branches runs whichever is taken. */
    if (is_merge && arriving > 1 && step->guard.node) {
        step->guard = step_of(plan, step->guard.node)->guard;
        step->guard_count--;
    }
}

static void settle(const ulna_graphdef_plan *plan, const ulna_graphdef_node *node) {
    ulna_graphdef_step *step = step_of(plan, node);
    find_guard(plan, node);
    size_t skipped_inputs = 0;
    for (size_t i = 0; i < node->input_count; i++)
        skipped_inputs += is_skipped(plan, node->edges[i]);
    if (ULNA_GRAPHDEF_IS(node, "Merge")) {
        step->is_skipped = skipped_inputs > 0 && skipped_inputs == node->input_count;
        return;
    }
    step->is_skipped = skipped_inputs > 0;
    for (size_t i = node->input_count; i < node->edge_count; i++)
        step->is_skipped |= step_of(plan, node->edges[i].node)->is_skipped;

    if (is_switch(node))
        step->branch = flag_of(plan, node->edges[1]);
    if (ULNA_GRAPHDEF_IS(node, "Const"))
        step->value.is_constant =
            ulna_graphdef_truth(ulna_graphdef_attribute(node, "value").bytes, &step->value.truth);
    else if (step->branch.is_constant ||
             (node->input_count == 1 &&
              ULNA_GRAPHDEF_IS(node, "Identity", "PlaceholderWithDefault", "Squeeze")))
        step->value = flag_of(plan, node->edges[0]);
}

bool ulna_graphdef_is_check(const ulna_graphdef_node *node) {
    return node->input_count > 0 &&
           ULNA_GRAPHDEF_IS(node, "Assert", "CheckNumerics", "EnsureShape");
}

bool ulna_graphdef_uses(const ulna_graphdef_plan *plan, const ulna_graphdef_node *node,
                        size_t input) {
    if (is_switch(node) || ULNA_GRAPHDEF_IS(node, "Assert"))
        return input == 0;
    return !is_skipped(plan, node->edges[input]);
}

/* Order */

static ulna_status refuse_loop(const ulna_graphdef_node *node, ulna_error *error) {
    return ulna_fail(error, ULNA_ERROR_UNSUPPORTED,
                     "node '%s' (%s) is part of a TensorFlow 1 loop, which Ulna does not run; "
                     "convert the model with tf.lite.TFLiteConverter or tf2onnx, or name outputs "
                     "that come before the loop",
                     node->name, node->op);
}

/* Orders `root` after all that it depends on, depth first. `path` has room for every node. */
static ulna_status order_from(ulna_graphdef_plan *plan, ulna_graphdef_node *root,
                              ulna_graphdef_node **path, ulna_error *error) {
    size_t depth = 0;
    if (!step_of(plan, root)->is_started)
        path[depth++] = root;
    while (depth > 0) {
        ulna_graphdef_node *node = path[depth - 1];
        ulna_graphdef_step *step = step_of(plan, node);
        step->is_started = true;
        if (ULNA_GRAPHDEF_IS(node, "Enter", "Exit", "NextIteration", "RefEnter", "RefExit"))
            return refuse_loop(node, error);
        if (step->edges_followed == node->edge_count) {
            settle(plan, node);
            step->is_ordered = true;
            plan->order[plan->order_count++] = path[--depth];
            continue;
        }
        ulna_graphdef_edge edge = node->edges[step->edges_followed++];
        if (ulna_graphdef_feed(plan, edge) || step_of(plan, edge.node)->is_ordered)
            continue;
        if (step_of(plan, edge.node)->is_started)
            return ulna_fail(error, ULNA_ERROR_INVALID, "node '%s' (%s) depends on itself",
                             node->name, node->op);
        path[depth++] = edge.node;
    }
    return ULNA_OK;
}

static bool is_result(const ulna_graphdef_node *node) {
    return !node->is_read && node->input_count > 0 &&
           !ULNA_GRAPHDEF_IS(node, "Assert", "PlaceholderWithDefault");
}

static ulna_status find_results(ulna_graphdef_plan *plan, ulna_graphdef_node **path,
                                ulna_error *error) {
    for (size_t i = 0; i < plan->file->node_count; i++) {
        ulna_graphdef_node *node = plan->file->nodes[i];
        if (!is_result(node))
            continue;
        ULNA_TRY(order_from(plan, node, path, error));
        ulna_graphdef_port port = {node->name, .edge.node = node};
        if (!is_skipped(plan, port.edge) &&
            !ULNA_APPEND(&plan->file->arena, plan->outputs, plan->output_count, port))
            return ulna_out_of_memory(error);
    }
    if (plan->output_count == 0)
        return ulna_fail(error, ULNA_ERROR_INVALID,
                         "every node that computes something is read by another; name the outputs");
    return ULNA_OK;
}

/* Need */

static void need(const ulna_graphdef_plan *plan, ulna_graphdef_edge edge) {
    if (!ulna_graphdef_feed(plan, edge))
        step_of(plan, edge.node)->is_needed = true;
}

static void spread_need(const ulna_graphdef_plan *plan) {
    for (size_t i = plan->order_count; i-- > 0;) {
        const ulna_graphdef_node *node = plan->order[i];
        for (size_t j = 0; step_of(plan, node)->is_needed && j < node->input_count; j++)
            if (ulna_graphdef_uses(plan, node, j))
                need(plan, node->edges[j]);
    }
}

/* TensorFlow runs the checks that the outputs only wait for. One that lies in a branch, as
 * tf.Assert's own does, also needs the conditions of that branch. */
static void need_checks(const ulna_graphdef_plan *plan) {
    for (size_t i = plan->order_count; i-- > 0;) {
        const ulna_graphdef_node *node = plan->order[i];
        ulna_graphdef_step *step = step_of(plan, node);
        if (step->is_skipped || !(ulna_graphdef_is_check(node) || step->guards_check))
            continue;
        if (step->guards_check)
            need(plan, node->edges[1]);
        else
            step->is_needed = true;
        if (step->guard.node)
            step_of(plan, step->guard.node)->guards_check = true;
    }
}

/* Drops the branches that are not taken, and the rest of what is only waited for. */
static void keep_needed(ulna_graphdef_plan *plan) {
    size_t kept = 0;
    for (size_t i = 0; i < plan->order_count; i++)
        if (step_of(plan, plan->order[i])->is_needed)
            plan->order[kept++] = plan->order[i];
    plan->order_count = kept;
}

static ulna_status refuse_open_branches(const ulna_graphdef_plan *plan, ulna_error *error) {
    for (size_t i = 0; i < plan->order_count; i++) {
        const ulna_graphdef_node *node = plan->order[i];
        if (is_switch(node) && step_of(plan, node)->is_needed &&
            !step_of(plan, node)->branch.is_constant)
            return ulna_fail(error, ULNA_ERROR_UNSUPPORTED,
                             "node '%s' (Switch) branches on '%s', which is not a constant; freeze "
                             "the model with that fixed, or convert it with "
                             "tf.lite.TFLiteConverter",
                             node->name, node->edges[1].node->name);
    }
    return ULNA_OK;
}

ulna_status ulna_graphdef_make_plan(ulna_graphdef_plan *plan, ulna_error *error) {
    ulna_graphdef_file *file = plan->file;
    ulna_graphdef_node **path = ULNA_NEW(&file->arena, ulna_graphdef_node *, file->node_count);
    plan->order = ULNA_NEW(&file->arena, ulna_graphdef_node *, file->node_count);
    plan->steps = ULNA_NEW(&file->arena, ulna_graphdef_step, file->node_count);
    if (!path || !plan->order || !plan->steps)
        return ulna_out_of_memory(error);
    for (size_t i = 0; i < plan->input_count; i++)
        step_of(plan, plan->inputs[i].edge.node)->is_fed = true;

    for (size_t i = 0; i < plan->output_count; i++) {
        const ulna_graphdef_port *port = &plan->outputs[i];
        if (!ulna_graphdef_feed(plan, port->edge))
            ULNA_TRY(order_from(plan, port->edge.node, path, error));
        if (is_skipped(plan, port->edge))
            return ulna_fail(error, ULNA_ERROR_ARGUMENT,
                             "'%s' lies in a branch that is never taken", port->name);
    }
    if (plan->output_count == 0)
        ULNA_TRY(find_results(plan, path, error));
    for (size_t i = 0; i < plan->output_count; i++)
        need(plan, plan->outputs[i].edge);
    spread_need(plan);
    ULNA_TRY(refuse_open_branches(plan, error));
    need_checks(plan);
    spread_need(plan);
    keep_needed(plan);
    return ULNA_OK;
}

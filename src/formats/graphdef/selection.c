#include "formats/graphdef/selection.h"

static ulna_graphdef_node_state *state_of(const ulna_graphdef_selection *selection,
                                          const ulna_graphdef_node *node) {
    return &selection->states[node->position];
}

const ulna_graphdef_port *ulna_graphdef_feed(const ulna_graphdef_selection *selection,
                                             ulna_graphdef_edge edge) {
    for (size_t i = 0; state_of(selection, edge.node)->is_fed && i < selection->input_count; i++)
        if (selection->inputs[i].edge.node == edge.node &&
            selection->inputs[i].edge.index == edge.index)
            return &selection->inputs[i];
    return NULL;
}

/* Branches */

static bool is_switch(const ulna_graphdef_node *node) {
    return ULNA_GRAPHDEF_IS(node, "Switch") && node->input_count == 2;
}

static bool is_skipped(const ulna_graphdef_selection *selection, ulna_graphdef_edge edge) {
    const ulna_graphdef_node_state *source = state_of(selection, edge.node);
    bool is_other_branch = source->branch.is_constant && edge.index != (size_t)source->branch.truth;
    return !ulna_graphdef_feed(selection, edge) && (source->is_skipped || is_other_branch);
}

static ulna_graphdef_flag flag_of(const ulna_graphdef_selection *selection,
                                  ulna_graphdef_edge edge) {
    return ulna_graphdef_feed(selection, edge) ? (ulna_graphdef_flag){0}
                                               : state_of(selection, edge.node)->value;
}

static void find_guard(const ulna_graphdef_selection *selection, const ulna_graphdef_node *node) {
    ulna_graphdef_node_state *state = state_of(selection, node);
    bool is_merge = ULNA_GRAPHDEF_IS(node, "Merge");
    size_t arriving = 0;
    for (size_t i = 0; i < (is_merge ? node->input_count : node->edge_count); i++) {
        ulna_graphdef_edge edge = node->edges[i];
        const ulna_graphdef_node_state *source = state_of(selection, edge.node);
        if (ulna_graphdef_feed(selection, edge) || is_skipped(selection, edge))
            continue;
        bool is_dynamic =
            i < node->input_count && is_switch(edge.node) && !source->branch.is_constant;
        size_t count = source->guard_count + is_dynamic;
        if (arriving++ == 0 ||
            (is_merge ? count < state->guard_count : count > state->guard_count)) {
            state->guard = is_dynamic ? edge : source->guard;
            state->guard_count = count;
        }
    }
    /* A Merge of two branches runs whichever is taken. */
    if (is_merge && arriving > 1 && state->guard.node) {
        state->guard = state_of(selection, state->guard.node)->guard;
        state->guard_count--;
    }
}

static void settle(const ulna_graphdef_selection *selection, const ulna_graphdef_node *node) {
    ulna_graphdef_node_state *state = state_of(selection, node);
    find_guard(selection, node);
    size_t skipped_inputs = 0;
    for (size_t i = 0; i < node->input_count; i++)
        skipped_inputs += is_skipped(selection, node->edges[i]);
    if (ULNA_GRAPHDEF_IS(node, "Merge")) {
        state->is_skipped = skipped_inputs > 0 && skipped_inputs == node->input_count;
        return;
    }
    state->is_skipped = skipped_inputs > 0;
    for (size_t i = node->input_count; i < node->edge_count; i++)
        state->is_skipped |= state_of(selection, node->edges[i].node)->is_skipped;

    if (is_switch(node))
        state->branch = flag_of(selection, node->edges[1]);
    if (ULNA_GRAPHDEF_IS(node, "Const"))
        state->value.is_constant =
            ulna_graphdef_truth(ulna_graphdef_attribute(node, "value").bytes, &state->value.truth);
    else if (state->branch.is_constant ||
             (node->input_count == 1 &&
              ULNA_GRAPHDEF_IS(node, "Identity", "PlaceholderWithDefault", "Squeeze")))
        state->value = flag_of(selection, node->edges[0]);
}

bool ulna_graphdef_is_check(const ulna_graphdef_node *node) {
    return node->input_count > 0 &&
           ULNA_GRAPHDEF_IS(node, "Assert", "CheckNumerics", "EnsureShape");
}

bool ulna_graphdef_uses(const ulna_graphdef_selection *selection, const ulna_graphdef_node *node,
                        size_t input) {
    if (is_switch(node) || ULNA_GRAPHDEF_IS(node, "Assert"))
        return input == 0;
    return !is_skipped(selection, node->edges[input]);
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
static ulna_status order_from(ulna_graphdef_selection *selection, ulna_graphdef_node *root,
                              ulna_graphdef_node **path, ulna_error *error) {
    size_t depth = 0;
    if (!state_of(selection, root)->is_started)
        path[depth++] = root;
    while (depth > 0) {
        ulna_graphdef_node *node = path[depth - 1];
        ulna_graphdef_node_state *state = state_of(selection, node);
        state->is_started = true;
        if (ULNA_GRAPHDEF_IS(node, "Enter", "Exit", "NextIteration", "RefEnter", "RefExit"))
            return refuse_loop(node, error);
        if (state->edges_followed == node->edge_count) {
            settle(selection, node);
            state->is_ordered = true;
            selection->order[selection->order_count++] = path[--depth];
            continue;
        }
        ulna_graphdef_edge edge = node->edges[state->edges_followed++];
        if (ulna_graphdef_feed(selection, edge) || state_of(selection, edge.node)->is_ordered)
            continue;
        if (state_of(selection, edge.node)->is_started)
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

static ulna_status find_results(ulna_graphdef_selection *selection, ulna_graphdef_node **path,
                                ulna_error *error) {
    for (size_t i = 0; i < selection->file->node_count; i++) {
        ulna_graphdef_node *node = selection->file->nodes[i];
        if (!is_result(node))
            continue;
        ULNA_TRY(order_from(selection, node, path, error));
        ulna_graphdef_port port = {node->name, .edge.node = node};
        if (!is_skipped(selection, port.edge) &&
            !ULNA_APPEND(&selection->file->arena, selection->outputs, selection->output_count,
                         port))
            return ulna_out_of_memory(error);
    }
    if (selection->output_count == 0)
        return ulna_fail(error, ULNA_ERROR_INVALID,
                         "every node that computes something is read by another; name the outputs");
    return ULNA_OK;
}

/* Which nodes are needed */

static void need(const ulna_graphdef_selection *selection, ulna_graphdef_edge edge) {
    if (!ulna_graphdef_feed(selection, edge))
        state_of(selection, edge.node)->is_needed = true;
}

static void spread_need(const ulna_graphdef_selection *selection) {
    for (size_t i = selection->order_count; i-- > 0;) {
        const ulna_graphdef_node *node = selection->order[i];
        for (size_t j = 0; state_of(selection, node)->is_needed && j < node->input_count; j++)
            if (ulna_graphdef_uses(selection, node, j))
                need(selection, node->edges[j]);
    }
}

/* TensorFlow runs the checks that are only control inputs of the outputs. One that lies in a
 * branch, as tf.Assert's own does, also needs the conditions of that branch. */
static void need_checks(const ulna_graphdef_selection *selection) {
    for (size_t i = selection->order_count; i-- > 0;) {
        const ulna_graphdef_node *node = selection->order[i];
        ulna_graphdef_node_state *state = state_of(selection, node);
        if (state->is_skipped || !(ulna_graphdef_is_check(node) || state->guards_check))
            continue;
        if (state->guards_check)
            need(selection, node->edges[1]);
        else
            state->is_needed = true;
        if (state->guard.node)
            state_of(selection, state->guard.node)->guards_check = true;
    }
}

/* Drops the branches that are not taken, and all other nodes that are only control inputs. */
static void keep_needed(ulna_graphdef_selection *selection) {
    size_t kept = 0;
    for (size_t i = 0; i < selection->order_count; i++)
        if (state_of(selection, selection->order[i])->is_needed)
            selection->order[kept++] = selection->order[i];
    selection->order_count = kept;
}

static ulna_status refuse_dynamic_branches(const ulna_graphdef_selection *selection,
                                           ulna_error *error) {
    for (size_t i = 0; i < selection->order_count; i++) {
        const ulna_graphdef_node *node = selection->order[i];
        if (is_switch(node) && state_of(selection, node)->is_needed &&
            !state_of(selection, node)->branch.is_constant)
            return ulna_fail(error, ULNA_ERROR_UNSUPPORTED,
                             "node '%s' (Switch) branches on '%s', which is not a constant; freeze "
                             "the model with that as a constant, or convert it with "
                             "tf.lite.TFLiteConverter",
                             node->name, node->edges[1].node->name);
    }
    return ULNA_OK;
}

ulna_status ulna_graphdef_select(ulna_graphdef_selection *selection, ulna_error *error) {
    ulna_graphdef_file *file = selection->file;
    ulna_graphdef_node **path = ULNA_NEW(&file->arena, ulna_graphdef_node *, file->node_count);
    selection->order = ULNA_NEW(&file->arena, ulna_graphdef_node *, file->node_count);
    selection->states = ULNA_NEW(&file->arena, ulna_graphdef_node_state, file->node_count);
    if (!path || !selection->order || !selection->states)
        return ulna_out_of_memory(error);
    for (size_t i = 0; i < selection->input_count; i++)
        state_of(selection, selection->inputs[i].edge.node)->is_fed = true;

    for (size_t i = 0; i < selection->output_count; i++) {
        const ulna_graphdef_port *port = &selection->outputs[i];
        if (!ulna_graphdef_feed(selection, port->edge))
            ULNA_TRY(order_from(selection, port->edge.node, path, error));
        if (is_skipped(selection, port->edge))
            return ulna_fail(error, ULNA_ERROR_ARGUMENT,
                             "'%s' lies in a branch that is never taken", port->name);
    }
    if (selection->output_count == 0)
        ULNA_TRY(find_results(selection, path, error));
    for (size_t i = 0; i < selection->output_count; i++)
        need(selection, selection->outputs[i].edge);
    spread_need(selection);
    ULNA_TRY(refuse_dynamic_branches(selection, error));
    need_checks(selection);
    spread_need(selection);
    keep_needed(selection);
    return ULNA_OK;
}

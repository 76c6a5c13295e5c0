/* Ensembles of decision trees, as a FOREST. TreeEnsemble lists branches and leaves apart, as that
 * does. The two older operators list them together, and find them by a tree's and a node's id. */
#include <stdio.h>

#include "base/name_map.h"
#include "formats/onnx/ml/scores.h"

/* In the order of TreeEnsemble's codes. */
static const struct {
    const char *name;
    int32_t outcomes;
} modes[] = {
    {"BRANCH_LEQ", ULNA_OUTCOME_LESS | ULNA_OUTCOME_EQUAL},
    {"BRANCH_LT", ULNA_OUTCOME_LESS},
    {"BRANCH_GTE", ULNA_OUTCOME_GREATER | ULNA_OUTCOME_EQUAL},
    {"BRANCH_GT", ULNA_OUTCOME_GREATER},
    {"BRANCH_EQ", ULNA_OUTCOME_EQUAL},
    {"BRANCH_NEQ", ULNA_OUTCOME_LESS | ULNA_OUTCOME_GREATER | ULNA_OUTCOME_NAN},
    {"BRANCH_MEMBER", ULNA_OUTCOME_EQUAL},
};

enum {
    MEMBER_MODE = 6,
    /* So that indices fit in int32, with room to spare. */
    MOST_ENTRIES = 1 << 29,
};

typedef struct branch {
    int32_t feature, outcomes, if_false, if_true;
} branch;

/* The operands of FOREST, while they are filled. */
typedef struct forest {
    const ulna_onnx_node *n;
    ulna_type type; /* of the features */
    int32_t *roots, *leaves, *targets;
    branch *branches;
    double *thresholds, *weights;
    int64_t root_count, branch_count, leaf_count, weight_count;
    ulna_value features, splits, tracks_missing; /* attributes with an entry for each node */
} forest;

/* Attributes */

/* A list that has `count` entries, unless that is ULNA_UNKNOWN. One that is absent has none. */
static ulna_value checked(const ulna_onnx_node *n, const char *name, const ulna_tensor *list,
                          int64_t count) {
    if (count_of(list) > MOST_ENTRIES || (count != ULNA_UNKNOWN && count_of(list) != count))
        ulna_onnx_invalid(n, "attribute '%s' cannot have %" PRId64 " entries", name,
                          count_of(list));
    return list ? ulna_tensor_value(list) : (ulna_value){.shape = {1, {0}}};
}

static ulna_value integers(const ulna_onnx_node *n, const char *name, int64_t count) {
    return checked(n, name, ulna_onnx_ints(n, name), count);
}

/* From a list of floats or, under a longer name, from a tensor. */
static ulna_tensor *reals(const ulna_onnx_node *n, const char *name) {
    char longer[64];
    snprintf(longer, sizeof longer, "%s_as_tensor", name);
    ulna_tensor *list = ulna_onnx_unless_empty(ulna_onnx_floats(n, name));
    ulna_tensor *tensor = ulna_onnx_unless_empty(ulna_onnx_tensor(n, longer));
    return list ? list : tensor;
}

static int64_t length_of(const ulna_value *list) {
    return ulna_shape_count(&list->shape);
}

static int32_t index_at(const forest *f, const ulna_value *list, int64_t position, int64_t limit) {
    const int64_t index = ulna_value_get_integer(list, position);
    if (index >= 0 && index < limit)
        return (int32_t)index;
    ulna_onnx_invalid(f->n, "its trees hold the index %" PRId64 ", which is out of range", index);
    return 0;
}

/* Building */

static forest begin_forest(const ulna_onnx_node *n, int64_t node_count, const ulna_tensor *splits,
                           const char *splits_name) {
    const ulna_tensor *tracks = ulna_onnx_ints(n, "nodes_missing_value_tracks_true");
    forest f = {n, .type = n->inputs[0]->type == ULNA_FLOAT64 ? ULNA_FLOAT64 : ULNA_FLOAT32};
    f.features = integers(n, "nodes_featureids", node_count);
    f.splits = checked(n, splits_name, splits, node_count);
    f.tracks_missing =
        checked(n, "nodes_missing_value_tracks_true", tracks, count_of(tracks) ? node_count : 0);
    /* These are hints for speed. */
    ulna_onnx_skip(n, "nodes_hitrates");
    ulna_onnx_skip(n, "nodes_hitrates_as_tensor");
    return f;
}

static void allocate_forest(forest *f, int64_t most_branches, int64_t most_leaves) {
    f->branches = ulna_onnx_allocate(f->n, (size_t)most_branches, sizeof *f->branches);
    f->thresholds = ulna_onnx_allocate(f->n, (size_t)most_branches, sizeof *f->thresholds);
    f->roots = ulna_onnx_allocate(f->n, (size_t)f->root_count, sizeof *f->roots);
    f->leaves = ulna_onnx_allocate(f->n, (size_t)most_leaves + 2, sizeof *f->leaves);
    f->targets = ulna_onnx_allocate(f->n, (size_t)f->weight_count, sizeof *f->targets);
    f->weights = ulna_onnx_allocate(f->n, (size_t)f->weight_count, sizeof *f->weights);
}

static double in_type_of_features(const forest *f, double threshold) {
    return f->type == ULNA_FLOAT32 ? (float)threshold : threshold;
}

static void set_branch(forest *f, int32_t index, int64_t node, int mode, int32_t if_false,
                       int32_t if_true) {
    const bool takes_nan =
        length_of(&f->tracks_missing) > 0 && ulna_value_get_integer(&f->tracks_missing, node) != 0;
    f->branches[index] =
        (branch){index_at(f, &f->features, node, INT32_MAX),
                 modes[mode].outcomes | (takes_nan ? ULNA_OUTCOME_NAN : 0), if_false, if_true};
    f->thresholds[index] = in_type_of_features(f, ulna_value_get(&f->splits, node));
}

static ulna_tensor *vector_of(ulna_builder *b, ulna_type type, const void *data, int64_t count) {
    return ulna_build_constant(b, type, (ulna_shape){1, {count}}, data);
}

/* `aggregate` is one of TreeEnsemble's codes: the average, sum, minimum or maximum. */
static ulna_tensor *build_forest(const forest *f, int32_t target_count, int aggregate) {
    ulna_builder *b = f->n->b;
    const ulna_forest_attrs attrs = {target_count,
                                     (ulna_forest_combination)ulna_max(aggregate - 1, 0)};
    ulna_tensor *y = ULNA_BUILD(
        b, ULNA_OP_FOREST, &attrs, ulna_onnx_features(f->n, f->type),
        vector_of(b, ULNA_INT32, f->roots, f->root_count),
        ulna_build_constant(b, ULNA_INT32, (ulna_shape){2, {f->branch_count, 4}}, f->branches),
        vector_of(b, ULNA_FLOAT64, f->thresholds, f->branch_count),
        vector_of(b, ULNA_INT32, f->leaves, f->leaf_count + 1),
        vector_of(b, ULNA_INT32, f->targets, f->weight_count),
        vector_of(b, ULNA_FLOAT64, f->weights, f->weight_count));
    return aggregate == 0 ? with_number(b, ULNA_BINARY_DIV, y, (double)f->root_count) : y;
}

/* TreeEnsemble */

static int32_t child_at(const forest *f, const ulna_value lists[2], int64_t node) {
    if (ulna_value_get_integer(&lists[1], node) != 0)
        return -1 - index_at(f, &lists[0], node, f->leaf_count);
    return index_at(f, &lists[0], node, length_of(&f->features));
}

/* Makes a branch test the members from `*next` up to a NaN, with a further branch for each. */
static void chain_members(forest *f, int32_t index, const ulna_value *members, int64_t *next) {
    f->branches[index].outcomes &= ULNA_OUTCOME_NAN; /* it now only sends a missing value on */
    for (; *next < length_of(members) && !isnan(ulna_value_get(members, *next)); ++*next) {
        const int32_t added = (int32_t)f->branch_count++;
        f->branches[added] = f->branches[index];
        f->branches[added].outcomes = ULNA_OUTCOME_EQUAL;
        f->thresholds[added] = in_type_of_features(f, ulna_value_get(members, *next));
        f->branches[index].if_false = added;
        index = added;
    }
    ++*next;
}

static ulna_tensor *lower_ensemble(ulna_onnx_node *n) {
    const ulna_value codes =
        checked(n, "nodes_modes", ulna_onnx_tensor(n, "nodes_modes"), ULNA_UNKNOWN);
    const int64_t count = length_of(&codes);
    forest f = begin_forest(n, count, ulna_onnx_tensor(n, "nodes_splits"), "nodes_splits");
    const ulna_value if_false[] = {integers(n, "nodes_falsenodeids", count),
                                   integers(n, "nodes_falseleafs", count)};
    const ulna_value if_true[] = {integers(n, "nodes_truenodeids", count),
                                  integers(n, "nodes_trueleafs", count)};
    const ulna_value roots = integers(n, "tree_roots", ULNA_UNKNOWN);
    const ulna_value targets = integers(n, "leaf_targetids", ULNA_UNKNOWN);
    const ulna_value weights =
        checked(n, "leaf_weights", ulna_onnx_tensor(n, "leaf_weights"), length_of(&targets));
    const ulna_value members =
        checked(n, "membership_values", ulna_onnx_tensor(n, "membership_values"), ULNA_UNKNOWN);
    const int32_t target_count = ulna_onnx_positive(n, "n_targets");
    const int32_t aggregate = ulna_onnx_int(n, "aggregate_function", 1);
    const int32_t transform = ulna_onnx_int(n, "post_transform", 0);
    if (aggregate < 0 || aggregate > 3 || transform < 0 || transform > ULNA_ONNX_PROBIT)
        return ulna_onnx_invalid(n, "its aggregate_function or post_transform is unknown");

    f.root_count = length_of(&roots);
    f.branch_count = count;
    f.leaf_count = f.weight_count = length_of(&targets);
    allocate_forest(&f, count + length_of(&members), f.leaf_count);
    for (int64_t i = 0; i < f.root_count && !ulna_onnx_failed(n); i++)
        f.roots[i] = index_at(&f, &roots, i, count);
    for (int64_t i = 0; i < f.leaf_count && !ulna_onnx_failed(n); i++) {
        f.leaves[i + 1] = (int32_t)i + 1;
        f.targets[i] = index_at(&f, &targets, i, target_count);
        f.weights[i] = ulna_value_get(&weights, i);
    }
    for (int64_t i = 0, member = 0; i < count && !ulna_onnx_failed(n); i++) {
        const int mode = index_at(&f, &codes, i, ULNA_COUNT_OF(modes));
        set_branch(&f, (int32_t)i, i, mode, child_at(&f, if_false, i), child_at(&f, if_true, i));
        if (mode == MEMBER_MODE)
            chain_members(&f, (int32_t)i, &members, &member);
    }
    ulna_tensor *y = ulna_onnx_apply_transform(n->b, (ulna_onnx_transform)transform,
                                               build_forest(&f, target_count, aggregate));
    return cast_like(n->b, y, n->inputs[0]);
}

/* The older operators */

typedef struct listed_node {
    int64_t ids[2]; /* the tree's and its own, by which it is found */
    int32_t node;   /* as FOREST numbers it */
    int mode;
} listed_node;

typedef struct node_list {
    listed_node *nodes;
    ulna_name_map by_ids;
    ulna_arena arena;
} node_list;

static int32_t find_node(const forest *f, const node_list *list, int64_t tree, int64_t id) {
    const int64_t ids[] = {tree, id};
    const listed_node *found = ulna_name_map_get(&list->by_ids, (const char *)ids, sizeof ids);
    if (!found)
        ulna_onnx_invalid(f->n, "tree %" PRId64 " has no node %" PRId64, tree, id);
    return found ? found->node : -1;
}

static void number_nodes(forest *f, node_list *list, const ulna_value *trees, int64_t count) {
    const ulna_onnx_node *n = f->n;
    const ulna_value ids = integers(n, "nodes_nodeids", count);
    const char **names = ulna_onnx_allocate(n, (size_t)count, sizeof *names);
    list->nodes = ulna_onnx_allocate(n, (size_t)count, sizeof *list->nodes);
    if (ulna_onnx_strings(n, "nodes_modes", (size_t)count, names) != (size_t)count)
        ulna_onnx_invalid(n, "attribute 'nodes_modes' needs an entry for each node");
    for (int64_t i = 0; i < count && !ulna_onnx_failed(n); i++) {
        listed_node *node = &list->nodes[i];
        *node = (listed_node){
            .ids = {ulna_value_get_integer(trees, i), ulna_value_get_integer(&ids, i)}};
        const bool is_leaf = strcmp(names[i], "LEAF") == 0;
        while (node->mode < MEMBER_MODE && strcmp(names[i], modes[node->mode].name) != 0)
            node->mode++;
        if (!is_leaf && node->mode == MEMBER_MODE)
            ulna_onnx_invalid(n, "a node's mode cannot be '%s'", names[i]);
        node->node = (int32_t)(is_leaf ? -1 - f->leaf_count++ : f->branch_count++);
        if (i == 0 || node->ids[0] != node[-1].ids[0])
            f->roots[f->root_count++] = node->node;
        if (!ulna_name_map_set(&list->by_ids, &list->arena, (const char *)node->ids,
                               sizeof node->ids, node))
            ulna_build_fail(n->b, ULNA_ERROR_MEMORY, "out of memory");
    }
}

/* Sorts the weights by leaf. `lists` are their trees, nodes, targets and values. */
static void place_weights(forest *f, const node_list *list, const ulna_value lists[4],
                          int32_t target_count) {
    int32_t *owners = ulna_onnx_allocate(f->n, (size_t)f->weight_count, sizeof *owners);
    for (int64_t i = 0; i < f->weight_count && !ulna_onnx_failed(f->n); i++) {
        owners[i] = -1 - find_node(f, list, ulna_value_get_integer(&lists[0], i),
                                   ulna_value_get_integer(&lists[1], i));
        if (owners[i] >= 0) /* some converters give weights to branches, which never count */
            f->leaves[owners[i] + 2]++;
    }
    if (ulna_onnx_failed(f->n))
        return;
    /* Entry i + 1 is now where leaf i starts, and ends up where it ends. */
    for (int64_t i = 2; i <= f->leaf_count; i++)
        f->leaves[i] += f->leaves[i - 1];
    for (int64_t i = 0; i < f->weight_count; i++) {
        if (owners[i] < 0)
            continue;
        const int32_t place = f->leaves[owners[i] + 1]++;
        f->targets[place] = index_at(f, &lists[2], i, target_count);
        f->weights[place] = ulna_value_get(&lists[3], i);
    }
}

/* `names` are the attributes for place_weights(). */
static forest read_listed_trees(const ulna_onnx_node *n, const char *const names[4],
                                int32_t target_count) {
    const ulna_value trees = integers(n, "nodes_treeids", ULNA_UNKNOWN);
    const int64_t count = length_of(&trees);
    forest f = begin_forest(n, count, reals(n, "nodes_values"), "nodes_values");
    const ulna_value if_false = integers(n, "nodes_falsenodeids", count);
    const ulna_value if_true = integers(n, "nodes_truenodeids", count);
    ulna_value lists[4] = {[3] = checked(n, names[3], reals(n, names[3]), ULNA_UNKNOWN)};
    f.weight_count = length_of(&lists[3]);
    for (size_t i = 0; i < 3; i++)
        lists[i] = integers(n, names[i], f.weight_count);
    f.root_count = count; /* at most */
    allocate_forest(&f, count, count);
    f.root_count = 0;

    node_list list = {.arena.runtime = n->b->graph->module->runtime};
    number_nodes(&f, &list, &trees, count);
    for (int64_t i = 0; i < count && !ulna_onnx_failed(n); i++) {
        const listed_node *node = &list.nodes[i];
        if (node->node >= 0)
            set_branch(&f, node->node, i, node->mode,
                       find_node(&f, &list, node->ids[0], ulna_value_get_integer(&if_false, i)),
                       find_node(&f, &list, node->ids[0], ulna_value_get_integer(&if_true, i)));
    }
    place_weights(&f, &list, lists, target_count);
    ulna_arena_release(&list.arena);
    return f;
}

static ulna_tensor *lower_regressor(ulna_onnx_node *n) {
    static const char *const names[] = {"target_treeids", "target_nodeids", "target_ids",
                                        "target_weights"};
    static const int aggregates[] = {1, 0, 2, 3};
    ulna_builder *b = n->b;
    const int32_t target_count = ulna_onnx_positive(n, "n_targets");
    const forest f = read_listed_trees(n, names, target_count);
    ulna_tensor *y = build_forest(
        &f, target_count,
        aggregates[ULNA_ONNX_CHOICE(n, "aggregate_function", "SUM", "AVERAGE", "MIN", "MAX")]);
    y = add_optional(b, y, cast_like(b, reals(n, "base_values"), y));
    return cast(b, ulna_onnx_apply_transform(b, ulna_onnx_read_transform(n), y), ULNA_FLOAT32);
}

static ulna_tensor *lower_classifier(ulna_onnx_node *n) {
    static const char *const names[] = {"class_treeids", "class_nodeids", "class_ids",
                                        "class_weights"};
    ulna_builder *b = n->b;
    ulna_tensor *labels = ulna_onnx_labels(n, "classlabels_int64s"),
                *base = reals(n, "base_values");
    const int32_t class_count = (int32_t)ulna_min(count_of(labels), INT32_MAX);
    const ulna_onnx_transform transform = ulna_onnx_read_transform(n);
    const forest f = read_listed_trees(n, names, class_count);
    /* With two classes, trees may score just one. If no weight is negative, that is a chance. */
    bool has_one_score = class_count == 2, is_chance = transform == ULNA_ONNX_NO_TRANSFORM;
    for (int64_t i = 0; i < f.weight_count && !ulna_onnx_failed(n); i++) {
        has_one_score &= f.targets[i] == f.targets[0];
        is_chance &= f.weights[i] >= 0;
    }
    ulna_tensor *scores = build_forest(&f, class_count, 1);
    scores = add_optional(b, scores, cast_like(b, base, scores));
    if (has_one_score && f.weight_count > 0 && !ulna_onnx_failed(n))
        scores = ulna_onnx_both_scores(b, slice(b, scores, 1, f.targets[0], f.targets[0] + 1),
                                       is_chance);
    n->outputs[1] = cast(b, ulna_onnx_apply_transform(b, transform, scores), ULNA_FLOAT32);
    return ulna_onnx_best_label(b, labels, scores);
}

const ulna_onnx_row ulna_onnx_tree_rows[] = {
    {"ai.onnx.ml:TreeEnsemble", lower_ensemble, 1, 1, 0},
    {"ai.onnx.ml:TreeEnsembleClassifier", lower_classifier, 1, 1, 0},
    {"ai.onnx.ml:TreeEnsembleRegressor", lower_regressor, 1, 1, 0},
    {0},
};

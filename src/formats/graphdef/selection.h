/* Selecting the nodes that lie between some inputs and outputs, and sorting them topologically. */
#ifndef ULNA_FORMATS_GRAPHDEF_SELECTION_H
#define ULNA_FORMATS_GRAPHDEF_SELECTION_H

#include "formats/graphdef/file.h"

typedef struct ulna_graphdef_port {
    const char *name;
    ulna_graphdef_edge edge;
    ulna_tensor *tensor; /* of an input, once it is made */
} ulna_graphdef_port;

/* A condition, whose value may be known on loading. */
typedef struct ulna_graphdef_flag {
    bool is_constant;
    bool truth;
} ulna_graphdef_flag;

/* What the selection knows of one node. */
typedef struct ulna_graphdef_node_state {
    bool is_fed; /* one of its outputs is an input of the graph */
    bool is_started, is_ordered;
    size_t edges_followed;
    /* tf.cond is written as Switch nodes, which send values down one of two branches, and Merge
     * nodes, which take whichever arrives. A constant condition is resolved here. */
    ulna_graphdef_flag value;  /* its output, if that is a bool */
    ulna_graphdef_flag branch; /* of a Switch: the output that gets the value */
    bool is_skipped;           /* it lies in the branch that is not taken */
    /* The innermost Switch output that the node depends on and whose condition is not constant. Its
     * node is NULL if there is none. */
    ulna_graphdef_edge guard;
    size_t guard_count; /* the count of such Switch nodes that it is nested in */
    bool guards_check;  /* of a Switch: a check depends on it */
    bool is_needed;
    ulna_tensor **outputs; /* once it is lowered */
    size_t output_count;
} ulna_graphdef_node_state;

typedef struct ulna_graphdef_selection {
    ulna_graphdef_file *file;
    ulna_graphdef_port *inputs;
    size_t input_count;
    ulna_graphdef_port *outputs; /* if there are none, the computed nodes that nothing reads */
    size_t output_count;

    ulna_graphdef_node_state *states; /* by position in the file */
    ulna_graphdef_node **order;       /* the nodes that are needed, each after its inputs */
    size_t order_count;
} ulna_graphdef_selection;

/* Completes a selection that has its file and ports, in the file's arena. */
ulna_status ulna_graphdef_select(ulna_graphdef_selection *selection, ulna_error *error);

/* Gives the graph input that replaces an edge, or NULL. */
const ulna_graphdef_port *ulna_graphdef_feed(const ulna_graphdef_selection *selection,
                                             ulna_graphdef_edge edge);
/* Is it there to fail the run: an Assert, CheckNumerics or EnsureShape? */
bool ulna_graphdef_is_check(const ulna_graphdef_node *node);
/* Does a node use this one of its inputs? Switch and Merge pass on only one, and the rest of an
 * Assert's are only for its message. */
bool ulna_graphdef_uses(const ulna_graphdef_selection *selection, const ulna_graphdef_node *node,
                        size_t input);

#endif

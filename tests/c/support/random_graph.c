#include "support/random_graph.h"

#include "graph/shape.h"
#include "support/random_layers.h"

enum {
    MOST_LAYERS = 7
};

static generator random_generator(void) {
    generator g = {.graph = new_graph()};
    g.style =
        PICK(number_style, IN_FLOATS, IN_FLOATS, IN_FLOATS, IN_INTEGERS, IN_INTEGERS, IN_PAIRS);
    g.quantized_type = one_in(3) ? ULNA_UINT8 : ULNA_INT8;
    g.layout = one_in(g.style == IN_INTEGERS ? 6 : 2) ? ULNA_CHANNELS_FIRST : ULNA_CHANNELS_LAST;
    g.is_dynamic = one_in(3);
    /* A few are large enough for several threads, and for the kernels that only pay off then. */
    bool is_large = one_in(12);
    g.most_channels = is_large ? 72 : PICK(int64_t, 6, 20, 40);
    g.most_elements = is_large ? 30000 : 2500;
    return g;
}

static ulna_shape random_image_shape(const generator *g) {
    int spatial_rank = PICK(int, 2, 2, 2, 2, 2, 2, 2, 1, 3);
    int64_t longest = (int64_t)pow((double)g->most_elements / 16, 1.0 / spatial_rank);
    ulna_shape shape = {spatial_rank + 2, {PICK(int64_t, 1, 1, 1, 2, 3)}};
    for (int i = 0; i < spatial_rank; i++)
        shape.dims[spatial_axis(g, i)] = random_between(one_in(4) ? 1 : longest / 3, longest);
    int64_t channels = one_in(3) ? 3 : random_between(1, ulna_min(g->most_channels, 24));
    shape.dims[g->layout == ULNA_CHANNELS_FIRST ? 1 : shape.rank - 1] = channels;
    return shape;
}

/* A skip connection, from an earlier image that happens to have the same shape. */
static ulna_tensor *join_earlier(const generator *g, ulna_tensor *x, ulna_tensor *earlier) {
    if (!ulna_shape_equal(&x->shape, &earlier->shape))
        return x;
    return one_in(3) ? CONCAT(channel_axis(g, x), earlier, x) : random_join(g, x, earlier);
}

static void add_network(const generator *g, ulna_tensor *x) {
    ulna_tensor *images[MOST_LAYERS];
    int64_t count = one_in(5) ? 0 : random_between(1, MOST_LAYERS);
    for (int64_t i = 0; i < count; i++) {
        images[i] = x;
        layer_fn *layer =
            PICK(layer_fn *, random_conv, random_conv, random_conv, random_conv,
                 random_conv_transpose, random_pool, random_pool, random_resize, random_activation,
                 random_broadcast, random_normalization, random_pad, random_slice,
                 inverted_residual, inverted_residual, inverted_residual, squeeze_excite,
                 residual_block, residual_block, inception_block, shrinking_block, transition_block,
                 shuffle_block, dilated_sandwich, pixel_shuffle, transformer_block,
                 transformer_block, random_division, random_mask, random_mask, random_cast);
        x = ulna_shape_count(&x->shape) > 2 * g->most_elements ? random_pool(g, x) : layer(g, x);
        if (one_in(3))
            x = join_earlier(g, x, images[random_between(0, i)]);
        if (one_in(8))
            add_output(x);
    }
    if (count == 0 || one_in(6))
        x = random_tangle(g, x);
    else if (one_in(3))
        x = classifier(g, x);
    add_output(g->style == IN_INTEGERS && one_in(3) ? converted(x, F32) : x);
}

/* Any computed tensor may be an output too, which rules out fusing it away. */
static void expose_some_tensor(ulna_graph *graph) {
    int64_t id = random_between(0, (int64_t)ulna_graph_tensor_count(graph) - 1);
    ulna_tensor *tensor = ulna_graph_tensor(graph, (size_t)id);
    if (tensor->producer)
        add_output(tensor);
}

/* The graph was built for its first shape, so later ones are no smaller. The last is the first. */
static void make_dimensions_dynamic(const generator *g, random_graph *made) {
    ulna_shape declared = made->shapes[0];
    made->shapes[1] = made->shapes[2] = declared;
    made->shape_count = 3;
    bool has_dynamic_batch = !one_in(3);
    for (int i = -1; i < declared.rank - 2; i++) {
        int axis = i < 0 ? 0 : spatial_axis(g, i);
        if (i < 0 ? !has_dynamic_batch : has_dynamic_batch && one_in(3))
            continue;
        declared.dims[axis] = ULNA_UNKNOWN;
        made->shapes[1].dims[axis] += i < 0 ? 1 : PICK(int64_t, 0, 1, 2, 6);
    }
    ulna_error error;
    assert_ok(ulna_graph_set_input_shape(g->graph, 0, &declared, &error), &error);
}

random_graph make_random_graph(uint64_t seed) {
    seed_random(seed);
    generator g = random_generator();
    random_graph made = {g.graph, {random_image_shape(&g)}, .shape_count = 1};
    bool takes_bytes = g.style == IN_INTEGERS && !one_in(4);
    ulna_tensor *x = add_input(g.graph, takes_bytes ? random_encoding(&g) : F32, made.shapes[0]);
    if (g.style != IN_FLOATS && !takes_bytes)
        x = converted(x, random_encoding(&g));
    add_network(&g, g.style == IN_PAIRS ? converted(x, F32) : x);
    while (one_in(3))
        expose_some_tensor(g.graph);
    if (g.is_dynamic)
        make_dimensions_dynamic(&g, &made);
    return made;
}

#include "reports/plan.h"

#include "files/html.h"
#include "support/describe.h"
#include "support/table.h"

#include <math.h>
#include <stdlib.h>

/* The picture's margins and size, in SVG units. */
enum {
    LEFT = 80,
    TOP = 10,
    WIDTH = 1100,
    HEIGHT = 300,
    BOTTOM = 30
};

typedef struct memory_plan {
    ulna_placement *places;
    size_t count;
} memory_plan;

static void collect(void *user, const ulna_placement *place) {
    memory_plan *plan = user;
    plan->places = grow(plan->places, plan->count, sizeof *place);
    plan->places[plan->count++] = *place;
}

static const char *memory_name(const ulna_placement *place) {
    return place->backend ? place->backend : "host";
}

static void add_row(void *user, const ulna_placement *place) {
    text_table *table = user;
    if (table->cell_count == 0)
        table_titles(table, "memory|offset|bytes|steps||name");
    table_cell(table, "%s", memory_name(place));
    table_cell(table, "%zu", place->offset);
    table_cell(table, "%zu", place->size);
    table_cell(table, "%zu-%zu", place->first_step, place->last_step);
    table_cell(table, "%s", place->owner ? "shared" : "");
    table_cell(table, "%s", tensor_name(place->tensor));
}

void plan_print(const ulna_session *session) {
    text_table table = {.alignment = "lrrrll"};
    ulna_session_visit_plan(session, add_row, &table);
    if (table.cell_count > 0)
        putchar('\n');
    table_print(&table);
}

static void add_item(void *array, const ulna_placement *place) {
    cJSON *item = json_append(array);
    json_add_text(item, "name", tensor_name(place->tensor));
    json_add_size(item, "id", place->tensor->id);
    json_add_text(item, "memory", memory_name(place));
    json_add_size(item, "offset", place->offset);
    json_add_size(item, "bytes", place->size);
    json_add_size(item, "first_step", place->first_step);
    json_add_size(item, "last_step", place->last_step);
    if (place->owner)
        json_add_size(item, "shares", place->owner->id);
}

void plan_add_json(const ulna_session *session, cJSON *array) {
    ulna_session_visit_plan(session, add_item, array);
}

/* Each subgraph has an arena in each memory. */
static bool share_arena(const ulna_placement *a, const ulna_placement *b) {
    return a->backend == b->backend && a->tensor->graph == b->tensor->graph;
}

typedef struct arena_extent {
    double first_step, end_step, bytes;
} arena_extent;

static arena_extent measure(const memory_plan *plan, const ulna_placement *sample) {
    arena_extent extent = {(double)sample->first_step, 0, 1};
    for (const ulna_placement *place = plan->places; place < plan->places + plan->count; place++) {
        if (!share_arena(place, sample))
            continue;
        extent.first_step = fmin(extent.first_step, (double)place->first_step);
        extent.end_step = fmax(extent.end_step, (double)place->last_step + 1);
        extent.bytes = fmax(extent.bytes, (double)(place->offset + place->size));
    }
    return extent;
}

static void draw_axes(FILE *stream, const arena_extent *extent) {
    const char *label = "<text x=%d y=%d text-anchor=%s>%s</text>\n";
    int base = TOP + HEIGHT;
    fprintf(stream, "<path d='M%d %d V%d H%d' fill=none stroke=currentColor />\n", LEFT, TOP, base,
            LEFT + WIDTH);
    fprintf(stream, label, LEFT - 6, TOP + 8, "end", describe_bytes((size_t)extent->bytes).text);
    fprintf(stream, label, LEFT - 6, base, "end", "0");
    fprintf(stream, label, LEFT, base + 18, "start",
            describe("step %.0f", extent->first_step).text);
    fprintf(stream, label, LEFT + WIDTH, base + 18, "end",
            describe("step %.0f", extent->end_step - 1).text);
}

static void draw_block(FILE *stream, const ulna_placement *place, const arena_extent *extent) {
    double per_step = WIDTH / (extent->end_step - extent->first_step);
    double per_byte = HEIGHT / extent->bytes;
    double height = fmax((double)place->size * per_byte, 1.5);
    fprintf(stream, "<rect x=%.1f y=%.1f width=%.1f height=%.1f><title>",
            LEFT + ((double)place->first_step - extent->first_step) * per_step,
            TOP + HEIGHT - (double)place->offset * per_byte - height,
            (double)(place->last_step - place->first_step + 1) * per_step, height);
    html_text(stream, "%s: %s, steps %zu to %zu", tensor_name(place->tensor),
              describe_bytes(place->size).text, place->first_step, place->last_step);
    fputs("</title></rect>\n", stream);
}

static void draw_arena(FILE *stream, const memory_plan *plan, const ulna_placement *sample) {
    arena_extent extent = measure(plan, sample);
    fputs("<p>", stream);
    html_text(stream, "In %s memory. Each box is a tensor, or several that share their place.",
              memory_name(sample));
    fprintf(stream, "</p>\n<svg viewBox='0 0 %d %d' role=img>\n", LEFT + WIDTH + 10,
            TOP + HEIGHT + BOTTOM);
    for (const ulna_placement *place = sample; place < plan->places + plan->count; place++)
        if (share_arena(place, sample) && !place->owner)
            draw_block(stream, place, &extent);
    draw_axes(stream, &extent);
    fputs("</svg>\n", stream);
}

void plan_draw(FILE *stream, const ulna_session *session) {
    memory_plan plan = {0};
    ulna_session_visit_plan(session, collect, &plan);
    if (plan.count == 0)
        fputs("<p>No tensor lies in an arena.</p>\n", stream);
    for (size_t i = 0; i < plan.count; i++) {
        size_t first = 0;
        while (!share_arena(&plan.places[first], &plan.places[i]))
            first++;
        if (first == i)
            draw_arena(stream, &plan, &plan.places[i]);
    }
    free(plan.places);
}

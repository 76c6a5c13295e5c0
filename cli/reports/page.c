#include "reports/page.h"

#include "files/html.h"
#include "reports/memory.h"
#include "reports/plan.h"
#include "support/describe.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

/* Linux names an x86 processor, but gives only the numbers of an Arm core's maker and part. */
static void write_processor(FILE *stream) {
    static const char *const keys[] = {"model name", "CPU implementer", "CPU part"};
    struct utsname system = {0};
    uname(&system);
    html_text(stream, "Processor: %s", system.machine);
    FILE *facts = fopen("/proc/cpuinfo", "re");
    char line[256];
    while (facts && fgets(line, sizeof line, facts) && *line != '\n') {
        char *value = strchr(line, ':');
        for (size_t i = 0; value && i < sizeof keys / sizeof *keys; i++)
            if (strncmp(line, keys[i], strlen(keys[i])) == 0)
                html_text(stream, ", %s%s%s", i ? keys[i] : "", i ? " " : "", text_trim(value + 1));
    }
    if (facts)
        fclose(facts);
}

static void write_figures(FILE *stream, const bench_figures *figures,
                          const ulna_memory_report *memory) {
    fprintf(stream, "<p>%zu runs on %zu thread%s, with Ulna %s. ", figures->runs, figures->threads,
            plural(figures->threads), ulna_version());
    write_processor(stream);
    fputs(".</p>\n<div class=figures>\n", stream);
    html_figure(stream, describe("%.4g ms", figures->median_ms), "median");
    html_figure(stream, describe("%.4g ms", figures->p99_ms), "99th percentile");
    html_figure(stream, describe("%.4g ms", figures->start_ms), "to the first result");
    html_figure(stream, describe_bytes(memory->weight_bytes), "packed weights");
    html_figure(stream, describe_bytes(memory->arena_bytes), "arena");
    html_figure(stream, describe_bytes(memory->scratch_bytes), "scratch");
    html_figure(stream, describe_bytes(figures->peak_rss_bytes), "resident at most");
    fputs("</div>\n", stream);
    if (figures->is_busy)
        fputs("<p>The machine was busy, so these times may be too long.</p>\n", stream);
}

/* `rows` are slowest first. */
static void write_times(FILE *stream, const char *title, text_table table, const profile_row *rows,
                        size_t count) {
    double *bars = allocate(count, sizeof *bars);
    for (size_t i = 0; i < count && rows[0].ms > 0; i++)
        bars[i] = rows[i].ms / rows[0].ms;
    fprintf(stream, "<h2>%s</h2>\n", title);
    html_table(stream, &table, bars);
    free(bars);
}

static void write_fallbacks(FILE *stream, const model_profile *profile) {
    text_table table = {.alignment = "rllll"};
    table_titles(&table, "step|back end|operators|reason|name");
    size_t title_count = table.cell_count;
    for (size_t i = 0; i < profile->layer_count; i++) {
        const ulna_step_info *step = profile->layers[i].step;
        bool is_borrowed =
            profile_is_reference(&profile->layers[i]) && strcmp(step->backend, "reference") != 0;
        if (!step->declined && !is_borrowed)
            continue;
        table_cell(&table, "%zu", step->index);
        table_cell(&table, "%s", step->backend);
        table_cell(&table, "%s", describe_ops(step).text);
        table_cell(&table, "%s",
                   step->declined ? step->declined : "it calls the reference kernel for this");
        table_cell(&table, "%s", step_name(step));
    }
    fputs("<h2>Fallbacks</h2>\n", stream);
    if (table.cell_count > title_count) {
        html_table(stream, &table, NULL);
    } else {
        fputs("<p>None: every layer ran on the first back end's own kernels.</p>\n", stream);
        table_free(&table);
    }
}

void page_write(const char *path, const char *model_path, const workload *work,
                const bench_figures *figures, const model_profile *profile) {
    FILE *stream = html_begin(path, basename(model_path));
    ulna_memory_report memory = memory_of(work->session);
    write_figures(stream, figures, &memory);
    write_times(stream, "Kernels by time", profile_kernel_table(profile), profile->kernels,
                profile->kernel_count);
    model_profile sorted = *profile;
    size_t size = profile->layer_count * sizeof(profile_row);
    sorted.layers = memcpy(allocate(size, 1), profile->layers, size);
    profile_keep_slowest(&sorted, SIZE_MAX);
    write_times(stream, "Layers by time", profile_layer_table(&sorted), sorted.layers,
                sorted.layer_count);
    fputs("<h2>Memory plan</h2>\n", stream);
    plan_draw(stream, work->session);
    write_fallbacks(stream, &sorted);
    free(sorted.layers);
    html_end(stream, path);
}

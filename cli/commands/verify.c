#include "commands/commands.h"
#include "inputs/inputs.h"
#include "load.h"
#include "support/describe.h"
#include "support/table.h"
#include "support/text.h"

#include <stdlib.h>
#include <ulna/verify.h>

typedef struct finding_table {
    text_table table;
    size_t count, ill_conditioned_count;
} finding_table;

static phrase describe_error(double error, double lsb) {
    return lsb == 0 ? describe("%.3g", error) : describe("%.3g LSB", error / lsb);
}

static void add_finding(void *user, const ulna_finding *found) {
    static const char *const verdicts[] = {[ULNA_VERDICT_AGREES] = "ok",
                                           [ULNA_VERDICT_ILL_CONDITIONED] = "ill-conditioned",
                                           [ULNA_VERDICT_WRONG] = "WRONG"};
    finding_table *findings = user;
    text_table *table = &findings->table;
    const ulna_comparison *worst = found->comparison;
    table_cell(table, found->step ? "%zu" : "-", found->step ? found->step->index : 0);
    table_cell(table, "%s", found->step ? found->step->kernel : "(output)");
    table_cell(table, "%s", describe_error(worst->difference, worst->lsb).text);
    table_cell(table, "%s", describe_error(worst->allowed, worst->lsb).text);
    table_cell(table, "%s", verdicts[found->verdict]);
    table_cell(table, "%s", found->name);
    findings->count++;
    findings->ill_conditioned_count += found->verdict == ULNA_VERDICT_ILL_CONDITIONED;
}

static void print_summary(const finding_table *findings) {
    size_t unjudged = findings->ill_conditioned_count;
    if (unjudged == 0)
        say("all %zu tensors agree with the reference", findings->count);
    else
        say("%zu of %zu tensors agree with the reference; for the other%s, the model's arithmetic "
            "is ill-conditioned on these inputs, and rounding explains the difference",
            findings->count - unjudged, findings->count, plural(unjudged));
}

static int verify(const cli_options *options) {
    ulna_graph *graph = load_graph(options);
    loaded_model tested = compile_model(graph, options, (ulna_handle){0});
    input_set inputs = inputs_read(tested.session, options, FILES_OR_SEEDED);
    ulna_error error;
    require(inputs_feed(&inputs, tested.session, &error), &error);

    finding_table findings = {.table.alignment = "rlrrll"};
    table_titles(&findings.table, "step|kernel|off by|allowed||tensor");
    ulna_verify_options verifying = {.size = sizeof verifying,
                                     .share = options->tolerance,
                                     .visit = add_finding,
                                     .user = &findings};
    ulna_status status = ulna_session_verify(tested.session, graph, &verifying, &error);
    if (findings.count > 0)
        table_print(&findings.table);
    else
        table_free(&findings.table);
    inputs_require(&inputs, status, &error);
    print_summary(&findings);

    inputs_free(&inputs);
    unload_model(&tested);
    ulna_graph_release(graph);
    return EXIT_SUCCESS;
}

const cli_command command_verify = {
    .name = "verify",
    .id = VERIFY,
    .summary = "compare each layer with the reference back end",
    .usage = "MODEL [-i [NAME=]FILE]... [OPTION]...",
    .details = "Compares each layer of the optimized model with the unoptimized graph on the\n"
               "reference back end, feeding it the reference's inputs. Names the first that is\n"
               "off by more than 1 LSB or the float tolerance, and then exits with 1. A layer\n"
               "is ill-conditioned, and not wrong, if rounding moves the reference as far.\n"
               "Inputs that are not given get seeded random numbers.\n",
    .examples = "  ulna verify mobilenet.tflite -i cat.jpg\n"
                "  ULNA_ISA=avx2 ulna verify resnet.onnx --backends cpu --tolerance 1e-5\n",
    .execute = verify,
};

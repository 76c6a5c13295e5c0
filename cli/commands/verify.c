/* The graph as the file has it runs on the reference back end, and every tensor is recorded. Then
 * the optimised model runs. Each tensor that it makes is compared with its record and replaced by
 * it, so that a layer answers for its own error alone. */
#include "commands/commands.h"
#include "compare.h"
#include "inputs/inputs.h"
#include "load.h"
#include "support/describe.h"
#include "support/table.h"
#include "support/text.h"
#include "support/value.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Of a tensor's largest value, for each product that rounds its input to 8 bits. */
#define DYNAMIC_RANGE_TOLERANCE (1.0 / 255)
/* For tensors in which all has cancelled. */
#define FLOAT_NOISE 1e-6

/* A tensor of the original graph. */
typedef struct tensor_record {
    ulna_value *values; /* one for each time that it was made: a loop makes many */
    size_t count;
    bool is_fed;       /* the optimised model has been given the reference's value */
    size_t last_visit; /* of find_hidden_roundings() */
} tensor_record;

/* A tensor of the optimised graph. */
typedef struct tensor_progress {
    size_t times_made;
    size_t finding; /* its index, plus 1 */
} tensor_progress;

/* The worst that a tensor did. */
typedef struct finding {
    const ulna_step_info *step; /* NULL for an output of the model */
    const char *name;
    double difference;
    double allowed;
    double step_size; /* 0 unless it is quantised */
} finding;

typedef struct verifier {
    const cli_options *options;
    const ulna_graph *original;
    const ulna_graph *optimised;
    tensor_record **records;    /* by subgraph and id */
    tensor_progress **progress; /* likewise */
    finding *findings;
    size_t finding_count;
    size_t first_fault; /* a finding's index, plus 1 */
    size_t visits;
} verifier;

static size_t subgraph_of(const ulna_graph *main_graph, const ulna_tensor *tensor) {
    size_t index = 0;
    while (ulna_graph_subgraph(main_graph, index) != tensor->graph)
        index++;
    return index;
}

static ulna_status record_tensor(void *user, const ulna_step_info *step, const ulna_tensor *tensor,
                                 const ulna_value *value, ulna_error *error) {
    (void)step;
    (void)error;
    verifier *check = user;
    tensor_record *record = &check->records[subgraph_of(check->original, tensor)][tensor->id];
    record->values = grow(record->values, record->count, sizeof *value);
    record->values[record->count++] = value_copy(value);
    return ULNA_OK;
}

static double float_tolerance(ulna_type type) {
    if (type == ULNA_BFLOAT16)
        return BFLOAT16_TOLERANCE;
    return type == ULNA_FLOAT16 ? FLOAT16_TOLERANCE : 0;
}

static bool rounds_its_input(const ulna_node *node) {
    const ulna_attr_info *attr = NULL;
    for (size_t i = 0; (attr = ulna_op_attr(node->op, i)); i++)
        if (strcmp(attr->name, "dynamic_range") == 0)
            return attr_number(node, attr, 0) != 0;
    return false;
}

static bool makes_integers_of_floats(const ulna_node *node) {
    return (node->op == ULNA_OP_CONVERT || node->op == ULNA_OP_CAST) &&
           type_is_float(node->inputs[0]->type);
}

static bool only_moves_elements(const ulna_node *node) {
    return node->op == ULNA_OP_RESHAPE || node->op == ULNA_OP_SQUEEZE ||
           node->op == ULNA_OP_UNSQUEEZE || node->op == ULNA_OP_TRANSPOSE ||
           node->op == ULNA_OP_BITCAST;
}

/* The error that roundings inside a fused step may add. */
typedef struct hidden_error {
    double absolute;
    double relative;
} hidden_error;

/* Walks back from `result` to the tensors that were fed. Each quantised tensor on the way may be a
 * step off. That is worth one of the result's steps, or several if its own is larger. */
static hidden_error find_hidden_roundings(verifier *check, const ulna_tensor *result,
                                          double step_size) {
    tensor_record *records = check->records[subgraph_of(check->original, result)];
    hidden_error hidden = {0};
    size_t visit = ++check->visits;
    const ulna_node **pending = grow(NULL, 0, sizeof(ulna_node *));
    size_t count = 0;
    if (result->producer)
        pending[count++] = result->producer;
    for (size_t next = 0; next < count; next++) {
        const ulna_node *node = pending[next];
        hidden.relative += rounds_its_input(node) ? DYNAMIC_RANGE_TOLERANCE : 0;
        for (size_t i = 0; i < node->input_count; i++) {
            const ulna_tensor *input = node->inputs[i];
            if (!input || !input->producer || records[input->id].is_fed ||
                records[input->id].last_visit == visit)
                continue;
            records[input->id].last_visit = visit;
            pending = grow(pending, count, sizeof(ulna_node *));
            pending[count++] = input->producer;
            if (only_moves_elements(input->producer))
                continue;
            double own_step = quant_step(&input->quant);
            hidden.absolute += step_size > 0 ? ceil(own_step / step_size) * step_size : own_step;
            hidden.relative += float_tolerance(input->type);
        }
    }
    free(pending);
    return hidden;
}

static double allowance(verifier *check, const ulna_tensor *original, const ulna_value *got,
                        const ulna_value *expected) {
    double step_size = quant_step(&got->quant);
    if (step_size > 0)
        return step_size + find_hidden_roundings(check, original, step_size).absolute;
    if (!type_is_float(got->type)) {
        /* Plain integers are exact, unless they were quantised with scales that are operands. */
        bool is_byte = got->type == ULNA_INT8 || got->type == ULNA_UINT8;
        return is_byte && original->producer && makes_integers_of_floats(original->producer);
    }
    const cli_options *options = check->options;
    hidden_error hidden = find_hidden_roundings(check, original, 0);
    double magnitude = largest_magnitude(expected);
    if (options->tolerance > 0)
        return options->tolerance * magnitude + hidden.absolute;
    double share = fmax(float_tolerance(got->type),
                        options->fast_math ? BFLOAT16_TOLERANCE : FLOAT32_TOLERANCE);
    return (share + hidden.relative) * magnitude + hidden.absolute + FLOAT_NOISE;
}

static bool is_fault(const finding *found) {
    return found->difference > found->allowed * ROUNDING_OF_SCALES;
}

static bool have_same_shape(const ulna_value *a, const ulna_value *b) {
    return a->shape.rank == b->shape.rank &&
           memcmp(a->shape.dims, b->shape.dims, (size_t)a->shape.rank * sizeof(int64_t)) == 0;
}

static void require_same_shape(const char *name, const ulna_value *got,
                               const ulna_value *expected) {
    if (!have_same_shape(got, expected))
        fail("'%s' has the shape %s, but the reference's has %s", name,
             describe_shape(&got->shape).text, describe_shape(&expected->shape).text);
}

/* `slot` remembers the tensor's finding from one iteration of a loop to the next. */
static void keep_worst(verifier *check, size_t *slot, const finding *found) {
    if (*slot == 0) {
        check->findings = grow(check->findings, check->finding_count, sizeof *found);
        check->findings[check->finding_count] = *found;
        *slot = ++check->finding_count;
    }
    finding *worst = &check->findings[*slot - 1];
    if (!is_fault(worst) && (is_fault(found) || found->difference > worst->difference))
        *worst = *found;
    if (is_fault(found) && check->first_fault == 0)
        check->first_fault = *slot;
}

static ulna_status check_tensor(void *user, const ulna_step_info *step, const ulna_tensor *tensor,
                                const ulna_value *value, ulna_error *error) {
    (void)error;
    verifier *check = user;
    if (tensor->origin == ULNA_UNKNOWN)
        return ULNA_OK;
    size_t subgraph = subgraph_of(check->optimised, tensor);
    tensor_record *record = &check->records[subgraph][tensor->origin];
    tensor_progress *progress = &check->progress[subgraph][tensor->id];
    if (progress->times_made >= record->count) /* such as an input, transposed */
        return ULNA_OK;

    const ulna_tensor *original =
        ulna_graph_tensor(ulna_graph_subgraph(check->original, subgraph), (size_t)tensor->origin);
    ulna_value expected =
        value_transpose(&record->values[progress->times_made++], tensor->origin_order);
    require_same_shape(original->name, value, &expected);
    finding found = {step, original->name, largest_difference(value, &expected),
                     allowance(check, original, value, &expected), quant_step(&value->quant)};
    keep_worst(check, &progress->finding, &found);
    overwrite(value, &expected);
    record->is_fed = true;
    value_free(&expected);
    return ULNA_OK;
}

/* This catches what no step made, such as an output that the passes folded into a constant. */
static void check_outputs(verifier *check, const ulna_session *session,
                          const ulna_session *reference) {
    for (size_t i = 0; i < ulna_graph_output_count(check->original); i++) {
        const ulna_tensor *original = ulna_graph_output(check->original, i);
        const ulna_value *got = ulna_session_output(session, i);
        const ulna_value *expected = ulna_session_output(reference, i);
        require_same_shape(got->name, got, expected);
        finding found = {NULL, got->name, largest_difference(got, expected),
                         allowance(check, original, got, expected), quant_step(&got->quant)};
        size_t slot = 0;
        if (found.difference > 0 || !check->records[0][original->id].is_fed)
            keep_worst(check, &slot, &found);
    }
}

static phrase describe_error(double error, double step_size) {
    if (step_size == 0)
        return describe("%.3g", error);
    return describe("%.3g step%s", error / step_size, error == step_size ? "" : "s");
}

static int report(const verifier *check) {
    text_table table = {.alignment = "rlrrll"};
    table_titles(&table, "step|kernel|off by|allowed||tensor");
    size_t faults = 0;
    for (size_t i = 0; i < check->finding_count; i++) {
        const finding *found = &check->findings[i];
        table_cell(&table, found->step ? "%zu" : "-", found->step ? found->step->index : 0);
        table_cell(&table, "%s", found->step ? found->step->kernel : "(output)");
        table_cell(&table, "%s", describe_error(found->difference, found->step_size).text);
        table_cell(&table, "%s", describe_error(found->allowed, found->step_size).text);
        table_cell(&table, "%s", is_fault(found) ? "WRONG" : "ok");
        table_cell(&table, "%s", found->name);
        faults += is_fault(found);
    }
    table_print(&table);
    if (check->first_fault == 0) {
        say("all %zu tensors agree with the reference", check->finding_count);
        return EXIT_SUCCESS;
    }
    const finding *first = &check->findings[check->first_fault - 1];
    note("%zu of %zu tensors leave the reference; the first is '%s', from %s: off by %s, where %s "
         "is allowed",
         faults, check->finding_count, first->name, first->step ? first->step->kernel : "a pass",
         describe_error(first->difference, first->step_size).text,
         describe_error(first->allowed, first->step_size).text);
    return EXIT_BAD_INPUT;
}

static verifier verifier_create(const cli_options *options, const ulna_graph *original,
                                const ulna_graph *optimised) {
    size_t count = ulna_graph_subgraph_count(original);
    verifier check = {.options = options,
                      .original = original,
                      .optimised = optimised,
                      .records = allocate(count, sizeof(tensor_record *)),
                      .progress = allocate(count, sizeof(tensor_progress *))};
    for (size_t i = 0; i < count; i++) {
        check.records[i] = allocate(ulna_graph_tensor_count(ulna_graph_subgraph(original, i)),
                                    sizeof(tensor_record));
        check.progress[i] = allocate(ulna_graph_tensor_count(ulna_graph_subgraph(optimised, i)),
                                     sizeof(tensor_progress));
    }
    return check;
}

static void verifier_free(verifier *check) {
    for (size_t i = 0; i < ulna_graph_subgraph_count(check->original); i++) {
        size_t tensors = ulna_graph_tensor_count(ulna_graph_subgraph(check->original, i));
        for (tensor_record *record = check->records[i]; tensors-- > 0; record++) {
            for (size_t made = 0; made < record->count; made++)
                value_free(&record->values[made]);
            free(record->values);
        }
        free(check->records[i]);
        free(check->progress[i]);
    }
    free(check->records);
    free(check->progress);
    free(check->findings);
}

static void run_observed(ulna_session *session, const input_set *inputs, ulna_observer_fn *observer,
                         verifier *check) {
    ulna_error error;
    ulna_session_set_observer(session, observer, check);
    require(inputs_run(inputs, session, &error), &error);
}

static int verify(const cli_options *options) {
    cli_options plain = *options;
    plain.backends = "reference";
    plain.settings.count = plain.pins.count = 0;
    plain.fast_math = false;
    plain.cache = NULL;
    plain.no_passes = true;
    loaded_model tested = load_model(options);
    loaded_model reference = load_model(&plain);
    verifier check =
        verifier_create(options, ulna_model_graph(reference.model), ulna_model_graph(tested.model));

    input_set inputs = inputs_read(tested.session, options, FILES_OR_SEEDED);
    run_observed(reference.session, &inputs, record_tensor, &check);
    run_observed(tested.session, &inputs, check_tensor, &check);
    if (!options->signature)
        check_outputs(&check, tested.session, reference.session);
    int status = report(&check);

    inputs_free(&inputs);
    verifier_free(&check);
    unload_model(&reference);
    unload_model(&tested);
    return status;
}

const cli_command command_verify = {
    .name = "verify",
    .id = VERIFY,
    .summary = "compare each layer with the reference back end",
    .usage = "MODEL [-i [NAME=]FILE]... [OPTION]...",
    .details = "Compares each layer of the optimised model with the unoptimised graph on the\n"
               "reference back end, feeding it the reference's inputs. Names the first that is\n"
               "off by more than a step or the float tolerance, and then exits with 1. Inputs\n"
               "that are not given are seeded.\n",
    .examples = "  ulna verify mobilenet.tflite -i cat.jpg\n"
                "  ULNA_ISA=avx2 ulna verify resnet.onnx --backends cpu --tolerance 1e-5\n",
    .execute = verify,
};

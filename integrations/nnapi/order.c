#include "nnapi/order.h"

typedef struct operation_note {
    size_t next_input;
    size_t waiter; /* the operation that is waiting for this one, plus one */
    bool is_met;
    bool is_placed;
} operation_note;

static bool is_computed(const nn_operand *operand) {
    return operand->lifetime == NN_TEMPORARY || operand->lifetime == NN_OUTPUT;
}

/* For each operand: the index of the operation that writes it plus one, or 0. */
static int find_writers(const ANeuralNetworksModel *model, size_t *writers) {
    for (size_t i = 0; i < model->operation_count; i++) {
        nn_list outputs = model->operations[i].outputs;
        for (size_t j = 0; j < outputs.count; j++) {
            if (writers[outputs.items[j]] || !is_computed(nn_operand_at(model, outputs, j)))
                return nn_fail(BAD_DATA,
                               "operation %zu writes operand %u, which has another source", i,
                               outputs.items[j]);
            writers[outputs.items[j]] = i + 1;
        }
    }
    for (size_t i = 0; i < model->outputs.count; i++)
        if (!writers[model->outputs.items[i]])
            return nn_fail(BAD_DATA, "no operation writes output %zu", i);
    return NN_OK;
}

/* Places an operation after all that it depends on: depth first, with the stack in `notes`. */
static int place(ANeuralNetworksModel *model, const size_t *writers, operation_note *notes,
                 size_t root, size_t *placed) {
    for (size_t top = root + 1; top;) {
        operation_note *note = &notes[top - 1];
        nn_list inputs = model->operations[top - 1].inputs;
        note->is_met = true;
        if (note->next_input == inputs.count) {
            note->is_placed = true;
            model->order[(*placed)++] = top - 1;
            top = note->waiter;
            continue;
        }
        uint32_t input = inputs.items[note->next_input++];
        size_t writer = writers[input];
        if (!writer && is_computed(&model->operands[input]))
            return nn_fail(BAD_DATA, "operand %u is read, but has no value and no writer", input);
        if (!writer || notes[writer - 1].is_placed)
            continue;
        if (notes[writer - 1].is_met)
            return nn_fail(BAD_DATA, "operand %u depends on itself", input);
        notes[writer - 1].waiter = top;
        top = writer;
    }
    return NN_OK;
}

int nn_order_operations(ANeuralNetworksModel *model) {
    size_t *writers = ULNA_NEW(&model->arena, size_t, model->operand_count);
    operation_note *notes = ULNA_NEW(&model->arena, operation_note, model->operation_count);
    model->order = ULNA_NEW(&model->arena, size_t, model->operation_count);
    if (!writers || !notes || !model->order)
        return nn_out_of_memory();
    NN_TRY(find_writers(model, writers));
    size_t placed = 0;
    for (size_t i = 0; i < model->operation_count; i++)
        if (!notes[i].is_placed)
            NN_TRY(place(model, writers, notes, i, &placed));
    return NN_OK;
}

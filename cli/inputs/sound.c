#include "files/budget.h"
#include "files/wav.h"
#include "inputs/readers.h"
#include "support/describe.h"
#include "support/fail.h"
#include "support/value.h"

#include <math.h>
#include <stdlib.h>

enum {
    DEFAULT_RATE = 16000,    /* what nearly all speech models take */
    ZERO_CROSSINGS = 16,     /* of the resampling filter, on each side */
    LARGEST_UPSAMPLING = 64, /* more than this means a damaged header */
};

/* A sinc under a Hann window. `x` counts zero crossings. */
static double filter_at(double x) {
    double window = 0.5 + 0.5 * cos(M_PI * x / ZERO_CROSSINGS);
    return x == 0 ? 1 : window * sin(M_PI * x) / (M_PI * x);
}

static double count_at(const sound *wave, size_t rate) {
    return ceil((double)wave->count / ((double)wave->rate / (double)rate));
}

static void resample(sound *wave, size_t rate) {
    double stride = (double)wave->rate / (double)rate;
    double cutoff = fmin(1, 1 / stride);
    double reach = ZERO_CROSSINGS / cutoff;
    sound result = {.count = (size_t)count_at(wave, rate), .rate = rate};
    result.samples = allocate(result.count, sizeof(float));
    for (size_t i = 0; i < result.count; i++) {
        double centre = (double)i * stride;
        size_t end = (size_t)fmin(centre + reach + 1, (double)wave->count);
        double sum = 0;
        for (size_t from = (size_t)fmax(ceil(centre - reach), 0); from < end; from++)
            sum += wave->samples[from] * filter_at(((double)from - centre) * cutoff);
        result.samples[i] = (float)(sum * cutoff);
    }
    free(wave->samples);
    *wave = result;
}

/* Does the input take one row of samples, as real numbers from -1 to 1 or as int16? */
static bool takes_samples(const input_target *target) {
    const ulna_value *input = target->input;
    const ulna_shape *declared = target->declared;
    int32_t long_axes = 0;
    for (int32_t axis = 0; axis < declared->rank; axis++) {
        bool is_dynamic_batch =
            axis == 0 && declared->rank > 1 && declared->dims[0] == ULNA_UNKNOWN;
        long_axes += declared->dims[axis] != 1 && !is_dynamic_batch;
    }
    return long_axes <= 1 &&
           (type_is_float(input->type) || input->quant.count == 1 || input->type == ULNA_INT16);
}

static ulna_shape shape_for(const ulna_shape *declared, size_t count) {
    ulna_shape shape = *declared;
    bool has_static_length = false;
    for (int32_t axis = 0; axis < shape.rank; axis++) {
        has_static_length |= shape.dims[axis] > 1;
        shape.dims[axis] = shape.dims[axis] == ULNA_UNKNOWN ? 1 : shape.dims[axis];
    }
    ulna_shape whole;
    if (declared->rank == ULNA_UNKNOWN)
        return (ulna_shape){1, {(int64_t)count}};
    return !has_static_length && solve_shape(declared, (int64_t)count, 1, &whole) ? whole : shape;
}

static ulna_value to_value(const sound *wave, const input_target *target) {
    const ulna_value *input = target->input;
    ulna_shape shape = shape_for(target->declared, wave->count);
    ulna_value value = value_create(input->type, &shape);
    value.quant = input->quant;
    double gain = input->type == ULNA_INT16 && !input->quant.count ? -INT16_MIN : 1;
    size_t count = (size_t)ulna_shape_count(&shape);
    for (size_t i = 0; i < count; i++)
        ulna_value_set(&value, (int64_t)i, i < wave->count ? gain * wave->samples[i] : 0);
    if (count != wave->count)
        note_once("the input '%s' takes %zu samples, so sound is cut or padded with silence",
                  input->name, count);
    return value;
}

static bool can_resample(const file_contents *file, const sound *wave, size_t rate,
                         const input_target *target, ulna_error *error) {
    if (rate / wave->rate > LARGEST_UPSAMPLING)
        return REFUSE(error, "%s has a rate of %zu Hz, too low to be resampled to %zu", file->path,
                      wave->rate, rate);
    double count = count_at(wave, rate);
    ulna_shape shape = shape_for(target->declared, (size_t)count);
    double resampled = count * sizeof(float), value = value_bytes(target->input->type, &shape);
    /* The samples from before are freed once they are resampled. */
    double beside = fmax(value, wave->rate == rate ? 0 : (double)wave->count * sizeof(float));
    return budget_allows(&target->options->limits, file->path, fmax(resampled, value),
                         (double)file->size + resampled + beside, error);
}

bool read_sound(const file_contents *file, const input_target *target, ulna_value *value,
                ulna_error *error) {
    const ulna_value *input = target->input;
    if (!takes_samples(target))
        return REFUSE(error,
                      "%s is sound, but the input '%s' is %s, which is not one row of samples; "
                      "if it takes a spectrogram, give that as a .npy file",
                      file->path, input->name, describe_tensor(input->type, target->declared).text);
    sound wave;
    if (!wav_decode(file, &target->options->limits, &wave, error))
        return false;
    size_t rate = target->options->rate ? target->options->rate : DEFAULT_RATE;
    if (!can_resample(file, &wave, rate, target, error)) {
        free(wave.samples);
        return false;
    }
    if (wave.rate != rate) {
        if (!target->options->rate)
            note_once("assuming that the model takes sound with --rate %d", DEFAULT_RATE);
        resample(&wave, rate);
    }
    *value = to_value(&wave, target);
    free(wave.samples);
    return true;
}

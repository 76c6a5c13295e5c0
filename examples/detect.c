/* Finds objects in a stream of a camera's NV12 frames, with an SSD or YOLO.
 *
 *     cc examples/detect.c $(pkg-config --cflags --libs ulna) -o detect
 *     ffmpeg -i clip.mp4 -s 1920x1080 -f rawvideo -pix_fmt nv12 - | ./detect yolo11n.onnx 1920 1080
 *
 * Scaling, the conversion of colours and normalization are compiled into the model, so each frame
 * is read straight into its input.
 */
#include <stdio.h>
#include <stdlib.h>
#include <ulna/detect.h>

enum {
    MAX_OBJECTS = 100,
    MAX_SIDE = 16384,
    YOLO_FILL = 114
};

static ulna_error error;

static void check(ulna_status status) {
    if (status != ULNA_OK) {
        fprintf(stderr, "%s\n", error.message);
        exit(EXIT_FAILURE);
    }
}

/* YOLO takes 0 to 1, a float SSD -1 to 1, and a quantized one spans its input's range. */
static ulna_pixel_conversion conversion_for(const ulna_graph *graph, bool is_yolo) {
    const ulna_tensor *input = ulna_graph_input(graph, 0);
    ulna_pixel_conversion conversion = {.size = sizeof conversion,
                                        .layout = input->shape.dims[1] == 3 ? ULNA_CHANNELS_FIRST
                                                                            : ULNA_CHANNELS_LAST,
                                        .format = ULNA_FRAME_NV12,
                                        .fit = is_yolo ? ULNA_FIT_LETTERBOX : ULNA_FIT_STRETCH,
                                        .fill = YOLO_FILL};
    for (int channel = 0; channel < 3; channel++) {
        conversion.mean[channel] = is_yolo ? 0 : 127.5F;
        conversion.deviation[channel] = is_yolo ? 255 : 127.5F;
    }
    return conversion;
}

static void detect_in_stream(ulna_session *session, const ulna_detect_options *options,
                             const char *const *names) {
    const ulna_value *frame = ulna_session_input(session, 0);
    for (int number = 0; fread(frame->data, frame->size, 1, stdin) == 1; number++) {
        ulna_detection objects[MAX_OBJECTS];
        size_t count = 0;
        check(ulna_session_run(session, &error));
        check(ulna_session_read_detections(session, options, objects, MAX_OBJECTS, &count, &error));
        for (const ulna_detection *box = objects; box < objects + count; box++)
            printf("frame %d: %.2f at %.0f,%.0f to %.0f,%.0f: class %d %s\n", number,
                   (double)box->score, (double)box->left, (double)box->top, (double)box->right,
                   (double)box->bottom, (int)box->class_index,
                   box->class_index < options->class_count ? names[box->class_index] : "");
    }
}

int main(int argc, char **argv) {
    long width = argc == 4 ? strtol(argv[2], NULL, 10) : 0;
    long height = argc == 4 ? strtol(argv[3], NULL, 10) : 0;
    if (width <= 0 || height <= 0 || width > MAX_SIDE || height > MAX_SIDE) {
        fputs("usage: detect MODEL WIDTH HEIGHT < FRAMES\n", stderr);
        return 2;
    }
    ulna_graph *graph = NULL;
    check(ulna_graph_load(argv[1], NULL, &graph, &error));
    ulna_detector_kind kind = ulna_graph_detector_kind(graph);
    if (kind == ULNA_DETECTOR_NONE) {
        fputs("the model is neither an SSD nor YOLO\n", stderr);
        ulna_graph_release(graph);
        return EXIT_FAILURE;
    }
    const char *const *names = NULL;
    size_t name_count = 0;
    check(ulna_graph_read_class_names(graph, &names, &name_count, &error));
    ulna_pixel_conversion conversion = conversion_for(graph, kind == ULNA_DETECTOR_YOLO);
    check(ulna_graph_accept_pixels(graph, 0, &conversion, &error));
    ulna_shape frame = {3, {1, height + (height + 1) / 2, width}};
    check(ulna_graph_set_input_shape(graph, 0, &frame, &error));

    ulna_model *model = NULL;
    ulna_session *session = NULL;
    check(ulna_graph_compile(graph, NULL, &model, &error));
    check(ulna_session_create(model, NULL, &session, &error));
    check(ulna_session_prepare(session, &error));
    ulna_detect_options options = {.size = sizeof options,
                                   .width = (int32_t)width,
                                   .height = (int32_t)height,
                                   .fit = conversion.fit,
                                   .class_count = (int32_t)name_count};
    detect_in_stream(session, &options, names);
    ulna_session_release(session);
    ulna_model_release(model);
    ulna_graph_release(graph); /* which holds the names */
    return EXIT_SUCCESS;
}

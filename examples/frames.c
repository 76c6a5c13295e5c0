/* Classifies a stream of frames without copying them.
 *
 *     cc -D_GNU_SOURCE examples/frames.c $(pkg-config --cflags --libs ulna) -o frames
 *     ffmpeg -i clip.mp4 -s 32x32 -f rawvideo -pix_fmt rgb24 - |
 *         ./frames examples/demo/shapes.tflite
 *
 * A camera's driver fills a ring of buffers, and hands each out as a dma-buf. Here a memfd stands
 * in for each, and standard input for the sensor. They are imported once and bound in turn. While
 * the model runs on one in the background, the next is being filled.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ulna/inspect.h>
#include <ulna/memory.h>
#include <ulna/queue.h>
#include <unistd.h>

enum {
    RING_LENGTH = 3
};

typedef struct frame {
    ulna_buffer *pixels;
    ulna_job *job; /* that reads them, or NULL */
    int number;
} frame;

static ulna_error error;

static void check(ulna_status status) {
    if (status != ULNA_OK) {
        fprintf(stderr, "%s\n", error.message);
        exit(EXIT_FAILURE);
    }
}

static ulna_buffer *import_camera_buffer(const ulna_value *input) {
    int descriptor = memfd_create("frame", MFD_CLOEXEC);
    if (descriptor < 0 || ftruncate(descriptor, (off_t)input->size) != 0) {
        perror("memfd");
        exit(EXIT_FAILURE);
    }
    ulna_buffer_desc desc = {.size = sizeof desc, .type = input->type, .shape = input->shape};
    ulna_external memory = {.size = sizeof memory, .kind = ULNA_EXTERNAL_FD, .fd = descriptor};
    ulna_buffer *buffer = NULL;
    check(ulna_buffer_import(&desc, &memory, &buffer, &error));
    close(descriptor);
    return buffer;
}

static bool capture(ulna_buffer *pixels) {
    void *bytes = NULL;
    check(ulna_buffer_map(pixels, ULNA_WRITE, &bytes, &error));
    bool is_whole = fread(bytes, ulna_buffer_describe(pixels)->bytes, 1, stdin) == 1;
    check(ulna_buffer_unmap(pixels, &error));
    return is_whole;
}

/* These two are called on the queue's thread. */

static ulna_status bind_frame(void *user, ulna_session *session, ulna_error *failure) {
    const frame *next = user;
    return ulna_session_bind_input(session, 0, next->pixels, ULNA_BIND_ZERO_COPY, failure);
}

static void print_class(void *user, ulna_session *session, const ulna_error *result) {
    if (result->status != ULNA_OK)
        return;
    const ulna_value *scores = ulna_session_output(session, 0);
    int64_t best = 0;
    for (int64_t i = 1; i < ulna_shape_count(&scores->shape); i++)
        if (ulna_value_get(scores, i) > ulna_value_get(scores, best))
            best = i;
    printf("frame %d: class %d\n", ((const frame *)user)->number, (int)best);
}

static void await_frame(frame *slot) {
    if (slot->job)
        check(ulna_job_wait(slot->job, &error));
    ulna_job_release(slot->job);
    slot->job = NULL;
}

static void classify_stream(ulna_session *session, frame *ring) {
    ulna_queue *queue = NULL;
    check(ulna_queue_create(NULL, &queue, &error));
    for (int number = 0;; number++) {
        frame *next = &ring[number % RING_LENGTH];
        await_frame(next);
        if (!capture(next->pixels))
            break;
        next->number = number;
        ulna_job_desc job = {
            .size = sizeof job, .on_start = bind_frame, .on_done = print_class, .user = next};
        check(ulna_queue_submit(queue, session, &job, &next->job, &error));
    }
    ulna_queue_release(queue);
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: frames MODEL < FRAMES\n", stderr);
        return 2;
    }
    ulna_model *model = NULL;
    ulna_session *session = NULL;
    check(ulna_model_open(argv[1], NULL, &model, &error));
    check(ulna_session_create(model, NULL, &session, &error));
    if (ulna_session_input_count(session) != 1 || ulna_session_output_count(session) == 0) {
        fputs("the model must take one picture, and give scores\n", stderr);
        return EXIT_FAILURE;
    }

    frame ring[RING_LENGTH] = {0};
    for (int i = 0; i < RING_LENGTH; i++)
        ring[i].pixels = import_camera_buffer(ulna_session_input(session, 0));
    classify_stream(session, ring);
    for (int i = 0; i < RING_LENGTH; i++) {
        await_frame(&ring[i]);
        ulna_buffer_release(ring[i].pixels);
    }
    ulna_session_release(session);
    ulna_model_release(model);
    return EXIT_SUCCESS;
}

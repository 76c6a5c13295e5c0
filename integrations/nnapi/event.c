/* Events: a computation on a thread of its own, or a fence. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/os/threads.h"
#include "nnapi/compute.h"

struct ANeuralNetworksEvent {
    ulna_mutex lock; /* held by whoever is waiting */
    bool is_over;
    int result;
    ANeuralNetworksExecution *execution; /* NULL if the event is its one fence */
    ulna_thread thread;
    uint64_t timeout_ns;
    size_t fence_count;
    int fences[];
};

static int create(size_t most_fences, ANeuralNetworksEvent **event) {
    *event = calloc(1, sizeof **event + most_fences * sizeof(int));
    if (!*event)
        return nn_out_of_memory();
    ulna_mutex_init(&(*event)->lock);
    return NN_OK;
}

static void destroy(ANeuralNetworksEvent *event) {
    for (size_t i = 0; i < event->fence_count; i++)
        close(event->fences[i]);
    ulna_mutex_destroy(&event->lock);
    free(event);
}

/* Gives the event to the user, unless making it failed. */
static int hand_over(ANeuralNetworksEvent *made, int result, ANeuralNetworksEvent **event) {
    if (result == NN_OK)
        *event = made;
    else
        destroy(made);
    return result;
}

/* Fences */

static int duplicate(int fd, int *copy) {
    *copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    return *copy >= 0 ? NN_OK : nn_fail(BAD_DATA, "cannot use fence %d: %s", fd, strerror(errno));
}

static int add_fence(ANeuralNetworksEvent *event, int fd) {
    NN_TRY(duplicate(fd, &event->fences[event->fence_count]));
    event->fence_count++;
    return NN_OK;
}

static int await_fences(const ANeuralNetworksEvent *event) {
    for (size_t i = 0; i < event->fence_count; i++) {
        struct pollfd fence = {event->fences[i], .events = POLLIN};
        while (poll(&fence, 1, -1) < 0 && errno == EINTR)
            continue;
        if (!(fence.revents & POLLIN) || fence.revents & POLLERR)
            return nn_fail(OP_FAILED, "a fence ended in an error");
    }
    return NN_OK;
}

int ANeuralNetworksEvent_createFromSyncFenceFd(int fd, ANeuralNetworksEvent **event) {
    NN_REQUIRE(event);
    *event = NULL;
    ANeuralNetworksEvent *made;
    NN_TRY(create(1, &made));
    return hand_over(made, add_fence(made, fd), event);
}

int ANeuralNetworksEvent_getSyncFenceFd(const ANeuralNetworksEvent *event, int *fd) {
    NN_REQUIRE(fd);
    *fd = -1;
    NN_REQUIRE(event);
    /* Clients call this to learn whether an event is a fence, so the failure is not logged. */
    return event->execution ? ANEURALNETWORKS_BAD_DATA : duplicate(event->fences[0], fd);
}

/* Waiting */

int ANeuralNetworksEvent_wait(ANeuralNetworksEvent *event) {
    NN_REQUIRE(event);
    ulna_mutex_lock(&event->lock);
    if (!event->is_over && event->execution)
        ulna_thread_join(event->thread);
    else if (!event->is_over)
        event->result = await_fences(event);
    event->is_over = true;
    ulna_mutex_unlock(&event->lock);
    return event->result;
}

void ANeuralNetworksEvent_free(ANeuralNetworksEvent *event) {
    if (!event)
        return;
    if (event->execution)
        ANeuralNetworksEvent_wait(event);
    destroy(event);
}

/* Computing */

static void *work(void *argument) {
    ANeuralNetworksEvent *event = argument;
    int result = await_fences(event);
    event->result = result == NN_OK ? nn_compute(event->execution, event->timeout_ns)
                                    : nn_complete(event->execution, result);
    ANeuralNetworksExecution_free(event->execution);
    return NULL;
}

/* As on Android, this call blocks on any dependency that is not a fence. */
static int start(ANeuralNetworksEvent *event, const ANeuralNetworksEvent *const *dependencies,
                 uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        NN_REQUIRE(dependencies[i]);
        NN_TRY(dependencies[i]->execution
                   ? ANeuralNetworksEvent_wait((ANeuralNetworksEvent *)dependencies[i])
                   : add_fence(event, dependencies[i]->fences[0]));
    }
    ANeuralNetworksExecution *execution = event->execution;
    NN_TRY(nn_begin(execution));
    execution->references++;
    if (ulna_thread_start(&event->thread, work, event))
        return NN_OK;
    execution->references--;
    return nn_complete(execution, nn_fail(RESOURCE_EXHAUSTED_TRANSIENT, "cannot start a thread"));
}

static int launch(ANeuralNetworksExecution *execution,
                  const ANeuralNetworksEvent *const *dependencies, uint32_t count,
                  uint64_t timeout_ns, ANeuralNetworksEvent **event) {
    ANeuralNetworksEvent *made;
    NN_TRY(create(count, &made));
    made->execution = execution;
    made->timeout_ns = timeout_ns;
    return hand_over(made, start(made, dependencies, count), event);
}

int ANeuralNetworksExecution_startCompute(ANeuralNetworksExecution *execution,
                                          ANeuralNetworksEvent **event) {
    NN_REQUIRE(event);
    *event = NULL;
    NN_REQUIRE(execution);
    return launch(execution, NULL, 0, 0, event);
}

int ANeuralNetworksExecution_startComputeWithDependencies(
    ANeuralNetworksExecution *execution, const ANeuralNetworksEvent *const *dependencies,
    uint32_t dependency_count, uint64_t duration, ANeuralNetworksEvent **event) {
    NN_REQUIRE(event);
    *event = NULL;
    NN_REQUIRE(execution && (dependencies || dependency_count == 0));
    if (duration && !execution->compilation->has_one_device)
        return nn_fail(BAD_DATA, "a timeout needs a compilation for one chosen device");
    for (size_t i = 0; i < execution->compilation->model->outputs.count; i++)
        if (execution->outputs[i].data && !ulna_shape_is_known(&execution->outputs[i].shape))
            return nn_fail(BAD_DATA, "with dependencies, output %zu cannot have a dynamic shape",
                           i);
    return launch(execution, dependencies, dependency_count, duration, event);
}

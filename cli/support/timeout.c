#include "support/timeout.h"

#include "support/text.h"
#include "support/timing.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

/* 31 years, which fits a time_t of 32 bits. */
#define LONGEST_SECONDS 1e9

static double allowed_seconds, started_ms;
static char *alarm_message;

uint64_t timeout_in_ns(double seconds) {
    return (uint64_t)ceil(fmin(seconds, LONGEST_SECONDS) * 1e9);
}

void timeout_start(double seconds) {
    allowed_seconds = seconds;
    started_ms = now_ms();
}

uint64_t timeout_left_ns(void) {
    if (allowed_seconds == 0)
        return 0;
    double left = allowed_seconds - (now_ms() - started_ms) / 1e3;
    return left > 0 ? timeout_in_ns(left) : 1;
}

static void give_up(int signal_number) {
    (void)signal_number;
    ssize_t written = write(STDERR_FILENO, alarm_message, strlen(alarm_message));
    (void)written; /* there is nobody else to tell */
    _exit(EXIT_BAD_INPUT);
}

static void set_alarm(uint64_t ns) {
    const uint64_t per_second = 1000000, microseconds = (ns + 999) / 1000;
    struct itimerval timer = {.it_value = {.tv_sec = (time_t)(microseconds / per_second),
                                           .tv_usec = (suseconds_t)(microseconds % per_second)}};
    setitimer(ITIMER_REAL, &timer, NULL);
}

void timeout_watch(const char *path) {
    if (allowed_seconds == 0)
        return;
    char *name = text_escape(path, false);
    free(alarm_message);
    alarm_message = text_format("ulna: %s: the deadline of --timeout %g passed while it was read\n",
                                name, allowed_seconds);
    free(name);
    fflush(stdout);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = give_up}, NULL);
    set_alarm(timeout_left_ns());
}

void timeout_unwatch(void) {
    if (allowed_seconds > 0)
        set_alarm(0);
}

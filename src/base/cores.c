#include "base/cores.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/status.h"

/* Only the slowest kind can be little: a phone's middle cores are well worth having. */
ulna_cores ulna_cores_with_speeds(const uint32_t *speeds, size_t count) {
    uint32_t slowest = UINT32_MAX, fastest = 0;
    for (size_t i = 0; i < count; i++) {
        slowest = speeds[i] > 0 && speeds[i] < slowest ? speeds[i] : slowest;
        fastest = speeds[i] > fastest ? speeds[i] : fastest;
    }
    const uint32_t little = slowest < 0.75 * fastest ? slowest : 0;
    ulna_cores cores = {0};
    for (size_t i = 0; i < count; i++) {
        cores.count += speeds[i] > 0;
        if (speeds[i] > little) {
            cores.big_count++;
            cores.big[i / 8] |= 1U << i % 8;
        }
    }
    return cores;
}

ulna_status ulna_choose_cores(const uint32_t *chosen, size_t count, ulna_cores *cores,
                              ulna_error *error) {
    if (!chosen)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "the list of cores is NULL");
    *cores = (ulna_cores){.count = (size_t)sysconf(_SC_NPROCESSORS_CONF)};
    for (size_t i = 0; i < count; i++) {
        uint32_t core = chosen[i];
        if (core >= cores->count || core >= ULNA_MAX_CORES)
            return ulna_fail(error, ULNA_ERROR_ARGUMENT,
                             "there is no core %u: the machine has %zu, from 0 on", core,
                             cores->count);
        cores->big_count += !(cores->big[core / 8] >> core % 8 & 1);
        cores->big[core / 8] |= 1U << core % 8;
    }
    return ULNA_OK;
}

static ulna_cores cores_alike(long count) {
    size_t usable = count > 0 ? (size_t)count : 1;
    return (ulna_cores){.count = usable, .big_count = usable};
}

#if defined(CPU_COUNT)

/* The scheduler's own measure, which takes in both design and clock. 0 if it has none. */
static uint32_t read_capacity(int core) {
    char text[64];
    snprintf(text, sizeof text, "/sys/devices/system/cpu/cpu%d/cpu_capacity", core);
    FILE *file = fopen(text, "re");
    if (!file)
        return 0;
    uint32_t capacity = fgets(text, sizeof text, file) ? (uint32_t)strtoul(text, NULL, 10) : 0;
    fclose(file);
    return capacity;
}

ulna_cores ulna_usable_cores(void) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return cores_alike(sysconf(_SC_NPROCESSORS_ONLN));
    uint32_t speeds[ULNA_MAX_CORES] = {0};
    for (int core = 0; core < ULNA_MAX_CORES && core < CPU_SETSIZE; core++) {
        if (!CPU_ISSET(core, &allowed))
            continue;
        speeds[core] = read_capacity(core);
        if (speeds[core] == 0)
            return cores_alike(CPU_COUNT(&allowed));
    }
    return ulna_cores_with_speeds(speeds, ULNA_MAX_CORES);
}

void ulna_keep_to_big_cores(const ulna_cores *cores) {
    if (cores->big_count == cores->count)
        return;
    cpu_set_t big;
    CPU_ZERO(&big);
    for (int core = 0; core < ULNA_MAX_CORES && core < CPU_SETSIZE; core++)
        if (cores->big[core / 8] >> core % 8 & 1)
            CPU_SET(core, &big);
    sched_setaffinity(0, sizeof big, &big);
}

#else

ulna_cores ulna_usable_cores(void) {
    return cores_alike(sysconf(_SC_NPROCESSORS_ONLN));
}

void ulna_keep_to_big_cores(const ulna_cores *cores) {
    (void)cores;
}

#endif

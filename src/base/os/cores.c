#include "base/os/cores.h"

#include <limits.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/numbers.h"
#include "base/status.h"

size_t ulna_machine_core_count(void) {
    return (size_t)ulna_clamp(sysconf(_SC_NPROCESSORS_CONF), 1, ULNA_MAX_CORES);
}

ulna_core_set ulna_allowed_cores(void) {
    ulna_core_set cores = {0};
    if (sched_getaffinity(0, sizeof cores, (cpu_set_t *)&cores) != 0)
        for (size_t core = 0, count = ulna_machine_core_count(); core < count; core++)
            ulna_core_set_add(&cores, core);
    return cores;
}

void ulna_confine_thread(const ulna_core_set *cores) {
    sched_setaffinity(0, sizeof *cores, (const cpu_set_t *)cores);
}

size_t ulna_l2_cache_size(void) {
#ifdef _SC_LEVEL2_CACHE_SIZE
    return (size_t)ulna_max(sysconf(_SC_LEVEL2_CACHE_SIZE), 0);
#else
    return 0;
#endif
}

/* The numbers that a file begins with. Those that it lacks are 0. */
typedef struct numbers {
    bool is_present;
    int64_t first, second;
} numbers;

ULNA_PRINTF(1) static numbers read_numbers(const char *path_format, ...) {
    char path[PATH_MAX], line[64] = "", *rest;
    va_list arguments;
    va_start(arguments, path_format);
    vsnprintf(path, sizeof path, path_format, arguments);
    va_end(arguments);
    FILE *file = fopen(path, "re");
    if (!file)
        return (numbers){0};
    numbers found = {.is_present = fgets(line, sizeof line, file) != NULL};
    fclose(file);
    if (found.is_present) {
        found.first = strtoll(line, &rest, line[1] == 'x' ? 16 : 10);
        found.second = strtoll(rest, NULL, 10);
    }
    return found;
}

#define CORE_FOLDER "%s/sys/devices/system/cpu/cpu%zu"

uint32_t ulna_core_capacity(const char *root, size_t core) {
    return (uint32_t)read_numbers(CORE_FOLDER "/cpu_capacity", root, core).first;
}

uint32_t ulna_core_identity(const char *root, size_t core) {
    return (uint32_t)read_numbers(CORE_FOLDER "/regs/identification/midr_el1", root, core).first;
}

size_t ulna_first_sibling(const char *root, size_t core) {
    numbers list = read_numbers(CORE_FOLDER "/topology/thread_siblings_list", root, core);
    return list.is_present ? (size_t)ulna_clamp(list.first, 0, (int64_t)core) : core;
}

/* The quota of one control group in cores, or 0. Version 1 writes -1 for none, and version 2 "max".
 */
static size_t quota_of_group(const char *root, const char *group, bool is_version_1) {
    int64_t quota, period = 0;
    if (is_version_1) {
        quota = read_numbers("%s/sys/fs/cgroup/cpu%s/cpu.cfs_quota_us", root, group).first;
        if (quota > 0)
            period = read_numbers("%s/sys/fs/cgroup/cpu%s/cpu.cfs_period_us", root, group).first;
    } else {
        numbers limit = read_numbers("%s/sys/fs/cgroup%s/cpu.max", root, group);
        quota = limit.first;
        period = limit.second;
    }
    return quota > 0 && period > 0 ? (size_t)ulna_min((quota - 1) / period + 1, ULNA_MAX_CORES) : 0;
}

static size_t tighter(size_t a, size_t b) {
    return a == 0 || (b != 0 && b < a) ? b : a;
}

/* Every group up to the root binds. A container may see its own group as the root, while the path
 * is still the host's. */
static size_t quota_along(const char *root, char *group, bool is_version_1) {
    size_t quota = quota_of_group(root, group, is_version_1);
    for (char *slash; strcmp(group, "/") != 0 && (slash = strrchr(group, '/'));) {
        *slash = '\0';
        quota = tighter(quota, quota_of_group(root, group, is_version_1));
    }
    return quota;
}

static bool lists_cpu(char *controllers) {
    for (const char *name; (name = strsep(&controllers, ","));)
        if (strcmp(name, "cpu") == 0)
            return true;
    return false;
}

/* Each line of the list is "number:controllers:group", with no controllers for version 2. */
size_t ulna_quota_in_cores(const char *root) {
    char line[PATH_MAX];
    snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *list = fopen(line, "re");
    if (!list)
        return 0;
    size_t quota = 0;
    while (fgets(line, sizeof line, list)) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":"), *group = strsep(&rest, "\n");
        bool is_version_1 = group && *controllers;
        if (group && (!is_version_1 || lists_cpu(controllers)))
            quota = tighter(quota, quota_along(root, group, is_version_1));
    }
    fclose(list);
    return quota;
}

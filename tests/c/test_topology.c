/* The default count of threads, on machines that are made up as trees of files. */
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/os/core_kinds.h"
#include "base/threads/topology.h"
#include "support/testing.h"

static char root[32];

static int make_root(void **state) {
    (void)state;
    snprintf(root, sizeof root, "/tmp/ulna-topology-XXXXXX");
    return mkdtemp(root) ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

static int remove_root(void **state) {
    (void)state;
    return nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void put_file(const char *name, const char *text) {
    char path[256];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static void put_core_file(size_t core, const char *name, const char *format, size_t a, size_t b) {
    char path[128], text[32];
    snprintf(path, sizeof path, "sys/devices/system/cpu/cpu%zu/%s", core, name);
    snprintf(text, sizeof text, format, a, b);
    put_file(path, text);
}

static ulna_topology topology_of(uint64_t allowed) {
    return ulna_topology_of(&(ulna_core_set){{allowed}}, root);
}

static size_t threads_for(uint64_t allowed) {
    return topology_of(allowed).default_threads;
}

TEST(a_system_that_says_nothing_gets_a_thread_for_each_core) {
    assert_int_equal(threads_for(UINT64_MAX), 64);
    assert_int_equal(threads_for(0x50), 2);
}

TEST(siblings_count_once) {
    for (size_t core = 0; core < 16; core++)
        put_core_file(core, "topology/thread_siblings_list", "%zu,%zu\n", core % 8, core % 8 + 8);
    assert_int_equal(threads_for(0xffff), 8);
    assert_int_equal(threads_for(0xff00), 8); /* one of each pair */
    assert_int_equal(threads_for(0x0303), 2);
    assert_int_equal(topology_of(0xffff).big_count, 16);
}

TEST(only_some_cores_may_have_siblings) {
    for (size_t core = 0; core < 12; core++)
        put_core_file(core, "topology/thread_siblings_list", core < 8 ? "%zu-%zu\n" : "%zu\n",
                      core < 8 ? core & ~1U : core, core | 1U);
    assert_int_equal(threads_for(0xfff), 4 + 4);
}

#define ASSERT_BIG_CORES(big, allowed, ...) assert_big_cores(big, allowed, REALS(__VA_ARGS__))

static void assert_big_cores(uint64_t big, uint64_t allowed, real_list capacities) {
    for (size_t core = 0; core < capacities.count; core++)
        put_core_file(core, "cpu_capacity", "%zu\n", (size_t)capacities.at[core], 0);
    ulna_topology topology = topology_of(allowed);
    assert_int_equal(topology.big.words[0], big);
    assert_int_equal(topology.default_threads, __builtin_popcountll(big));
}

TEST(only_the_slowest_kind_of_core_is_little_and_only_if_it_is_much_slower) {
    ASSERT_BIG_CORES(0x0f, 0x0f, 1024, 1024, 1024, 1024);
    ASSERT_BIG_CORES(0xf0, 0xff, 414, 414, 414, 414, 1024, 1024, 1024, 1024);
    ASSERT_BIG_CORES(0xf0, 0xff, 160, 160, 160, 160, 498, 498, 1024, 1024);
    ASSERT_BIG_CORES(0x0f, 0x0f, 840, 840, 1024, 1024);
    ASSERT_BIG_CORES(0x03, 0x03, 414, 414, 1024, 1024);
}

TEST(the_tightest_quota_on_the_way_to_the_root_binds) {
    put_file("proc/self/cgroup", "0::/pods/web\n");
    put_file("sys/fs/cgroup/pods/web/cpu.max", "max 100000\n");
    assert_int_equal(threads_for(UINT64_MAX), 64);
    put_file("sys/fs/cgroup/pods/cpu.max", "800000 100000\n");
    assert_int_equal(threads_for(UINT64_MAX), 8);
    assert_int_equal(threads_for(0x7), 3);
    put_file("sys/fs/cgroup/pods/web/cpu.max", "250000 100000\n");
    assert_int_equal(threads_for(UINT64_MAX), 3);
    put_file("sys/fs/cgroup/cpu.max", "5000 100000\n");
    assert_int_equal(threads_for(UINT64_MAX), 1);
}

TEST(a_container_sees_its_quota_at_the_root) {
    put_file("proc/self/cgroup", "0::/\n");
    put_file("sys/fs/cgroup/cpu.max", "200000 100000\n");
    assert_int_equal(threads_for(UINT64_MAX), 2);
}

TEST(version_1_of_control_groups_is_read_too) {
    put_file("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/abc\nnonsense\n0::/\n");
    put_file("sys/fs/cgroup/cpu/other/cpu.cfs_quota_us", "50000\n");
    put_file("sys/fs/cgroup/cpu/other/cpu.cfs_period_us", "50000\n");
    put_file("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    put_file("sys/fs/cgroup/cpu/cpu.cfs_period_us", "50000\n");
    assert_int_equal(threads_for(UINT64_MAX), 64);
    put_file("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "200000\n");
    assert_int_equal(threads_for(UINT64_MAX), 4);
}

TEST(in_order_cores_are_known_by_their_design) {
    const size_t a55 = 0x412fd050, a76 = 0x414fd0b0, kryo_silver = 0x51af8014;
    const size_t identities[] = {a55, kryo_silver, a76};
    for (size_t core = 0; core < 3; core++)
        put_core_file(core, "regs/identification/midr_el1", "0x%08zx%08zx\n", 0, identities[core]);
    ulna_core_kinds kinds = ulna_read_core_kinds(root, 2);
    assert_true(kinds.has_in_order && !kinds.has_others);
    kinds = ulna_read_core_kinds(root, 4);
    assert_true(kinds.has_in_order && kinds.has_others);
    assert_int_equal(kinds.in_order.words[0], 3);
}

#define ON_A_NEW_MACHINE(test) cmocka_unit_test_setup_teardown(test, make_root, remove_root)

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_A_NEW_MACHINE(a_system_that_says_nothing_gets_a_thread_for_each_core),
        ON_A_NEW_MACHINE(siblings_count_once),
        ON_A_NEW_MACHINE(in_order_cores_are_known_by_their_design),
        ON_A_NEW_MACHINE(only_some_cores_may_have_siblings),
        ON_A_NEW_MACHINE(only_the_slowest_kind_of_core_is_little_and_only_if_it_is_much_slower),
        ON_A_NEW_MACHINE(the_tightest_quota_on_the_way_to_the_root_binds),
        ON_A_NEW_MACHINE(a_container_sees_its_quota_at_the_root),
        ON_A_NEW_MACHINE(version_1_of_control_groups_is_read_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

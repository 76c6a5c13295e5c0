/* A plug-in for qemu 7 that counts the instructions which a program executes. Debian ships no
 * header for plug-ins, so the little that this needs is declared here. */
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>

typedef struct qemu_plugin_tb block;

void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*callback)(uint64_t, block *));
void qemu_plugin_register_vcpu_tb_exec_cb(block *, void (*callback)(unsigned, void *), int flags,
                                          void *context);
void qemu_plugin_register_atexit_cb(uint64_t id, void (*callback)(uint64_t, void *), void *context);
size_t qemu_plugin_tb_n_insns(const block *);

const int qemu_plugin_version = 1;

static atomic_ullong total;

static void count(unsigned core, void *length) {
    (void)core;
    total += (uintptr_t)length;
}

static void watch(uint64_t id, block *translated) {
    (void)id;
    void *length = (void *)qemu_plugin_tb_n_insns(translated);
    qemu_plugin_register_vcpu_tb_exec_cb(translated, count, 0, length);
}

static void report(uint64_t id, void *context) {
    (void)id, (void)context;
    fprintf(stderr, "instructions: %llu\n", total);
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv) {
    (void)info, (void)argc, (void)argv;
    qemu_plugin_register_vcpu_tb_trans_cb(id, watch);
    qemu_plugin_register_atexit_cb(id, report, NULL);
    return 0;
}

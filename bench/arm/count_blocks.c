/* A plug-in for qemu 7 that counts how often each block of instructions runs.
 *
 * The program marks off sections by calling getppid(), which no engine does for its own sake. At
 * each mark, standard error gets a line "block COUNT MACHINE_CODE" for each block that has run
 * since the last one, and then a line "mark".
 *
 * Debian ships no header for plug-ins, so the little that this needs is declared here. */
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct qemu_plugin_tb qemu_block;
typedef struct qemu_plugin_insn qemu_instruction;
typedef void qemu_syscall_fn(uint64_t id, unsigned core, int64_t number, int64_t result);

void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*callback)(uint64_t, qemu_block *));
void qemu_plugin_register_vcpu_tb_exec_inline(qemu_block *, int operation, void *sum,
                                              uint64_t term);
void qemu_plugin_register_vcpu_syscall_ret_cb(uint64_t id, qemu_syscall_fn *callback);
size_t qemu_plugin_tb_n_insns(const qemu_block *);
qemu_instruction *qemu_plugin_tb_get_insn(const qemu_block *, size_t index);
const uint32_t *qemu_plugin_insn_data(const qemu_instruction *);

const int qemu_plugin_version = 1;

enum {
    QEMU_ADD = 0,
    AARCH64_GETPPID = 173,
};

typedef struct block {
    struct block *next;
    uint64_t runs;
    size_t length;
    uint32_t code[];
} block;

static block *_Atomic blocks;

static void watch(uint64_t id, qemu_block *translated) {
    (void)id;
    const size_t length = qemu_plugin_tb_n_insns(translated);
    block *b = calloc(1, sizeof *b + length * sizeof b->code[0]);
    if (!b)
        abort();
    b->length = length;
    for (size_t i = 0; i < length; i++)
        b->code[i] = *qemu_plugin_insn_data(qemu_plugin_tb_get_insn(translated, i));
    b->next = atomic_exchange(&blocks, b);
    qemu_plugin_register_vcpu_tb_exec_inline(translated, QEMU_ADD, &b->runs, 1);
}

static void report_at_mark(uint64_t id, unsigned core, int64_t number, int64_t result) {
    (void)id, (void)core, (void)result;
    if (number != AARCH64_GETPPID)
        return;
    for (block *b = blocks; b; b = b->next) {
        if (b->runs == 0)
            continue;
        fprintf(stderr, "\nblock %" PRIu64 " ", b->runs);
        for (size_t i = 0; i < b->length; i++)
            fprintf(stderr, "%08" PRIx32, __builtin_bswap32(b->code[i]));
        b->runs = 0;
    }
    fprintf(stderr, "\nmark\n");
    fflush(stderr);
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv) {
    (void)info, (void)argc, (void)argv;
    setvbuf(stderr, NULL, _IOFBF, BUFSIZ);
    qemu_plugin_register_vcpu_tb_trans_cb(id, watch);
    qemu_plugin_register_vcpu_syscall_ret_cb(id, report_at_mark);
    return 0;
}

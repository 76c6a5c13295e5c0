#include "base/os/core_kinds.h"

#include <pthread.h>
#include <sched.h>

#if defined(__aarch64__)
#include <sys/auxv.h>
#endif

#include "base/numbers.h"

static bool is_in_order(uint32_t identity) {
    static const struct {
        uint32_t maker, part;
    } designs[] = {
        {'A', 0xd03}, {'A', 0xd04}, {'A', 0xd05}, /* Cortex-A53, A35 and A55 */
        {'Q', 0x801}, {'Q', 0x803}, {'Q', 0x805}, /* Qualcomm's forms of those */
    };
    for (size_t i = 0; i < ULNA_COUNT_OF(designs); i++)
        if (identity >> 24 == designs[i].maker && (identity >> 4 & 0xfff) == designs[i].part)
            return true;
    return false;
}

static void add_core(ulna_core_kinds *kinds, size_t core, uint32_t identity) {
    if (is_in_order(identity)) {
        ulna_core_set_add(&kinds->in_order, core);
        kinds->has_in_order = true;
    } else if (identity != 0) {
        kinds->has_others = true;
    }
}

ulna_core_kinds ulna_read_core_kinds(const char *root, size_t core_count) {
    ulna_core_kinds kinds = {0};
    for (size_t core = 0; core < core_count; core++)
        add_core(&kinds, core, ulna_core_identity(root, core));
    return kinds;
}

static ulna_core_kinds machine;

/* A sandbox may hide the system's description. The present core then stands for all. */
static void read_machine(void) {
#if defined(__aarch64__)
    enum {
        CAN_READ_IDENTITY = 1 << 11 /* HWCAP_CPUID */
    };
    const size_t count = ulna_machine_core_count();
    machine = ulna_read_core_kinds("", count);
    if (machine.has_in_order || machine.has_others || !(getauxval(AT_HWCAP) & CAN_READ_IDENTITY))
        return;
    uint64_t identity;
    __asm__ volatile("mrs %0, midr_el1" : "=r"(identity));
    for (size_t core = 0; core < count; core++)
        add_core(&machine, core, (uint32_t)identity);
#endif
}

const ulna_core_kinds *ulna_machine_core_kinds(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_machine);
    return &machine;
}

/* With some C libraries, asking for the core is a system call. */
bool ulna_is_on_in_order_core(void) {
    enum {
        CALLS_PER_ANSWER = 32
    };
    static _Thread_local unsigned calls;
    static _Thread_local bool answer;
    if (calls++ % CALLS_PER_ANSWER == 0) {
        const size_t core = (size_t)sched_getcpu();
        answer =
            core < ULNA_MAX_CORES && ulna_core_set_has(&ulna_machine_core_kinds()->in_order, core);
    }
    return answer;
}

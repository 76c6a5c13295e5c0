/* The other tests pass over the instruction sets that this machine lacks. This one has a test for
 * each set, which is skipped if they do. An argument names the one to run. */
#include <stdlib.h>
#include <string.h>

#include "backends/cpu/isa.h"
#include "support/testing.h"
#include "support/variants.h"

static void is_reached_if_the_machine_has_it(void **state) {
    const char *name = *state;
    ulna_isa chosen;
    setenv("ULNA_ISA", name, true);
    assert_int_equal(ulna_isa_choose(&chosen, NULL), ULNA_OK);
    if (strcmp(ulna_isa_name(chosen), name) != 0) {
        print_message("This machine lacks %s, so its kernels are not tested.\n", name);
        skip();
    }
    unsetenv("ULNA_TEST_BEST_ISA");
    bool is_reached = false;
    for (size_t i = 0; use_isa(i); i++)
        is_reached |= strcmp(use_isa(i), name) == 0;
    assert_true(is_reached);
}

int main(int argc, char **argv) {
    struct CMUnitTest tests[ULNA_ISA_COUNT];
    for (ulna_isa isa = 0; isa < ULNA_ISA_COUNT; isa++)
        tests[isa] = (struct CMUnitTest){.name = ulna_isa_name(isa),
                                         .test_func = is_reached_if_the_machine_has_it,
                                         .initial_state = (void *)ulna_isa_name(isa)};
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}

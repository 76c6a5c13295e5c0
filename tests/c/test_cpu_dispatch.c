/* The kernels that dispatch chooses, for every combination of processor features. */
#include <stdlib.h>
#include <string.h>

#include "backends/cpu/gemm/config.h"
#include "backends/cpu/kernel_list.h"
#include "backends/cpu/kernels/attention.h"
#include "support/testing.h"

static ulna_features listed_features(void) {
    ulna_features features = 0;
    for (size_t i = 0; i < ulna_kernel_count; i++)
        features |= ulna_kernel_list[i].needs;
    return features;
}

static void assert_set_suits(const ulna_kernel_set *set, ulna_features features) {
    const ulna_kernel_set again = ulna_kernels_for(set->features);
    for (size_t i = 0; i < ulna_kernel_count; i++) {
        const ulna_kernel_variant *variant = &ulna_kernel_list[i];
        const bool is_chosen = ulna_kernel_set_has(set, variant);
        assert_false(is_chosen && (variant->needs & ~features));
        /* The cache of packed weights tells sets apart by their features alone. */
        assert_int_equal(ulna_kernel_set_has(&again, variant), is_chosen);
    }
    assert_non_null(set->gemm[ULNA_GEMM_F32]);
    assert_non_null(set->gemm[ULNA_GEMM_INT16]);
    assert_non_null(set->depthwise[ULNA_GEMM_F32]);
    if (set->gemm[ULNA_GEMM_F16])
        assert_true(set->depthwise[ULNA_GEMM_F16] && set->f16.epilogue && set->f16.winograd);
    for (ulna_gemm_type type = 0; type < ULNA_GEMM_TYPE_COUNT; type++)
        assert_true(!set->gemm[type] || set->gemm[type]->lanes * ulna_lane_size(type) ==
                                            set->attention->lanes * ULNA_SUM_SIZE);
}

TEST(any_features_give_a_whole_set_of_one_vector_width) {
    const ulna_features all = listed_features();
    ulna_features subset = 0;
    do {
        const ulna_kernel_set set = ulna_kernels_for(subset);
        assert_set_suits(&set, subset);
        subset = (subset - all) & all;
    } while (subset != 0);
}

static void assert_chosen(ulna_features features, const char *isa, const char *name) {
    const ulna_kernel_set set = ulna_kernels_for(features);
    assert_string_equal(set.isa, isa);
    for (size_t i = 0; i < ulna_kernel_count; i++)
        if (strcmp(ulna_kernel_list[i].name, name) == 0 &&
            ulna_kernel_set_has(&set, &ulna_kernel_list[i]))
            return;
    fail_test("%s was not chosen", name);
}

TEST(a_feature_is_used_without_those_that_usually_come_before_it) {
    assert_chosen(0, "portable", "ulna_gemm_f32_6x8_portable");
#if defined(__x86_64__)
    const ulna_features avx512 = ULNA_FEATURE_AVX2 | ULNA_FEATURE_AVX512;
    assert_chosen(ULNA_FEATURE_AVX2 | ULNA_FEATURE_AVX_VNNI, "avxvnni",
                  "ulna_gemm_int8_6x16_avxvnni");
    assert_chosen(avx512 | ULNA_FEATURE_AVX_VNNI, "avx512", "ulna_gemm_int16_6x64_avx512");
    assert_chosen(avx512 | ULNA_FEATURE_AVX512_BF16, "avx512bf16",
                  "ulna_gemm_bf16_6x64_avx512bf16");
    assert_chosen(avx512 | ULNA_FEATURE_AVX512_VNNI | ULNA_FEATURE_AMX, "amx",
                  "ulna_gemm_int8_32x64_amx");
#elif defined(__aarch64__)
    assert_chosen(ULNA_FEATURE_NEON | ULNA_FEATURE_NEON_DOT, "neondot",
                  "ulna_gemm_int8_4x16_neondot");
    const ulna_features a55 = ULNA_FEATURE_NEON | ULNA_FEATURE_NEON_DOT | ULNA_FEATURE_IN_ORDER;
    assert_chosen(a55, "inorder", "ulna_gemm_int8_6x16_inorder");
    assert_chosen(a55 | ULNA_FEATURE_OUT_OF_ORDER, "biglittle", "ulna_gemm_int8_4x16_biglittle");
    assert_chosen(ULNA_FEATURE_NEON | ULNA_FEATURE_NEON_I8MM, "neoni8mm",
                  "ulna_gemm_int8_4x24_neoni8mm");
    assert_chosen(ULNA_FEATURE_NEON | ULNA_FEATURE_NEON_BF16, "neonbf16",
                  "ulna_gemm_bf16_4x24_neonbf16");
#endif
}

TEST(the_environment_names_a_set_in_either_case) {
    ulna_kernel_set set;
    setenv("ULNA_ISA", "Portable", true);
    assert_int_equal(ulna_choose_kernels(&set, NULL), ULNA_OK);
    assert_string_equal(set.isa, "portable");
    assert_int_equal(set.features, 0);

    ulna_error error;
    for (int i = 0; i < 2; i++) {
        setenv("ULNA_ISA", i ? "port" : "portable2", true);
        assert_int_equal(ulna_choose_kernels(&set, &error), ULNA_ERROR_ARGUMENT);
        assert_non_null(strstr(error.message, ulna_isa_names[ulna_isa_count - 1]));
    }
    unsetenv("ULNA_ISA");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_features_give_a_whole_set_of_one_vector_width),
        cmocka_unit_test(a_feature_is_used_without_those_that_usually_come_before_it),
        cmocka_unit_test(the_environment_names_a_set_in_either_case),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

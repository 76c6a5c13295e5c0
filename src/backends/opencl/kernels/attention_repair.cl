/* Copies the result of attention's second GEMM. A NaN in it may stem from a value that was to be
 * omitted, so such an element is summed again without those. */

KERNEL(attention_repair) {
    DECLARE_JOB(j);
    int i = get_global_id(0);
    if (i >= COUNT)
        return;
    float sum = load(j.x, i);
    if (isnan(sum)) {
        sum = 0;
        for (int key = 0; key < KEYS; key++) {
            float weight = load(j.weights, FIRST_WEIGHT(i) + key);
            if (as_uint(weight) != as_uint(-0.0f))
                sum += weight * load(j.values, FIRST_VALUE(i) + key * VALUE_STRIDE);
        }
    }
    store_result(j, i, sum);
}

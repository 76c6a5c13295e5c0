/* Softmax and its logarithm. For attention, a row that is all masked gives zeros. */

KERNEL(softmax) {
    OPEN_JOB(j);
    OPEN_ROW(s);
    float largest = reduce_row(j, s, MAXIMUM, BETA), sum = 0;
    FOR_EACH_ELEMENT (s)
        sum += exp(load(j.x, i) * BETA - largest);
    sum = total_of(s, SUM, sum);
    bool is_masked = IS_ATTENTION && largest == -INFINITY;
    FOR_EACH_ELEMENT (s) {
        float shifted = load(j.x, i) * BETA - largest;
        finish(j, i, is_masked ? 0 : IS_LOG ? shifted - log(sum) : exp(shifted) / sum);
    }
}

/* Softmax and its logarithm. */

KERNEL(softmax) {
    DECLARE_JOB(j);
    DECLARE_ROW(s);
    /* x * BETA could overflow, so the peak is taken of x itself: the smallest if BETA is negative.
     */
    const float sign = BETA < 0 ? -1 : 1;
    float largest = reduce_row(j, s, MAXIMUM, sign), sum = 0;
    FOR_EACH_ELEMENT (s)
        sum += exp((load(j.x, i) * sign - largest) * fabs(BETA));
    sum = total_of(s, SUM, sum);
    FOR_EACH_ELEMENT (s) {
        float shifted = (load(j.x, i) * sign - largest) * fabs(BETA);
        store_result(j, i, IS_LOG ? shifted - log(sum) : exp(shifted) / sum);
    }
}

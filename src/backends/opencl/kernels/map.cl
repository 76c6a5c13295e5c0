/* Copies a view of x into a view of y. With its epilogue, this is also all elementwise work. */

KERNEL(map) {
    DECLARE_JOB(j);
    int i = get_global_id(0) * LANES;
    if (i < COUNT)
        store_result(j, TARGET(i), FETCH_x(i));
}

/* Copies a view of x into a view of y. With its epilogue, this is also all elementwise work. */

KERNEL(map) {
    OPEN_JOB(j);
    int i = get_global_id(0) * LANES;
    if (i < COUNT)
        finish(j, TARGET(i), FETCH_x(i));
}

/* ROTATE by itself. */

KERNEL(rotate_rows) {
    DECLARE_JOB(j);
    const int i = get_global_id(0), row = i / DEPTH;
    if (i < COUNT)
        store_result(j, i, load_turned(j, j.x, START_x(row), START_angles(row), i % DEPTH));
}

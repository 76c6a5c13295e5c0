/* Reductions. */

KERNEL(reduce) {
    OPEN_JOB(j);
    OPEN_ROW(s);
    float total = reduce_row(j, s, KIND, 1);
    if (s.part == 0 && s.row < ROWS)
        finish(j, s.row, total);
}

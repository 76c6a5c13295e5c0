/* The index of each row's largest or smallest element. Rows are short enough for an f32 to hold an
 * index. */

KERNEL(arg_reduce) {
    DECLARE_JOB(j);
    DECLARE_ROW(s);
    float best = reduce_row(j, s, KIND, 1);
    float index = neutral(AMONG_EQUALS);
    FOR_EACH_ELEMENT (s) {
        float x = load(j.x, i);
        if (x == best || (x != x && best != best))
            index = combine(AMONG_EQUALS, index, k);
    }
    index = total_of(s, AMONG_EQUALS, index);
    if (s.part != 0 || s.row >= ROWS)
        return;
    if (KEEPS_FIRST_NAN && isnan(load(j.x, s.start)))
        index = 0;
    if (j.y.type == INT64)
        AT(long, j.y, s.row) = (int)index;
    else
        AT(int, j.y, s.row) = (int)index;
}

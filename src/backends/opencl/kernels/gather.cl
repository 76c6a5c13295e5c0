/* Picks rows of WIDTH elements from tables of LENGTH rows. */

KERNEL(gather) {
    DECLARE_JOB(j);
    int i = get_global_id(0) * LANES;
    if (i >= COUNT)
        return;
    long row = j.indices.type == INT64 ? AT(long, j.indices, PICK(i)) : AT(int, j.indices, PICK(i));
    if (row < (NO_NEGATIVES ? 0 : -LENGTH) || row >= LENGTH)
        atomic_xchg(&AT(int, j.table, 0), 1); /* the host reads this after the run */
    else
        store_result(j, i, load(j.x, KEPT(i) + (int)(row < 0 ? row + LENGTH : row) * WIDTH));
}

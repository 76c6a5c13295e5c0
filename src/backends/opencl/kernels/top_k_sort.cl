/* Puts each element that top_k_select.cl has kept in its place, by counting the better ones. */

KERNEL(top_k_sort) {
    DECLARE_JOB(j);
    const int i = get_global_id(0), line = i / K;
    if (i >= COUNT)
        return;
    const ulong key = AT(ulong, j.keys, i);
    int place = 0;
    for (int other = 0; other < K; other++)
        place += AT(ulong, j.keys, line * K + other) > key;
    const int index = ~(uint)key, target = TARGET(line) + place * STEP;
    store(j.y, target, load1(j.x, START(line) + index * STEP));
    store_integer(j.indices, target, index);
}

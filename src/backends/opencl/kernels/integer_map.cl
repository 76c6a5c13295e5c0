/* One elementwise operator on plain integers. The host defines its RESULT. */

#define OPERAND(name) load_integer(j.name, INDEX_##name(i))

KERNEL(integer_map) {
    DECLARE_JOB(j);
    const int i = get_global_id(0);
    if (i < COUNT)
        store_integer(j.y, i, RESULT);
}

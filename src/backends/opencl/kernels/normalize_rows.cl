/* Layer, instance, group, RMS and L2 normalisation. The scale and the bias are in the epilogue. */

/* As in ulna_normalize_kind. */
enum {
    STANDARD,
    RMS,
    L2,
};

KERNEL(normalize_rows) {
    OPEN_JOB(j);
    OPEN_ROW(s);
    float centre = KIND == STANDARD ? reduce_row(j, s, MEAN, 1) : 0, squares = 0;
    FOR_EACH_ELEMENT (s)
        squares += op_squared_difference(load(j.x, i), centre);
    squares = total_of(s, SUM, squares);
    float spread = KIND == L2 ? op_max(sqrt(squares), EPSILON) : sqrt(squares / LENGTH + EPSILON);
    FOR_EACH_ELEMENT (s)
        finish(j, i, (load(j.x, i) - centre) / spread);
}

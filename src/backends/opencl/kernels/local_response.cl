/* Local response normalization across channels. */

KERNEL(local_response) {
    DECLARE_JOB(j);
    int i = get_global_id(0);
    if (i >= COUNT)
        return;
    int channel = i % CHANNELS;
    int first = i - min((SIZE - 1) / 2, channel), last = i + min(SIZE / 2, CHANNELS - 1 - channel);
    float energy = 0;
    for (int near = first; near <= last; near++)
        energy += load(j.x, near) * load(j.x, near);
    store_result(j, i, load(j.x, i) / pow(BIAS + ALPHA * energy, BETA));
}

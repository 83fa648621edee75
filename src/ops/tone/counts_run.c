#include "ops/tone/counts_run.h"

#include "ops/convert/strips_host.h"

enum {
    /* Neighbours are often equal, and each would wait for the other's count. So a row's bytes take
     * turns among tallies, of which every number of channels has its own. */
    TALLIES = 12,
};

typedef uint32_t tally[PXF_TABLE_LEVELS];

static void count_bytes(tally *tallies, const uint8_t *bytes, int32_t count) {
    int32_t i = 0;
    for (; i + TALLIES <= count; i += TALLIES)
        for (int32_t turn = 0; turn < TALLIES; turn++)
            tallies[turn][bytes[i + turn]]++;
    for (; i < count; i++)
        tallies[i % TALLIES][bytes[i]]++;
}

static void count_masked(tally *tallies, const uint8_t *bytes, const uint8_t *mask, int32_t count,
                         int32_t channels) {
    const int32_t turns = 2;
    for (int32_t channel = 0; channel < channels; channel++)
        for (int32_t i = 0; i < count; i++)
            tallies[i % turns * channels + channel][bytes[i * channels + channel]] += mask[i] != 0;
}

static void count_reals(const pxf_task *task, const uint8_t *elements, const uint8_t *mask,
                        int32_t count) {
    const pxf_bins bins = *pxf_bins_of(task);
    const int32_t channels = task->in.shape.channels;
    uint32_t *counts = pxf_counts_of(task);
    float reals[PXF_STRIP_WORDS];
    pxf_reals_from_elements(reals, elements, task->in.dtype, count * channels);
    for (int32_t channel = 0; channel < channels; channel++)
        for (int32_t i = 0; i < count; i++) {
            const int32_t bin = pxf_bin_of(&bins, reals[i * channels + channel]);
            if (bin >= 0)
                counts[channel * bins.count + bin] += !mask || mask[i];
        }
}

static pxf_status count_on_cpu(const pxf_task *task) {
    const pxf_bins *bins = pxf_bins_of(task);
    const int32_t channels = task->in.shape.channels;
    uint32_t *counts = pxf_counts_of(task);
    memset(counts, 0, sizeof *counts * (size_t)channels * (size_t)bins->count);
    tally tallies[TALLIES] = {{0}};
    pxf_strip_room room, mask_room;
    const bool has_bytes = task->in.dtype == PXF_UINT8;
    const int32_t bytes = has_bytes ? channels : PXF_WIDEST_PIXEL;
    for (pxf_strip strip = pxf_strip_from(&task->in, 0, bytes); strip.count > 0;
         strip = pxf_strip_from(&task->in, strip.first + strip.count, bytes)) {
        const pxf_strip masked = {task->other, strip.first, strip.count};
        const uint8_t *mask = task->other.data ? pxf_strip_read(&masked, &mask_room) : NULL;
        const uint8_t *elements = pxf_strip_read(&strip, &room);
        if (!has_bytes)
            count_reals(task, elements, mask, strip.count);
        else if (mask)
            count_masked(tallies, elements, mask, strip.count, channels);
        else
            count_bytes(tallies, elements, strip.count * channels);
    }
    for (int32_t level = 0; level < PXF_TABLE_LEVELS; level++) {
        const int32_t bin = pxf_bin_of(bins, (float)level);
        for (int32_t turn = 0; bin >= 0 && turn < TALLIES; turn++)
            counts[turn % channels * bins->count + bin] += tallies[turn][level];
    }
    return PXF_OK;
}

PXF_IMPORT_KERNEL(counts, counts_clear, PXF_STRIP_THREADS);
PXF_IMPORT_KERNEL(counts, counts_add, PXF_STRIP_THREADS);

static pxf_status record(pxf_work *work, pxf_mirror tasks, size_t count) {
    const pxf_task_args args = {tasks.device};
    PXF_TRY(pxf_work_launch(work, &counts_clear, (uint32_t)count, &args, sizeof args));
    return pxf_record_strips(work, &counts_add, pxf_counts_load, tasks, count);
}

const pxf_routine pxf_counts_routine = {"histogram", count_on_cpu, record, NULL};

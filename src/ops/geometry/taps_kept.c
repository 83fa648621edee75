#include "ops/geometry/taps_kept.h"

#include "ops/geometry/taps_variants.h"

#include <stdatomic.h>

enum {
    MOST_BYTES = 64 << 10, /* more would take longer to copy than a launch takes */
};

/* Nobody waits for it: whoever finds it busy leaves the taps to the GPU. */
static atomic_flag is_busy = ATOMIC_FLAG_INIT;

static struct {
    pxf_mapping mapping;
    bool has_rows; /* only once the mapping has come twice, so random sizes cost the host nothing */
    int32_t rows[MOST_BYTES / sizeof(int32_t)];
} kept;

static bool have_same_taps(const pxf_mapping *a, const pxf_mapping *b) {
    return a->filter == b->filter && a->rounding == b->rounding &&
           memcmp(a->axes, b->axes, sizeof a->axes) == 0;
}

static pxf_status stage(pxf_staging *staging, pxf_task *tasks, size_t count) {
    const pxf_mapping *mapping = &tasks->pass.mapping;
    if (!have_same_taps(mapping, &kept.mapping)) {
        kept.mapping = *mapping;
        kept.has_rows = false;
        return PXF_OK;
    }
    pxf_taps taps[2] = {{.computed_on_host = true}, {.computed_on_host = true}};
    const size_t down = pxf_taps_measure(mapping, PXF_Y, &taps[PXF_Y]),
                 bytes = down + pxf_taps_measure(mapping, PXF_X, &taps[PXF_X]);
    if (bytes > MOST_BYTES)
        return PXF_OK;
    const size_t starts[2] = {0, down / sizeof *kept.rows};
    pxf_mirror staged;
    PXF_TRY(pxf_staging_reserve(staging, bytes, &staged));
    for (int axis = 0; axis < 2; axis++) {
        taps[axis].rows = kept.rows + starts[axis];
        if (!kept.has_rows)
            pxf_taps_compute(mapping, axis, &taps[axis]);
        taps[axis].rows = (int32_t *)staged.device + starts[axis];
    }
    kept.has_rows = true;
    memcpy(staged.host, kept.rows, bytes);
    for (size_t i = 0; i < count; i++)
        memcpy(tasks[i].pass.taps, taps, sizeof taps);
    return PXF_OK;
}

pxf_status pxf_taps_stage_kept(pxf_staging *staging, pxf_task *tasks, size_t count) {
    bool suits = count && pxf_mapping_is_variant(&tasks->pass.mapping) &&
                 !pxf_taps_need_host(&tasks->pass.mapping);
    for (size_t i = 1; i < count && suits; i++)
        suits = have_same_taps(&tasks[i].pass.mapping, &tasks->pass.mapping);
    if (!suits || atomic_flag_test_and_set(&is_busy))
        return PXF_OK;
    const pxf_status status = stage(staging, tasks, count);
    atomic_flag_clear(&is_busy);
    return status;
}

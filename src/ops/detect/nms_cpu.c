#include "base/error.h"
#include "base/simd.h"
#include "ops/detect/nms_run.h"

enum {
    GROUP = 32,
};

/* Kept boxes, laid out so that a box is tried against all of a group at once. Unused places hold
 * zeros, which meet nothing. */
typedef struct kept_group {
    float x1[GROUP], y1[GROUP], x2[GROUP], y2[GROUP], area[GROUP];
} kept_group;

/* Never false where pxf_nms_suppresses is true: the same arithmetic, with no branch or class. */
PXF_SPECIALISED bool may_suppress(const kept_group *kept, pxf_nms_box box, float threshold) {
    int32_t any = 0;
    for (int32_t i = 0; i < GROUP; i++) {
        const float width = PXF_MIN(kept->x2[i], box.x2) - PXF_MAX(kept->x1[i], box.x1);
        const float height = PXF_MIN(kept->y2[i], box.y2) - PXF_MAX(kept->y1[i], box.y1);
        const float shared = width * height;
        any |= (width > 0) & (shared / (kept->area[i] + box.area - shared) > threshold);
    }
    return any;
}

PXF_SPECIALISED int32_t select_boxes(const pxf_nms_job *job, const pxf_nms_entry *entries,
                                     int32_t entry_count, pxf_nms_box *kept, kept_group *groups) {
    int32_t count = 0;
    for (int32_t entry = 0; entry < entry_count && count < job->most_kept; entry++) {
        const pxf_nms_box box = pxf_nms_box_at(job, entries[entry].index);
        bool is_suppressed = false;
        for (int32_t first = 0; first < count && !is_suppressed; first += GROUP)
            if (may_suppress(&groups[first / GROUP], box, job->iou_threshold))
                for (int32_t i = first; i < PXF_MIN(first + GROUP, count) && !is_suppressed; i++)
                    is_suppressed = kept[i].group == box.group &&
                                    pxf_nms_suppresses(&kept[i], &box, job->iou_threshold);
        if (is_suppressed)
            continue;
        kept_group *group = &groups[count / GROUP];
        group->x1[count % GROUP] = box.x1;
        group->y1[count % GROUP] = box.y1;
        group->x2[count % GROUP] = box.x2;
        group->y2[count % GROUP] = box.y2;
        group->area[count % GROUP] = box.area;
        kept[count] = box;
        job->kept[count++] = box.index;
    }
    return count;
}

#ifdef PXF_TARGET_AVX2
PXF_TARGET_AVX2 static int32_t select_with_avx2(const pxf_nms_job *job,
                                                const pxf_nms_entry *entries, int32_t entry_count,
                                                pxf_nms_box *kept, kept_group *groups) {
    return select_boxes(job, entries, entry_count, kept, groups);
}
#endif

static int32_t select_by_tier(const pxf_nms_job *job, const pxf_nms_entry *entries,
                              int32_t entry_count, pxf_nms_box *kept, kept_group *groups) {
#ifdef PXF_TARGET_AVX2
    if (pxf_simd_tier() >= PXF_SIMD_AVX2)
        return select_with_avx2(job, entries, entry_count, kept, groups);
#endif
    return select_boxes(job, entries, entry_count, kept, groups);
}

static int compare_entries(const void *first, const void *second) {
    const pxf_nms_entry a = *(const pxf_nms_entry *)first, b = *(const pxf_nms_entry *)second;
    return pxf_nms_comes_before(b, a) - pxf_nms_comes_before(a, b);
}

pxf_status pxf_nms_on_cpu(const pxf_nms_job *job) {
    if (!job->boxes.shape[0])
        return PXF_OK;
    pxf_nms_entry *entries = malloc((size_t)job->boxes.shape[0] * sizeof *entries);
    pxf_nms_box *kept = malloc((size_t)job->most_kept * sizeof *kept);
    kept_group *groups = calloc((size_t)PXF_DIV_UP(job->most_kept, GROUP), sizeof *groups);
    const pxf_status status = entries && kept && groups ? PXF_OK : pxf_fail_memory("boxes");
    if (status == PXF_OK) {
        int32_t count = 0;
        for (int32_t i = 0; i < job->boxes.shape[0]; i++)
            count += pxf_nms_entry_of(job, i, &entries[count]);
        qsort(entries, (size_t)count, sizeof *entries, compare_entries);
        *job->kept_count = select_by_tier(job, entries, count, kept, groups);
    }
    free(entries);
    free(kept);
    free(groups);
    return status;
}

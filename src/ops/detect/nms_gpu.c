#include "base/checked.h"
#include "base/error.h"
#include "ops/detect/nms_run.h"

PXF_IMPORT_KERNEL(nms, nms_list, PXF_NMS_THREADS);
PXF_IMPORT_KERNEL(nms, nms_sort, PXF_NMS_THREADS);
PXF_IMPORT_KERNEL(nms, nms_compare, PXF_NMS_THREADS);
PXF_IMPORT_KERNEL(nms, nms_settle, PXF_NMS_BAND);

enum {
    MOST_KEPT_PARTS = 16,
    SCRATCH_ALIGNMENT = 256,
};

typedef struct scratch_offsets {
    size_t entries, sorted, overlaps, is_suppressed;
} scratch_offsets;

static scratch_offsets append_scratch(const pxf_nms_job *job, size_t *total) {
    const size_t boxes = (size_t)job->boxes.shape[0];
    const size_t band = PXF_ROUND_UP(PXF_MIN(boxes, PXF_NMS_BAND), PXF_NMS_THREADS);
    scratch_offsets offsets;
    offsets.entries = pxf_size_append(total, boxes * sizeof *job->entries, SCRATCH_ALIGNMENT);
    offsets.sorted = pxf_size_append(total, boxes * sizeof *job->sorted, SCRATCH_ALIGNMENT);
    offsets.overlaps = pxf_size_append(total, band / 32 * sizeof *job->overlaps, SCRATCH_ALIGNMENT);
    offsets.is_suppressed = pxf_size_append(total, PXF_NMS_BAND, SCRATCH_ALIGNMENT);
    return offsets;
}

static pxf_status record_bands(pxf_work *work, pxf_nms_args args, int32_t most_boxes,
                               int32_t most_kept) {
    for (; args.band_start < most_boxes; args.band_start += PXF_NMS_BAND) {
        const int32_t parts = PXF_DIV_UP(PXF_MIN(args.band_start, most_kept), PXF_NMS_THREADS);
        args.kept_parts = (uint32_t)PXF_MIN(parts, MOST_KEPT_PARTS);
        const uint32_t blocks = PXF_NMS_BAND_PARTS * (PXF_NMS_BAND_PARTS + args.kept_parts);
        PXF_TRY(
            pxf_work_launch(work, &nms_compare, args.grid.samples * blocks, &args, sizeof args));
        PXF_TRY(pxf_work_launch(work, &nms_settle, args.grid.samples, &args, sizeof args));
    }
    return PXF_OK;
}

pxf_status pxf_nms_record(pxf_work *work, const pxf_nms_job *jobs, size_t count) {
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        if (jobs[i].boxes.shape[0])
            append_scratch(&jobs[i], &total);
    if (!total)
        return PXF_OK;
    uint8_t *scratch = NULL;
    pxf_mirror staged;
    pxf_grid_builder grid;
    PXF_TRY(pxf_work_scratch(work, total, &scratch));
    PXF_TRY(pxf_staging_reserve(work->staging, count * sizeof *jobs, &staged));
    PXF_TRY(pxf_grid_begin(work, count, &grid));
    int32_t most_boxes = 0, most_kept = 0;
    total = 0;
    for (size_t i = 0; i < count; i++) {
        pxf_nms_job job = jobs[i];
        if (!job.boxes.shape[0])
            continue;
        const scratch_offsets offsets = append_scratch(&job, &total);
        job.entries = (void *)(scratch + offsets.entries);
        job.sorted = (void *)(scratch + offsets.sorted);
        job.overlaps = (void *)(scratch + offsets.overlaps);
        job.is_suppressed = scratch + offsets.is_suppressed;
        ((pxf_nms_job *)staged.host)[grid.grid.samples] = job;
        pxf_grid_add(&grid, (uint32_t)PXF_DIV_UP(job.boxes.shape[0], PXF_NMS_THREADS));
        most_boxes = PXF_MAX(most_boxes, job.boxes.shape[0]);
        most_kept = PXF_MAX(most_kept, job.most_kept);
    }
    const pxf_nms_args args = {staged.device, grid.grid, 0, 0};
    PXF_TRY(pxf_work_launch(work, &nms_list, args.grid.blocks, &args, sizeof args));
    PXF_TRY(pxf_work_launch(work, &nms_sort, args.grid.blocks, &args, sizeof args));
    return record_bands(work, args, most_boxes, most_kept);
}

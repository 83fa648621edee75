/* Inpainting on each device. Jobs come with their image, mask and radius. */
#ifndef PXF_OPS_DRAW_INPAINT_RUN_H
#define PXF_OPS_DRAW_INPAINT_RUN_H

#include "ops/batch_run.h"
#include "ops/draw/inpaint.h"

pxf_status pxf_inpaint_on_cpu(pxf_inpaint_job job);

/* There is a job for each sample, and those that are not wanted have no pixels. */
pxf_status pxf_inpaint_on_gpu(const pxf_batch_call *call, pxf_inpaint_job *jobs, pxf_batch *canvas);

/* Fails if the shells' sizes show a pixel beyond PXF_INPAINT_DEEPEST. */
pxf_status pxf_check_shells(const uint32_t *sizes);

#endif

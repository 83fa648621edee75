/* Painting a pxf_drawing on a task's `out`, in place. */
#ifndef PXF_OPS_DRAW_PAINT_H
#define PXF_OPS_DRAW_PAINT_H

#include "ops/batch_run.h"
#include "ops/draw/layer.h"

/* `drawing` must last until the task has run. */
void pxf_paint_task(const pxf_drawing *drawing, const pxf_image *image, pxf_sample_task *task);

pxf_status pxf_paint_on_cpu(const pxf_task *task);

#endif

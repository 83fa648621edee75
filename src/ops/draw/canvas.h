/* What the operators that change part of an image share. Their input 0 is the image. */
#ifndef PXF_OPS_DRAW_CANVAS_H
#define PXF_OPS_DRAW_CANVAS_H

#include "ops/batch_run.h"
#include "ops/math/array_input.h"

/* A packed copy of the wanted images. On a GPU it is queued on the call's stream. */
pxf_status pxf_canvas_make(const pxf_batch_call *call, pxf_batch **canvas);

/* Rows of RGB or RGBA. */
pxf_status pxf_colors_input(const pxf_batch_call *call, size_t input, size_t place,
                            pxf_array *colors);

#define PXF_CANVAS_INPUT                                                                           \
    { "image", "What is drawn on. It is not changed: the result is a copy." }

#endif

/* The pass when it neither resizes nor pads: pixels only change places, and perhaps go through the
 * table. So it needs no taps, and runs at the speed of a copy. */
#ifndef PXF_OPS_GEOMETRY_MOVE_H
#define PXF_OPS_GEOMETRY_MOVE_H

#include "ops/task.h"

enum {
    PXF_MOVE_THREADS = 256,
    PXF_MOVE_QUAD = 4,  /* pixels that a thread takes together */
    PXF_MOVE_DEPTH = 4, /* quads of bytes that it has in flight; fewer if they are wider */
    PXF_MOVE_ROUNDS = 2,
};

PXF_INLINE int32_t pxf_move_block_pixels(int32_t element_size) {
    return PXF_MOVE_THREADS * PXF_MOVE_QUAD * PXF_MOVE_ROUNDS * (PXF_MOVE_DEPTH / element_size);
}

PXF_INLINE bool pxf_move_flips(const pxf_task *task, int axis) {
    return task->pass.mapping.axes[axis].before.step != task->pass.mapping.axes[axis].after.step;
}

PXF_INLINE pxf_image pxf_upside_down(pxf_image image) {
    image.data = pxf_element_at(&image, image.shape.height - 1, 0, 0);
    image.stride_y = -image.stride_y;
    return image;
}

PXF_INLINE pxf_image pxf_mirrored(pxf_image image) {
    image.data = pxf_element_at(&image, 0, image.shape.width - 1, 0);
    image.stride_x = -image.stride_x;
    return image;
}

/* The input with its rows in the output's order. */
PXF_INLINE pxf_image pxf_move_source(const pxf_task *task) {
    const pxf_image in = task->in;
    return pxf_move_flips(task, PXF_Y) ? pxf_upside_down(in) : in;
}

#ifndef __cplusplus
#include "ops/routine.h"

/* NULL unless the mapping, narrowed to `read`, only moves pixels. */
const pxf_routine *pxf_move_routine(pxf_dtype from, pxf_dtype to, const pxf_mapping *mapping,
                                    pxf_rect read);

pxf_status pxf_move_on_cpu(const pxf_task *task);
#endif

#endif

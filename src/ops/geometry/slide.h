/* The pass for filters of up to four taps. A window of input rows, each resampled across only once,
 * slides down the image. On a GPU it stays in registers. */
#ifndef PXF_OPS_GEOMETRY_SLIDE_H
#define PXF_OPS_GEOMETRY_SLIDE_H

#include "ops/task.h"

enum {
    PXF_SLIDE_LANES = 32,
    PXF_SLIDE_WARPS = 4,
    PXF_SLIDE_THREADS = PXF_SLIDE_WARPS * PXF_SLIDE_LANES,
    PXF_SLIDE_MOST_ROWS = 32,
    PXF_SLIDE_MOST_TAPS = 4,
    PXF_SLIDE_MOST_STEP = 16, /* bytes from one input pixel to the next */
    PXF_SLIDE_BUFFER = 2048,  /* must hold what a strip reads of one input row */
};

/* How many pixels of uint8, or elements of a larger `size`, a lane has registers for. */
#define PXF_SLIDE_UNITS(taps, channels, size)                                                      \
    ((size) > 1 ? 4 : ((channels) == 1 ? 8 : 4) / ((taps) > 2 ? 2 : 1))

typedef struct pxf_slide_args {
    const pxf_task *tasks;
    pxf_grid grid;
    int32_t rows;      /* of a strip */
    int32_t narrowing; /* how often its width is halved, to fit the buffer */
} pxf_slide_args;

/* The output's rows are dense: with all the channels, or in a plane for each. */
PXF_INLINE int32_t pxf_slide_planes(const pxf_image *out) {
    return out->stride_x == pxf_dtype_size(out->dtype) ? out->shape.channels : 1;
}

/* Each of a task's planes has `across` strips side by side, of `width` units out of `length`. */
typedef struct pxf_slide_layout {
    uint32_t planes, across, width, length;
} pxf_slide_layout;

PXF_INLINE pxf_slide_layout pxf_slide_layout_of(const pxf_task *task, int32_t taps,
                                                int32_t narrowing) {
    const pxf_shape shape = task->out.shape;
    const int32_t size = pxf_dtype_size(task->in.dtype);
    const bool is_planar =
        size == 1 ? task->in.stride_x == 1 : pxf_slide_planes(&task->out) == shape.channels;
    const int32_t channels = is_planar ? 1 : shape.channels;
    const uint32_t width =
        (uint32_t)(PXF_SLIDE_LANES * PXF_SLIDE_UNITS(taps, channels, size)) >> narrowing;
    const uint32_t length = (uint32_t)(shape.width * (size == 1 ? 1 : channels));
    const pxf_slide_layout layout = {is_planar ? (uint32_t)shape.channels : 1,
                                     PXF_DIV_UP(length, width), width, length};
    return layout;
}

#ifndef __cplusplus
#include "device/work.h"

/* Whether the output's rows are dense, and offsets in an input row are positive 32-bit numbers. */
bool pxf_slide_suits(const pxf_task *task);

/* For uint8 with dense rows: its channels if they are interleaved, and 1 for planes. Else 0. */
static inline int32_t pxf_dense_pixel_bytes(const pxf_image *image) {
    const int32_t channels = image->shape.channels;
    return image->stride_x == 1                                  ? 1
           : image->stride_x == channels && image->stride_c == 1 ? channels
                                                                 : 0;
}

/* On the CPU, stores one row's `channels` interleaved channels from `plane` on, through the table
 * if there is one. */
void pxf_slide_store_row(const pxf_task *task, int32_t y, int32_t plane, int32_t channels,
                         const uint8_t *levels);

/* For uint8, once the taps are there: the first for OpenCV's rounding, and the second for
 * PXF_ROUND_ONCE. Each returns false, having done nothing, for a task that it leaves out. */
bool pxf_slide_with_avx2(const pxf_task *task);
bool pxf_cubic_with_avx2(const pxf_task *task);

/* Records the launch, after that of the taps, if one kernel suits all the tasks. */
pxf_status pxf_slide_record(pxf_work *work, pxf_mirror tasks, size_t count, bool *is_recorded);
#endif

#endif

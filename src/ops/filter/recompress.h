/* What an encode and decode by libjpeg-turbo makes of an image, at 4:2:0, with no entropy coding.
 * The image is split into planes in the task's work memory, their blocks are quantised in place,
 * and the planes are merged again. The arithmetic is the Independent JPEG Group's. */
#ifndef PXF_OPS_FILTER_RECOMPRESS_H
#define PXF_OPS_FILTER_RECOMPRESS_H

#include "codec/jpeg/arithmetic.h"
#include "codec/jpeg/encode_arithmetic.h"
#include "ops/task.h"

enum {
    PXF_DCT_SIDE = 8,
    PXF_DCT_SIZE = PXF_DCT_SIDE * PXF_DCT_SIDE,
    PXF_MCU_SIDE = 2 * PXF_DCT_SIDE,
    PXF_DCT_THREADS = 128,
};

/* A task's parameters: luma's and chroma's, row by row. */
typedef struct pxf_quantizers {
    uint8_t of[2][PXF_DCT_SIZE];
} pxf_quantizers;

/* Luma fills whole MCUs. Below it, each row holds a row of Cb and then one of Cr, so that all the
 * blocks form one grid. A quad is the 2 by 2 pixels that share their chroma. */
typedef struct pxf_ycc {
    uint8_t *luma, *cb, *cr;
    int64_t pitch;
    int32_t quads_high, quads_wide;
    int32_t luma_blocks, blocks;
} pxf_ycc;

PXF_INLINE pxf_ycc pxf_ycc_measure(pxf_shape shape) {
    const int32_t rows = PXF_ROUND_UP(shape.height, PXF_MCU_SIDE);
    const int32_t columns = PXF_ROUND_UP(shape.width, PXF_MCU_SIDE);
    const int32_t luma_blocks = rows * columns / PXF_DCT_SIZE;
    const pxf_ycc planes = {NULL,        NULL,
                            NULL,        columns,
                            rows / 2,    columns / 2,
                            luma_blocks, shape.channels == 1 ? luma_blocks : luma_blocks / 2 * 3};
    return planes;
}

PXF_INLINE pxf_ycc pxf_ycc_of(const pxf_task *task) {
    pxf_ycc planes = pxf_ycc_measure(task->in.shape);
    planes.luma = (uint8_t *)task->work;
    planes.cb = planes.luma + (int64_t)planes.luma_blocks * PXF_DCT_SIZE;
    planes.cr = task->in.shape.channels == 1 ? planes.cb : planes.cb + planes.quads_wide;
    return planes;
}

PXF_INLINE uint8_t *pxf_ycc_block(const pxf_ycc *planes, int32_t block) {
    const int32_t blocks_wide = (int32_t)planes->pitch / PXF_DCT_SIDE;
    return planes->luma +
           (block / blocks_wide * planes->pitch + block % blocks_wide) * PXF_DCT_SIDE;
}

/* Rounds to a multiple of the quantiser, ties away from zero. The extra half keeps the quotient
 * farther from a whole number than the reciprocal's error can move it. */
PXF_INLINE int32_t pxf_requantize(int32_t coefficient, int32_t quantizer, float reciprocal) {
    const int32_t magnitude = coefficient < 0 ? -coefficient : coefficient;
    const int32_t raised = magnitude + PXF_FORWARD_GAIN / 2 * quantizer;
    const int32_t rounded = (int32_t)(((float)raised + 0.5F) * reciprocal) * quantizer;
    return coefficient < 0 ? -rounded : rounded;
}

/* The decoder interpolates chroma unless it is at most two samples wide. */
PXF_INLINE bool pxf_chroma_is_smooth(pxf_shape shape) {
    return shape.width > 4;
}

/* Each is three times the nearer row's sample plus the farther row's. */
PXF_INLINE int32_t pxf_smooth_chroma(int32_t near_column, int32_t far_column, int32_t x) {
    return (3 * near_column + far_column + 8 - (x & 1)) >> 4;
}

#ifndef __cplusplus
#include "base/error.h"

size_t pxf_recompress_work_size(pxf_shape shape);
pxf_status pxf_recompress_on_cpu(const pxf_task *task);
#endif

#endif

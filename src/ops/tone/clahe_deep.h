/* CLAHE of uint16. Its curves are too long to copy into patches, so the work memory has a word for
 * each curve and level, which holds first the count and then the curve's value. */
#ifndef PXF_OPS_TONE_CLAHE_DEEP_H
#define PXF_OPS_TONE_CLAHE_DEEP_H

#include "ops/tone/clahe.h"

enum {
    PXF_DEEP_LEVELS = 1 << 16,
};

PXF_INLINE uint32_t *pxf_deep_curve(const pxf_task *task, int32_t curve) {
    return (uint32_t *)task->work + (size_t)curve * PXF_DEEP_LEVELS;
}

/* The level at row `y` and column `x` of a curve's tile. */
PXF_INLINE uint32_t pxf_deep_tile_level(const pxf_task *task, int32_t curve, int32_t y, int32_t x) {
    const pxf_clahe *own = pxf_clahe_of(task);
    const pxf_image *image = &task->in;
    const int32_t tile = curve / image->shape.channels;
    const uint8_t *row = pxf_clahe_row(image, tile / own->tiles[PXF_X] * own->size[PXF_Y] + y,
                                       curve % image->shape.channels);
    return *(const uint16_t *)pxf_clahe_element(image, row,
                                                tile % own->tiles[PXF_X] * own->size[PXF_X] + x);
}

PXF_INLINE uint32_t pxf_deep_curve_value(const pxf_clahe *own, uint32_t up_to_level) {
    return pxf_round_level((float)up_to_level * own->scale, UINT16_MAX);
}

PXF_INLINE void pxf_deep_blend_pixel(const pxf_task *task, int32_t y, int32_t x) {
    const pxf_clahe *own = pxf_clahe_of(task);
    const pxf_clahe_place row = pxf_clahe_place_of(own, PXF_Y, y);
    const pxf_clahe_place column = pxf_clahe_place_of(own, PXF_X, x);
    const int32_t channels = task->in.shape.channels;
    for (int32_t channel = 0; channel < channels; channel++) {
        const uint16_t level = *(const uint16_t *)pxf_element_at(&task->in, y, x, channel);
        int32_t corners[4];
        for (int32_t i = 0; i < 4; i++) {
            const int32_t tile =
                pxf_clamp(row.patch - 1 + i / 2, 0, own->tiles[PXF_Y] - 1) * own->tiles[PXF_X] +
                pxf_clamp(column.patch - 1 + i % 2, 0, own->tiles[PXF_X] - 1);
            corners[i] = (int32_t)pxf_deep_curve(task, tile * channels + channel)[level];
        }
        *(uint16_t *)pxf_element_at(&task->out, y, x, channel) =
            (uint16_t)pxf_clahe_mix(corners, row.share, column.share);
    }
}

#ifndef __cplusplus
#include "ops/routine.h"

extern const pxf_routine pxf_deep_clahe_routine;

/* Records one launch with a thread block for each curve. */
pxf_status pxf_record_curves(pxf_work *work, pxf_kernel *kernel, pxf_mirror tasks, size_t count);
#endif

#endif

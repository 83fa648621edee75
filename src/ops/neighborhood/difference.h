/* Comparing an image with a filtered copy, element by element: `in` less `other`. */
#ifndef PXF_OPS_NEIGHBORHOOD_DIFFERENCE_H
#define PXF_OPS_NEIGHBORHOOD_DIFFERENCE_H

#include "ops/neighborhood/window.h"

enum {
    PXF_DIFFERENCE_ROWS = 16,
    PXF_DIFFERENCE_LENGTH = 512,
};

typedef struct pxf_difference {
    pxf_filter_window window; /* unused, but for its route, which is 0 */
    /* For uint8: a difference over `limit` gives `above`, and any other `below`. Otherwise the
     * result is the difference itself, saturated. */
    bool thresholds;
    int16_t limit;
    uint8_t above, below;
} pxf_difference;

PXF_INLINE uint8_t pxf_byte_difference(const pxf_difference *own, uint8_t a, uint8_t b) {
    const int16_t difference = (int16_t)(a - b);
    if (own->thresholds)
        return difference > own->limit ? own->above : own->below;
    return (uint8_t)PXF_MAX(difference, 0);
}

PXF_INLINE pxf_image pxf_other_layer(const pxf_task *task, const pxf_layer *layer) {
    return layer->in.shape.channels > 1 ? task->other
                                        : pxf_channel_of(&task->other, layer->first_channel);
}

PXF_INLINE bool pxf_all_dense_bytes(const pxf_layer *layer, const pxf_image *other) {
    return pxf_has_dense_rows(&layer->in, PXF_UINT8) && pxf_has_dense_rows(other, PXF_UINT8) &&
           layer->out_step == 1;
}

PXF_INLINE void pxf_store_difference(const pxf_difference *own, const pxf_layer *layer,
                                     const pxf_image *other, int32_t y, int32_t x,
                                     int32_t channel) {
    const float a = pxf_load(&layer->in, y, x, channel), b = pxf_load(other, y, x, channel);
    pxf_store_saturated(&layer->out, y, x, channel,
                        own->thresholds ? pxf_byte_difference(own, (uint8_t)a, (uint8_t)b) : a - b);
}

#ifndef __cplusplus
#include "ops/build.h"

/* Takes `other` from the call's picture. */
pxf_status pxf_build_difference(pxf_call *call, pxf_picture *other, pxf_difference how);
#endif

#endif

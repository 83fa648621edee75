/* The filters of filters.h with AVX2, for pixels whose taps are all inside a dense plane. */
#ifndef PXF_OPS_SAMPLING_INTERIOR_AVX2_H
#define PXF_OPS_SAMPLING_INTERIOR_AVX2_H

#include "ops/sampling/filters.h"

enum {
    PXF_GROUP = 8,      /* pixels that go together */
    PXF_OVER_READ = 16, /* bytes past a pixel's last tap that its loads may cover */
};

typedef struct pxf_pixel_group {
    uint32_t offsets[PXF_GROUP]; /* of each pixel's first tap */
    float x[PXF_GROUP],
        y[PXF_GROUP]; /* the fractions; for uint8, whole parts of PXF_FRACTION_ONE */
    uint8_t *to;
} pxf_pixel_group;

void pxf_filter_groups(const pxf_image *plane, int32_t taps, const pxf_pixel_group *groups,
                       int32_t count);

#endif

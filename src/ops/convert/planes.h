/* For the CPU: packed pixels of uint8 as planes of int32, over which loops vectorise. */
#ifndef PXF_OPS_CONVERT_PLANES_H
#define PXF_OPS_CONVERT_PLANES_H

#include "ops/convert/words.h"

#include <stdalign.h>

enum {
    PXF_PLANE_PIXELS = 256, /* few, so that the planes stay in the nearest cache */
};

typedef struct pxf_planes {
    alignas(64) int32_t of[PXF_MAX_CHANNELS][PXF_PLANE_PIXELS];
    bool has_alpha; /* else the last plane is not used, and pixels are opaque */
} pxf_planes;

/* In both, pixels have 3 or 4 channels, and the swizzle moves only the first three. */
void pxf_planes_split(pxf_planes *planes, const uint8_t *packed, int32_t channels, int32_t count,
                      uint32_t swizzle);

/* Values are clamped to 0..255. */
void pxf_planes_merge(const pxf_planes *planes, uint8_t *packed, int32_t channels, int32_t count,
                      uint32_t swizzle);

#endif

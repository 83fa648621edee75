/* Mixing one ink into an image's pixels, on the CPU. */
#ifndef PXF_OPS_DRAW_BRUSH_H
#define PXF_OPS_DRAW_BRUSH_H

#include "base/simd.h"
#include "ops/draw/bounds.h"
#include "ops/draw/ink.h"

enum {
    PXF_BRUSH_PATTERN = 48, /* bytes that hold whole pixels of any kind, and whole vectors */
    PXF_DAB = 8,            /* pixels side by side, whose alphas are worked out together */
};

typedef struct pxf_brush {
    pxf_image image;
    pxf_ink ink;
    bool is_dense; /* a row is a run of bytes */
    bool has_avx2;
    uint8_t pattern[PXF_BRUSH_PATTERN]; /* the ink, over and over */
    uint8_t pixels[PXF_BRUSH_PATTERN];  /* which pixel each of those bytes is of */
} pxf_brush;

void pxf_brush_load(pxf_brush *brush, const pxf_image *image, pxf_ink ink);

/* `part` is inside the image. */
void pxf_brush_fill(const pxf_brush *brush, pxf_bounds part, uint32_t alpha);

/* Paints the first `count` pixels of a dab. `alphas` has PXF_DAB entries whatever that is. */
void pxf_brush_dab(const pxf_brush *brush, int32_t y, int32_t x, int32_t count,
                   const uint32_t *alphas);

#endif

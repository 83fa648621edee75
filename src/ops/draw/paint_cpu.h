/* The CPU's painters of those layers that are made of edges. */
#ifndef PXF_OPS_DRAW_PAINT_CPU_H
#define PXF_OPS_DRAW_PAINT_CPU_H

#include "ops/draw/brush.h"
#include "ops/draw/layer.h"

/* A layer is painted tile by tile, so that what is gathered for its pixels stays in the cache. */
enum {
    PXF_PAINT_TILE_ROWS = 32,
    PXF_PAINT_TILE_DABS = 64, /* across: a bit of a word for each */
    PXF_PAINT_ROOM = 130 << 10,
};

enum {
    PXF_KEPT_GLYPH_BITS = 10,
    PXF_KEPT_AREAS = 1 << 16,
};

typedef struct pxf_kept_glyph {
    int32_t first_contour, contour_count, origin; /* as in pxf_placed_glyph */
    int32_t first_area;
} pxf_kept_glyph;

/* Labels repeat their words, so a drawing keeps what its small glyphs cover. They have one size. */
typedef struct pxf_kept_glyphs {
    pxf_kept_glyph glyphs[1 << PXF_KEPT_GLYPH_BITS];
    int32_t area_count;
    int32_t areas[PXF_KEPT_AREAS]; /* only what is before this must start as 0 */
} pxf_kept_glyphs;

typedef struct pxf_paint_tile {
    const pxf_brush *brush;
    const pxf_layer *layer;
    pxf_bounds bounds;
    void *room; /* PXF_PAINT_ROOM bytes, with any contents */
    pxf_kept_glyphs *kept;
} pxf_paint_tile;

/* Each takes a pxf_paint_tile. The first is for a line or a polygon. */
void pxf_paint_edges(const void *job);
void pxf_paint_glyphs(const void *job);

#endif

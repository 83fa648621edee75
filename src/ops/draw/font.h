/* A font as polygons, in units of which an em has PXF_FONT_EM, with y upwards from the baseline. */
#ifndef PXF_OPS_DRAW_FONT_H
#define PXF_OPS_DRAW_FONT_H

#include "base/portable.h"

enum {
    PXF_FONT_EM = 2048,
};

typedef struct pxf_font_point {
    int16_t x, y;
} pxf_font_point;

/* It has one more point than edges, as the last repeats the first. They count from (x, y). */
typedef struct pxf_contour {
    uint16_t first_point, edge_count;
    int16_t x, y;
} pxf_contour;

typedef struct pxf_glyph {
    uint16_t code, advance, first_contour, contour_count;
    int16_t left, bottom, right, top;
} pxf_glyph;

typedef struct pxf_font {
    const pxf_glyph *glyphs; /* in order of code. The first stands for those that are missing */
    const pxf_contour *contours;
    const pxf_font_point *points;
    uint32_t glyph_count, contour_count, point_count;
    int32_t ascent, descent;
} pxf_font;

extern const pxf_font pxf_built_in_font;

#endif

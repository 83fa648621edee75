/* Drawing has two steps on either device. Each shape becomes a few layers, which have one colour
 * each and need no more checks. Then the layers are painted, in order, on a copy of the image. */
#ifndef PXF_OPS_DRAW_LAYER_H
#define PXF_OPS_DRAW_LAYER_H

#include "ops/draw/bounds.h"
#include "ops/draw/font.h"
#include "ops/draw/ink.h"
#include "ops/task.h"

typedef enum pxf_figure {
    PXF_FIGURE_BOX,
    PXF_FIGURE_LINE,
    PXF_FIGURE_CIRCLE,
    PXF_FIGURE_POLYGON,
    PXF_FIGURE_TEXT,
} pxf_figure;

/* One sample's shapes: a task's `data`. Arrays that were not given are empty. */
typedef struct pxf_drawing {
    pxf_figure figure;
    pxf_array shapes, colors;
    pxf_array text, text_colors, background_colors;
    int32_t width, fill_alpha, font_size;
    bool is_smooth, is_closed, has_background;
} pxf_drawing;

/* A task's parameters. Its `work` holds the layers, and then each shape's vertices or glyphs. */
typedef struct pxf_layer_counts {
    int32_t shapes, layers_per_shape;
} pxf_layer_counts;

typedef struct pxf_vertex {
    float x, y;
} pxf_vertex;

typedef struct pxf_placed_glyph {
    pxf_bounds bounds; /* not cut to the image */
    int32_t origin;    /* in 256ths of a pixel from bounds.left */
    int32_t baseline;  /* the row under it */
    int32_t first_contour, contour_count;
} pxf_placed_glyph;

typedef struct pxf_layer {
    pxf_bounds bounds; /* in the image; nothing is painted outside */
    pxf_ink ink;
    pxf_figure figure;
    uint32_t fill_alpha;
    int32_t width; /* of the outline; for text, the font's size */
    bool is_smooth, is_closed;
    float reach;   /* beyond this distance from the outline, a pixel is plainly in or out */
    int32_t count; /* of vertices or glyphs */
    union {
        int32_t corners[4]; /* of a box, and all inside it */
        pxf_vertex ends[2]; /* of a line; for a circle, its centre and then its radius */
        const pxf_vertex *vertices;
        const pxf_placed_glyph *glyphs;
    };
} pxf_layer;

enum {
    PXF_DRAW_THREADS = 128,
    PXF_DRAW_PATCH = 32, /* a warp paints a square of this side */
};

typedef struct pxf_draw_args {
    const pxf_task *tasks;
    pxf_grid grid;
    pxf_font font;
} pxf_draw_args;

PXF_INLINE int32_t pxf_layer_count(const pxf_task *task) {
    const pxf_layer_counts *counts = PXF_PARAMS_OF(task, const pxf_layer_counts);
    return counts->shapes * counts->layers_per_shape;
}

#endif

/* Turning one shape, whose numbers may be anything, into layers. */
#ifndef PXF_OPS_DRAW_MAKE_LAYERS_H
#define PXF_OPS_DRAW_MAKE_LAYERS_H

#include "ops/draw/glyphs.h"

#include <math.h>

enum {
    PXF_LABEL_MARGIN = 1,
    PXF_TEXT_LAYERS = 2, /* its background, and itself */
};

PXF_INLINE void pxf_set_box(pxf_layer *layer, pxf_bounds box, pxf_shape image) {
    const int32_t width = layer->width;
    layer->corners[0] = box.left;
    layer->corners[1] = box.top;
    layer->corners[2] = box.right - 1;
    layer->corners[3] = box.bottom - 1;
    const pxf_bounds spill = {box.right - width, box.bottom - width, box.left + width,
                              box.top + width + 1};
    layer->bounds = pxf_bounds_within(pxf_bounds_around(box, spill), image);
}

/* Bounds an outline through `points`. Rounding in a distance grows with the coordinates. */
PXF_INLINE void pxf_bound_outline(pxf_layer *layer, const pxf_vertex *points, int32_t count,
                                  pxf_shape image) {
    pxf_vertex least = points[0], most = points[0];
    for (int32_t i = 1; i < count; i++) {
        least.x = PXF_MIN(least.x, points[i].x);
        least.y = PXF_MIN(least.y, points[i].y);
        most.x = PXF_MAX(most.x, points[i].x);
        most.y = PXF_MAX(most.y, points[i].y);
    }
    const float magnitude = PXF_MAX(PXF_MAX(-least.x, most.x), PXF_MAX(-least.y, most.y));
    const float reach = 0.5F * (float)layer->width + 1 + magnitude / (1 << 18);
    layer->reach = reach;
    layer->bounds = pxf_bounds_within(
        pxf_bounds_of((int32_t)(least.x - reach), (int32_t)(least.y - reach),
                      (int32_t)(most.x + reach) + 1, (int32_t)(most.y + reach) + 1),
        image);
}

PXF_INLINE pxf_vertex pxf_vertex_of(double x, double y) {
    const pxf_vertex vertex = {(float)x, (float)y};
    return vertex;
}

PXF_INLINE void pxf_set_polygon(pxf_layer *layer, const pxf_array *polygons, int32_t index,
                                pxf_shape image, pxf_vertex *room) {
    int32_t count = 0;
    double xy[2];
    while (count < polygons->shape[1] &&
           pxf_read_coordinates(pxf_array_element(polygons, index, count, 0), polygons->strides[2],
                                polygons->dtype, 2, xy))
        room[count++] = pxf_vertex_of(xy[0], xy[1]);
    layer->vertices = room;
    layer->count = count;
    if (count)
        pxf_bound_outline(layer, room, count, image);
}

PXF_INLINE void pxf_set_circle(pxf_layer *layer, const double *numbers, pxf_shape image) {
    const double x = numbers[0], y = numbers[1], radius = numbers[2];
    const pxf_vertex corners[] = {pxf_vertex_of(x - radius, y - radius),
                                  pxf_vertex_of(x + radius, y + radius)};
    layer->ends[0] = pxf_vertex_of(x, y);
    layer->ends[1] = pxf_vertex_of(radius, 0);
    if (radius >= 0)
        pxf_bound_outline(layer, corners, 2, image);
}

/* Fills two layers. `ink` is the shape's, which a label takes unless it has its own. */
PXF_INLINE void pxf_set_label(const pxf_task *task, const pxf_font *font, int32_t index, int32_t x,
                              int32_t y, pxf_ink ink, pxf_layer *layers) {
    const pxf_drawing *drawing = (const pxf_drawing *)task->data;
    const pxf_shape image = task->out.shape;
    const bool is_black = drawing->has_background && drawing->figure == PXF_FIGURE_BOX;
    pxf_placed_glyph *glyphs =
        (pxf_placed_glyph *)((pxf_layer *)task->work + pxf_layer_count(task));
    pxf_layer text = layers[1];
    text.figure = PXF_FIGURE_TEXT;
    text.width = drawing->font_size;
    text.ink = pxf_ink_at(&drawing->text_colors, index, image.channels,
                          is_black ? pxf_ink_of(0, 0, 0, PXF_OPAQUE, image.channels) : ink);
    const pxf_bounds lines = pxf_set_text(font, &drawing->text, index, x, y, image,
                                          glyphs + (int64_t)index * drawing->text.shape[1], &text);
    layers[1] = text;
    if (!drawing->has_background || pxf_bounds_are_empty(lines))
        return;
    layers[0].ink = pxf_ink_at(&drawing->background_colors, index, image.channels, ink);
    layers[0].fill_alpha = layers[0].ink.alpha;
    pxf_set_box(&layers[0],
                pxf_bounds_of(lines.left - PXF_LABEL_MARGIN, lines.top - PXF_LABEL_MARGIN,
                              lines.right + PXF_LABEL_MARGIN, lines.bottom + PXF_LABEL_MARGIN),
                image);
}

/* Sets all the shape's layers. Those with nothing to paint have empty bounds. */
PXF_INLINE void pxf_make_layers(const pxf_task *task, const pxf_font *font, int32_t index) {
    const pxf_drawing *drawing = (const pxf_drawing *)task->data;
    const pxf_shape image = task->out.shape;
    const pxf_figure figure = drawing->figure;
    const int32_t count = PXF_PARAMS_OF(task, const pxf_layer_counts)->layers_per_shape;
    pxf_layer *layers = (pxf_layer *)task->work + index * count, own;
    memset(&own, 0, sizeof own);
    for (int32_t i = 0; i < count; i++)
        layers[i] = own;
    double numbers[4] = {0, 0, 0, 0};
    if (figure != PXF_FIGURE_POLYGON && !pxf_read_row(&drawing->shapes, index, numbers))
        return;

    const pxf_ink white = pxf_ink_of(UINT8_MAX, UINT8_MAX, UINT8_MAX, PXF_OPAQUE, image.channels);
    own.ink = pxf_ink_at(&drawing->colors, index, image.channels,
                         figure == PXF_FIGURE_BOX ? pxf_palette_ink(index, image.channels) : white);
    own.figure = figure;
    own.fill_alpha = pxf_divide_by_255(own.ink.alpha * (uint32_t)drawing->fill_alpha);
    own.width = drawing->width;
    own.is_smooth = drawing->is_smooth;
    own.is_closed = drawing->is_closed;
    int32_t x = (int32_t)numbers[0], y = (int32_t)numbers[1];
    if (figure == PXF_FIGURE_BOX) {
        const int32_t other_x = (int32_t)numbers[2], other_y = (int32_t)numbers[3];
        const pxf_bounds box = {PXF_MIN(x, other_x), PXF_MIN(y, other_y), PXF_MAX(x, other_x) + 1,
                                PXF_MAX(y, other_y) + 1};
        pxf_set_box(&own, box, image);
        x = PXF_MAX(box.left + own.width, 0) + PXF_LABEL_MARGIN;
        y = PXF_MAX(box.top + own.width, 0) + PXF_LABEL_MARGIN;
    } else if (figure == PXF_FIGURE_LINE) {
        own.ends[0] = pxf_vertex_of(numbers[0], numbers[1]);
        own.ends[1] = pxf_vertex_of(numbers[2], numbers[3]);
        pxf_bound_outline(&own, own.ends, 2, image);
    } else if (figure == PXF_FIGURE_CIRCLE) {
        pxf_set_circle(&own, numbers, image);
    } else if (figure == PXF_FIGURE_POLYGON) {
        pxf_vertex *vertices = (pxf_vertex *)((pxf_layer *)task->work + pxf_layer_count(task));
        pxf_set_polygon(&own, &drawing->shapes, index, image,
                        vertices + (int64_t)index * drawing->shapes.shape[1]);
    }
    if (figure != PXF_FIGURE_TEXT)
        *layers++ = own;
    if (drawing->text.shape[0] && (figure == PXF_FIGURE_TEXT || !pxf_bounds_are_empty(own.bounds)))
        pxf_set_label(task, font, index, x, y, own.ink, layers);
}

#endif

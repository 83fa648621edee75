/* How much of a pixel a layer covers, as an alpha. Pixels' centres have whole coordinates. */
#ifndef PXF_OPS_DRAW_COVER_H
#define PXF_OPS_DRAW_COVER_H

#include "ops/draw/layer.h"

#include <math.h>

/* As Pillow draws it. Its sides run from under the top band to the bottom one, even in a box so low
 * that this is upwards, and so a box thinner than its outline spills over. */
PXF_INLINE uint32_t pxf_box_alpha(const pxf_layer *layer, int32_t y, int32_t x) {
    const int32_t left = layer->corners[0], top = layer->corners[1], width = layer->width;
    const int32_t right = layer->corners[2], bottom = layer->corners[3];
    const int32_t from = top + width, to = bottom - width + 1;
    const bool is_across = x >= left && x <= right;
    const bool in_bands = (y >= top && y < from) || (y >= to && y <= bottom);
    const bool in_sides = (x >= left && x < left + width) || (x > right - width && x <= right);
    const bool is_along = from <= to ? y >= from && y < to : y > to && y <= from;
    if ((is_across && in_bands) || (in_sides && is_along))
        return layer->ink.alpha;
    return is_across && y >= top && y <= bottom ? layer->fill_alpha : 0;
}

/* Where a pixel lies against an outline. */
typedef struct pxf_bearing {
    float distance;
    bool is_inside;
} pxf_bearing;

PXF_INLINE float pxf_clamp_share(float share) {
    return share > 0 ? (share < 1 ? share : 1) : 0;
}

PXF_INLINE uint32_t pxf_outline_alpha(const pxf_layer *layer, pxf_bearing at) {
    const float depth = at.is_inside ? at.distance : -at.distance;
    const float within = 0.5F * (float)layer->width - at.distance;
    const float filled = layer->is_smooth ? pxf_clamp_share(depth + 0.5F) : (float)(depth >= 0);
    const float stroked = !layer->width      ? 0
                          : layer->is_smooth ? pxf_clamp_share(within + 0.5F)
                                             : (float)(within >= 0);
    return (uint32_t)(stroked * (float)layer->ink.alpha +
                      (1 - stroked) * filled * (float)layer->fill_alpha + 0.5F);
}

/* All pixels this near have the same alpha. The factor allows for rounding in a long distance. */
PXF_INLINE int32_t pxf_even_radius(const pxf_layer *layer, pxf_bearing at) {
    const float radius = (at.distance - layer->reach) * 0.99F;
    return radius > 0 ? (int32_t)PXF_MIN(radius, (float)PXF_FARTHEST) : 0;
}

PXF_INLINE float pxf_square_distance(pxf_vertex from, pxf_vertex to, float y, float x) {
    const float run = to.x - from.x, rise = to.y - from.y, dx = x - from.x, dy = y - from.y;
    const float along = dx * run + dy * rise, length = run * run + rise * rise;
    const float share = along <= 0 ? 0 : along >= length ? 1 : along / length;
    const float across = dx - share * run, down = dy - share * rise;
    return across * across + down * down;
}

/* For a line or a circle. */
PXF_INLINE pxf_bearing pxf_simple_bearing(const pxf_layer *layer, int32_t y, int32_t x) {
    const bool is_line = layer->figure == PXF_FIGURE_LINE;
    const pxf_vertex first = layer->ends[0], second = layer->ends[1];
    const float distance =
        sqrtf(pxf_square_distance(first, is_line ? second : first, (float)y, (float)x));
    const pxf_bearing at = {is_line ? distance : fabsf(distance - second.x),
                            !is_line && distance < second.x};
    return at;
}

typedef struct pxf_edge {
    pxf_vertex from, to;
} pxf_edge;

/* Returns false if the polygon has no such edge, or it has no bearing on row `y`. */
PXF_INLINE bool pxf_polygon_edge(const pxf_layer *layer, int32_t index, int32_t y, pxf_edge *edge) {
    const bool is_last = index == layer->count - 1;
    if (index >= layer->count || (is_last && index && !layer->is_closed))
        return false;
    edge->from = layer->vertices[index];
    edge->to = layer->vertices[is_last ? 0 : index + 1];
    return PXF_MIN(edge->from.y, edge->to.y) - layer->reach <= (float)y &&
           PXF_MAX(edge->from.y, edge->to.y) + layer->reach >= (float)y;
}

/* Gathers a pixel's edges, in any order. Until pxf_polygon_bearing, the distance is squared. */
PXF_INLINE void pxf_meet_edge(pxf_bearing *so_far, pxf_edge edge, int32_t row, int32_t column) {
    const float y = (float)row, x = (float)column;
    const float square = pxf_square_distance(edge.from, edge.to, y, x);
    so_far->distance = PXF_MIN(so_far->distance, square);
    const bool descends = edge.to.y > y;
    const bool is_right = (edge.to.x - edge.from.x) * (y - edge.from.y) >
                          (edge.to.y - edge.from.y) * (x - edge.from.x);
    so_far->is_inside ^= (edge.from.y > y) != descends && is_right == descends;
}

PXF_INLINE pxf_bearing pxf_no_edges_yet(void) {
    const pxf_bearing far = {INFINITY, false};
    return far;
}

PXF_INLINE pxf_bearing pxf_polygon_bearing(pxf_bearing gathered) {
    gathered.distance = sqrtf(gathered.distance);
    return gathered;
}

#endif

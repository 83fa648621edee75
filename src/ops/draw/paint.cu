#include "device/cuda/kernel.cuh"
#include "ops/draw/cover.h"
#include "ops/draw/make_layers.h"

enum {
    ROWS_AT_ONCE = 4,  /* whose pixels are all loaded before any is needed */
    PATCH_RADIUS = 23, /* from a patch's middle to its corners */
};

/* A thread makes one shape's layers. */
PXF_KERNEL(draw_make_layers, pxf_draw_args, PXF_DRAW_THREADS) {
    const pxf_place place = pxf_find_place(args.grid);
    const pxf_task *task = &args.tasks[place.sample];
    const int32_t index = (int32_t)(place.part * PXF_DRAW_THREADS + threadIdx.x);
    if (index < PXF_PARAMS_OF(task, const pxf_layer_counts)->shapes)
        pxf_make_layers(task, &args.font, index);
}

/* Most of what lies in an outline's bounds is far from it. */
PXF_DEVICE bool may_paint(const pxf_layer *layer, pxf_bounds patch) {
    if (!pxf_bounds_meet(layer->bounds, patch))
        return false;
    if (layer->figure == PXF_FIGURE_BOX) {
        const int32_t *corners = layer->corners, width = layer->width;
        return layer->fill_alpha || patch.left < corners[0] + width ||
               patch.top < corners[1] + width || patch.right > corners[2] - width ||
               patch.bottom > corners[3] - width;
    }
    if (layer->figure != PXF_FIGURE_LINE && layer->figure != PXF_FIGURE_CIRCLE)
        return true;
    const pxf_bearing middle =
        pxf_simple_bearing(layer, patch.top + PXF_DRAW_PATCH / 2, patch.left + PXF_DRAW_PATCH / 2);
    return (middle.is_inside && layer->fill_alpha) || pxf_even_radius(layer, middle) < PATCH_RADIUS;
}

/* The lanes whose vote is true, for a loop that takes them from the lowest up. */
/* NOLINTBEGIN(bugprone-macro-parentheses): it declares `voter` */
#define FOR_EACH_VOTER(voter, vote)                                                                \
    for (uint32_t voters_ = __ballot_sync(PXF_ALL_LANES, vote), voter = 0;                         \
         voters_ && ((voter) = (uint32_t)__ffs(voters_) - 1, true); voters_ &= voters_ - 1)
/* NOLINTEND(bugprone-macro-parentheses) */

template <typename T> PXF_DEVICE T from_lane(T value, uint32_t lane) {
    return __shfl_sync(PXF_ALL_LANES, value, lane);
}

/* The lanes look at 32 edges at a time, and then all meet the few that are near the row. */
PXF_DEVICE pxf_bearing polygon_bearing(const pxf_layer *layer, int32_t y, int32_t x) {
    pxf_bearing gathered = pxf_no_edges_yet();
    for (int32_t first = 0; first < layer->count; first += PXF_WARP) {
        pxf_edge own = {{0, 0}, {0, 0}};
        FOR_EACH_VOTER (lane, pxf_polygon_edge(layer, first + x % PXF_WARP, y, &own)) {
            const pxf_edge edge = {{from_lane(own.from.x, lane), from_lane(own.from.y, lane)},
                                   {from_lane(own.to.x, lane), from_lane(own.to.y, lane)}};
            pxf_meet_edge(&gathered, edge, y, x);
        }
    }
    return pxf_polygon_bearing(gathered);
}

/* Likewise for a glyph's edges. */
PXF_DEVICE int32_t glyph_area(const pxf_font *font, const pxf_placed_glyph glyph, int32_t size,
                              int32_t y, int32_t x) {
    int32_t area = 0;
    for (int32_t i = 0; i < glyph.contour_count; i++) {
        const pxf_contour contour = font->contours[glyph.first_contour + i];
        for (int32_t first = 0; first < contour.edge_count; first += PXF_WARP) {
            const int32_t edge = first + x % PXF_WARP;
            pxf_crossing own = {0, 0, 0};
            if (edge < contour.edge_count)
                own = pxf_cross_row(font, &glyph, contour, edge, size, y);
            FOR_EACH_VOTER (lane, own.rise != 0) {
                const pxf_crossing crossing = {from_lane(own.left, lane),
                                               from_lane(own.right, lane),
                                               from_lane(own.rise, lane)};
                area += pxf_area_beyond(crossing, x - glyph.bounds.left);
            }
        }
    }
    return x >= glyph.bounds.left && x < glyph.bounds.right ? area : 0;
}

PXF_DEVICE int32_t text_area(const pxf_font *font, const pxf_layer *layer, int32_t y, int32_t x) {
    const int32_t own = x % PXF_WARP;
    const pxf_bounds row = {x - own, y, x - own + PXF_WARP, y + 1};
    int32_t area = 0;
    for (int32_t first = 0; first < layer->count; first += PXF_WARP) {
        const pxf_placed_glyph *glyphs = layer->glyphs + first;
        FOR_EACH_VOTER (lane,
                        first + own < layer->count && pxf_bounds_meet(glyphs[own].bounds, row))
            area += glyph_area(font, glyphs[lane], layer->width, y, x);
    }
    return area;
}

/* All lanes call it, for neighbouring pixels of one row. */
PXF_DEVICE uint32_t alpha_at(const pxf_font *font, const pxf_layer *layer, int32_t y, int32_t x) {
    if (layer->figure == PXF_FIGURE_BOX)
        return pxf_box_alpha(layer, y, x);
    if (layer->figure == PXF_FIGURE_TEXT)
        return pxf_text_alpha(layer, text_area(font, layer, y, x));
    return pxf_outline_alpha(layer, layer->figure == PXF_FIGURE_POLYGON
                                        ? polygon_bearing(layer, y, x)
                                        : pxf_simple_bearing(layer, y, x));
}

/* `alphas` has a byte for each row from `top` down. */
PXF_DEVICE void mix_bytes(const pxf_image *image, int32_t top, int32_t x, const pxf_ink *ink,
                          uint32_t alphas) {
    const int64_t stride_y = image->stride_y, stride_c = image->stride_c;
    const int32_t channels = image->shape.channels;
    uint8_t *first = pxf_element_at(image, top, x, 0);
#pragma unroll 1
    for (int32_t c = 0; c < channels; c++, first += stride_c) {
        const uint32_t level = ink->levels[c];
        uint32_t old[ROWS_AT_ONCE] = {};
#pragma unroll
        for (int32_t row = 0; row < ROWS_AT_ONCE; row++) {
            const uint32_t alpha = alphas >> 8 * row & UINT8_MAX;
            if (alpha && alpha != PXF_OPAQUE)
                old[row] = first[row * stride_y];
        }
#pragma unroll
        for (int32_t row = 0; row < ROWS_AT_ONCE; row++)
            if (const uint32_t alpha = alphas >> 8 * row & UINT8_MAX)
                first[row * stride_y] = pxf_mix_bytes(old[row], level, alpha);
    }
}

PXF_DEVICE void paint_layer(const pxf_font *font, const pxf_image *image, const pxf_layer *shared,
                            pxf_bounds patch, int32_t x) {
    const pxf_layer layer = *shared;
    const pxf_bounds part = pxf_bounds_common(layer.bounds, patch);
    for (int32_t top = part.top; top < part.bottom; top += ROWS_AT_ONCE) {
        uint32_t alphas = 0;
#pragma unroll 1
        for (int32_t y = top; y < min(top + ROWS_AT_ONCE, part.bottom); y++)
            alphas |= alpha_at(font, &layer, y, x) << 8 * (y - top);
        if (!alphas || x < part.left || x >= part.right)
            continue;
        if (image->dtype == PXF_UINT8)
            mix_bytes(image, top, x, &shared->ink, alphas);
        else
            for (int32_t y = top; alphas; y++, alphas >>= 8)
                if (alphas & 0xff)
                    pxf_mix_wide(image, y, x, &shared->ink, alphas & 0xff);
    }
}

/* A warp paints one patch in place. It tries 32 layers at a time, and paints in order those that
 * reach it. A lane keeps to its own column, so no pixel has two writers. */
PXF_KERNEL(draw_paint, pxf_draw_args, PXF_DRAW_THREADS) {
    const pxf_place place = pxf_find_place(args.grid);
    const pxf_task *task = &args.tasks[place.sample];
    const pxf_image &image = task->out;
    const int32_t own = (int32_t)(threadIdx.x % PXF_WARP);
    const int32_t index = (int32_t)((place.part * PXF_DRAW_THREADS + threadIdx.x) / PXF_WARP);
    const int32_t across = PXF_DIV_UP(image.shape.width, PXF_DRAW_PATCH);
    const int32_t left = index % across * PXF_DRAW_PATCH, top = index / across * PXF_DRAW_PATCH;
    const pxf_bounds patch = {left, top, left + PXF_DRAW_PATCH, top + PXF_DRAW_PATCH};
    const int32_t count = pxf_layer_count(task);
    for (int32_t first = 0; first < count; first += PXF_WARP) {
        const pxf_layer *layers = (const pxf_layer *)task->work + first;
        FOR_EACH_VOTER (lane, first + own < count && may_paint(&layers[own], patch))
            paint_layer(&args.font, &image, &layers[lane], patch, left + own);
    }
}

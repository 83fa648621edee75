/* Text: placing glyphs, and the exact area of a pixel that their polygons cover. */
#ifndef PXF_OPS_DRAW_GLYPHS_H
#define PXF_OPS_DRAW_GLYPHS_H

#include "ops/draw/layer.h"

enum {
    PXF_SUBPIXEL_BITS = 8,
    PXF_SUBPIXELS = 1 << PXF_SUBPIXEL_BITS,
    PXF_UNIT_SHIFT = 3, /* font units times the size, less these bits, are subpixels */
    PXF_LARGEST_FONT = 1024,
    PXF_LONGEST_TEXT = 4096,
    PXF_NO_CHARACTER = 0, /* for bytes that are not UTF-8 */
};

/* Decodes the character at `*at` in a row of text, and moves past it. */
PXF_INLINE uint32_t pxf_next_character(const pxf_array *text, int32_t row, int32_t *at) {
    const uint32_t lead = *pxf_array_element(text, row, (*at)++, 0);
    if (lead < 0x80)
        return lead;
    if (lead < 0xc2 || lead > 0xf4)
        return PXF_NO_CHARACTER;
    const int32_t trail = lead < 0xe0 ? 1 : lead < 0xf0 ? 2 : 3;
    uint32_t code = lead & 0x3fU >> trail;
    for (int32_t i = 0; i < trail; i++, (*at)++) {
        const uint32_t byte = *at < text->shape[1] ? *pxf_array_element(text, row, *at, 0) : 0;
        if ((byte & 0xc0) != 0x80)
            return PXF_NO_CHARACTER;
        code = code << 6 | (byte & 0x3f);
    }
    const bool is_overlong = trail > 1 && code < (trail == 2 ? 0x800U : 0x10000U);
    return is_overlong ? (uint32_t)PXF_NO_CHARACTER : code;
}

PXF_INLINE const pxf_glyph *pxf_find_glyph(const pxf_font *font, uint32_t code) {
    /* ASCII follows the first glyph, with no gaps. */
    if (code >= ' ' && code <= '~')
        return &font->glyphs[1 + code - ' '];
    uint32_t low = 0, high = font->glyph_count;
    while (high - low > 1) {
        const uint32_t middle = (low + high) / 2;
        if (font->glyphs[middle].code <= code)
            low = middle;
        else
            high = middle;
    }
    return &font->glyphs[font->glyphs[low].code == code ? low : 0];
}

PXF_INLINE int32_t pxf_to_subpixels(int32_t units, int32_t size) {
    return units * size >> PXF_UNIT_SHIFT;
}

PXF_INLINE int32_t pxf_pixels_up(int32_t units, int32_t size) {
    return PXF_DIV_UP(units * size, PXF_FONT_EM);
}

/* `pen` is in font units from column `x`. */
PXF_INLINE pxf_placed_glyph pxf_place_glyph(const pxf_glyph *glyph, int32_t size, int32_t x,
                                            int32_t pen, int32_t baseline) {
    const int64_t origin = (int64_t)pen * size >> PXF_UNIT_SHIFT;
    const int64_t left = (origin + pxf_to_subpixels(glyph->left, size)) >> PXF_SUBPIXEL_BITS;
    const int64_t last = (origin + pxf_to_subpixels(glyph->right, size)) >> PXF_SUBPIXEL_BITS;
    const pxf_placed_glyph placed = {
        {x + (int32_t)left,
         baseline - 1 - (pxf_to_subpixels(glyph->top, size) >> PXF_SUBPIXEL_BITS),
         x + (int32_t)last + 1,
         baseline - (pxf_to_subpixels(glyph->bottom, size) >> PXF_SUBPIXEL_BITS)},
        (int32_t)(origin - left * PXF_SUBPIXELS),
        baseline,
        glyph->first_contour,
        glyph->contour_count};
    return placed;
}

/* Lays a row of text out from its top left corner. The layer gets the glyphs that show, in `room`.
 * Returns the bounds of its lines. */
PXF_INLINE pxf_bounds pxf_set_text(const pxf_font *font, const pxf_array *text, int32_t row,
                                   int32_t x, int32_t y, pxf_shape image, pxf_placed_glyph *room,
                                   pxf_layer *layer) {
    const int32_t size = layer->width, ascent = pxf_pixels_up(font->ascent, size);
    const int32_t pitch = ascent + pxf_pixels_up(font->descent, size);
    int32_t pen = 0, widest = 0, top = y;
    layer->glyphs = room;
    for (int32_t at = 0; at < text->shape[1] && *pxf_array_element(text, row, at, 0);) {
        const uint32_t code = pxf_next_character(text, row, &at);
        if (code == '\n' || code == '\r') {
            top += code == '\n' ? pitch : 0;
            pen = 0;
            continue;
        }
        const pxf_glyph *glyph = pxf_find_glyph(font, code == '\t' ? ' ' : code);
        const pxf_placed_glyph placed = pxf_place_glyph(glyph, size, x, pen, top + ascent);
        const pxf_bounds shown = pxf_bounds_within(placed.bounds, image);
        pen += glyph->advance;
        widest = PXF_MAX(widest, pen);
        if (!glyph->contour_count || pxf_bounds_are_empty(shown))
            continue;
        layer->bounds = layer->count ? pxf_bounds_around(layer->bounds, shown) : shown;
        room[layer->count++] = placed;
    }
    return pxf_bounds_of(x, y, x + (int32_t)PXF_DIV_UP((int64_t)widest * size, PXF_FONT_EM),
                         top + pitch);
}

/* The part of a glyph's edge that lies in one row of pixels. */
typedef struct pxf_crossing {
    float left, right; /* in pixels from the glyph's left bound */
    int32_t rise;      /* in subpixels, so that those of a contour cancel exactly */
} pxf_crossing;

PXF_INLINE pxf_crossing pxf_cross_row(const pxf_font *font, const pxf_placed_glyph *glyph,
                                      pxf_contour contour, int32_t edge, int32_t size, int32_t y) {
    const pxf_font_point *ends = font->points + contour.first_point + edge;
    const int32_t top = (glyph->baseline - y) * PXF_SUBPIXELS;
    const int32_t from = pxf_to_subpixels(contour.y + ends[0].y, size);
    const int32_t to = pxf_to_subpixels(contour.y + ends[1].y, size);
    const int32_t enters = pxf_clamp(from, top - PXF_SUBPIXELS, top);
    const int32_t leaves = pxf_clamp(to, top - PXF_SUBPIXELS, top);
    pxf_crossing crossing = {0, 0, leaves - enters};
    if (!crossing.rise)
        return crossing;
    const int32_t start = pxf_to_subpixels(contour.x + ends[0].x, size);
    const float slope =
        (float)(pxf_to_subpixels(contour.x + ends[1].x, size) - start) / (float)(to - from);
    const float first = (float)(glyph->origin + start) + slope * (float)(enters - from);
    const float second = (float)(glyph->origin + start) + slope * (float)(leaves - from);
    crossing.left = PXF_MIN(first, second) / PXF_SUBPIXELS;
    crossing.right = PXF_MAX(first, second) / PXF_SUBPIXELS;
    return crossing;
}

/* The signed area, in square subpixels, of the pixel that lies right of the crossing. Those of all
 * edges add up to what is inside. `column` counts from the glyph's left bound. */
PXF_INLINE int32_t pxf_area_beyond(pxf_crossing crossing, int32_t column) {
    const float least = (float)(column + 1) - crossing.right;
    const float most = (float)(column + 1) - crossing.left;
    if (most <= 0 || least >= 1)
        return most <= 0 ? 0 : crossing.rise * PXF_SUBPIXELS;
    /* The mean, from `least` to `most`, of a width that is held between 0 and 1. */
    const float low = PXF_MAX(least, 0), high = PXF_MIN(most, 1), middle = (low + high) / 2;
    const float share =
        least >= 0 && most <= 1 ? middle : (middle * (high - low) + (most - high)) / (most - least);
    return (int32_t)(share * PXF_SUBPIXELS + 0.5F) * crossing.rise;
}

PXF_INLINE uint32_t pxf_text_alpha(const pxf_layer *layer, int32_t area) {
    const uint32_t whole = PXF_SUBPIXELS * PXF_SUBPIXELS;
    const uint32_t covered = (uint32_t)(area < 0 ? -area : area);
    return (PXF_MIN(covered, whole) * layer->ink.alpha + whole / 2) / whole;
}

#endif

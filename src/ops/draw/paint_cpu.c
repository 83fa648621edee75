/* The CPU paints in runs of pixels that have one alpha. */
#include "base/simd.h"
#include "ops/draw/cover.h"
#include "ops/draw/make_layers.h"
#include "ops/draw/paint.h"

enum {
    PATTERN = 48,   /* bytes that hold whole pixels of any number of channels, and whole vectors */
    TEXT_BAND = 32, /* rows of text whose areas are summed together */
};

/* Returns how many of the pixels it has done. */
static int32_t mix_patterns(uint8_t *bytes, int32_t pixels, int32_t channels, const pxf_ink *ink,
                            uint32_t alpha) {
    uint16_t added[PATTERN] = {0};
    for (int32_t i = 0; i < PATTERN; i += channels)
        for (int32_t c = 0; c < channels; c++)
            added[i + c] = (uint16_t)(ink->levels[c] * alpha + 128);
    const uint16_t kept = (uint16_t)(PXF_OPAQUE - alpha);
    const int32_t patterns = pixels * channels / PATTERN;
    for (int32_t pattern = 0; pattern < patterns; pattern++, bytes += PATTERN)
#pragma GCC unroll 1
        for (int32_t i = 0; i < PATTERN; i++) { /* pxf_mix_bytes, in 16 bits */
            const uint16_t sum = (uint16_t)(bytes[i] * kept + added[i]);
            bytes[i] = (uint8_t)((uint16_t)(sum + (sum >> 8)) >> 8);
        }
    return patterns * PATTERN / channels;
}

PXF_SPECIALISED void mix_run(const pxf_image *image, int32_t y, int32_t x, int32_t end,
                             const pxf_ink *ink, uint32_t alpha) {
    if (!alpha)
        return;
    if (image->dtype != PXF_UINT8) {
        for (; x < end; x++)
            pxf_mix_wide(image, y, x, ink, alpha);
        return;
    }
    const int32_t channels = image->shape.channels;
    const int64_t stride_x = image->stride_x, stride_c = image->stride_c;
    uint8_t *row = pxf_element_at(image, y, 0, 0);
    if ((end - x) * channels >= PATTERN && stride_x == channels && (stride_c == 1 || channels == 1))
        x += mix_patterns(row + x * stride_x, end - x, channels, ink, alpha);
    const pxf_ink own = *ink; /* which no store can then change */
    for (; x < end; x++)
#pragma GCC unroll 4
        for (int32_t c = 0; c < PXF_MAX_CHANNELS; c++)
            if (c < channels) {
                uint8_t *element = row + x * stride_x + c * stride_c;
                *element = pxf_mix_bytes(*element, own.levels[c], alpha);
            }
}

/* The least of `changes` that is above `from`, or else `end`. */
static int32_t next_change(const int32_t *changes, size_t count, int32_t from, int32_t end) {
    for (size_t i = 0; i < count; i++)
        end = changes[i] > from ? PXF_MIN(end, changes[i]) : end;
    return end;
}

/* It is a few rectangles that have one alpha each. */
static void paint_box(const pxf_image *image, const pxf_layer *layer) {
    const int32_t left = layer->corners[0], right = layer->corners[2] + 1, width = layer->width;
    const int32_t top = layer->corners[1], bottom = layer->corners[3] + 1;
    const int32_t across[] = {left, left + width, right - width, right};
    const int32_t down[] = {top,   top + width, top + width + 1, bottom - width, bottom - width + 1,
                            bottom};
    const pxf_bounds all = layer->bounds;
    for (int32_t first = all.top, stop = 0; first < all.bottom; first = stop) {
        stop = next_change(down, PXF_COUNT_OF(down), first, all.bottom);
        for (int32_t x = all.left, end = 0; x < all.right; x = end) {
            end = next_change(across, PXF_COUNT_OF(across), x, all.right);
            const uint32_t alpha = pxf_box_alpha(layer, first, x);
            for (int32_t y = first; alpha && y < stop; y++)
                mix_run(image, y, x, end, &layer->ink, alpha);
        }
    }
}

/* An edge, and the columns of one row that may be within its reach. */
typedef struct near_edge {
    pxf_edge edge;
    int32_t left, right;
} near_edge;

static void find_columns(near_edge *near, double reach, int32_t y) {
    const pxf_vertex from = near->edge.from, to = near->edge.to;
    const double rise = (double)to.y - from.y;
    double ends[] = {from.x, to.x};
    for (int i = 0; rise != 0 && i < 2; i++) {
        const double share = (y + (i ? reach : -reach) - from.y) / rise;
        ends[i] = from.x + PXF_MIN(PXF_MAX(share, 0), 1) * ((double)to.x - from.x);
    }
    near->left = (int32_t)(PXF_MIN(ends[0], ends[1]) - reach);
    near->right = (int32_t)(PXF_MAX(ends[0], ends[1]) + reach) + 1;
}

/* The first column from `x` on that is near an edge. */
static int32_t next_near_column(const near_edge *edges, int32_t count, int32_t x) {
    int32_t next = INT32_MAX;
    for (int32_t i = 0; i < count; i++)
        next = edges[i].right > x ? PXF_MIN(next, edges[i].left) : next;
    return PXF_MAX(next, x);
}

static pxf_bearing polygon_bearing(const near_edge *edges, int32_t count, int32_t y, int32_t x) {
    pxf_bearing gathered = pxf_no_edges_yet();
    for (int32_t i = 0; i < count; i++)
        pxf_meet_edge(&gathered, edges[i].edge, y, x);
    return pxf_polygon_bearing(gathered);
}

/* Each step is as long as the distance to the outline allows, or goes to the next edge. */
static void paint_outline_row(const pxf_image *image, const pxf_layer *layer, int32_t y,
                              near_edge *edges) {
    int32_t count = 0;
    if (layer->figure == PXF_FIGURE_LINE)
        edges[count++].edge = (pxf_edge){layer->ends[0], layer->ends[1]};
    for (int32_t i = 0; i < layer->count; i++)
        count += pxf_polygon_edge(layer, i, y, &edges[count].edge);
    for (int32_t i = 0; i < count; i++)
        find_columns(&edges[i], layer->reach, y);
    for (int32_t x = layer->bounds.left, end = 0; x < layer->bounds.right; x = end) {
        const pxf_bearing at = layer->figure == PXF_FIGURE_POLYGON
                                   ? polygon_bearing(edges, count, y, x)
                                   : pxf_simple_bearing(layer, y, x);
        end = x + 1 + pxf_even_radius(layer, at);
        if (layer->figure != PXF_FIGURE_CIRCLE && at.distance > layer->reach) {
            const int32_t next = next_near_column(edges, count, x);
            end = PXF_MAX(end, next);
        }
        end = PXF_MIN(end, layer->bounds.right);
        mix_run(image, y, x, end, &layer->ink, pxf_outline_alpha(layer, at));
    }
}

/* `areas` has an entry for each pixel of `band`, row by row. */
static void add_glyph_areas(const pxf_placed_glyph *glyph, int32_t size, pxf_bounds band,
                            int32_t *areas) {
    const pxf_font *font = &pxf_built_in_font;
    const pxf_bounds part = pxf_bounds_common(glyph->bounds, band);
    for (int32_t i = 0; i < glyph->contour_count; i++) {
        const pxf_contour contour = font->contours[glyph->first_contour + i];
        for (int32_t edge = 0; edge < contour.edge_count; edge++) {
            const pxf_font_point *ends = font->points + contour.first_point + edge;
            const int32_t high = pxf_to_subpixels(contour.y + PXF_MAX(ends[0].y, ends[1].y), size);
            const int32_t low = pxf_to_subpixels(contour.y + PXF_MIN(ends[0].y, ends[1].y), size);
            const int32_t top = glyph->baseline - 1 - (high >> PXF_SUBPIXEL_BITS);
            const int32_t bottom = glyph->baseline - (low >> PXF_SUBPIXEL_BITS);
            for (int32_t y = PXF_MAX(top, part.top); y < PXF_MIN(bottom, part.bottom); y++) {
                const pxf_crossing crossing = pxf_cross_row(font, glyph, contour, edge, size, y);
                int32_t *row = areas + (y - band.top) * (band.right - band.left);
                for (int32_t x = part.left; crossing.rise && x < part.right; x++)
                    row[x - band.left] += pxf_area_beyond(crossing, x - glyph->bounds.left);
            }
        }
    }
}

static void paint_text(const pxf_image *image, const pxf_layer *layer, int32_t *areas) {
    for (pxf_bounds band = layer->bounds; band.top < layer->bounds.bottom; band.top = band.bottom) {
        band.bottom = PXF_MIN(band.top + TEXT_BAND, layer->bounds.bottom);
        const int32_t pixels = (band.bottom - band.top) * (band.right - band.left);
        memset(areas, 0, (size_t)pixels * sizeof *areas);
        for (int32_t i = 0; i < layer->count; i++)
            if (pxf_bounds_meet(layer->glyphs[i].bounds, band))
                add_glyph_areas(&layer->glyphs[i], layer->width, band, areas);
        const int32_t *area = areas;
        for (int32_t y = band.top; y < band.bottom; y++)
            for (int32_t x = band.left; x < band.right; x++, area++)
                if (*area)
                    mix_run(image, y, x, x + 1, &layer->ink, pxf_text_alpha(layer, *area));
    }
}

pxf_status pxf_paint_on_cpu(const pxf_task *task) {
    const pxf_drawing *drawing = task->data;
    const size_t edge_bytes = (size_t)drawing->shapes.shape[1] * sizeof(near_edge);
    const size_t areas =
        (size_t)(PXF_MIN(task->out.shape.height, TEXT_BAND) * task->out.shape.width);
    void *room = malloc(PXF_MAX(edge_bytes, areas * sizeof(int32_t)));
    if (!room)
        return pxf_fail_memory("a drawing");
    for (int32_t i = 0; i < drawing->shapes.shape[0]; i++)
        pxf_make_layers(task, &pxf_built_in_font, i);
    for (int32_t i = 0; i < pxf_layer_count(task); i++) {
        const pxf_layer *layer = (const pxf_layer *)task->work + i;
        if (pxf_bounds_are_empty(layer->bounds))
            continue;
        if (layer->figure == PXF_FIGURE_BOX)
            paint_box(&task->out, layer);
        else if (layer->figure == PXF_FIGURE_TEXT)
            paint_text(&task->out, layer, room);
        else
            for (int32_t y = layer->bounds.top; y < layer->bounds.bottom; y++)
                paint_outline_row(&task->out, layer, y, room);
    }
    free(room);
    return PXF_OK;
}

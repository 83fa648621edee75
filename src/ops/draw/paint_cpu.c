#include "ops/draw/paint_cpu.h"

#include "ops/draw/cover.h"
#include "ops/draw/make_layers.h"
#include "ops/draw/paint.h"

/* The least of `changes` that is above `from`, or else `end`. */
static int32_t next_change(const int32_t *changes, size_t count, int32_t from, int32_t end) {
    for (size_t i = 0; i < count; i++)
        end = changes[i] > from ? PXF_MIN(end, changes[i]) : end;
    return end;
}

/* It is a few rectangles that have one alpha each. */
static void paint_box(const pxf_brush *brush, const pxf_layer *layer) {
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
            pxf_brush_fill(brush, pxf_bounds_of(x, first, end, stop),
                           pxf_box_alpha(layer, first, x));
        }
    }
}

/* Each step is as long as the distance to the outline allows. */
static void paint_circle(const pxf_brush *brush, const pxf_layer *layer) {
    for (int32_t y = layer->bounds.top; y < layer->bounds.bottom; y++)
        for (int32_t x = layer->bounds.left, end = 0; x < layer->bounds.right; x = end) {
            const pxf_bearing at = pxf_simple_bearing(layer, y, x);
            end = PXF_MIN(x + 1 + pxf_even_radius(layer, at), layer->bounds.right);
            pxf_brush_fill(brush, pxf_bounds_of(x, y, end, y + 1), pxf_outline_alpha(layer, at));
        }
}

static void paint_tiles(pxf_paint_tile tile, void (*paint)(const void *tile)) {
    const pxf_bounds all = tile.layer->bounds;
    const int32_t width = PXF_PAINT_TILE_DABS * PXF_DAB, height = PXF_PAINT_TILE_ROWS;
    for (int32_t y = all.top; y < all.bottom; y += height)
        for (int32_t x = all.left; x < all.right; x += width) {
            tile.bounds = pxf_bounds_common(all, pxf_bounds_of(x, y, x + width, y + height));
            paint(&tile);
        }
}

pxf_status pxf_paint_on_cpu(const pxf_task *task) {
    const pxf_drawing *drawing = task->data;
    uint8_t *room = malloc(PXF_PAINT_ROOM + sizeof(pxf_kept_glyphs));
    if (!room)
        return pxf_fail_memory("a drawing");
    pxf_kept_glyphs *kept = (pxf_kept_glyphs *)(room + PXF_PAINT_ROOM);
    memset(kept, 0, offsetof(pxf_kept_glyphs, areas));
    for (int32_t i = 0; i < drawing->shapes.shape[0]; i++)
        pxf_make_layers(task, &pxf_built_in_font, i);
    for (int32_t i = 0; i < pxf_layer_count(task); i++) {
        const pxf_layer *layer = (const pxf_layer *)task->work + i;
        if (pxf_bounds_are_empty(layer->bounds))
            continue;
        pxf_brush brush;
        pxf_brush_load(&brush, &task->out, layer->ink);
        if (layer->figure == PXF_FIGURE_BOX)
            paint_box(&brush, layer);
        else if (layer->figure == PXF_FIGURE_CIRCLE)
            paint_circle(&brush, layer);
        else
            paint_tiles(
                (pxf_paint_tile){.brush = &brush, .layer = layer, .room = room, .kept = kept},
                layer->figure == PXF_FIGURE_TEXT ? pxf_paint_glyphs : pxf_paint_edges);
    }
    free(room);
    return PXF_OK;
}

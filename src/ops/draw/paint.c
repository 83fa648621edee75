#include "ops/draw/paint.h"

#include "ops/draw/make_layers.h"

PXF_IMPORT_KERNEL(paint, draw_make_layers, PXF_DRAW_THREADS);
PXF_IMPORT_KERNEL(paint, draw_paint, PXF_DRAW_THREADS);

enum {
    PATCHES_A_BLOCK = PXF_DRAW_THREADS / PXF_DRAW_PATCH,
};

static pxf_status stage_table(pxf_work *work, const void **table, size_t size) {
    pxf_mirror staged;
    PXF_TRY(pxf_staging_reserve(work->staging, size, &staged));
    memcpy(staged.host, *table, size);
    *table = staged.device;
    return PXF_OK;
}

static pxf_status stage_font(pxf_work *work, pxf_font *font) {
    *font = pxf_built_in_font;
    PXF_TRY(stage_table(work, (const void **)&font->glyphs, font->glyph_count * sizeof(pxf_glyph)));
    PXF_TRY(stage_table(work, (const void **)&font->contours,
                        font->contour_count * sizeof(pxf_contour)));
    return stage_table(work, (const void **)&font->points,
                       font->point_count * sizeof(pxf_font_point));
}

static pxf_status record_painting(pxf_work *work, pxf_mirror tasks, size_t count) {
    pxf_grid_builder shapes, patches;
    PXF_TRY(pxf_grid_begin(work, count, &shapes));
    PXF_TRY(pxf_grid_begin(work, count, &patches));
    bool has_text = false;
    for (size_t i = 0; i < count; i++) {
        const pxf_task *task = (const pxf_task *)tasks.host + i;
        const pxf_layer_counts *counts = PXF_PARAMS_OF(task, const pxf_layer_counts);
        const int32_t own = PXF_DIV_UP(task->out.shape.height, PXF_DRAW_PATCH) *
                            PXF_DIV_UP(task->out.shape.width, PXF_DRAW_PATCH);
        pxf_grid_add(&shapes, (uint32_t)PXF_DIV_UP(counts->shapes, PXF_DRAW_THREADS));
        pxf_grid_add(&patches, (uint32_t)PXF_DIV_UP(own, PATCHES_A_BLOCK));
        has_text |= counts->layers_per_shape >= PXF_TEXT_LAYERS;
    }
    pxf_draw_args args = {tasks.device, shapes.grid, {NULL}};
    if (has_text)
        PXF_TRY(stage_font(work, &args.font));
    PXF_TRY(pxf_work_launch(work, &draw_make_layers, args.grid.blocks, &args, sizeof args));
    args.grid = patches.grid;
    return pxf_work_launch(work, &draw_paint, args.grid.blocks, &args, sizeof args);
}

static const pxf_routine paint_routine = {"paint", pxf_paint_on_cpu, record_painting, NULL};

void pxf_paint_task(const pxf_drawing *drawing, const pxf_image *image, pxf_sample_task *task) {
    const pxf_layer_counts counts = {drawing->shapes.shape[0],
                                     (drawing->figure != PXF_FIGURE_TEXT) +
                                         (drawing->text.shape[0] ? PXF_TEXT_LAYERS : 0)};
    if (!counts.shapes)
        return;
    const size_t parts = drawing->figure == PXF_FIGURE_POLYGON
                             ? (size_t)drawing->shapes.shape[1] * sizeof(pxf_vertex)
                             : (size_t)drawing->text.shape[1] * sizeof(pxf_placed_glyph);
    task->routine = &paint_routine;
    task->task.out = *image;
    task->task.data = drawing;
    *PXF_PARAMS_OF(&task->task, pxf_layer_counts) = counts;
    task->data_size = sizeof *drawing;
    task->work_size =
        (size_t)counts.shapes * ((size_t)counts.layers_per_shape * sizeof(pxf_layer) + parts);
}

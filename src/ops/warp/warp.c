#include "base/simd.h"
#include "ops/routine.h"
#include "ops/warp/values.h"

/* The images and the parameters are copies, which no store can change. */
PXF_SPECIALISED void warp_part_of(const pxf_task *task, pxf_image in, pxf_image out,
                                  pxf_rect part) {
    const pxf_warp warp = *pxf_warp_of(task);
    for (int32_t y = part.top; y < part.top + part.height; y++)
        for (int32_t x = part.left; x < part.left + part.width; x++) {
            if (warp.is_like_pillow)
                pxf_store_pixel(&out, y, x, pxf_warp_bytes(task, &warp, &in, y, x));
            else
                pxf_warp_values(task, &in, &out, y, x);
        }
}

static void warp_part(const pxf_task *task, pxf_rect part) {
    if (pxf_is_packed_rgb(&task->in) && pxf_is_packed_rgb(&task->out))
        warp_part_of(task, pxf_as_packed_rgb(&task->in), pxf_as_packed_rgb(&task->out), part);
    else
        warp_part_of(task, task->in, task->out, part);
}

/* Into how many runs of adjacent bytes a row of both images falls; 0 if they have none in common.
 */
static int32_t runs_in_a_row(const pxf_image *in, const pxf_image *out) {
    const int64_t size = pxf_dtype_size(in->dtype);
    if (in->stride_x != out->stride_x)
        return 0;
    if (in->stride_x == size)
        return in->shape.channels;
    return in->stride_x == size * in->shape.channels && in->stride_c == size &&
           out->stride_c == size;
}

/* From either of the task's images to (y, x) of its output. */
static void copy_pixels(const pxf_task *task, const pxf_image *from, pxf_pixel_place source,
                        int32_t y, int32_t x, int32_t count) {
    for (int32_t run = runs_in_a_row(&task->in, &task->out) - 1; run >= 0; run--)
        memcpy(pxf_element_at(&task->out, y, x, run), pxf_element_at(from, source.y, source.x, run),
               (size_t)(count * from->stride_x));
}

/* Columns that are all inside the input, or all outside. What is only fill is made once. */
static void copy_columns(const pxf_task *task, int32_t first, int32_t end) {
    const pxf_warp *warp = pxf_warp_of(task);
    const pxf_shape input = task->in.shape;
    const bool are_inside = pxf_is_within(first + warp->window.left, input.width);
    if (!are_inside && warp->window.mode != PXF_PAD_CONSTANT) {
        warp_part(task, (pxf_rect){0, first, task->out.shape.height, end - first});
        return;
    }
    pxf_pixel_place filled = {-1, first};
    for (int32_t y = 0; y < task->out.shape.height && first < end; y++) {
        const pxf_pixel_place from = pxf_warp_pick(task, warp, y, first);
        if (are_inside && pxf_is_within(from.y, input.height)) {
            copy_pixels(task, &task->in, from, y, first, end - first);
        } else if (filled.y >= 0) {
            copy_pixels(task, &task->out, filled, y, first, end - first);
        } else {
            warp_part(task, (pxf_rect){y, first, 1, end - first});
            filled.y = y;
        }
    }
}

static void copy_window(const pxf_task *task) {
    const int32_t left = pxf_warp_of(task)->window.left, width = task->out.shape.width;
    const int32_t first = pxf_clamp(-left, 0, width),
                  end = pxf_clamp(task->in.shape.width - left, 0, width);
    copy_columns(task, 0, first);
    copy_columns(task, first, end);
    copy_columns(task, end, width);
}

static pxf_status warp_on_cpu(const pxf_task *task) {
    const pxf_warp *warp = pxf_warp_of(task);
    if (warp->method == PXF_BY_WINDOW && runs_in_a_row(&task->in, &task->out)) {
        copy_window(task);
        return PXF_OK;
    }
#ifdef __x86_64__
    if (warp->is_like_pillow && pxf_is_packed_rgb(&task->in) && pxf_is_packed_rgb(&task->out) &&
        pxf_simd_tier() >= PXF_SIMD_AVX2 && pxf_warp_rgb_avx2(task))
        return PXF_OK;
#endif
    warp_part(task, (pxf_rect){0, 0, task->out.shape.height, task->out.shape.width});
    return PXF_OK;
}

PXF_IMPORT_KERNEL(warp, warp_tiles, PXF_WARP_THREADS);
PXF_IMPORT_KERNEL(bilinear, warp_bilinear_rgb, PXF_BILINEAR_THREADS);

static bool is_bilinear_rgb(const pxf_task *task) {
    const pxf_warp *warp = pxf_warp_of(task);
    return warp->is_like_pillow && !pxf_warp_picks(warp) && warp->filter == PXF_BILINEAR &&
           pxf_is_packed_rgb(&task->in) && pxf_is_packed_rgb(&task->out) &&
           pxf_image_reach(&task->in, true) - pxf_image_reach(&task->in, false) <= INT32_MAX;
}

/* Each kernel has blocks for its own tasks only. */
static pxf_status warp_on_gpu(pxf_work *work, pxf_mirror tasks, size_t count) {
    pxf_kernel *const kernels[] = {&warp_tiles, &warp_bilinear_rgb};
    const int32_t sides[] = {PXF_WARP_TILE, PXF_BILINEAR_TILE};
    for (size_t i = 0; i < PXF_COUNT_OF(kernels); i++) {
        pxf_grid_builder grid;
        PXF_TRY(pxf_grid_begin(work, count, &grid));
        for (const pxf_task *task = tasks.host; grid.grid.samples < count; task++) {
            const int32_t tiles = PXF_DIV_UP(task->out.shape.height, sides[i]) *
                                  PXF_DIV_UP(task->out.shape.width, sides[i]);
            pxf_grid_add(&grid, is_bilinear_rgb(task) == i ? (uint32_t)tiles : 0);
        }
        const pxf_task_args args = {tasks.device, grid.grid};
        PXF_TRY(pxf_work_launch(work, kernels[i], args.grid.blocks, &args, sizeof args));
    }
    return PXF_OK;
}

const pxf_routine pxf_warp_routine = {"warp", warp_on_cpu, warp_on_gpu, NULL};

#include "ops/geometry/slide.h"

#include "ops/geometry/taps_few.h"

PXF_IMPORT_KERNEL(slide, slide_as_opencv, PXF_SLIDE_THREADS);
PXF_IMPORT_KERNEL(slide, slide_rounding_once, PXF_SLIDE_THREADS);
PXF_IMPORT_KERNEL(slide, slide_nearest, PXF_SLIDE_THREADS);
PXF_IMPORT_KERNEL(slide, slide_two_levels, PXF_SLIDE_THREADS);
PXF_IMPORT_KERNEL(slide, slide_four_levels, PXF_SLIDE_THREADS);
PXF_IMPORT_KERNEL(slide, slide_two_values, PXF_SLIDE_THREADS);
PXF_IMPORT_KERNEL(slide, slide_four_values, PXF_SLIDE_THREADS);

enum {
    LEAST_ROWS = 8,
    MOST_NARROWING = 2,
    LEAST_ROW_BYTES = 256, /* of a result that is worth taking from pass_uint8 */
    ENOUGH_BLOCKS = 3072,  /* to fill the largest GPU several times over */
};

/* Where the filter's width is a whole number, rounding may give a row one tap more. That tap lies
 * at the filter's very end, and the weight there is 0 unless the filter is a box. */
static double most_taps(const pxf_mapping *mapping, const pxf_axis *axis, bool counts_zeros) {
    const pxf_filter filter = mapping->filter;
    if (pxf_has_few_taps(mapping) || !pxf_axis_is_resized(axis) || filter == PXF_PLAIN_LINEAR)
        return 2;
    if (filter == PXF_PLAIN_CUBIC)
        return 4;
    if (filter == PXF_AREA)
        return ceil(pxf_axis_scale(axis)) + (axis->before.size % axis->resized != 0);
    return ceil(2 * pxf_support(axis, filter)) + (counts_zeros || filter == PXF_BOX);
}

bool pxf_slide_suits(const pxf_task *task) {
    const pxf_image *out = &task->out;
    const int64_t size = pxf_dtype_size(out->dtype);
    pxf_image row = task->in;
    row.shape.height = 1;
    return (out->stride_x == size ||
            (out->stride_c == size && out->stride_x == size * out->shape.channels)) &&
           pxf_image_reach(&row, true) <= INT32_MAX && pxf_image_reach(&row, false) == 0;
}

void pxf_slide_store_row(const pxf_task *task, int32_t y, int32_t plane, int32_t channels,
                         const uint8_t *levels) {
    const pxf_image out = task->out;
    const pxf_table *table = task->data;
    if (!table && pxf_dense_pixel_bytes(&out) == channels) {
        memcpy(pxf_element_at(&out, y, 0, plane), levels,
               (size_t)out.shape.width * (size_t)channels);
        return;
    }
    for (int32_t c = 0; c < channels; c++)
        for (int32_t x = 0; x < out.shape.width; x++) {
            const uint8_t level = levels[x * channels + c];
            pxf_store_bits(pxf_element_at(&out, y, x, plane + c), pxf_dtype_size(out.dtype),
                           table ? table->bits[plane + c][level] : level);
        }
}

/* `taps` is 2 or 4, and is enough. NULL if no kernel suits the task. */
static pxf_kernel *kernel_for(const pxf_task *task, int32_t taps) {
    const pxf_mapping *mapping = &task->pass.mapping;
    const pxf_image *in = &task->in;
    if (pxf_image_reach(in, true) - pxf_image_reach(in, false) > INT32_MAX - PXF_SLIDE_BUFFER)
        return NULL;
    if (in->dtype != PXF_UINT8) {
        if (in->dtype != task->out.dtype || in->dtype == PXF_BFLOAT16 || !pxf_slide_suits(task) ||
            in->stride_x < 0 || in->stride_x > PXF_SLIDE_MOST_STEP)
            return NULL;
        return taps == 2 ? &slide_two_values : &slide_four_values;
    }
    const int32_t step = pxf_dense_pixel_bytes(in);
    if (step == 0 || step == 2)
        return NULL;
    if (mapping->rounding == PXF_ROUND_AS_OPENCV)
        return taps == 2 ? &slide_as_opencv : NULL;
    if (mapping->rounding == PXF_ROUND_ONCE)
        return taps == 4 ? &slide_rounding_once : NULL;
    /* pass_uint8 is the better at small results, and at tables. */
    if (task->data || task->out.shape.width * task->out.shape.channels < LEAST_ROW_BYTES)
        return NULL;
    if (pxf_filter_is_nearest(mapping->filter) && taps == 2)
        return &slide_nearest;
    if (mapping->vertical_first)
        return NULL;
    return taps == 2 ? &slide_two_levels : &slide_four_levels;
}

/* The fewest with which one kernel may take all the tasks, or 0. */
static int32_t taps_for(const pxf_task *tasks, size_t count) {
    double taps = 0;
    for (size_t i = 0; i < count && taps <= PXF_SLIDE_MOST_TAPS; i++) {
        const pxf_mapping *mapping = &tasks[i].pass.mapping;
        const bool is_bytes = tasks[i].in.dtype == PXF_UINT8;
        for (int axis = 0; axis < 2; axis++)
            taps = fmax(taps, most_taps(mapping, &mapping->axes[axis], !is_bytes));
        if (is_bytes && mapping->rounding == PXF_ROUND_ONCE)
            taps = fmax(taps, PXF_SLIDE_MOST_TAPS);
    }
    return taps > PXF_SLIDE_MOST_TAPS ? 0 : taps > 2 ? PXF_SLIDE_MOST_TAPS : 2;
}

static bool fits_buffer(const pxf_task *task, int32_t taps, int32_t narrowing) {
    const pxf_slide_layout layout = pxf_slide_layout_of(task, taps, narrowing);
    const uint32_t sharing = layout.length / (uint32_t)task->out.shape.width; /* units a pixel */
    const uint32_t pixels = PXF_DIV_UP(layout.width, sharing) + (sharing > 1);
    pxf_image read = task->in;
    read.shape = (pxf_shape){1, 1, read.shape.channels / (int32_t)layout.planes};
    const double steps = ceil(pixels * pxf_axis_scale(&task->pass.mapping.axes[PXF_X])) + taps;
    const int64_t alignment = 32; /* chunks reach beyond both ends */
    return steps * (double)read.stride_x + (double)(pxf_image_reach(&read, true) + alignment) <=
           PXF_SLIDE_BUFFER;
}

static uint32_t blocks_for(const pxf_task *task, int32_t taps, int32_t narrowing, int32_t rows) {
    const pxf_slide_layout layout = pxf_slide_layout_of(task, taps, narrowing);
    const uint32_t bands = (uint32_t)PXF_DIV_UP(task->out.shape.height, rows);
    return PXF_DIV_UP(layout.planes * bands * layout.across, PXF_SLIDE_WARPS);
}

pxf_status pxf_slide_record(pxf_work *work, pxf_mirror tasks, size_t count, bool *is_recorded) {
    const pxf_task *host = tasks.host;
    const int32_t taps = taps_for(host, count);
    pxf_kernel *kernel = count && taps ? kernel_for(host, taps) : NULL;
    int32_t narrowing = 0;
    for (size_t i = 0; i < count && kernel; i++) {
        while (narrowing <= MOST_NARROWING && !fits_buffer(&host[i], taps, narrowing))
            narrowing++;
        if (kernel_for(&host[i], taps) != kernel || narrowing > MOST_NARROWING)
            kernel = NULL;
    }
    *is_recorded = kernel;
    if (!kernel)
        return PXF_OK;
    size_t blocks = 0;
    for (size_t i = 0; i < count; i++)
        blocks += blocks_for(&host[i], taps, narrowing, PXF_SLIDE_MOST_ROWS);
    int32_t rows = PXF_SLIDE_MOST_ROWS;
    for (; rows > LEAST_ROWS && blocks < ENOUGH_BLOCKS; blocks *= 2)
        rows /= 2;
    pxf_grid_builder grid;
    PXF_TRY(pxf_grid_begin(work, count, &grid));
    for (size_t i = 0; i < count; i++)
        pxf_grid_add(&grid, blocks_for(&host[i], taps, narrowing, rows));
    const pxf_slide_args args = {tasks.device, grid.grid, rows, narrowing};
    return pxf_work_launch(work, kernel, args.grid.blocks, &args, sizeof args);
}

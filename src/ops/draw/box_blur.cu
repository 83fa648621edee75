#include "device/cuda/kernel.cuh"
#include "ops/draw/box_blur.h"

enum {
    TILE = PXF_BOX_BLUR_TILE,
    RUN = TILE * TILE / PXF_BOX_BLUR_THREADS,
    PITCH = TILE + PXF_BOX_BLUR_LARGEST, /* odd, so that rows start in different banks */
};

/* A thread takes one box, and writes its bounds to the task's `work`. */
PXF_KERNEL(box_blur_bounds, pxf_task_args, PXF_BOX_BLUR_THREADS) {
    const pxf_task *task = &args.tasks[blockIdx.x];
    const int32_t count = PXF_PARAMS_OF(task, const pxf_box_blur)->boxes.shape[0];
    for (int32_t i = (int32_t)threadIdx.x; i < count; i += PXF_BOX_BLUR_THREADS)
        ((pxf_bounds *)task->work)[i] = pxf_blurred_bounds(task, i);
}

/* Sets a bit for each pixel of the tile that is in a box, and returns whether there are any. */
PXF_DEVICE bool mark_boxes(const pxf_task *task, pxf_bounds tile, uint32_t *marks) {
    if (threadIdx.x < TILE)
        marks[threadIdx.x] = 0;
    __syncthreads();
    bool has_any = false;
    const int32_t count = PXF_PARAMS_OF(task, const pxf_box_blur)->boxes.shape[0];
    for (int32_t i = (int32_t)threadIdx.x; i < count; i += PXF_BOX_BLUR_THREADS) {
        const pxf_bounds part = pxf_bounds_common(((const pxf_bounds *)task->work)[i], tile);
        if (pxf_bounds_are_empty(part))
            continue;
        const uint32_t bits = ~0U >> (TILE - (part.right - part.left)) << (part.left - tile.left);
        for (int32_t y = part.top; y < part.bottom; y++)
            atomicOr(&marks[y - tile.top], bits);
        has_any = true;
    }
    return __syncthreads_or(has_any);
}

/* `at` gives the column's values from the first window's top. AT_ONCE of them are loaded before any
 * is needed. */
template <int AT_ONCE, typename At>
PXF_DEVICE void slide_down(At at, int32_t size, uint32_t *sums) {
    uint32_t sum = 0;
#pragma unroll 1
    for (int32_t done = 0; done < size - 1; done += AT_ONCE)
#pragma unroll
        for (int32_t i = done; i < done + AT_ONCE; i++)
            sum += i < size - 1 ? at(i) : 0;
#pragma unroll 1
    for (int32_t done = 0; done < TILE; done += AT_ONCE) {
        uint32_t entering[AT_ONCE];
#pragma unroll
        for (int32_t i = 0; i < AT_ONCE; i++)
            entering[i] = at(done + i + size - 1);
#pragma unroll
        for (int32_t i = 0; i < AT_ONCE; i++) {
            sums[(done + i) * PITCH] = sum += entering[i];
            sum -= at(done + i);
        }
    }
}

PXF_DEVICE void sum_down(const pxf_image *image, int32_t top, int32_t x, int32_t channel,
                         int32_t size, uint32_t *sums) {
    const uint8_t *column = pxf_element_at(image, 0, x, channel);
    const int32_t first = top - size / 2, height = image->shape.height;
    const int64_t stride = image->stride_y;
    const bool has_bytes = image->dtype == PXF_UINT8;
    if (has_bytes && first >= 0 && first + TILE + size - 1 <= height && stride == (int32_t)stride)
        slide_down<16>(
            [=](int32_t i) -> uint32_t {
                return __ldg(column + (int64_t)(first + i) * (int32_t)stride);
            },
            size, sums);
    else if (has_bytes || image->dtype == PXF_UINT16)
        slide_down<2>(
            [=](int32_t i) -> uint32_t {
                const uint8_t *element = column + pxf_reflected(first + i, height) * stride;
                return has_bytes ? __ldg(element) : __ldg((const uint16_t *)element);
            },
            size, sums);
    else
#pragma unroll 1
        for (int32_t row = 0; row < TILE; row++)
            ((float *)sums)[row * PITCH] = pxf_sum_floats_down(image, top + row, x, channel, size);
}

/* Makes the marked pixels of a run. `sums` starts at the first column of its first window. */
PXF_DEVICE void sum_across(const pxf_image *out, int32_t y, int32_t x, int32_t channel,
                           int32_t size, const uint32_t *sums, int32_t stride, uint32_t marks) {
    if (pxf_dtype_is_float(out->dtype)) {
        for (; marks; marks >>= 1, x++, sums += stride)
            if (marks & 1)
                pxf_store(out, y, x, channel,
                          pxf_mean_of_columns((const float *)sums, stride, size));
        return;
    }
    const uint32_t area = (uint32_t)(size * size);
    uint32_t sum = area / 2;
    for (int32_t i = 0; i < size - 1; i++)
        sum += sums[i * stride];
    for (; marks; marks >>= 1, x++, sums += stride) {
        sum += sums[(size - 1) * stride];
        if (marks & 1)
            pxf_store_bits(pxf_element_at(out, y, x, channel), pxf_dtype_size(out->dtype),
                           sum / area);
        sum -= sums[0];
    }
}

/* A block takes one tile, and leaves at once if no box reaches it. Otherwise a thread first sums
 * down one column, for as many channels at a time as there is room, and then across one run. */
PXF_KERNEL(box_blur_tiles, pxf_task_args, PXF_BOX_BLUR_THREADS) {
    __shared__ uint32_t marks[TILE], sums[TILE * PITCH];
    const pxf_place place = pxf_find_place(args.grid);
    const pxf_task *task = &args.tasks[place.sample];
    const pxf_shape shape = task->out.shape;
    const int32_t across = PXF_DIV_UP(shape.width, TILE), thread = (int32_t)threadIdx.x;
    const int32_t left = (int32_t)place.part % across * TILE;
    const int32_t top = (int32_t)place.part / across * TILE;
    if (!mark_boxes(task, {left, top, left + TILE, top + TILE}, marks))
        return;
    const pxf_image in = task->in, out = task->out;
    const int32_t size = PXF_PARAMS_OF(task, const pxf_box_blur)->size, columns = TILE + size - 1;
    const int32_t row = thread / (TILE / RUN), start = thread % (TILE / RUN) * RUN;
    const uint32_t own = marks[row] >> start & ((1U << RUN) - 1);
    for (int32_t first = 0; first < shape.channels; first += PITCH / columns) {
        const int32_t channels = min(shape.channels - first, PITCH / columns);
        for (int32_t i = thread; i < columns * channels; i += PXF_BOX_BLUR_THREADS)
            sum_down(&in, top, pxf_reflected(left - size / 2 + i / channels, shape.width),
                     first + i % channels, size, sums + i);
        __syncthreads();
        for (int32_t c = 0; own && c < channels; c++)
            sum_across(&out, top + row, left + start, first + c, size,
                       sums + row * PITCH + start * channels + c, channels, own);
        __syncthreads();
    }
}

#include "ops/arrange/border.h"
#include "ops/arrange/runs.cuh"

enum {
    PERIOD = 48, /* bytes; a whole number of pixels of every size */
    DEPTH = 3,
};

static_assert(PXF_BORDER_ROWS * PXF_WARP == PXF_BORDER_THREADS);

/* A block makes some rows of one plane, or of all channels if they are interleaved, and a warp one
 * row. What is not a run of the input's bytes, or of the constant's, goes a pixel to a thread. */
PXF_KERNEL(make_border, pxf_task_args, PXF_BORDER_THREADS) {
    __shared__ __align__(16) uint8_t pattern[PERIOD + PXF_CHUNK];
    const pxf_place place = pxf_find_place(args.grid);
    const pxf_task *task = &args.tasks[place.sample];
    const pxf_framing *framing = PXF_PARAMS_OF(task, const pxf_framing);
    const pxf_image in = task->in, out = task->out;
    const int32_t in_run = pxf_channels_in_a_run(&in, &out),
                  channels = in_run ? in_run : in.shape.channels;
    const uint32_t bands = PXF_DIV_UP((uint32_t)out.shape.height, PXF_BORDER_ROWS);
    const int32_t plane = place.part / bands, lane = threadIdx.x % PXF_WARP;
    const int32_t y = place.part % bands * PXF_BORDER_ROWS + threadIdx.x / PXF_WARP;
    const bool fills_runs = in_run && framing->border == PXF_BORDER_CONSTANT;
    if (fills_runs) {
        const uint32_t size = pxf_dtype_size(in.dtype), byte = threadIdx.x;
        if (byte < sizeof pattern)
            pattern[byte] = framing->fill[plane + byte / size % channels] >> 8 * (byte % size);
        __syncthreads();
    }
    if (y >= out.shape.height)
        return;

    const int32_t row = pxf_border_index(y - framing->top, in.shape.height, framing->border);
    const bool copies_run = in_run && row >= 0;
    const int32_t copied = copies_run ? in.shape.width : 0, left = framing->left;
    const uint32_t pixel_bytes = (uint32_t)out.stride_x;
    uint8_t *to = pxf_element_at(&out, y, 0, plane);
    if (copies_run) {
        const uint8_t *from = pxf_element_at(&in, row, 0, plane);
        pxf_copy_run<PXF_WARP, DEPTH>(to + left * pixel_bytes, copied * pixel_bytes, lane,
                                      [=](uint32_t at) { return from + at; });
    }
    if (fills_runs) {
        const auto constant = [](uint32_t at) { return pattern + at % PERIOD; };
        pxf_copy_run<PXF_WARP, 1>(to, left * pixel_bytes, lane, constant);
        pxf_copy_run<PXF_WARP, 1>(to + (left + copied) * pixel_bytes,
                                  (out.shape.width - left - copied) * pixel_bytes, lane, constant);
        return;
    }
#pragma unroll 1
    for (int32_t i = lane; i < out.shape.width - copied; i += PXF_WARP)
        pxf_frame_pixel(&in, &out, framing, row, y, i < left ? i : i + copied, plane, channels);
}

/* The bilateral filter of uint8, in a window of one patch. A pixel is one word, so one instruction
 * compares two colours, and a table gives their weight. */
#include "ops/convert/reals.h"
#include "ops/neighborhood/bilateral.h"
#include "ops/neighborhood/words.cuh"

enum {
    PITCH = PXF_TILE_THREADS,
    ROWS = PXF_BILATERAL_BYTE_ROWS + PXF_PATCH_SIDE - 1,
    RUN = 8,
};

/* `rows` are those of the image, or -1 in the constant border. */
template <int CHANNELS>
PXF_DEVICE void load_column(uint32_t *column, const pxf_image image, int32_t channels,
                            const int32_t *rows, int32_t count, int32_t x) {
    const uint8_t *top = image.data + max(x, 0) * image.stride_x;
    const uint32_t kept = x < 0 ? 0 : ~0U >> 8 * (PXF_MAX_CHANNELS - channels);
#pragma unroll 4
    for (int32_t i = 0; i < count; i++) {
        const uint8_t *from = top + (uint32_t)max(rows[i], 0) * image.stride_y;
        uint32_t pixel = 0;
#pragma unroll
        for (int c = 0; c < CHANNELS; c++)
            pixel += (uint32_t)__ldg(from + min(c, channels - 1) * image.stride_c) << 8 * c;
        column[i * PITCH] = rows[i] < 0 ? 0 : pixel & kept;
    }
}

template <int CHANNELS> struct byte_run {
    uint32_t middles[RUN];
    float sums[RUN][CHANNELS] = {}, totals[RUN] = {};

    __device__ void add(int i, uint32_t pixel, float weight) {
        totals[i] += weight;
#pragma unroll
        for (int c = 0; c < CHANNELS; c++)
            sums[i][c] =
                fmaf(weight, CHANNELS == 1 ? pxf_bits_float(pixel) : pxf_tiny_level(pixel, c),
                     sums[i][c]);
    }

    __device__ void store(uint8_t *to, const pxf_image &out, int32_t channels, int32_t rows) const {
#pragma unroll
        for (int i = 0; i < RUN; i++, to += out.stride_y) {
            const float scale = 1 / (totals[i] * (1 / pxf_weights_raised)) * (1 / pxf_sums_lowered);
#pragma unroll
            for (int c = 0; c < CHANNELS; c++)
                if (i < rows && c < channels)
                    to[c * out.stride_c] = (uint8_t)pxf_nearest_whole(sums[i][c] * scale);
        }
    }
};

/* A thread block loads a tile, and a thread makes one column of it, a run of rows at a time. With
 * JOINT, there may be a guide, and either image may have fewer channels. */
template <int CHANNELS, bool JOINT> PXF_DEVICE void filter_tile(const pxf_task_args &args) {
    __shared__ uint32_t copies[1 + JOINT][ROWS * PITCH];
    __shared__ float by_color[CHANNELS * UINT8_MAX + 1];
    __shared__ int32_t rows[ROWS];
    const pxf_place block = pxf_find_place(args.grid);
    const pxf_task *task = &args.tasks[block.sample];
    const pxf_bilateral own = *PXF_PARAMS_OF(task, const pxf_bilateral);
    const pxf_image out = task->out;
    const pxf_border border = own.stencil.window.border;
    const int32_t radius = own.stencil.window.left, width = PITCH - 2 * radius;
    const uint32_t across = PXF_DIV_UP(out.shape.width, width);
    const int32_t top = block.part / across * PXF_BILATERAL_BYTE_ROWS;
    const int32_t x = block.part % across * width + threadIdx.x;
    const int32_t height = min(out.shape.height - top, (int32_t)PXF_BILATERAL_BYTE_ROWS);
    if (threadIdx.x < ROWS)
        rows[threadIdx.x] = pxf_border_index(top - radius + threadIdx.x, out.shape.height, border);
#pragma unroll 1
    for (int32_t i = threadIdx.x; i <= CHANNELS * UINT8_MAX; i += PXF_TILE_THREADS)
        by_color[i] = pxf_weigh_neighbor((float)i, own.color_scale, pxf_weights_raised).weight;
    __syncthreads();
    const int guides = JOINT && task->other.data;
#pragma unroll 1
    for (int copy = 0; copy <= guides; copy++) {
        const pxf_image &image = copy ? task->other : task->in;
        load_column<CHANNELS>(copies[copy] + threadIdx.x, image,
                              JOINT ? image.shape.channels : CHANNELS, rows,
                              PXF_ROUND_UP(height, RUN) + 2 * radius,
                              pxf_border_index(x - radius, out.shape.width, border));
    }
    __syncthreads();
    if ((int32_t)threadIdx.x >= width || x >= out.shape.width)
        return;
    const pxf_stencil_place *places = pxf_stencil_places(task);
    const float *weights = pxf_stencil_weights(task);
#pragma unroll 1
    for (int32_t y = 0; y < height; y += RUN) {
        const uint32_t *values = copies[0] + y * PITCH + threadIdx.x;
        const uint32_t *colors = copies[guides] + y * PITCH + threadIdx.x;
        byte_run<CHANNELS> run;
#pragma unroll
        for (int i = 0; i < RUN; i++) {
            run.middles[i] = colors[(radius + i) * PITCH + radius];
            run.add(i, values[(radius + i) * PITCH + radius], pxf_weights_raised);
        }
#pragma unroll 2
        for (int32_t k = 0; k < own.stencil.taps; k++) {
            const int32_t at = places[k].y * PITCH + places[k].x;
#pragma unroll
            for (int i = 0; i < RUN; i++) {
                const uint32_t distance = pxf_byte_distance(colors[at + i * PITCH], run.middles[i]);
                run.add(i, values[at + i * PITCH], by_color[distance] * __ldg(weights + k));
            }
        }
        run.store(pxf_element_at(&out, top + y, x, 0), out, JOINT ? out.shape.channels : CHANNELS,
                  height - y);
    }
}

PXF_KERNEL(bilateral_gray_bytes, pxf_task_args, PXF_TILE_THREADS) {
    filter_tile<1, false>(args);
}

PXF_KERNEL(bilateral_rgb_bytes, pxf_task_args, PXF_TILE_THREADS) {
    filter_tile<3, false>(args);
}

PXF_KERNEL(bilateral_any_bytes, pxf_task_args, PXF_TILE_THREADS) {
    filter_tile<PXF_MAX_CHANNELS, true>(args);
}

/* Making SIFT's layers. A launch's stage says which (pxf_sift_stage). */
#include "ops/features/sift.h"

struct layer_share {
    const pxf_sift_job &job;
    pxf_sift_octave octave;
    int32_t layer, part;
};

PXF_DEVICE layer_share find_layer(const pxf_job_args &args) {
    const auto [job, part] = pxf_find_job<pxf_sift_job>(args);
    return {job, job.octaves[args.stage % PXF_SIFT_MAX_OCTAVES], args.stage / PXF_SIFT_MAX_OCTAVES,
            part};
}

/* A block takes a tile of the image, and a thread one column of it, which it makes into two. */
PXF_KERNEL(sift_enlarge, pxf_job_args, PXF_SIFT_THREADS) {
    __shared__ float grey[PXF_SIFT_TILE_HEIGHT + 2][PXF_SIFT_TILE_WIDTH + 2];
    const layer_share own = find_layer(args);
    const pxf_image in = own.job.in;
    const bool is_precise = own.job.upscales_precisely;
    const int32_t across = PXF_DIV_UP(in.shape.width, PXF_SIFT_TILE_WIDTH), column = threadIdx.x;
    const int32_t top = own.part / across * PXF_SIFT_TILE_HEIGHT;
    const int32_t x = own.part % across * PXF_SIFT_TILE_WIDTH + column;
    const int32_t rows = min(in.shape.height - top, (int32_t)PXF_SIFT_TILE_HEIGHT);
    PXF_ROLLED
    for (int32_t row = 0; column < PXF_SIFT_TILE_WIDTH + 2 && row < rows + 2; row++)
        grey[row][column] = pxf_sift_grey(&in, pxf_clamp(top + row - 1, 0, in.shape.height - 1),
                                          pxf_clamp(x - 1, 0, in.shape.width - 1));
    __syncthreads();
    if (column >= PXF_SIFT_TILE_WIDTH || x >= in.shape.width)
        return;
    const auto widen = [&](int32_t row, int side) {
        return pxf_sift_enlarge(is_precise, side, grey[row][column + 1],
                                grey[row][column + 2 * side]);
    };
    PXF_ROLLED
    for (int32_t y = 0; y < 2 * rows; y++) {
        const int32_t row = y / 2 + 1, other = row + y % 2 * 2 - 1;
        const float first = pxf_sift_enlarge(is_precise, y % 2, widen(row, 0), widen(other, 0));
        const float second = pxf_sift_enlarge(is_precise, y % 2, widen(row, 1), widen(other, 1));
        ((uint2 *)pxf_sift_row(&own.octave, 1, 2 * top + y))[x] =
            make_uint2(pxf_float_bits(first), pxf_float_bits(second));
    }
}

/* Calls `make` for each pixel of the block's tile, a column for each thread. */
template <typename Make> PXF_DEVICE void for_each_pixel(const layer_share &own, Make make) {
    const int32_t across = PXF_DIV_UP(own.octave.width, PXF_SIFT_TILE_WIDTH);
    const int32_t top = own.part / across * PXF_SIFT_TILE_HEIGHT;
    const int32_t x = own.part % across * PXF_SIFT_TILE_WIDTH + (int32_t)threadIdx.x;
    if (threadIdx.x < PXF_SIFT_TILE_WIDTH && x < own.octave.width)
        PXF_ROLLED
    for (int32_t y = top; y < min(top + PXF_SIFT_TILE_HEIGHT, own.octave.height); y++)
        make(y, x);
}

/* A block takes a tile of an octave's first layer, and a thread one column. */
PXF_KERNEL(sift_halve, pxf_job_args, PXF_SIFT_THREADS) {
    const layer_share own = find_layer(args);
    const pxf_sift_octave larger = own.job.octaves[args.stage - 1];
    const float *from = pxf_sift_row(&larger, own.job.layers, 0);
    for_each_pixel(own, [&](int32_t y, int32_t x) {
        pxf_sift_row(&own.octave, 0, y)[x] = __ldg(from + 2 * (y * larger.pitch + x));
    });
}

template <bool DOWN> PXF_DEVICE void blur_one_way(const layer_share &own) {
    const pxf_sift_octave &octave = own.octave;
    const pxf_sift_blur blur = own.job.blurs[own.layer];
    const float *weights = own.job.weights + blur.first_weight;
    const float *from =
        DOWN ? pxf_sift_row(&octave, pxf_sift_source_layer(own.layer), 0) : own.job.spare;
    float *to = DOWN ? own.job.spare : pxf_sift_row(&octave, own.layer, 0);
    for_each_pixel(own, [&](int32_t y, int32_t x) {
        const auto tap = [&](int32_t i) {
            return DOWN ? from[pxf_sift_reflect(y + i, octave.height) * octave.pitch + x]
                        : from[y * octave.pitch + pxf_sift_reflect(x + i, octave.width)];
        };
        float sum = weights[0] * tap(0);
#pragma unroll 1
        for (int32_t i = 1; i <= blur.radius; i++)
            sum += weights[i] * (tap(-i) + tap(i));
        to[y * octave.pitch + x] = sum;
    });
}

/* The two halves of a blur of any radius. A block takes a tile, and a thread one column. */
PXF_KERNEL(sift_blur_down, pxf_job_args, PXF_SIFT_THREADS) {
    blur_one_way<true>(find_layer(args));
}

PXF_KERNEL(sift_blur_across, pxf_job_args, PXF_SIFT_THREADS) {
    blur_one_way<false>(find_layer(args));
}

template <int RADIUS> PXF_DEVICE float blur_at(const float *middle, const float *weights) {
    float sum = weights[0] * middle[0];
#pragma unroll
    for (int i = 1; i <= RADIUS; i++)
        sum += weights[i] * (middle[-i] + middle[i]);
    return sum;
}

struct blur_memory {
    float4 columns[PXF_SIFT_TILE_HEIGHT][PXF_SIFT_THREADS / 4];
    uint32_t rows[PXF_SIFT_TILE_HEIGHT + 2 * PXF_SIFT_TILE_RADIUS]; /* where each starts */
};

/* The blur's own radius may be less, because weights of zero change no bit. */
template <int RADIUS>
PXF_DEVICE void blur_tile(const layer_share &own, blur_memory &memory, int32_t top, int32_t left) {
    const pxf_sift_octave &octave = own.octave;
    float weights[RADIUS + 1];
#pragma unroll
    for (int i = 0; i <= RADIUS; i++)
        weights[i] = __ldg(own.job.weights + own.job.blurs[own.layer].first_weight + i);

    const int32_t column = (int32_t)threadIdx.x - PXF_SIFT_TILE_MARGIN;
    const int32_t width = min(octave.pitch - left, (int32_t)PXF_SIFT_TILE_WIDTH);
    if (column >= -RADIUS && column < width + RADIUS) {
        const float *from = pxf_sift_row(&octave, pxf_sift_source_layer(own.layer), 0) +
                            pxf_sift_reflect(left + column, octave.width);
        float pixels[PXF_SIFT_TILE_HEIGHT + 2 * RADIUS];
#pragma unroll
        for (int i = 0; i < PXF_SIFT_TILE_HEIGHT + 2 * RADIUS; i++)
            pixels[i] = __ldg(from + memory.rows[PXF_SIFT_TILE_RADIUS - RADIUS + i]);
#pragma unroll
        for (int y = 0; y < PXF_SIFT_TILE_HEIGHT; y++)
            ((float *)memory.columns[y])[threadIdx.x] =
                blur_at<RADIUS>(pixels + RADIUS + y, weights);
    }
    __syncthreads();

    constexpr int QUADS = PXF_SIFT_TILE_WIDTH / 4, REACH = PXF_DIV_UP(RADIUS, 4);
    const int32_t rows = min(octave.height - top, (int32_t)PXF_SIFT_TILE_HEIGHT);
    float4 *out = (float4 *)(pxf_sift_row(&octave, own.layer, top) + left);
#pragma unroll 1
    for (int32_t item = threadIdx.x; item < rows * QUADS; item += PXF_SIFT_THREADS) {
        const int32_t y = item / QUADS, quad = item % QUADS;
        if (4 * quad >= width)
            continue;
        float pixels[4 * (2 * REACH + 1)];
#pragma unroll
        for (int i = 0; i <= 2 * REACH; i++) {
            const float4 four = memory.columns[y][PXF_SIFT_TILE_MARGIN / 4 - REACH + quad + i];
            pixels[4 * i] = four.x;
            pixels[4 * i + 1] = four.y;
            pixels[4 * i + 2] = four.z;
            pixels[4 * i + 3] = four.w;
        }
        const float *first = pixels + 4 * REACH;
        out[y * (octave.pitch / 4) + quad] = {
            blur_at<RADIUS>(first, weights), blur_at<RADIUS>(first + 1, weights),
            blur_at<RADIUS>(first + 2, weights), blur_at<RADIUS>(first + 3, weights)};
    }
}

/* A block blurs one tile. A thread blurs one column downwards, from its registers into shared
 * memory, and then four pixels at a time across. */
PXF_KERNEL(sift_blur, pxf_job_args, PXF_SIFT_THREADS) {
    __shared__ blur_memory memory;
    const layer_share own = find_layer(args);
    const int32_t across = PXF_DIV_UP(own.octave.width, PXF_SIFT_TILE_WIDTH);
    const int32_t top = own.part / across * PXF_SIFT_TILE_HEIGHT;
    const int32_t left = own.part % across * PXF_SIFT_TILE_WIDTH;
    if (threadIdx.x < PXF_COUNT_OF(memory.rows))
        memory.rows[threadIdx.x] =
            own.octave.pitch *
            pxf_sift_reflect(top + (int32_t)threadIdx.x - PXF_SIFT_TILE_RADIUS, own.octave.height);
    __syncthreads();
    /* The default arguments give radii of 5, 6, 8, 10 and 13. */
    const int32_t radius = own.job.blurs[own.layer].radius;
    if (radius <= 6)
        blur_tile<6>(own, memory, top, left);
    else if (radius <= 10)
        blur_tile<10>(own, memory, top, left);
    else
        blur_tile<PXF_SIFT_TILE_RADIUS>(own, memory, top, left);
}

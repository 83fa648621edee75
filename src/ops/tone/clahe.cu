#include "ops/convert/words.cuh"
#include "ops/tone/clahe.h"

enum {
    WARPS = PXF_CLAHE_THREADS / PXF_WARP,
    ROWS_A_WARP = PXF_CLAHE_SIDE / WARPS,
    ROWS_AT_ONCE = 4,
    VECTOR = sizeof(uint4),
};

PXF_DEVICE bool has_aligned_rows(const pxf_image &image, int32_t x, uint32_t unit) {
    return image.stride_x == 1 && ((uintptr_t)(image.data + x) | (uintptr_t)image.stride_y |
                                   (image.shape.channels > 1 ? (uintptr_t)image.stride_c : 0)) %
                                          unit ==
                                      0;
}

PXF_DEVICE void count_tile(const pxf_image &image, int32_t channel, pxf_rect tile,
                           uint32_t *counts) {
    const int32_t inside = max(min(tile.width, image.shape.width - tile.left), 0);
    const int32_t vectors = has_aligned_rows(image, tile.left, VECTOR) ? inside / VECTOR : 0;
#pragma unroll 1
    for (int32_t i = (int32_t)threadIdx.x; i < vectors * tile.height; i += PXF_CLAHE_THREADS) {
        const uint8_t *row = pxf_clahe_row(&image, tile.top + i / vectors, channel);
        const uint4 loaded = __ldg((const uint4 *)(row + tile.left) + i % vectors);
        const uint32_t words[] = {loaded.x, loaded.y, loaded.z, loaded.w};
#pragma unroll
        for (int32_t byte = 0; byte < VECTOR; byte++)
            atomicAdd(&counts[pxf_word_byte(words[byte / 4], byte % 4)], 1U);
    }
    const int32_t first = vectors * VECTOR + (int32_t)threadIdx.x % PXF_WARP;
#pragma unroll 1
    for (int32_t y = (int32_t)threadIdx.x / PXF_WARP; first < tile.width && y < tile.height;
         y += WARPS) {
        const uint8_t *row = pxf_clahe_row(&image, tile.top + y, channel);
#pragma unroll 1
        for (int32_t x = first; x < tile.width; x += PXF_WARP)
            atomicAdd(&counts[*pxf_clahe_element(&image, row, tile.left + x)], 1U);
    }
}

/* A block counts one channel of one tile, and then each thread makes a level of its curve. */
PXF_KERNEL(clahe_curves, pxf_task_args, PXF_CLAHE_THREADS) {
    __shared__ uint32_t counts[PXF_TABLE_LEVELS], partials[WARPS];
    const pxf_place place = pxf_find_place(args.grid);
    const pxf_task *task = &args.tasks[place.sample];
    const pxf_clahe own = *pxf_clahe_of(task);
    const pxf_image image = task->in;
    const int32_t channel = (int32_t)place.part % image.shape.channels;
    const int32_t tile = (int32_t)place.part / image.shape.channels;
    const int32_t row = tile / own.tiles[PXF_X], column = tile % own.tiles[PXF_X];
    const uint32_t level = threadIdx.x;
    counts[level] = 0;
    __syncthreads();
    count_tile(image, channel,
               {row * own.size[PXF_Y], column * own.size[PXF_X], own.size[PXF_Y], own.size[PXF_X]},
               counts);
    __syncthreads();
    const uint32_t cut = counts[level] - min(counts[level], own.limit);
    const uint32_t excess = pxf_block_sum<PXF_CLAHE_THREADS>(cut, partials).total;
    const uint32_t count = pxf_clahe_count(&own, PXF_TABLE_LEVELS, level, counts[level], excess);
    pxf_clahe_publish(task, channel, row, column, (int32_t)level,
                      pxf_block_sum<PXF_CLAHE_THREADS>(count, partials).before + count);
}

/* Four columns of one channel, down some rows. Words are read a few rows ahead. */
PXF_DEVICE void blend_words(const pxf_task *task, const pxf_clahe &own, int32_t channel,
                            int32_t top, int32_t bottom, int32_t left) {
    const uint8_t *from = pxf_element_at(&task->in, 0, left, channel);
    uint8_t *to = pxf_element_at(&task->out, 0, left, channel);
    const int64_t from_step = task->in.stride_y, to_step = task->out.stride_y;
    const uint32_t *patches = (const uint32_t *)task->work;
    pxf_clahe_place columns[PXF_QUAD];
#pragma unroll
    for (int32_t i = 0; i < PXF_QUAD; i++)
        columns[i] = pxf_clahe_place_of(&own, PXF_X, left + i);
#pragma unroll 1
    for (int32_t first = top; first < bottom; first += ROWS_AT_ONCE) {
        uint32_t words[ROWS_AT_ONCE];
#pragma unroll
        for (int32_t j = 0; j < ROWS_AT_ONCE; j++)
            words[j] = __ldg((const uint32_t *)(from + min(first + j, bottom - 1) * from_step));
#pragma unroll
        for (int32_t j = 0; j < ROWS_AT_ONCE; j++) {
            const int32_t y = min(first + j, bottom - 1);
            const pxf_clahe_place row = pxf_clahe_place_of(&own, PXF_Y, y);
            pxf_quad levels;
#pragma unroll
            for (int32_t i = 0; i < PXF_QUAD; i++) {
                const int32_t patch = pxf_clahe_patch(&own, channel, row.patch, columns[i].patch);
                levels.at[i] = pxf_clahe_blend(__ldg(&patches[patch + pxf_word_byte(words[j], i)]),
                                               row.share, columns[i].share);
            }
            pxf_store_quad(to + y * to_step, 0, 1, levels);
        }
    }
}

PXF_DEVICE void blend_column(const pxf_task *task, const pxf_clahe &own, int32_t channel,
                             int32_t top, int32_t bottom, int32_t x) {
    const pxf_clahe_place column = pxf_clahe_place_of(&own, PXF_X, x);
    const pxf_image in = task->in, out = task->out;
    const uint32_t *patches = (const uint32_t *)task->work;
#pragma unroll ROWS_AT_ONCE
    for (int32_t y = top; y < bottom; y++) {
        const pxf_clahe_place row = pxf_clahe_place_of(&own, PXF_Y, y);
        const int32_t patch = pxf_clahe_patch(&own, channel, row.patch, column.patch);
        const uint32_t corners = __ldg(&patches[patch + __ldg(pxf_element_at(&in, y, x, channel))]);
        *pxf_element_at(&out, y, x, channel) =
            (uint8_t)pxf_clahe_blend(corners, row.share, column.share);
    }
}

/* A block blends a square, a warp some rows of that, and a thread four columns of those. */
PXF_KERNEL(clahe_blend, pxf_task_args, PXF_CLAHE_THREADS) {
    const pxf_place place = pxf_find_place(args.grid);
    const pxf_task *task = &args.tasks[place.sample];
    const pxf_clahe own = *pxf_clahe_of(task);
    const pxf_shape shape = task->in.shape;
    const int32_t across = PXF_DIV_UP(shape.width, PXF_CLAHE_SIDE);
    const int32_t lane = (int32_t)threadIdx.x % PXF_WARP, warp = (int32_t)threadIdx.x / PXF_WARP;
    const int32_t left = (int32_t)place.part % across * PXF_CLAHE_SIDE;
    const int32_t top = (int32_t)place.part / across * PXF_CLAHE_SIDE + warp * ROWS_A_WARP;
    const int32_t bottom = min(top + ROWS_A_WARP, shape.height);
    const int32_t right = min(left + PXF_CLAHE_SIDE, shape.width);
    const bool has_words = has_aligned_rows(task->in, 0, PXF_QUAD) &&
                           has_aligned_rows(task->out, 0, PXF_QUAD) && right % PXF_QUAD == 0;
    for (int32_t channel = 0; channel < shape.channels; channel++) {
        if (!has_words)
            for (int32_t x = left + lane; x < right; x += PXF_WARP)
                blend_column(task, own, channel, top, bottom, x);
        else if (left + PXF_QUAD * lane < right)
            blend_words(task, own, channel, top, bottom, left + PXF_QUAD * lane);
    }
}

#include "ops/neighborhood/difference.h"
#include "ops/neighborhood/tile.cuh"

enum {
    VECTOR = 16,
    WARPS = PXF_TILE_THREADS / PXF_WARP,
};

/* Two bytes at a time, each in 16 bits. `bias` makes bit 9 of a lane tell whether its difference is
 * over the limit, and leaves the difference in its low byte if the limit is -1. */
PXF_DEVICE uint32_t subtract_word(const pxf_difference &own, uint32_t a, uint32_t b) {
    const uint32_t lanes = 0x00010001, bytes = 0xff * lanes;
    const uint32_t bias = (511 - (own.thresholds ? own.limit : -1)) * lanes;
    const uint32_t even = (a & bytes) + bias - (b & bytes);
    const uint32_t odd = (a >> 8 & bytes) + bias - (b >> 8 & bytes);
    const uint32_t over = ((even >> 9 & lanes) | (odd >> 1 & lanes << 8)) * 0xff;
    if (own.thresholds)
        return (own.above * 0x01010101U & over) | (own.below * 0x01010101U & ~over);
    return __byte_perm(even, odd, 0x6240) & over;
}

PXF_DEVICE uintptr_t alignment_of(const pxf_image &image) {
    return (uintptr_t)image.data | (uintptr_t)image.stride_y;
}

/* A warp takes every fourth row of its block's tile. A thread makes 16 aligned bytes of each, or
 * else single elements. */
PXF_KERNEL(filtered_difference, pxf_tile_args, PXF_TILE_THREADS) {
    const pxf_tile tile = pxf_find_tile(args, PXF_DIFFERENCE_ROWS, PXF_DIFFERENCE_LENGTH);
    const pxf_difference own = *PXF_PARAMS_OF(tile.task, const pxf_difference);
    const pxf_layer &layer = tile.layer;
    const pxf_image other = pxf_other_layer(tile.task, &layer);
    const int32_t lane = threadIdx.x % PXF_WARP, top = tile.top + threadIdx.x / PXF_WARP;
    const int32_t bottom = tile.top + tile.rows, at = tile.first + lane * VECTOR;
    const bool in_vectors =
        pxf_all_dense_bytes(&layer, &other) &&
        (alignment_of(layer.in) | alignment_of(other) | alignment_of(layer.out)) % VECTOR == 0;
    const int32_t rest = in_vectors ? tile.end & -VECTOR : tile.first;
#pragma unroll 2
    for (int32_t y = top; at < rest && y < bottom; y += WARPS) {
        const uint4 a = __ldg((const uint4 *)(pxf_element_at(&layer.in, y, 0, 0) + at));
        const uint4 b = __ldg((const uint4 *)(pxf_element_at(&other, y, 0, 0) + at));
        *(uint4 *)(pxf_element_at(&layer.out, y, 0, 0) + at) =
            make_uint4(subtract_word(own, a.x, b.x), subtract_word(own, a.y, b.y),
                       subtract_word(own, a.z, b.z), subtract_word(own, a.w, b.w));
    }
#pragma unroll 1
    for (int32_t element = rest + lane; element < tile.end; element += PXF_WARP) {
        const int32_t x = element / other.shape.channels;
#pragma unroll 1
        for (int32_t y = top; y < bottom; y += WARPS)
            pxf_store_difference(&own, &layer, &other, y, x, element - x * other.shape.channels);
    }
}

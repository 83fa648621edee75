/* Pillow's bilinear warps of packed RGB, with the bits of bytes.h, in a kernel lean enough that its
 * doubles set the pace. */
#include "ops/geometry/spans.cuh"
#include "ops/warp/bytes.h"

enum {
    TILE = PXF_BILINEAR_TILE,
    PATCH_WIDTH = 16, /* a warp reads for a patch, which touches few cache lines at any angle */
    ROWS = PXF_BILINEAR_THREADS / PATCH_WIDTH,
};

/* PXF_LINEAR for two bytes of `words`. Adding doubles is four times as fast as making them. */
PXF_DEVICE double between_levels(const uint32_t *words, int first, double t) {
    const double unit = 0x1p52; /* from here on, a double's low bits count whole numbers */
    double biased[2];
#pragma unroll
    for (int i = 0, byte = first; i < 2; i++, byte += 3) {
        uint64_t bits = 0;
        memcpy(&bits, &unit, sizeof bits);
        bits |= __byte_perm(words[byte / 4], 0, 0x4440 + byte % 4);
        memcpy(&biased[i], &bits, sizeof bits);
    }
    return (biased[0] - unit) + (biased[1] - biased[0]) * t;
}

PXF_DEVICE uint32_t pixel_at(const pxf_image *in, pxf_warp_point point, uint32_t fill) {
    const double y = point.y - 0.5, x = point.x - 0.5;
    if (!((y >= 0) & (y < in->shape.height - 1) & (x >= 0) & (x < in->shape.width - 1)))
        return pxf_is_near(point, in->shape, 0) ? pxf_filter_bytes(in, point, 2) : fill;
    const int32_t top = (int32_t)y, left = (int32_t)x, skipped = (uintptr_t)in->data % 4;
    pxf_span<6> spans[2];
    uint32_t words[2][2], levels[3];
#pragma unroll
    for (int i = 0; i < 2; i++)
        spans[i].load((const uint32_t *)(in->data - skipped),
                      skipped + (top + i) * (int32_t)in->stride_y + 3 * left);
    spans[0].align(words[0]);
    spans[1].align(words[1]);
#pragma unroll
    for (int c = 0; c < 3; c++) {
        const double rows[] = {between_levels(words[0], c, x - left),
                               between_levels(words[1], c, x - left)};
        levels[c] = (uint32_t)PXF_LINEAR(rows, y - top);
    }
    return levels[0] + (levels[1] << 8) + (levels[2] << 16);
}

/* A block makes one square tile, and a thread one pixel at a time, down a few of its columns. */
PXF_KERNEL(warp_bilinear_rgb, pxf_task_args, PXF_BILINEAR_THREADS) {
    const pxf_place place = pxf_find_place(args.grid);
    const pxf_task *task = &args.tasks[place.sample];
    const pxf_warp warp = *pxf_warp_of(task);
    const pxf_image in = pxf_as_packed_rgb(&task->in), out = pxf_as_packed_rgb(&task->out);
    const uint32_t across = PXF_DIV_UP((uint32_t)out.shape.width, TILE);
    const int32_t top = place.part / across * TILE, left = place.part % across * TILE;
    const int32_t bottom = min(top + TILE, out.shape.height), own_row = threadIdx.x / PATCH_WIDTH;
    const bool is_packed = pxf_takes_words<3>(&out);
#pragma unroll 1
    for (int32_t first = left; first < min(left + TILE, out.shape.width); first += PATCH_WIDTH) {
        const int32_t x = first + threadIdx.x % PATCH_WIDTH;
        uint8_t *to = pxf_element_at(&out, top + own_row, x, 0);
#pragma unroll 1
        for (int32_t row = top; row < bottom; row += ROWS, to += ROWS * out.stride_y) {
            const uint32_t pixel =
                pixel_at(&in, pxf_warp_project(&warp, row + own_row, x), warp.fill_bytes);
            const int32_t remaining = row + own_row < bottom ? out.shape.width - x : 0;
            if (is_packed)
                pxf_store_pixels<3, 1, PATCH_WIDTH>(to, remaining, &pixel);
            else if (remaining > 0)
                for (int c = 0; c < 3; c++)
                    to[c] = (uint8_t)(pixel >> 8 * c);
        }
    }
}

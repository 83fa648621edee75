/* Separable sums over small squares. A thread weighs each row's taps, and adds that to the sums of
 * all the windows that hold the row. */
#include "ops/neighborhood/separable.h"
#include "ops/neighborhood/square.cuh"

template <int RADIUS, bool BYTES> struct separable_filter;

template <int RADIUS> struct separable_filter<RADIUS, false> {
    static constexpr int SIZE = 2 * RADIUS + 1, ROWS_A_TURN = 2;
    float across[SIZE], down[SIZE];
    float sums[SIZE] = {}; /* sum k has had k + 1 rows */

    __device__ explicit separable_filter(const pxf_tile &tile) {
#pragma unroll
        for (int k = 0; k < SIZE; k++) {
            across[k] = __ldg((const float *)tile.task->data + k);
            down[k] = __ldg((const float *)tile.task->data + SIZE + k);
        }
    }

    __device__ void add(const uint32_t (&taps)[SIZE]) {
        float row = 0;
#pragma unroll
        for (int k = 0; k < SIZE; k++)
            row = fmaf(across[k], pxf_bits_float(taps[k]), row);
#pragma unroll
        for (int k = SIZE - 1; k >= 0; k--)
            sums[k] = fmaf(down[k], row, k ? sums[k - 1] : 0);
    }

    __device__ uint32_t result() const {
        return pxf_float_bits(sums[SIZE - 1]);
    }
};

/* Integer weights, so far `away` from the pixel. They are 0 outside the window. */
PXF_DEVICE uint32_t weight_across(const pxf_tile &tile, int32_t away) {
    const uint32_t x = tile.window->left + away;
    return x < (uint32_t)tile.window->width ? __ldg((const uint32_t *)tile.task->data + x) : 0;
}

PXF_DEVICE uint32_t weight_down(const pxf_tile &tile, int32_t away) {
    const uint32_t y = tile.window->top + away;
    const uint32_t *weights = (const uint32_t *)tile.task->data + tile.window->width;
    return y < (uint32_t)tile.window->height ? __ldg(weights + y) : 0;
}

/* Across, the taps on either side go in pairs. Down, the weights carry the factor, and are scaled
 * so that a result is the top byte of its sum. */
template <int RADIUS> struct separable_filter<RADIUS, true> {
    static constexpr int SIZE = 2 * RADIUS + 1, ROWS_A_TURN = 2;
    uint32_t pairs[RADIUS], middle, down[SIZE], start;
    uint32_t sums[SIZE][4] = {};

    __device__ explicit separable_filter(const pxf_tile &tile) {
        const pxf_separable *own = PXF_PARAMS_OF(tile.task, const pxf_separable);
        const uint32_t factor = own->factor << (PXF_BYTE_SUM_SHIFT - own->shift);
        start = own->addend * own->factor << (PXF_BYTE_SUM_SHIFT - own->shift);
        middle = weight_across(tile, 0);
#pragma unroll
        for (int k = 0; k < RADIUS; k++)
            pairs[k] = weight_across(tile, k - RADIUS) | weight_across(tile, RADIUS - k) << 16;
#pragma unroll
        for (int k = 0; k < SIZE; k++)
            down[k] = weight_down(tile, k - RADIUS) * factor;
    }

    __device__ void add(const uint32_t (&taps)[SIZE]) {
        uint32_t row[4];
#pragma unroll
        for (int i = 0; i < 4; i++)
            row[i] = pxf_add_two_bytes(0, middle << 16 * (i % 2), taps[RADIUS], i / 2);
#pragma unroll
        for (int k = 0; k < RADIUS; k++)
            pxf_add_two_words(row, pairs[k], taps[k], taps[SIZE - 1 - k]);
#pragma unroll
        for (int k = SIZE - 1; k >= 0; k--)
#pragma unroll
            for (int i = 0; i < 4; i++)
                sums[k][i] = down[k] * row[i] + (k ? sums[k - 1][i] : start);
    }

    __device__ uint32_t result() const {
        return pxf_gather_bytes(sums[SIZE - 1], PXF_BYTE_SUM_SHIFT / 8);
    }
};

/* uint16 comes and goes as floats. As on the CPU, a sum is kept as those of the rows' high halves
 * and of their low ones. A mean's fits in a word. */
template <int RADIUS, bool> struct level_filter {
    static constexpr int SIZE = 2 * RADIUS + 1, ROWS_A_TURN = 2;
    uint32_t across[SIZE], down[SIZE], start = 0;
    uint32_t highs[SIZE] = {}, lows[SIZE] = {};
    pxf_separable own;

    __device__ explicit level_filter(const pxf_tile &tile)
        : own(*PXF_PARAMS_OF(tile.task, const pxf_separable)) {
#pragma unroll
        for (int k = 0; k < SIZE; k++) {
            across[k] = weight_across(tile, k - RADIUS);
            down[k] = weight_down(tile, k - RADIUS);
            start -= across[k] * pxf_float_bits(PXF_ROUNDER);
        }
    }

    __device__ void add(const uint32_t (&taps)[SIZE]) {
        uint32_t row = start;
#pragma unroll
        for (int k = 0; k < SIZE; k++)
            row += across[k] * pxf_float_bits(pxf_bits_float(taps[k]) + PXF_ROUNDER);
#pragma unroll
        for (int k = SIZE - 1; k >= 0; k--) {
            highs[k] = down[k] * (row >> 16) + (k ? highs[k - 1] : 0);
            lows[k] = down[k] * (row & 0xffff) + (k ? lows[k - 1] : 0);
        }
    }

    __device__ uint32_t result() const {
        const uint32_t high = highs[SIZE - 1], low = lows[SIZE - 1];
        return pxf_float_bits(own.is_flat ? (float)((high << 16) + low) * own.scale
                                          : (float)((high + (low >> 16) + (1 << 15)) >> 16));
    }
};

PXF_SQUARE_KERNEL(separable_levels, level_filter, false, 3, 2, 1)
PXF_SQUARE_KERNEL(separable_small_bytes, separable_filter, true, 3, 2, 1)
PXF_SQUARE_KERNEL(separable_large_bytes, separable_filter, true, 7, 5)
PXF_SQUARE_KERNEL(separable_floats, separable_filter, false, 5, 4, 3, 2, 1)

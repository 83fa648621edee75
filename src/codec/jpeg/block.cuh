/* From a block's coefficients to its samples, where each thread has a block of its own. */
#ifndef PXF_CODEC_JPEG_BLOCK_CUH
#define PXF_CODEC_JPEG_BLOCK_CUH

#include "codec/jpeg/arithmetic.h"
#include "codec/jpeg/gpu_job.h"
#include "device/cuda/kernel.cuh"

enum {
    /* libjpeg-turbo's SIMD transform does some sums in 16 bits. None of them wraps while all inputs
     * of both passes are below 2^14. The first pass stretches a vector by at most 11.32, so that
     * holds for coefficients up to this Euclidean length. Real samples give at most 1,024, plus
     * quantisation error. */
    MAX_BLOCK_LENGTH = 1440,
    MAX_QUANTIZER = 2047, /* any larger one is over that limit as well */
};

static __device__ constexpr uint8_t ROW_MAJOR_OF_ZIGZAG[PXF_JPEG_COEFFICIENTS] = {
    0,  1,  8,  16, 9,  2,  3,  10, 17, 24, 32, 25, 18, 11, 4,  5,  12, 19, 26, 33, 40, 48,
    41, 34, 27, 20, 13, 6,  7,  14, 21, 28, 35, 42, 49, 56, 57, 50, 43, 36, 29, 22, 15, 23,
    30, 37, 44, 51, 58, 59, 52, 45, 38, 31, 39, 46, 53, 60, 61, 54, 47, 55, 62, 63,
};

/* Two coefficients to a word, and each thread's words in its own bank. */
typedef int16_t block_coefficients[PXF_JPEG_COEFFICIENTS / 2][PXF_JPEG_BLOCK_THREADS][2];

/* All threads clear them together. */
PXF_DEVICE void clear_coefficients(block_coefficients &coefficients) {
#pragma unroll
    for (uint32_t i = 0; i < sizeof coefficients / sizeof(uint4); i += PXF_JPEG_BLOCK_THREADS)
        ((uint4 *)coefficients)[i + threadIdx.x] = make_uint4(0, 0, 0, 0);
}

PXF_DEVICE uint32_t read_quantizer(const uint8_t *file, const pxf_jpeg_plane &plane,
                                   uint32_t index) {
    const uint8_t *bytes = file + plane.quantizers + index * plane.quantizer_bytes;
    const uint32_t quantizer = plane.quantizer_bytes == 1 ? bytes[0] : bytes[0] << 8 | bytes[1];
    return PXF_MIN(quantizer, (uint32_t)MAX_QUANTIZER);
}

/* `energy` is the sum of the squares of a block's dequantised coefficients. */
PXF_DEVICE uint32_t overflow_fault(int64_t energy) {
    return energy > MAX_BLOCK_LENGTH * MAX_BLOCK_LENGTH ? PXF_JPEG_OVERFLOW : 0;
}

/* Where a block of the plane is in a scan whose MCUs have `h` by `v` of them. */
struct block_place {
    uint32_t mcu, in_mcu;
};

PXF_DEVICE block_place place_in_scan(uint32_t y, uint32_t x, uint32_t h, uint32_t v,
                                     uint32_t mcus_wide, uint32_t first_in_mcu) {
    return {y / v * mcus_wide + x / h, first_in_mcu + y % v * h + x % h};
}

/* Transforms dequantised values, in row-major order, into the block at that place in plane.blocks.
 */
PXF_DEVICE void write_samples(int32_t (&values)[PXF_JPEG_COEFFICIENTS], const pxf_jpeg_plane &plane,
                              uint32_t block_row, uint32_t block_column) {
    const uint32_t pitch = plane.blocks.width * PXF_JPEG_BLOCK_SIDE;
    uint8_t *out = plane.samples + (block_row * pitch + block_column) * PXF_JPEG_BLOCK_SIDE;
#pragma unroll
    for (int x = 0; x < PXF_JPEG_BLOCK_SIDE; x++)
        pxf_inverse_dct(values + x, PXF_JPEG_BLOCK_SIDE, PXF_INVERSE_COLUMN_SHIFT, 0);
#pragma unroll
    for (int y = 0; y < PXF_JPEG_BLOCK_SIDE; y++, out += pitch) {
        int32_t *row = values + y * PXF_JPEG_BLOCK_SIDE;
        pxf_inverse_dct(row, 1, PXF_INVERSE_ROW_SHIFT, 128);
        *(uint2 *)out = make_uint2(pxf_pack_bytes(row[0], row[1], row[2], row[3]),
                                   pxf_pack_bytes(row[4], row[5], row[6], row[7]));
    }
}

#endif

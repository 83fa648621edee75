/* From an image's pixels to the samples of a run's blocks. A strip is a block's row of pixels. */
#ifndef PXF_CODEC_JPEG_GPU_ENCODE_SAMPLES_CUH
#define PXF_CODEC_JPEG_GPU_ENCODE_SAMPLES_CUH

#include "codec/jpeg/encode_arithmetic.h"
#include "codec/jpeg/gpu_encode_job.h"
#include "device/cuda/kernel.cuh"

enum {
    PXF_STRIP = PXF_JPEG_BLOCK_SIDE,
    PXF_WORD_PIXELS = sizeof(uint32_t), /* of one channel */
    PXF_STRIP_WORDS = PXF_STRIP / PXF_WORD_PIXELS,
};

struct pxf_mcu_corner {
    int32_t top, left;
};

/* An MCU outside the scan stands at its nearer end. */
PXF_DEVICE pxf_mcu_corner pxf_corner_of(const pxf_jpeg_encode_job &job, int32_t mcu) {
    const uint32_t inside = pxf_clamp(mcu, 0, job.mcus - 1), wide = job.mcus_wide;
    return {(int32_t)(inside / wide) * pxf_jpeg_mcu_height(job.sampling),
            (int32_t)(inside % wide) * pxf_jpeg_mcu_width(job.sampling)};
}

/* Luma is in a word's third byte. Chroma is taken from 255, because 16 bits hold a weight of
 * -32,768 but not one of 32,768. */
struct pxf_ycbcr {
    uint32_t luma, inverse_cb, inverse_cr;
};

/* The word's highest byte does not count. */
PXF_DEVICE pxf_ycbcr pxf_ycbcr_of_word(uint32_t rgb) {
#ifdef __CUDA_ARCH__
    const auto chroma = [=](short red, short green, short blue) {
        uint32_t sum = (PXF_DCT_LEVEL << 16) - 32768;
        asm("dp2a.lo.s32.u32 %0, %1, %2, %0;"
            : "+r"(sum)
            : "r"((uint16_t)red | (uint32_t)green << 16), "r"(rgb));
        asm("dp2a.hi.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"((int32_t)(uint16_t)blue), "r"(rgb));
        return sum >> 16;
    };
    return {__dp2a_hi(7471U, rgb, __dp2a_lo(19595U | 38470U << 16, rgb, 32768U)),
            chroma(11059, 21709, -32768), chroma(-32768, 27439, 5329)};
#else
    const uint8_t red = (uint8_t)rgb, green = (uint8_t)(rgb >> 8), blue = (uint8_t)(rgb >> 16);
    return {(uint32_t)pxf_luma(red, green, blue) << 16,
            UINT8_MAX - (uint32_t)pxf_cb_of(red, green, blue),
            UINT8_MAX - (uint32_t)pxf_cr_of(red, green, blue)};
#endif
}

/* Byte BYTE of each of four words. */
template <uint32_t BYTE> PXF_DEVICE uint32_t pxf_gather_bytes(const uint32_t *words) {
    constexpr uint32_t OF_EACH = 0x40 + 0x11 * BYTE, LOW_HALVES = 0x5410;
    return __byte_perm(__byte_perm(words[0], words[1], OF_EACH),
                       __byte_perm(words[2], words[3], OF_EACH), LOW_HALVES);
}

/* Whether a strip is packed RGB that can be read in words. Misaligned ones reach into the next
 * pixel. */
PXF_DEVICE bool pxf_lies_in_words(const pxf_image &image, int32_t left) {
    const bool is_misaligned = ((uintptr_t)image.data | image.stride_y) % sizeof(uint32_t);
    return image.stride_x == 3 && image.stride_c == 1 &&
           left + PXF_STRIP + is_misaligned <= image.shape.width;
}

/* These give a word for each pixel. */
PXF_DEVICE void pxf_load_words(const uint8_t *first, uint32_t *pixels) {
    constexpr int WORDS = 3 * PXF_STRIP_WORDS;
    const uint32_t misaligned = (uintptr_t)first % sizeof(uint32_t);
    const uint32_t *words = (const uint32_t *)(first - misaligned);
    uint32_t bytes[WORDS], low = __ldg(words);
#pragma unroll
    for (int i = 0; i < WORDS; i++) {
        const uint32_t high = i + 1 < WORDS || misaligned ? __ldg(words + i + 1) : 0;
        bytes[i] = __funnelshift_r(low, high, CHAR_BIT * misaligned);
        low = high;
    }
#pragma unroll
    for (int i = 0; i < PXF_STRIP; i++) {
        const int word = 3 * i / PXF_WORD_PIXELS, byte = 3 * i % PXF_WORD_PIXELS;
        pixels[i] = __funnelshift_r(bytes[word], bytes[min(word + 1, WORDS - 1)], CHAR_BIT * byte);
    }
}

/* The last of the `remaining` pixels repeats. */
template <int CHANNELS>
PXF_DEVICE void pxf_load_bytes(const pxf_image &image, const uint8_t *pixel, int32_t remaining,
                               uint32_t *pixels) {
#pragma unroll
    for (int32_t i = 0; i < PXF_STRIP; i++) {
        pixels[i] = 0;
#pragma unroll
        for (int channel = 0; channel < CHANNELS; channel++)
            pixels[i] += (uint32_t)__ldg(pixel + channel * image.stride_c) << CHAR_BIT * channel;
        if (i + 1 < remaining)
            pixel += image.stride_x;
    }
}

/* Each of `inverse_sums` is of the WIDE by HIGH pixels that share a sample. */
template <int WIDE, int HIGH>
PXF_DEVICE void pxf_store_chroma(const uint32_t *inverse_sums, uint32_t *words) {
    uint32_t means[PXF_STRIP / WIDE];
#pragma unroll
    for (int32_t i = 0; i < PXF_STRIP / WIDE; i++) {
        const int32_t sum = WIDE * HIGH * UINT8_MAX - (int32_t)inverse_sums[i];
        means[i] = HIGH == 2 ? pxf_quad_mean(sum, i) : WIDE == 2 ? pxf_pair_mean(sum, i) : sum;
    }
#pragma unroll
    for (ptrdiff_t i = 0; i < PXF_STRIP_WORDS / WIDE; i++)
        words[i] = pxf_gather_bytes<0>(means + i * PXF_WORD_PIXELS);
}

/* All threads call it. Each keeps to one column of strips, and takes those that share a row of
 * chroma at a time. An MCU has WIDE by HIGH blocks of luma, and a Block has rows of `samples`. */
template <int CHANNELS, int WIDE, int HIGH, typename Block>
PXF_DEVICE void pxf_fill_samples(const pxf_jpeg_encode_job &job, int32_t first_mcu, Block *blocks) {
    constexpr uint32_t SIDE = PXF_JPEG_BLOCK_SIDE, LUMAS = WIDE * HIGH,
                       BLOCKS = LUMAS + CHANNELS - 1,
                       COLUMNS = PXF_JPEG_RUN_THREADS / BLOCKS * WIDE;
    static_assert(PXF_JPEG_RUN_THREADS % COLUMNS == 0);
    const uint32_t x = threadIdx.x % WIDE, mcu = threadIdx.x % COLUMNS / WIDE;
    const pxf_mcu_corner corner = pxf_corner_of(job, first_mcu + (int32_t)mcu);
    const pxf_image &image = job.image;
    const int32_t left = corner.left + (int32_t)x * PXF_STRIP, height = image.shape.height;
    const uint8_t *column = image.data + min(left, image.shape.width - 1) * image.stride_x;
    const bool lies_in_words = CHANNELS == 3 && pxf_lies_in_words(image, left);
    blocks += (size_t)(mcu * BLOCKS);
#pragma unroll 1
    for (uint32_t y = threadIdx.x / COLUMNS; y < SIDE; y += PXF_JPEG_RUN_THREADS / COLUMNS) {
        const int32_t top = corner.top + (int32_t)y * HIGH;
        const int32_t shown = HIGH == 2 ? 2 * pxf_chroma_row(top / 2, height) : top;
        uint32_t pixels[HIGH][PXF_STRIP], lumas[HIGH][PXF_STRIP_WORDS];
        const auto strip = [&](int32_t i) {
            return column + (uint32_t)min(shown + i, height - 1) * image.stride_y;
        };
        if (lies_in_words) {
#pragma unroll
            for (int32_t i = 0; i < HIGH; i++)
                pxf_load_words(strip(i), pixels[i]);
        } else {
#pragma unroll
            for (int32_t i = 0; i < HIGH; i++)
                pxf_load_bytes<CHANNELS>(image, strip(i), image.shape.width - left, pixels[i]);
        }
        uint32_t cb[PXF_STRIP / WIDE] = {0}, cr[PXF_STRIP / WIDE] = {0};
#pragma unroll
        for (int32_t i = 0; i < HIGH; i++) {
#pragma unroll
            for (int32_t j = 0; j < PXF_STRIP && CHANNELS > 1; j++) {
                const pxf_ycbcr own = pxf_ycbcr_of_word(pixels[i][j]);
                pixels[i][j] = own.luma;
                cb[j / WIDE] += own.inverse_cb;
                cr[j / WIDE] += own.inverse_cr;
            }
#pragma unroll
            for (ptrdiff_t j = 0; j < PXF_STRIP_WORDS; j++)
                lumas[i][j] =
                    pxf_gather_bytes < CHANNELS == 1 ? 0 : 2 > (pixels[i] + j * PXF_WORD_PIXELS);
        }
        auto *rows = blocks[y * HIGH / SIDE * WIDE + x].samples + y * HIGH % SIDE;
#pragma unroll
        for (uint32_t i = 0; i < HIGH; i++)
#pragma unroll
            for (uint32_t j = 0; j < PXF_STRIP_WORDS; j++)
                rows[i][j] = shown == top ? lumas[i][j] : lumas[HIGH - 1][j];
        if (CHANNELS > 1) {
            pxf_store_chroma<WIDE, HIGH>(cb, blocks[LUMAS].samples[y] + x);
            pxf_store_chroma<WIDE, HIGH>(cr, blocks[LUMAS + 1].samples[y] + x);
        }
    }
}

#endif

/* The blur on the CPU, a row at a time: it is blurred down into a line, whose ends are reflected,
 * and that is blurred across into the output. */
#include "base/simd.h"
#include "ops/filter/blur.h"
#include "ops/filter/rows.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

enum {
    VECTOR = 16,
    PIECE = 256,
    LINE_MARGIN = PXF_BLUR_SHORT_RADIUS * PXF_MAX_CHANNELS,
};

/* Weight k belongs to the lines before[k] and after[k]. */
typedef struct taps {
    const void *before[PXF_BLUR_SHORT_RADIUS + 2], *after[PXF_BLUR_SHORT_RADIUS + 2];
    const int16_t *weights;
    int32_t count;
} taps;

/* Going down, bytes `stride` apart become words. Going across, it is the reverse. */
PXF_SPECIALISED void blur_line(const taps *own, bool down, void *out, int64_t stride,
                               int32_t length) {
    const int shift = down ? PXF_BLUR_DOWN_SHIFT : PXF_BLUR_ACROSS_SHIFT;
    for (int32_t start = 0; start < length; start += PIECE) {
        const int32_t size = PXF_MIN(length - start, (int32_t)PIECE);
        int32_t sums[PIECE];
        for (int32_t i = 0; i < size; i++)
            sums[i] = 1 << (shift - 1);
        for (int32_t k = 0; k < own->count; k++) {
            const void *a = own->before[k], *b = own->after[k];
            for (int64_t i = 0, at = start; i < size; i++, at++)
                sums[i] += own->weights[k] *
                           (int16_t)(down ? ((const uint8_t *)a)[at * stride] +
                                                ((const uint8_t *)b)[at * stride]
                                          : ((const int16_t *)a)[at] + ((const int16_t *)b)[at]);
        }
        for (int32_t i = 0; i < size; i++)
            if (down)
                ((int16_t *)out)[start + i] = (int16_t)(sums[i] >> shift);
            else
                ((uint8_t *)out)[(start + i) * stride] = (uint8_t)(sums[i] >> shift);
    }
}

#ifdef __x86_64__
PXF_SPECIALISED PXF_TARGET_AVX2 __m256i load_words(const void *line, bool from_bytes, int32_t at) {
    return from_bytes ? _mm256_cvtepu8_epi16(
                            _mm_loadu_si128((const __m128i *)((const uint8_t *)line + at)))
                      : _mm256_loadu_si256((const __m256i *)((const int16_t *)line + at));
}

/* For a dense line of at least one vector. Its last vector may overlap the one before. */
PXF_SPECIALISED PXF_TARGET_AVX2 void blur_vectors(const taps *own, bool down, void *out,
                                                  int32_t length) {
    const int shift = down ? PXF_BLUR_DOWN_SHIFT : PXF_BLUR_ACROSS_SHIFT;
    for (int32_t x = 0; x < length; x += VECTOR) {
        const int32_t at = PXF_MIN(x, length - VECTOR);
        __m256i low = _mm256_set1_epi32(1 << (shift - 1)), high = low;
        for (int32_t k = 0; k < own->count; k += 2) {
            const __m256i weights = _mm256_broadcastd_epi32(_mm_loadu_si32(own->weights + k));
            __m256i pairs[2];
            for (int32_t i = 0; i < 2; i++)
                pairs[i] = _mm256_add_epi16(load_words(own->before[k + i], down, at),
                                            load_words(own->after[k + i], down, at));
            low = _mm256_add_epi32(
                low, _mm256_madd_epi16(_mm256_unpacklo_epi16(pairs[0], pairs[1]), weights));
            high = _mm256_add_epi32(
                high, _mm256_madd_epi16(_mm256_unpackhi_epi16(pairs[0], pairs[1]), weights));
        }
        const __m256i words =
            _mm256_packs_epi32(_mm256_srai_epi32(low, shift), _mm256_srai_epi32(high, shift));
        if (down)
            _mm256_storeu_si256((__m256i *)((int16_t *)out + at), words);
        else
            _mm_storeu_si128((__m128i *)((uint8_t *)out + at),
                             _mm_packus_epi16(_mm256_castsi256_si128(words),
                                              _mm256_extracti128_si256(words, 1)));
    }
}

static PXF_TARGET_AVX2 void blur_line_avx2(const taps *own, bool down, void *out, int32_t length) {
    if (down)
        blur_vectors(own, true, out, length);
    else
        blur_vectors(own, false, out, length);
}
#endif

PXF_SPECIALISED void blur_any_line(const taps *own, bool down, void *out, int64_t stride,
                                   int32_t length) {
#ifdef __x86_64__
    if (stride == 1 && length >= VECTOR && pxf_simd_tier() >= PXF_SIMD_AVX2) {
        blur_line_avx2(own, down, out, length);
        return;
    }
#endif
    if (stride == 1)
        blur_line(own, down, out, 1, length);
    else
        blur_line(own, down, out, stride, length);
}

/* Gives a line of `width` pixels, of `size` bytes each, `radius` more at each end. */
static void reflect_ends(void *line, int32_t width, int32_t radius, int64_t size) {
    uint8_t *pixels = line;
    for (int32_t k = 1; k <= radius; k++) {
        const int32_t ends[] = {-k, width - 1 + k};
        for (size_t i = 0; i < PXF_COUNT_OF(ends); i++)
            memcpy(pixels + ends[i] * size, pixels + pxf_blur_reflect(ends[i], width) * size,
                   (size_t)size);
    }
}

size_t pxf_blur_bytes_work_size(pxf_shape shape) {
    return (size_t)(shape.width * shape.channels + 2 * LINE_MARGIN) * sizeof(int16_t);
}

pxf_status pxf_blur_bytes_on_cpu(const pxf_task *task) {
    const pxf_blur *blur = PXF_PARAMS_OF(task, const pxf_blur);
    const pxf_shape shape = task->in.shape;
    const pxf_runs runs = pxf_runs_of(task);
    int16_t *line = (int16_t *)task->work + LINE_MARGIN;
    /* Vectors take two taps at a time, so there is one more, whose weight is zero. */
    taps down = {.weights = blur->weights[PXF_Y], .count = blur->radius[PXF_Y] + 1};
    taps across = {.weights = blur->weights[PXF_X], .count = blur->radius[PXF_X] + 1};
    for (int32_t k = 0; k <= across.count; k++) {
        const ptrdiff_t distance = (ptrdiff_t)PXF_MIN(k, blur->radius[PXF_X]) * runs.channels;
        across.before[k] = line - distance;
        across.after[k] = line + distance;
    }
    for (int32_t run = 0; run < runs.count; run++)
        for (int32_t y = 0; y < shape.height; y++) {
            for (int32_t k = 0; k <= down.count; k++) {
                down.before[k] =
                    pxf_element_at(&task->in, pxf_blur_reflect(y - k, shape.height), 0, run);
                down.after[k] =
                    pxf_element_at(&task->in, pxf_blur_reflect(y + k, shape.height), 0, run);
            }
            blur_any_line(&down, true, line, runs.in_stride, runs.length);
            reflect_ends(line, shape.width, blur->radius[PXF_X],
                         runs.channels * (int64_t)sizeof *line);
            blur_any_line(&across, false, pxf_element_at(&task->out, y, 0, run), runs.out_stride,
                          runs.length);
        }
    return PXF_OK;
}

/* The GPU keeps all the planes there. The CPU keeps one, a line with its ends, and a row of sums.
 */
size_t pxf_blur_floats_work_size(pxf_shape shape, const pxf_blur *blur) {
    return pxf_shape_bytes(shape, PXF_FLOAT32) +
           2 * (size_t)(shape.width + blur->radius[PXF_X]) * sizeof(float);
}

static void add_lines(float *restrict sums, const float *a, const float *b, float weight,
                      int32_t length) {
    for (int32_t x = 0; x < length; x++)
        sums[x] += weight * (a[x] + b[x]);
}

static void blur_plane(const pxf_task *task, int32_t channel) {
    const int32_t *radius = PXF_PARAMS_OF(task, const pxf_blur)->radius;
    const float *down = pxf_blur_float_weights(task, PXF_Y),
                *across = pxf_blur_float_weights(task, PXF_X);
    const pxf_image in = task->in, out = task->out;
    const int32_t height = in.shape.height, width = in.shape.width;
    float *sums = task->work, *line = sums + width + radius[PXF_X];
    float *plane = line + width + radius[PXF_X];
    for (int32_t y = 0; y < height; y++)
        for (int32_t x = 0; x < width; x++)
            plane[y * width + x] = pxf_load(&in, y, x, channel);
    for (int32_t y = 0; y < height; y++) {
        memset(sums, 0, (size_t)(plane - sums) * sizeof *sums);
        for (int32_t k = 0; k <= radius[PXF_Y]; k++)
            add_lines(line, plane + (ptrdiff_t)pxf_blur_reflect(y - k, height) * width,
                      plane + (ptrdiff_t)pxf_blur_reflect(y + k, height) * width, down[k], width);
        reflect_ends(line, width, radius[PXF_X], sizeof *line);
        for (int32_t k = 0; k <= radius[PXF_X]; k++)
            add_lines(sums, line - k, line + k, across[k], width);
        for (int32_t x = 0; x < width; x++)
            pxf_store(&out, y, x, channel, pxf_blur_rounded(out.dtype, sums[x]));
    }
}

pxf_status pxf_blur_floats_on_cpu(const pxf_task *task) {
    for (int32_t channel = 0; channel < task->in.shape.channels; channel++)
        blur_plane(task, channel);
    return PXF_OK;
}

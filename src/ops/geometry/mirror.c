#include "ops/geometry/mirror.h"

#include "base/simd.h"

#ifdef __x86_64__
#include "ops/convert/lanes_avx512.h"

/* Mirrors as many of each row's first pixels as whole vectors hold, and returns their number. A
 * pixel has 1, 2, 3 or 6 bytes. Each half of a vector gets the words that hold a whole number of
 * pixels, and bytes past the last of them are overwritten by the next vector. The CPU does not
 * foresee reading backwards, so this fetches the next row meanwhile. */
PXF_TARGET_AVX2 static int32_t mirror_halves(pxf_image in, pxf_image out) {
    const int32_t vector = sizeof(__m256i), size = (int32_t)in.stride_x;
    const int32_t words = size % 3 ? 4 : 3, half = 4 * words, bytes = in.shape.width * size;
    uint8_t order[sizeof(__m128i)] = {0};
    for (int32_t i = 0; i < half; i++)
        order[i] = (uint8_t)(half - (i / size + 1) * size + i % size);
    const __m256i shuffle = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)order));
    const __m256i spread = words == 4 ? _mm256_setr_epi32(4, 5, 6, 7, 0, 1, 2, 3)
                                      : _mm256_setr_epi32(5, 6, 7, 0, 2, 3, 4, 0);
    const __m256i join = _mm256_setr_epi32(0, 1, 2, 4, 5, 6, 0, 0);
    const int32_t end = bytes < vector ? 0 : PXF_ROUND_UP(bytes - vector + 1, 2 * half);
    for (int32_t y = 0; y < in.shape.height; y++) {
        const uint8_t *from = pxf_element_at(&in, y, 0, 0);
        uint8_t *to = pxf_element_at(&out, y, 0, 0);
        for (int32_t done = 0; done < end; done += 2 * half) {
            __builtin_prefetch(from + in.stride_y + done);
            __builtin_prefetch(to + done + PXF_FETCH_AHEAD, 1);
            const __m256i last = _mm256_loadu_si256((const void *)(from + bytes - vector - done));
            const __m256i made =
                _mm256_shuffle_epi8(_mm256_permutevar8x32_epi32(last, spread), shuffle);
            _mm256_storeu_si256((void *)(to + done),
                                words == 4 ? made : _mm256_permutevar8x32_epi32(made, join));
        }
    }
    return end / size;
}

/* Likewise, for pixels of whole words. */
PXF_TARGET_AVX2 static int32_t mirror_words(pxf_image in, pxf_image out) {
    const int32_t size = (int32_t)in.stride_x, bytes = in.shape.width * size;
    const int32_t vector = sizeof(__m256i), used = vector / size * size, words = size / 4;
    int32_t order[sizeof(__m256i) / 4] = {0};
    for (int32_t i = 0; i < used / 4; i++)
        order[i] = vector / 4 - (i / words + 1) * words + i % words;
    const __m256i shuffle = _mm256_loadu_si256((const __m256i *)order);
    const int32_t end = bytes < vector ? 0 : PXF_ROUND_UP(bytes - vector + 1, used);
    for (int32_t y = 0; y < in.shape.height; y++) {
        const uint8_t *from = pxf_element_at(&in, y, 0, 0);
        uint8_t *to = pxf_element_at(&out, y, 0, 0);
        for (int32_t done = 0; done < end; done += used) {
            __builtin_prefetch(from + in.stride_y + done);
            __builtin_prefetch(to + done + PXF_FETCH_AHEAD, 1);
            const __m256i last = _mm256_loadu_si256((const void *)(from + bytes - vector - done));
            _mm256_storeu_si256((void *)(to + done), _mm256_permutevar8x32_epi32(last, shuffle));
        }
    }
    return end / size;
}

/* How to make one vector of eight mirrored pixels, from two that start at words `low` and `high`.
 */
typedef struct recipe {
    __m256i from_low, from_high, takes_high;
    int32_t low, high;
} recipe;

PXF_LANE_FUNCTION recipe recipe_for(int32_t words, int32_t vector) {
    int32_t sources[PXF_LANE_PIXELS], low = INT32_MAX, last = 0;
    for (int32_t i = 0; i < PXF_LANE_PIXELS; i++) {
        const int32_t word = vector * PXF_LANE_PIXELS + i;
        sources[i] = (PXF_LANE_PIXELS - 1 - word / words) * words + word % words;
        low = PXF_MIN(low, sources[i]);
        last = PXF_MAX(last, sources[i]);
    }
    const int32_t high = last + 1 - PXF_LANE_PIXELS;
    const __m256i all = _mm256_loadu_si256((const void *)sources);
    return (recipe){_mm256_sub_epi32(all, _mm256_set1_epi32(low)),
                    _mm256_sub_epi32(all, _mm256_set1_epi32(high)),
                    _mm256_cmpgt_epi32(all, _mm256_set1_epi32(high - 1)), low, high};
}

PXF_LANE_FUNCTION __m256i follow(const recipe *own, const int32_t *pixels) {
    const __m256i low = _mm256_loadu_si256((const void *)(pixels + own->low)),
                  high = _mm256_loadu_si256((const void *)(pixels + own->high));
    return _mm256_blendv_epi8(_mm256_permutevar8x32_epi32(low, own->from_low),
                              _mm256_permutevar8x32_epi32(high, own->from_high), own->takes_high);
}

/* For pixels of whole words. Stores that go past the caches need not read what they replace. They
 * must be aligned, so the ends of a row go pixel by pixel. */
PXF_LANE_FUNCTION void stream_words(pxf_image in, pxf_image out, int32_t words) {
    const int64_t width = in.shape.width, size = words * (int64_t)sizeof(int32_t);
    recipe recipes[PXF_MAX_CHANNELS];
    for (int32_t k = 0; k < words; k++)
        recipes[k] = recipe_for(words, k);
    for (int32_t y = 0; y < in.shape.height; y++) {
        const uint8_t *from = pxf_element_at(&in, y, 0, 0);
        uint8_t *to = pxf_element_at(&out, y, 0, 0);
        for (int64_t x = 0; x < width;) {
            if (x + PXF_LANE_PIXELS > width || (uintptr_t)(to + x * size) % sizeof(__m256i)) {
                memcpy(to + x * size, from + (width - 1 - x) * size, (size_t)size);
                x++;
                continue;
            }
            const int32_t *last = (const void *)(from + (width - PXF_LANE_PIXELS - x) * size);
            for (int32_t k = 0; k < words; k++) {
                __builtin_prefetch((const __m256i *)(from + in.stride_y + x * size) + k);
                _mm256_stream_si256((__m256i *)(to + x * size) + k, follow(&recipes[k], last));
            }
            x += PXF_LANE_PIXELS;
        }
    }
    _mm_sfence();
}

/* Only an image too large to stay in the caches, of three or four floats a pixel. */
PXF_TARGET_AVX2 static bool try_streaming(pxf_image in, pxf_image out) {
    const int64_t size = in.stride_x, large = 16 << 20;
    if (size < 12 || size * in.shape.width * in.shape.height < large ||
        ((uintptr_t)out.data | (uintptr_t)out.stride_y) % (size == 12 ? 4 : 16))
        return false;
    size == 12 ? stream_words(in, out, 3) : stream_words(in, out, 4);
    return true;
}

/* Mirrors each row's first pixels of three or four bytes, and returns their number. */
PXF_TARGET_AVX512 static int32_t mirror_quarters(pxf_image in, pxf_image out) {
    const int32_t size = (int32_t)in.stride_x, width = in.shape.width;
    pxf_quarters quarters = pxf_quarters_for(size);
    quarters.spread =
        _mm512_shuffle_i32x4(quarters.spread, quarters.spread, _MM_SHUFFLE(0, 1, 2, 3));
    uint8_t order[sizeof(__m128i)] = {0};
    for (int32_t i = 0; i < 4 * size; i++)
        order[i] = (uint8_t)((3 - i / size) * size + i % size);
    const __m512i shuffle = _mm512_broadcast_i32x4(_mm_loadu_si128((const void *)order));
    const int32_t end = width / PXF_WIDE_PIXELS * PXF_WIDE_PIXELS;
    for (int32_t y = 0; y < in.shape.height; y++) {
        const uint8_t *from = pxf_element_at(&in, y, 0, 0);
        uint8_t *to = pxf_element_at(&out, y, 0, 0);
        for (int64_t x = 0; x < end; x += PXF_WIDE_PIXELS) {
            __builtin_prefetch(from + in.stride_y + x * size);
            const __m512i last = pxf_load_quarters(&quarters, from, width - PXF_WIDE_PIXELS - x);
            pxf_store_quarters(&quarters, _mm512_shuffle_epi8(last, shuffle), to, x);
        }
    }
    return end;
}

/* Likewise, for larger pixels, whose size is even. */
PXF_TARGET_AVX512 static int32_t mirror_shorts(pxf_image in, pxf_image out) {
    enum {
        SHORTS = sizeof(__m512i) / sizeof(uint16_t),
    };
    const int32_t size = (int32_t)in.stride_x, width = in.shape.width;
    const int32_t shorts = size / 2, pixels = SHORTS / shorts;
    uint16_t order[SHORTS] = {0};
    for (int32_t i = 0; i < pixels * shorts; i++)
        order[i] = (uint16_t)((pixels - 1 - i / shorts) * shorts + i % shorts);
    const __m512i shuffle = _mm512_loadu_si512(order);
    const __mmask32 used = UINT32_MAX >> (SHORTS - pixels * shorts);
    const int32_t end = width / pixels * pixels;
    for (int32_t y = 0; y < in.shape.height; y++) {
        const uint8_t *from = pxf_element_at(&in, y, 0, 0);
        uint8_t *to = pxf_element_at(&out, y, 0, 0);
        for (int64_t x = 0; x < end; x += pixels) {
            __builtin_prefetch(from + in.stride_y + x * size);
            __builtin_prefetch(to + x * size + PXF_FETCH_AHEAD, 1);
            const __m512i last = _mm512_maskz_loadu_epi16(used, from + (width - pixels - x) * size);
            _mm512_mask_storeu_epi16(to + x * size, used, _mm512_permutexvar_epi16(shuffle, last));
        }
    }
    return end;
}
#endif

void pxf_mirror_rows(pxf_image in, pxf_image out) {
    const int32_t width = in.shape.width, size = (int32_t)in.stride_x;
    int32_t done = 0;
#ifdef __x86_64__
    if (pxf_simd_tier() >= PXF_SIMD_AVX2 && try_streaming(in, out))
        return;
    if (pxf_simd_tier() >= PXF_SIMD_AVX512 && size > 2)
        done = size <= 4 ? mirror_quarters(in, out) : mirror_shorts(in, out);
    else if (pxf_simd_tier() >= PXF_SIMD_AVX2)
        done = size % 4 ? mirror_halves(in, out) : mirror_words(in, out);
#endif
    for (int32_t y = 0; done < width && y < in.shape.height; y++) {
        const uint8_t *from = pxf_element_at(&in, y, 0, 0);
        uint8_t *to = pxf_element_at(&out, y, 0, 0);
        for (int32_t x = done; x < width; x++)
            memcpy(to + (ptrdiff_t)x * size, from + (ptrdiff_t)(width - 1 - x) * size,
                   (size_t)size);
    }
}

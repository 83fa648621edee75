#include "ops/convert/planes.h"

#include "base/simd.h"

#ifdef __x86_64__
#include "ops/convert/lanes_avx2.h"

/* Both return how many pixels they did. */
PXF_TARGET_AVX2 static int64_t split_avx2(pxf_planes *planes, const uint8_t *packed,
                                          int32_t channels, int64_t count, uint32_t swizzle) {
    const pxf_splitter splitter = pxf_splitter_for(channels, swizzle);
    const bool has_alpha = planes->has_alpha;
    int64_t i = 0;
    for (; i + PXF_LANE_PIXELS <= count; i += PXF_LANE_PIXELS) {
        const pxf_lanes lanes = pxf_split_lanes(&splitter, packed, i);
        for (int32_t k = 0; k < PXF_MAX_CHANNELS; k++)
            if (k < 3 || has_alpha)
                _mm256_store_si256((void *)&planes->of[k][i], lanes.vectors[k]);
    }
    return i;
}

PXF_TARGET_AVX2 static int64_t merge_avx2(const pxf_planes *planes, uint8_t *packed,
                                          int32_t channels, int64_t count, uint32_t swizzle) {
    const pxf_merger merger = pxf_merger_for(channels, swizzle);
    const bool has_alpha = planes->has_alpha;
    int64_t i = 0;
    for (; i + PXF_LANE_PIXELS <= count; i += PXF_LANE_PIXELS) {
        pxf_lanes lanes;
        for (int32_t k = 0; k < PXF_MAX_CHANNELS; k++)
            lanes.vectors[k] = k < 3 || has_alpha
                                   ? _mm256_load_si256((const void *)&planes->of[k][i])
                                   : _mm256_set1_epi32(UINT8_MAX);
        pxf_merge_lanes(&merger, &lanes, packed, i);
    }
    return i;
}
#endif

void pxf_planes_split(pxf_planes *planes, const uint8_t *packed, int32_t channels, int32_t count,
                      uint32_t swizzle) {
    int64_t done = 0;
#ifdef __x86_64__
    if (pxf_simd_tier() >= PXF_SIMD_AVX2)
        done = split_avx2(planes, packed, channels, count, swizzle);
#endif
    for (int32_t k = 0; done < count && k < 3 + planes->has_alpha; k++) {
        const uint8_t *channel = packed + (k < 3 ? pxf_swizzle_source(swizzle, k) : k);
        for (int64_t i = done; i < count; i++)
            planes->of[k][i] = channel[i * channels];
    }
}

void pxf_planes_merge(const pxf_planes *planes, uint8_t *packed, int32_t channels, int32_t count,
                      uint32_t swizzle) {
    int64_t done = 0;
#ifdef __x86_64__
    if (pxf_simd_tier() >= PXF_SIMD_AVX2)
        done = merge_avx2(planes, packed, channels, count, swizzle);
#endif
    for (int32_t k = 0; done < count && k < channels; k++) {
        const int32_t *plane = planes->of[k < 3 ? pxf_swizzle_source(swizzle, k) : k];
        const bool is_used = k < 3 || planes->has_alpha;
        for (int64_t i = done; i < count; i++)
            packed[i * channels + k] = is_used ? (uint8_t)pxf_clamp(plane[i], 0, 255) : UINT8_MAX;
    }
}

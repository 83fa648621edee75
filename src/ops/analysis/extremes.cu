#include "ops/analysis/extremes.h"

/* This thread's share of `count` adjacent elements: 16 bytes at a time, between ragged ends. */
template <typename Element, typename Number, typename Unpack>
PXF_DEVICE pxf_range dense_range(const Element *elements, int32_t count, Number low, Number high,
                                 Unpack unpack) {
    constexpr int32_t EACH = sizeof(uint4) / sizeof(Element), IN_WORD = EACH / 4;
    const auto add = [&](Number value) { /* which leaves NaN out */
                                         low = value < low ? value : low;
                                         high = value > high ? value : high;
    };
    const int32_t rank = (int32_t)threadIdx.x;
    const int32_t head =
        min(count, (int32_t)((0 - (uintptr_t)elements) % sizeof(uint4) / sizeof(Element)));
    const int32_t vectors = (count - head) / EACH, tail = head + vectors * EACH;
#pragma unroll 4
    for (int32_t i = rank; i < vectors; i += PXF_EXTREMES_THREADS) {
        const uint4 vector = __ldg((const uint4 *)(elements + head) + i);
        const uint32_t words[] = {vector.x, vector.y, vector.z, vector.w};
#pragma unroll
        for (int k = 0; k < EACH; k++)
            add(unpack(words[k / IN_WORD], k % IN_WORD));
    }
    if (rank < head)
        add(elements[rank]);
    if (tail + rank < count)
        add(elements[tail + rank]);
    return {(double)low, (double)high};
}

/* A block finds the range of one span, and its threads take turns at the pixels. */
PXF_KERNEL(extremes_of_spans, pxf_job_args, PXF_EXTREMES_THREADS) {
    __shared__ pxf_range partials[PXF_EXTREMES_THREADS / PXF_WARP];
    const auto [job, span] = pxf_find_job<pxf_extremes_job>(args);
    const int32_t first = span * PXF_EXTREMES_SPAN;
    const int32_t end = min(first + PXF_EXTREMES_SPAN, job.pixels);
    const int32_t count = (end - first) * job.in.shape.channels;
    const int64_t skipped = (int64_t)first * job.in.shape.channels;
    pxf_range range;
    if (job.is_dense && job.in.dtype == PXF_UINT8)
        range = dense_range(job.in.data + skipped, count, (uint32_t)UINT8_MAX, 0U,
                            [](uint32_t word, int k) { return __byte_perm(word, 0, 0x4440 + k); });
    else if (job.is_dense && job.in.dtype == PXF_FLOAT32)
        range = dense_range((const float *)job.in.data + skipped, count, HUGE_VALF, -HUGE_VALF,
                            [](uint32_t word, int) { return pxf_bits_float(word); });
    else
        range = pxf_extremes_range(&job, first + (int32_t)threadIdx.x, PXF_EXTREMES_THREADS, end);
    for (uint32_t distance = 1; distance < PXF_WARP; distance *= 2) {
        const double low = __shfl_xor_sync(PXF_ALL_LANES, range.low, distance);
        pxf_range_add(&range, low, __shfl_xor_sync(PXF_ALL_LANES, range.high, distance));
    }
    if (threadIdx.x % PXF_WARP == 0)
        partials[threadIdx.x / PXF_WARP] = range;
    __syncthreads();
    if (threadIdx.x != 0)
        return;
    for (const pxf_range &partial : partials)
        pxf_range_add(&range, partial.low, partial.high);
    job.ranges[span] = range;
}

/* A block finds the places of one sample's minimum or maximum, and a thread searches a strip. */
PXF_KERNEL(extremes_locate, pxf_job_args, PXF_TEAM_THREADS) {
    const auto [job, side] = pxf_find_job<pxf_extremes_job>(args);
    pxf_extremes_locate(&job, side);
}

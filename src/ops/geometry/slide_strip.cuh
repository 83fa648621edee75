/* What a warp does in the sliding pass, whatever the dtype. */
#ifndef PXF_OPS_GEOMETRY_SLIDE_STRIP_CUH
#define PXF_OPS_GEOMETRY_SLIDE_STRIP_CUH

#include "ops/geometry/slide_feed.cuh"
#include "ops/geometry/taps.h"

/* A warp's share of the output. Across, it counts units. */
struct pxf_strip {
    int32_t plane, top, left, height, width;
};

/* An output row is made from the last `count` lines of the window, once `fresh` more have come. */
struct __align__(16) pxf_row_plan {
    int32_t weights[PXF_SLIDE_MOST_TAPS];
    int32_t count, fresh;
};

struct pxf_strip_memory {
    pxf_feed_memory feed;
    pxf_row_plan plans[PXF_WARP];
};

/* A row of pxf_taps. */
struct pxf_tap_row {
    int32_t first, count;
    const int32_t *weights;

    /* It may have one tap more than `most`, with a weight of 0 (see most_taps). */
    __device__ pxf_tap_row(const pxf_taps &taps, int32_t position, int32_t most) {
        const int32_t *row = pxf_taps_row(&taps, position);
        first = __ldg(row + PXF_TAP_FIRST);
        count = __ldg(row + PXF_TAP_COUNT);
        weights = row + PXF_TAP_WEIGHTS;
        if (count > most && __ldg(weights) == 0) {
            first++;
            weights++;
        }
        count = min(count, most);
    }

    __device__ int32_t weight(int32_t tap) const {
        return (uint32_t)tap < (uint32_t)count ? __ldg(weights + tap) : 0;
    }
};

/* The bytes of each input row that a lane reads. */
struct pxf_reach_of_lane {
    int32_t first = INT32_MAX, end = 0;

    /* Returns the offset, or 0 if there are no bytes. */
    __device__ int32_t add(int32_t offset, int32_t bytes) {
        first = bytes > 0 ? min(first, offset) : first;
        end = bytes > 0 ? max(end, offset + bytes) : end;
        return bytes > 0 ? offset : 0;
    }

    __device__ pxf_range of_warp() const {
        pxf_range range = {first, end};
#pragma unroll
        for (int distance = 1; distance < PXF_WARP; distance *= 2) {
            range.first = min(range.first, __shfl_xor_sync(PXF_ALL_LANES, range.first, distance));
            range.end = max(range.end, __shfl_xor_sync(PXF_ALL_LANES, range.end, distance));
        }
        return range.end ? range : pxf_range{0, 1};
    }
};

template <int TAPS, typename Number> PXF_DEVICE void pxf_push(Number *window, Number value) {
#pragma unroll
    for (int i = 1; i < TAPS; i++)
        window[i - 1] = window[i];
    window[TAPS - 1] = value;
}

/* Each lane plans one row, and lists the input rows that it adds. Returns how many all list. */
template <typename Kind>
PXF_DEVICE int32_t pxf_plan_rows(const pxf_task &task, pxf_strip strip, pxf_strip_memory &memory) {
    const int32_t lane = threadIdx.x % PXF_WARP;
    pxf_tap_row taps(task.pass.taps[PXF_Y], strip.top + min(lane, strip.height - 1), Kind::TAPS);
    const int32_t end = taps.first + taps.count;
    const int32_t held_first = __shfl_up_sync(PXF_ALL_LANES, taps.first, 1),
                  held_end = __shfl_up_sync(PXF_ALL_LANES, end, 1);
    pxf_row_plan plan = {{}, taps.count, taps.count};
    if (Kind::REPEATS_EDGE && taps.count == 1)
        plan.fresh = taps.count = Kind::TAPS;
    else if (lane && taps.first >= held_first && end >= held_end)
        plan.fresh = min(end - held_end, taps.count);
    plan.fresh = lane < strip.height ? plan.fresh : 0;
    int32_t listed = plan.fresh;
#pragma unroll
    for (int distance = 1; distance < PXF_WARP; distance *= 2) {
        const int32_t earlier = __shfl_up_sync(PXF_ALL_LANES, listed, distance);
        listed += lane >= distance ? earlier : 0;
    }
#pragma unroll
    for (int back = 1; back <= Kind::TAPS; back++) {
        plan.weights[Kind::TAPS - back] = Kind::scaled(taps.weight(taps.count - back), PXF_Y);
        if (back <= plan.fresh)
            memory.feed.rows[listed - back] =
                max(end - back, taps.first) * (int32_t)task.in.stride_y;
    }
    memory.plans[lane] = plan;
    __syncwarp();
    return __shfl_sync(PXF_ALL_LANES, listed, PXF_WARP - 1);
}

/* `memory` is the warp's own, and has the plans. */
template <typename Columns>
PXF_DEVICE void pxf_slide_down(const pxf_task &task, pxf_strip strip, pxf_strip_memory &memory,
                               int32_t input_rows) {
    pxf_reach_of_lane reach;
    Columns columns(task, strip, reach);
    const pxf_range read = reach.of_warp();
    pxf_feed feed(memory.feed, pxf_element_at(&task.in, 0, 0, strip.plane) + read.first,
                  read.end - read.first, input_rows);
#pragma unroll
    for (int32_t &offset : columns.offsets)
        offset = max(offset - read.first, 0);
    const int64_t pitch = task.out.stride_y;
#pragma unroll 1
    for (int32_t y = 0; y < strip.height; y++, columns.to += pitch) {
#pragma unroll 1
        for (int32_t fresh = memory.plans[y].fresh; fresh > 0; fresh--)
            columns.take(memory.feed.buffers, feed.next());
        const pxf_row_plan plan = memory.plans[y];
        columns.store(task, strip.plane, plan);
    }
}

#endif

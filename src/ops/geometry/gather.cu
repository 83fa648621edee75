#include "device/cuda/bounded.cuh"
#include "ops/geometry/gather.h"
#include "ops/geometry/slide_levels.cuh"

/* As pxf_span, for the first `bytes` of them. The rest are arbitrary. */
template <int BYTES> struct partial_span : pxf_span<BYTES> {
    __device__ void load_first(const uint8_t *from, int32_t bytes) {
        const int32_t skipped = (uintptr_t)from % 4;
        const uint32_t *words = (const uint32_t *)(from - skipped);
        this->shift = 8 * skipped;
#pragma unroll
        for (int i = 0; i <= this->COUNT; i++)
            this->loaded[i] = 4 * i < skipped + bytes ? __ldg(words + i) : 0;
    }
};

/* Stores CHANNELS levels from channel `plane` on, through the table if there is one. */
template <int CHANNELS>
PXF_DEVICE void store_levels(const pxf_image &out, const pxf_table *table, int32_t y, int32_t x,
                             int32_t plane, const uint32_t *levels) {
    uint8_t *to = pxf_element_at(&out, y, x, plane);
    if (!table && out.dtype == PXF_UINT8) {
#pragma unroll
        for (int c = 0; c < CHANNELS; c++)
            to[c * out.stride_c] = (uint8_t)levels[c];
        return;
    }
#pragma unroll
    for (int c = 0; c < CHANNELS; c++)
        pxf_store_bits(to + c * out.stride_c, pxf_dtype_size(out.dtype),
                       table ? __ldg(&table->bits[plane + c][levels[c]]) : levels[c]);
}

/* The bits of pxf_opencv_levels, for a few rows whose loads all wait together. */
struct two_taps {
    static constexpr int ROWS = PXF_GATHER_ROWS;

    template <int CHANNELS>
    PXF_DEVICE void make(const pxf_task &task, int32_t top, int32_t x, int32_t plane) {
        const pxf_image out = task.out;
        const pxf_table *table = (const pxf_table *)task.data;
        const int32_t *columns = pxf_taps_row(&task.pass.taps[PXF_X], x);
        const int32_t count = __ldg(columns + PXF_TAP_COUNT);
        const uint8_t *left = pxf_element_at(&task.in, 0, __ldg(columns + PXF_TAP_FIRST), plane);
        int32_t across[2], down[ROWS][2];
        partial_span<2 * CHANNELS> spans[ROWS][2];
#pragma unroll
        for (int tap = 0; tap < 2; tap++) {
            const int32_t weight = __ldg(columns + PXF_TAP_WEIGHTS + tap);
            across[tap] = tap < count ? as_opencv::scaled(weight, PXF_X) : 0;
        }
#pragma unroll
        for (int i = 0; i < ROWS; i++) {
            const int32_t *rows =
                pxf_taps_row(&task.pass.taps[PXF_Y], min(top + i, out.shape.height - 1));
            const int32_t first = __ldg(rows + PXF_TAP_FIRST), height = __ldg(rows + PXF_TAP_COUNT);
#pragma unroll
            for (int tap = 0; tap < 2; tap++) { /* a lone row has both weights */
                const int32_t weight = __ldg(rows + PXF_TAP_WEIGHTS + tap);
                down[i][tap] = height ? as_opencv::scaled(weight, PXF_Y) : 0;
                spans[i][tap].load_first(left + (first + (tap && height > 1)) * task.in.stride_y,
                                         count * CHANNELS);
            }
        }
        uint32_t levels[ROWS][CHANNELS];
#pragma unroll
        for (int i = 0; i < ROWS; i++) {
            int32_t lines[2][CHANNELS];
#pragma unroll
            for (int tap = 0; tap < 2; tap++) {
                uint32_t words[PXF_DIV_UP(2 * CHANNELS, 4) + 1] = {0};
                spans[i][tap].align(words);
                as_opencv::across<CHANNELS>(across, words, lines[tap]);
            }
#pragma unroll
            for (int c = 0; c < CHANNELS; c++) {
                const int32_t pair[] = {lines[0][c], lines[1][c]};
                levels[i][c] = as_opencv::down(down[i], pair) >> 24;
            }
        }
#pragma unroll
        for (int i = 0; i < ROWS; i++)
            if (top + i < out.shape.height)
                store_levels<CHANNELS>(out, table, top + i, x, plane, levels[i]);
    }
};

/* The bits of pxf_levels_rounded_once. Its sums are exact, so columns can come a run at a time. */
struct many_taps {
    static constexpr int ROWS = 1, GROUP = rounded_once::TAPS, GROUPS = 3, RUN = GROUP * GROUPS;

    template <int CHANNELS>
    PXF_DEVICE void add_run(const uint8_t *from, int64_t pitch, const pxf_tap_row &rows,
                            const int32_t *weights, int32_t count, int64_t *sums) {
#pragma unroll 2
        for (int32_t row = 0; row < rows.count; row++, from += pitch) {
            partial_span<RUN * CHANNELS> span;
            span.load_first(from, count * CHANNELS);
            const int32_t weight = __ldg(rows.weights + row);
            uint32_t words[GROUPS * CHANNELS];
            span.align(words);
#pragma unroll
            for (int c = 0; c < CHANNELS; c++) {
                int32_t line = 0;
#pragma unroll
                for (int group = 0; group < GROUPS; group++)
                    line = rounded_once::dot<CHANNELS>(weights + group * GROUP,
                                                       words + group * CHANNELS, c, line);
                sums[c] += (int64_t)line * weight;
            }
        }
    }

    template <int CHANNELS>
    PXF_DEVICE void make(const pxf_task &task, int32_t y, int32_t x, int32_t plane) {
        const pxf_tap_row rows(task.pass.taps[PXF_Y], y, INT32_MAX),
            columns(task.pass.taps[PXF_X], x, INT32_MAX);
        int64_t sums[CHANNELS] = {};
#pragma unroll 1
        for (int32_t done = 0; done < columns.count; done += RUN) {
            int32_t weights[RUN];
#pragma unroll
            for (int tap = 0; tap < RUN; tap++)
                weights[tap] = columns.weight(done + tap);
            add_run<CHANNELS>(pxf_element_at(&task.in, rows.first, columns.first + done, plane),
                              task.in.stride_y, rows, weights, min(columns.count - done, +RUN),
                              sums);
        }
        uint32_t levels[CHANNELS];
#pragma unroll
        for (int c = 0; c < CHANNELS; c++) {
            const int64_t sum = sums[c] + (int64_t)PXF_WEIGHT_HALF * PXF_WEIGHT_ONE;
            levels[c] = pxf_clamp((int32_t)(sum >> 2 * PXF_WEIGHT_BITS), 0, UINT8_MAX);
        }
        const pxf_image out = task.out;
        store_levels<CHANNELS>(out, (const pxf_table *)task.data, y, x, plane, levels);
    }
};

/* A thread makes Kind::ROWS pixels of one column. */
template <typename Kind> PXF_DEVICE void gather(pxf_task_args args) {
    const pxf_place place = pxf_find_place(args.grid);
    const pxf_task &task = args.tasks[place.sample];
    const pxf_shape shape = task.out.shape;
    const uint32_t index = place.part * PXF_GATHER_THREADS + threadIdx.x;
    const int32_t top = index / shape.width * Kind::ROWS, x = index % shape.width;
    if (top >= shape.height)
        return;
    if (task.in.stride_x == 3) {
        Kind::template make<3>(task, top, x, 0);
    } else if (task.in.stride_x == 4) {
        Kind::template make<4>(task, top, x, 0);
    } else {
#pragma unroll 1
        for (int32_t plane = 0; plane < shape.channels; plane++)
            Kind::template make<1>(task, top, x, plane);
    }
}

PXF_BOUNDED_KERNEL(gather_as_opencv, pxf_task_args, PXF_GATHER_THREADS, 7) {
    gather<two_taps>(args);
}

PXF_BOUNDED_KERNEL(gather_rounding_once, pxf_task_args, PXF_GATHER_THREADS, 7) {
    gather<many_taps>(args);
}

/* The passes that do not round between the axes, on the CPU, one axis at a time. They give the bits
 * of pass_pixel.h. */
#include "base/simd.h"
#include "ops/convert/reals.h"
#include "ops/geometry/pass.h"
#include "ops/geometry/taps.h"

#include <stdlib.h>

enum {
    MOST_LINES = 64, /* that are kept at once */
};

typedef float channel_values __attribute__((vector_size(PXF_MAX_CHANNELS * sizeof(float))));

static bool is_interleaved(const pxf_image *image) {
    const int64_t size = pxf_dtype_size(image->dtype);
    return image->stride_x == size * image->shape.channels &&
           (image->stride_c == size || image->shape.channels == 1);
}

/* The sums are exact, so the vertical axis can come first, where whole rows are added up. */
PXF_SPECIALISED void round_once(const pxf_task task, int32_t channels, int32_t *restrict line) {
    const pxf_table *table = task.data;
    const int32_t length = task.in.shape.width * channels, size = pxf_dtype_size(task.out.dtype);
    for (int32_t y = 0; y < task.out.shape.height; y++) {
        const int32_t *rows = pxf_taps_row(&task.pass.taps[PXF_Y], y);
        memset(line, 0, (size_t)length * sizeof *line);
        for (int32_t i = 0; i < rows[PXF_TAP_COUNT]; i++) {
            const uint8_t *row = pxf_element_at(&task.in, rows[PXF_TAP_FIRST] + i, 0, 0);
            for (int32_t at = 0; at < length; at++)
                line[at] += row[at] * rows[PXF_TAP_WEIGHTS + i];
        }
        for (int32_t x = 0; x < task.out.shape.width; x++) {
            const int32_t *columns = pxf_taps_row(&task.pass.taps[PXF_X], x);
            const int32_t *from = line + (ptrdiff_t)columns[PXF_TAP_FIRST] * channels;
            int64_t sums[PXF_MAX_CHANNELS] = {0};
            for (int32_t j = 0; j < columns[PXF_TAP_COUNT]; j++, from += channels)
                for (int32_t c = 0; c < channels; c++)
                    sums[c] += (int64_t)from[c] * columns[PXF_TAP_WEIGHTS + j];
            for (int32_t c = 0; c < channels; c++) {
                const int64_t sum = sums[c] + (int64_t)PXF_WEIGHT_HALF * PXF_WEIGHT_ONE;
                const uint32_t level =
                    (uint32_t)pxf_clamp((int32_t)(sum >> 2 * PXF_WEIGHT_BITS), 0, UINT8_MAX);
                if (table)
                    pxf_store_bits(pxf_element_at(&task.out, y, x, c), size, table->bits[c][level]);
                else
                    *pxf_element_at(&task.out, y, x, c) = (uint8_t)level;
            }
        }
    }
}

/* From here on the rows of `taps` hold floats as their weights. */
static void convert_weights(const pxf_taps *taps, int32_t size) {
    for (int32_t i = 0; i < size; i++) {
        int32_t *row = pxf_taps_row(taps, i), *weights = row + PXF_TAP_WEIGHTS;
        for (int32_t tap = 0; tap < row[PXF_TAP_COUNT]; tap++)
            weights[tap] = (int32_t)pxf_float_bits((float)weights[tap] * (1.0F / PXF_WEIGHT_ONE));
    }
}

PXF_SPECIALISED channel_values blend_pixels(const float *from, int32_t channels,
                                            const int32_t *weights, int32_t count) {
    channel_values sums = {-0.0F, -0.0F, -0.0F, -0.0F};
    for (int32_t tap = 0; tap < count; tap++, from += channels) {
        channel_values pixel;
        memcpy(&pixel, from, sizeof pixel);
        sums += pxf_bits_float((uint32_t)weights[tap]) * pixel;
    }
    return sums;
}

/* `row` and `line` have room for one more pixel. The input's `next` row is fetched meanwhile. */
PXF_SPECIALISED void resample_across(const pxf_task *task, int32_t channels, const float *row,
                                     const uint8_t *next, float *restrict line) {
    for (int32_t x = 0; x < task->out.shape.width; x++, line += channels) {
        const int32_t *columns = pxf_taps_row(&task->pass.taps[PXF_X], x);
        const int32_t count = columns[PXF_TAP_COUNT], *weights = columns + PXF_TAP_WEIGHTS;
        const float *from = row + (ptrdiff_t)columns[PXF_TAP_FIRST] * channels;
        __builtin_prefetch(next + columns[PXF_TAP_FIRST] * task->in.stride_x);
        const channel_values sums = count == 2   ? blend_pixels(from, channels, weights, 2)
                                    : count == 4 ? blend_pixels(from, channels, weights, 4)
                                                 : blend_pixels(from, channels, weights, count);
        memcpy(line, &sums, sizeof sums);
    }
}

/* As pxf_encode_value. */
PXF_SPECIALISED void store_row(uint8_t *to, const float *sums, pxf_dtype dtype, int32_t length) {
    if (dtype != PXF_UINT16) {
        pxf_reals_to_elements(to, sums, dtype, length);
        return;
    }
    for (int32_t at = 0; at < length; at++) {
        const int32_t level = (int32_t)(pxf_at_least_zero(sums[at]) + 0.5F);
        ((uint16_t *)to)[at] = (uint16_t)PXF_MIN(level, UINT16_MAX);
    }
}

/* Input row r is line r % `count` of `lines`, for as long as output rows read it. After those come
 * one for sums, and an input row. */
PXF_SPECIALISED void blend_floats(const pxf_task task, int32_t channels, float *lines,
                                  int32_t count) {
    const int32_t length = task.out.shape.width * channels;
    const ptrdiff_t pitch = length + PXF_MAX_CHANNELS;
    float *spare = lines + count * pitch, *input = spare + pitch;
    int32_t held[MOST_LINES];
    memset(held, -1, sizeof held);
    for (int32_t y = 0; y < task.out.shape.height; y++) {
        const int32_t *rows = pxf_taps_row(&task.pass.taps[PXF_Y], y);
        uint8_t *to = pxf_element_at(&task.out, y, 0, 0);
        float *restrict sums = task.out.dtype == PXF_FLOAT32 ? (float *)to : spare;
        if (!rows[PXF_TAP_COUNT])
            memset(sums, 0, (size_t)length * sizeof *sums);
        for (int32_t i = 0; i < rows[PXF_TAP_COUNT]; i++) {
            const int32_t row = rows[PXF_TAP_FIRST] + i;
            float *line = lines + row % count * pitch;
            if (held[row % count] != row) {
                const uint8_t *from = pxf_element_at(&task.in, row, 0, 0);
                pxf_reals_from_elements(input, from, task.in.dtype, task.in.shape.width * channels);
                resample_across(&task, channels, input, from + task.in.stride_y, line);
            }
            held[row % count] = row;
            const float weight = (float)rows[PXF_TAP_WEIGHTS + i] * (1.0F / PXF_WEIGHT_ONE);
            for (int32_t at = 0; at < length; at++)
                sums[at] = (i ? sums[at] : -0.0F) + weight * line[at];
        }
        if (task.out.dtype != PXF_FLOAT32)
            store_row(to, sums, task.out.dtype, length);
    }
}

PXF_SPECIALISED void run_with(const pxf_task *task, int32_t channels, void *memory, int32_t lines) {
    if (task->in.dtype == PXF_UINT8)
        round_once(*task, channels, memory);
    else
        blend_floats(*task, channels, memory, lines);
}

PXF_SPECIALISED void run_plain(const pxf_task *task, void *memory, int32_t lines) {
    if (task->in.shape.channels == 3)
        run_with(task, 3, memory, lines);
    else if (task->in.shape.channels == 1)
        run_with(task, 1, memory, lines);
    else
        run_with(task, task->in.shape.channels == 2 ? 2 : 4, memory, lines);
}

#ifdef __x86_64__
PXF_TARGET_AVX2 static void run_avx2(const pxf_task *task, void *memory, int32_t lines) {
    run_plain(task, memory, lines);
}
#endif

static void run_interleaved(const pxf_task *task, void *memory, int32_t lines) {
#ifdef __x86_64__
    if (pxf_simd_tier() >= PXF_SIMD_AVX2) {
        run_avx2(task, memory, lines);
        return;
    }
#endif
    run_plain(task, memory, lines);
}

static bool pads_rows(const pxf_task *task) {
    const pxf_taps *taps = &task->pass.taps[PXF_X];
    return !pxf_taps_row(taps, 0)[PXF_TAP_COUNT] ||
           !pxf_taps_row(taps, task->out.shape.width - 1)[PXF_TAP_COUNT];
}

bool pxf_pass_run_separably(const pxf_task *task) {
    const bool is_float = task->in.dtype != PXF_UINT8 && task->in.dtype == task->out.dtype;
    const int32_t lines = is_float ? task->pass.taps[PXF_Y].pitch - PXF_TAP_WEIGHTS : 1;
    pxf_task part = *task;
    if (!is_interleaved(&part.in) && !task->data)
        part.in.shape.channels = part.out.shape.channels = 1; /* a plane at a time */
    if (!is_interleaved(&part.in) ||
        !(is_float ? is_interleaved(&part.out) && lines <= MOST_LINES && !pads_rows(task)
                   : task->pass.mapping.rounding == PXF_ROUND_ONCE))
        return false;
    const int32_t channels = part.in.shape.channels;
    const size_t line = (size_t)part.out.shape.width * (size_t)channels + PXF_MAX_CHANNELS,
                 row = (size_t)part.in.shape.width * (size_t)channels + PXF_MAX_CHANNELS;
    void *memory = calloc((size_t)(lines + 1) * line + row, sizeof(float));
    if (!memory)
        return false;
    if (is_float)
        convert_weights(&task->pass.taps[PXF_X], task->out.shape.width);
    for (int32_t plane = 0; plane < task->in.shape.channels; plane += channels) {
        part.in.data = pxf_element_at(&task->in, 0, 0, plane);
        part.out.data = pxf_element_at(&task->out, 0, 0, plane);
        run_interleaved(&part, memory, lines);
    }
    free(memory);
    return true;
}

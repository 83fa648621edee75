#include "ops/color/sharpen.h"

#include "base/simd.h"
#include "ops/color/blocks.h"
#include "ops/neighborhood/tiles.h"

static void sharpen_pixel(const pxf_task *task, int32_t y, int32_t x) {
    const pxf_image *in = &task->in;
    const float factor = pxf_sharpness_of(task);
    const bool is_inside = y > 0 && x > 0 && y < in->shape.height - 1 && x < in->shape.width - 1;
    for (int32_t channel = 0; channel < in->shape.channels; channel++) {
        const bool is_color = channel < pxf_color_count(in->shape.channels);
        float value = pxf_load(in, y, x, channel), sum = 0;
        if (is_inside && is_color) {
            for (int32_t i = 0; i < 9; i++)
                sum += pxf_load(in, y + i / 3 - 1, x + i % 3 - 1, channel);
            value = in->dtype == PXF_UINT8
                        ? (float)pxf_sharpen_level((int32_t)sum, (int32_t)value, factor)
                        : pxf_sharpen_float(sum, value, factor);
        }
        if (is_color && in->dtype != PXF_UINT8)
            value = pxf_clamp_unit(value);
        pxf_store(&task->out, y, x, channel, pxf_plain_nan(value));
    }
}

/* An inner byte, whose neighbours are `down` and `across` away. */
PXF_SPECIALISED uint8_t sharpen_byte(const uint8_t *byte, int64_t down, int64_t across,
                                     float factor) {
    int32_t sum = 0;
    for (int64_t row = -1; row <= 1; row++)
        sum += byte[row * down - across] + byte[row * down] + byte[row * down + across];
    return (uint8_t)pxf_sharpen_level(sum, *byte, factor);
}

/* Whether rows are runs of uint8 with no alpha, in which every byte is treated alike. */
static bool has_runs(const pxf_task *task) {
    return task->in.dtype == PXF_UINT8 && task->in.shape.channels % 2 == 1 &&
           pxf_rows_are_packed(&task->in) && pxf_rows_are_packed(&task->out);
}

PXF_SPECIALISED void sharpen_runs(const pxf_task *task) {
    const pxf_shape shape = task->in.shape;
    const int64_t step = shape.channels, length = step * shape.width, stride = task->in.stride_y;
    const float factor = pxf_sharpness_of(task);
    for (int32_t y = 0; y < shape.height; y++) {
        const uint8_t *row = pxf_element_at(&task->in, y, 0, 0);
        uint8_t *restrict to = pxf_element_at(&task->out, y, 0, 0);
        memcpy(to, row, (size_t)length);
        if (y == 0 || y == shape.height - 1)
            continue;
        for (int64_t i = step; i < length - step; i++)
            to[i] = sharpen_byte(row + i, stride, step, factor);
    }
}

#ifdef __x86_64__
PXF_TARGET_AVX2 static void sharpen_runs_avx2(const pxf_task *task) {
    sharpen_runs(task);
}
#endif

static pxf_status run_on_cpu(const pxf_task *task) {
    if (!has_runs(task))
        for (int32_t y = 0; y < task->in.shape.height; y++)
            for (int32_t x = 0; x < task->in.shape.width; x++)
                sharpen_pixel(task, y, x);
#ifdef __x86_64__
    else if (pxf_simd_tier() >= PXF_SIMD_AVX2)
        sharpen_runs_avx2(task);
#endif
    else
        sharpen_runs(task);
    return PXF_OK;
}

PXF_IMPORT_KERNEL(sharpen, sharpen_bytes, PXF_TILE_THREADS);
PXF_IMPORT_KERNEL(sharpen, sharpen_floats, PXF_TILE_THREADS);

static const pxf_tiled_kernel kernels[] = {
    {&sharpen_bytes, PXF_BYTE_SQUARES(1, 1)},
    {&sharpen_floats, PXF_FLOAT_SQUARES(1, 1)},
};

PXF_TILED_ROUTINE(sharpen, run_on_cpu, kernels)

pxf_status pxf_build_sharpness(pxf_call *call, double factor) {
    const pxf_shape shape = call->picture->shape;
    if (shape.height <= 2 || shape.width <= 2) /* it is all border */
        return PXF_OK;
    const int32_t route = call->format.dtype == PXF_UINT8 ? 1 : PXF_FOR_FLOATS + 1;
    pxf_instruction *instruction = NULL;
    PXF_TRY(pxf_build_task(call, &sharpen_routine, shape, &instruction));
    *PXF_PARAMS_OF(&instruction->task, pxf_sharpening) =
        (pxf_sharpening){{.border = PXF_BORDER_REPLICATE, .route = route}, (float)factor};
    return PXF_OK;
}

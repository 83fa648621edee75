#include "ops/arrange/channels.h"

#include "base/simd.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

void pxf_planes_settle(pxf_task *task) {
    pxf_planes *planes = PXF_PARAMS_OF(task, pxf_planes);
    pxf_image *whole = &task->in;
    const int64_t size = pxf_dtype_size(whole->dtype), width = whole->shape.width;
    planes->is_dense = pxf_has_packed_pixels(whole);
    planes->adds_alpha = planes->is_dense && whole->shape.channels == 4;
    bool is_one_row = whole->stride_y == width * whole->stride_x;
    for (int32_t c = 0; c < whole->shape.channels; c++) {
        planes->is_dense &= planes->of[c].stride_x == size;
        const pxf_plane *own = &planes->of[c];
        planes->adds_alpha &= c == 3 ? own->stride_x == size
                                     : own->stride_x == 3 * size &&
                                           own->stride_y == planes->of->stride_y &&
                                           own->data == planes->of->data + c * size;
        is_one_row &= planes->of[c].stride_y == width * planes->of[c].stride_x;
    }
    if (is_one_row) {
        whole->shape.width *= whole->shape.height;
        whole->shape.height = 1;
    }
}

/* The compiler vectorises these loops once it knows that the rows do not overlap. */
PXF_SPECIALISED void move_dense_row(uint8_t *restrict pixels, uint8_t *restrict first,
                                    uint8_t *restrict second, uint8_t *restrict third,
                                    uint8_t *restrict fourth, size_t width, bool merges,
                                    size_t channels, size_t size) {
    uint8_t *const rows[] = {first, second, third, fourth};
    for (size_t x = 0; x < width; x++)
#pragma GCC unroll 4
        for (size_t c = 0; c < channels; c++) {
            uint8_t *mixed = pixels + (x * channels + c) * size, *apart = rows[c] + x * size;
            pxf_store_bits(merges ? mixed : apart, (int32_t)size,
                           pxf_load_bits(merges ? apart : mixed, (int32_t)size));
        }
}

PXF_SPECIALISED void add_alpha(uint8_t *restrict pixels, const uint8_t *restrict colors,
                               const uint8_t *restrict alpha, size_t width, size_t size) {
    for (size_t x = 0; x < width; x++)
#pragma GCC unroll 4
        for (size_t c = 0; c < 4; c++)
            pxf_store_bits(pixels + (4 * x + c) * size, (int32_t)size,
                           pxf_load_bits(c < 3 ? colors + (3 * x + c) * size : alpha + x * size,
                                         (int32_t)size));
}

PXF_SPECIALISED void move_strided_row(uint8_t *to, int64_t to_stride, const uint8_t *from,
                                      int64_t from_stride, int32_t width, size_t size) {
    if (to_stride == (int64_t)size && from_stride == (int64_t)size)
        memcpy(to, from, (size_t)width * size);
    else
        for (int32_t x = 0; x < width; x++)
            memcpy(to + x * to_stride, from + x * from_stride, size);
}

PXF_SPECIALISED void move_rows(const pxf_task *task, bool merges, size_t size) {
    const pxf_planes *planes = PXF_PARAMS_OF(task, const pxf_planes);
    const pxf_shape shape = task->in.shape;
    for (int32_t y = 0; y < shape.height; y++) {
        uint8_t *pixels = pxf_element_at(&task->in, y, 0, 0), *rows[PXF_MAX_CHANNELS] = {NULL};
        for (int32_t c = 0; c < shape.channels; c++)
            rows[c] = pxf_plane_at(&planes->of[c], y, 0);
        const size_t width = (size_t)shape.width;
        if (planes->is_dense && shape.channels == 2)
            move_dense_row(pixels, rows[0], rows[1], NULL, NULL, width, merges, 2, size);
        else if (planes->is_dense && shape.channels == 3)
            move_dense_row(pixels, rows[0], rows[1], rows[2], NULL, width, merges, 3, size);
        else if (planes->is_dense && shape.channels == 4)
            move_dense_row(pixels, rows[0], rows[1], rows[2], rows[3], width, merges, 4, size);
        else if (merges && planes->adds_alpha && shape.channels == 4)
            add_alpha(pixels, rows[0], rows[3], width, size);
        else
            for (int32_t c = 0; c < shape.channels; c++) {
                uint8_t *const ends[] = {rows[c], pixels + c * task->in.stride_c};
                const int64_t strides[] = {planes->of[c].stride_x, task->in.stride_x};
                move_strided_row(ends[merges], strides[merges], ends[!merges], strides[!merges],
                                 shape.width, size);
            }
    }
}

PXF_SPECIALISED void move_channels(const pxf_task *task, bool merges) {
    const int32_t size = pxf_dtype_size(task->in.dtype);
    if (size == 1)
        move_rows(task, merges, 1);
    else if (size == 2)
        move_rows(task, merges, 2);
    else
        move_rows(task, merges, 4);
}

#ifdef __x86_64__
/* Returns how many pixels it made. The compiler's own code for this has twice the shuffles. */
PXF_TARGET_AVX2 static int32_t merge_rgb_bytes(const pxf_task *task, int32_t y) {
    enum {
        HALF = sizeof(__m128i),
    };
    /* Once byte i of a channel is at (3 i + channel) % 16, blends make each third of the pixels. */
    const __m256i thirds =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 2, 0, 1, 2, 0, 1, 2, 0, 1, 2, 0, 1, 2, 0));
    const __m256i order = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, 11, 6, 1, 12, 7, 2, 13, 8, 3, 14, 9, 4, 15, 10, 5));
    const __m256i orders[] = {order, _mm256_alignr_epi8(order, order, HALF - 1),
                              _mm256_alignr_epi8(order, order, HALF - 2)};
    const __m256i seconds = _mm256_cmpeq_epi8(thirds, _mm256_set1_epi8(1)),
                  lasts = _mm256_cmpeq_epi8(thirds, _mm256_set1_epi8(2));
    const pxf_planes planes = *PXF_PARAMS_OF(task, const pxf_planes);
    const int32_t width = task->in.shape.width / (2 * HALF) * (2 * HALF);
    __m256i *to = (__m256i *)pxf_element_at(&task->in, y, 0, 0);
    for (int32_t x = 0; x < width; x += 2 * HALF, to += 3) {
        __m256i spread[3], parts[3];
        for (int c = 0; c < 3; c++)
            spread[c] = _mm256_shuffle_epi8(
                _mm256_loadu_si256((const __m256i *)pxf_plane_at(&planes.of[c], y, x)), orders[c]);
        for (int i = 0; i < 3; i++)
            parts[i] =
                _mm256_blendv_epi8(_mm256_blendv_epi8(spread[i], spread[(i + 1) % 3], seconds),
                                   spread[(i + 2) % 3], lasts);
        _mm256_storeu_si256(to, _mm256_permute2x128_si256(parts[0], parts[1], 0x20));
        _mm256_storeu_si256(to + 1, _mm256_permute2x128_si256(parts[2], parts[0], 0x30));
        _mm256_storeu_si256(to + 2, _mm256_permute2x128_si256(parts[1], parts[2], 0x31));
    }
    return width;
}

PXF_TARGET_AVX2 static void move_with_avx2(const pxf_task *task, bool merges) {
    pxf_task rest = *task;
    pxf_planes *planes = PXF_PARAMS_OF(&rest, pxf_planes);
    if (merges && planes->is_dense && rest.in.dtype == PXF_UINT8 && rest.in.shape.channels == 3) {
        int32_t done = 0;
        for (int32_t y = 0; y < rest.in.shape.height; y++)
            done = merge_rgb_bytes(task, y);
        rest.in.data = pxf_element_at(&rest.in, 0, done, 0);
        rest.in.shape.width -= done;
        for (int c = 0; c < 3; c++)
            planes->of[c].data += done;
    }
    task = &rest;
    merges ? move_channels(task, true) : move_channels(task, false);
}
#endif

static pxf_status move_on_cpu(const pxf_task *task, bool merges) {
#ifdef __x86_64__
    if (pxf_simd_tier() >= PXF_SIMD_AVX2) {
        move_with_avx2(task, merges);
        return PXF_OK;
    }
#endif
    merges ? move_channels(task, true) : move_channels(task, false);
    return PXF_OK;
}

static pxf_status split_on_cpu(const pxf_task *task) {
    return move_on_cpu(task, false);
}

static pxf_status merge_on_cpu(const pxf_task *task) {
    return move_on_cpu(task, true);
}

PXF_IMPORT_KERNEL(channels, split_channels, PXF_CHANNEL_THREADS);
PXF_IMPORT_KERNEL(channels, merge_channels, PXF_CHANNEL_THREADS);

static uint32_t count_runs(const pxf_task *task) {
    const int32_t length = PXF_CHANNEL_BLOCK_BYTES / pxf_dtype_size(task->in.dtype);
    return (uint32_t)(task->in.shape.height * PXF_DIV_UP(task->in.shape.width, length));
}

static pxf_status split_on_gpu(pxf_work *work, pxf_mirror tasks, size_t count) {
    return pxf_record_per_task(work, &split_channels, count_runs, tasks, count);
}

static pxf_status merge_on_gpu(pxf_work *work, pxf_mirror tasks, size_t count) {
    return pxf_record_per_task(work, &merge_channels, count_runs, tasks, count);
}

const pxf_routine pxf_split_routine = {"split", split_on_cpu, split_on_gpu, NULL};
const pxf_routine pxf_merge_routine = {"merge", merge_on_cpu, merge_on_gpu, NULL};

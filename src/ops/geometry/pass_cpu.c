/* The pass on the CPU. An 8-bit image is made a strip of rows at a time, so that what goes from one
 * kernel to the next stays in the cache. */
#include "ops/geometry/pass.h"

#include "base/checked.h"
#include "ops/geometry/halve.h"
#include "ops/geometry/lines.h"
#include "ops/geometry/pass_pixel.h"
#include "ops/geometry/slide.h"

enum {
    CACHE_LINE = 64,
};

/* Every image that the kernels see has dense rows, either interleaved or planar. */
typedef struct pass {
    pxf_line_kernels kernels;
    pxf_image in, out;
    const pxf_taps *taps;
    const pxf_table *table;
    pxf_levels levels[PXF_MAX_CHANNELS];
    bool planar;                    /* how finished levels are laid out */
    bool horizontal_first;          /* then `between` holds every row, and otherwise a strip */
    bool keeps_rows, keeps_columns; /* the step along that axis only selects a run of them */
    pxf_image between, finished;
    pxf_lines columns_in, columns_out; /* a line has a strip's column of each channel */
} pass;

static bool is_planar(const pxf_image *image) {
    return image->stride_x == pxf_dtype_size(image->dtype);
}

static bool is_interleaved(const pxf_image *image) {
    const int64_t size = pxf_dtype_size(image->dtype);
    return image->stride_c == size && image->stride_x == size * image->shape.channels;
}

static int32_t plane_count(const pxf_image *image) {
    return is_planar(image) ? image->shape.channels : 1;
}

static int32_t line_length(const pxf_image *image) {
    return image->shape.width * image->shape.channels / plane_count(image);
}

static pxf_lines plane_of(const pxf_image *image, int32_t plane) {
    return (pxf_lines){pxf_element_at(image, 0, 0, plane), image->stride_y};
}

static pxf_image strip_of(pxf_image image, int32_t top, int32_t height) {
    image.data += top * image.stride_y;
    image.shape.height = height;
    return image;
}

/* Makes `out`, which is laid out as `in` is, as the output's rows from `top` on. */
static void resample_down(const pass *p, const pxf_image *in, const pxf_image *out, int32_t top) {
    const pxf_taps taps = {pxf_taps_row(&p->taps[PXF_Y], top), p->taps[PXF_Y].pitch};
    for (int32_t plane = 0; plane < plane_count(in); plane++)
        p->kernels.blend(plane_of(in, plane), plane_of(out, plane), taps, out->shape.height,
                         line_length(in));
}

/* Where the columns of one plane of `image` lie among `columns`. */
static pxf_lines columns_of(pxf_lines columns, const pxf_image *image, int32_t plane) {
    return (pxf_lines){columns.data + (ptrdiff_t)plane * PXF_STRIP_ROWS,
                       (int64_t)plane_count(image) * PXF_STRIP_ROWS};
}

/* `in` and `out` are strips, each in either layout. */
static void resample_across(const pass *p, const pxf_image *in, const pxf_image *out) {
    const int32_t height = in->shape.height;
    for (int32_t plane = 0; plane < plane_count(in); plane++)
        p->kernels.to_columns(plane_of(in, plane), columns_of(p->columns_in, in, plane), height,
                              line_length(in));
    if (!p->keeps_columns)
        p->kernels.blend(p->columns_in, p->columns_out, p->taps[PXF_X], out->shape.width,
                         in->shape.channels * PXF_STRIP_ROWS);
    const pxf_lines columns = p->keeps_columns ? p->columns_in : p->columns_out;
    for (int32_t plane = 0; plane < plane_count(out); plane++)
        p->kernels.to_rows(columns_of(columns, out, plane), plane_of(out, plane), height,
                           line_length(out));
}

/* For any strides. */
PXF_SPECIALISED void store_elements(pxf_image in, pxf_image out, const pxf_table *table,
                                    int32_t size) {
    for (int32_t y = 0; y < in.shape.height; y++)
        for (int32_t channel = 0; channel < in.shape.channels; channel++)
#pragma GCC unroll 4
            for (int32_t x = 0; x < in.shape.width; x++) {
                const uint8_t level = *pxf_element_at(&in, y, x, channel);
                pxf_store_bits(pxf_element_at(&out, y, x, channel), size,
                               table ? table->bits[channel][level] : level);
            }
}

static void store(const pass *p, const pxf_image *in, const pxf_image *out) {
    const int32_t size = pxf_dtype_size(out->dtype);
    if (is_planar(out) || (is_interleaved(out) && !p->table)) {
        for (int32_t plane = 0; plane < plane_count(in); plane++)
            for (int32_t y = 0; y < in->shape.height; y++) {
                const uint8_t *from = pxf_element_at(in, y, 0, plane);
                uint8_t *to = pxf_element_at(out, y, 0, plane);
                if (p->table)
                    p->kernels.look_up(from, to, &p->levels[plane], size, line_length(in));
                else
                    memcpy(to, from, (size_t)line_length(in));
            }
    } else if (size == 1) {
        store_elements(*in, *out, p->table, 1);
    } else if (size == 2) {
        store_elements(*in, *out, p->table, 2);
    } else {
        store_elements(*in, *out, p->table, 4);
    }
}

static void make_strip(const pass *p, int32_t top, int32_t height) {
    const pxf_image out = strip_of(p->out, top, height);
    const bool direct = !p->table && (is_planar(&out) || is_interleaved(&out));
    pxf_image finished = direct ? out : strip_of(p->finished, 0, height);
    if (p->horizontal_first) {
        resample_down(p, &p->between, &finished, top);
    } else {
        const pxf_image rows =
            p->keeps_rows ? strip_of(p->in, top, height) : strip_of(p->between, 0, height);
        if (!p->keeps_rows)
            resample_down(p, &p->in, &rows, top);
        if (p->keeps_columns && plane_count(&rows) == plane_count(&finished))
            finished = rows;
        else
            resample_across(p, &rows, &finished);
    }
    if (finished.data != out.data)
        store(p, &finished, &out);
}

/* Whether the output shows the narrowed input's positions, all of them and in order. */
static bool is_kept(const pxf_axis *axis) {
    const pxf_window *before = &axis->before, *after = &axis->after;
    const pxf_range shown = pxf_beneath(after, (pxf_range){0, after->size});
    const pxf_range read = pxf_beneath(before, shown);
    return !pxf_axis_is_resized(axis) && read.end - read.first == after->size &&
           before->step == after->step;
}

/* An image with no memory yet. Its planes take turns, a row each. */
static pxf_image dense(int32_t height, int32_t width, int32_t channels, bool planar) {
    return (pxf_image){.stride_y = (int64_t)width * channels,
                       .stride_x = planar ? 1 : channels,
                       .stride_c = planar ? width : 1,
                       .shape = {height, width, channels},
                       .dtype = PXF_UINT8};
}

/* Gives the pass its scratch images, and a dense input if it has none. Returns what to free. */
static uint8_t *place_scratch(pass *p) {
    const pxf_shape in = p->in.shape, out = p->out.shape;
    const int32_t strip = PXF_MIN(out.height, (int32_t)PXF_STRIP_ROWS);
    const bool is_dense = is_planar(&p->in) || is_interleaved(&p->in);
    pxf_image copy = dense(is_dense ? 0 : in.height, in.width, in.channels, p->planar);
    p->between = p->horizontal_first
                     ? dense(in.height, out.width, in.channels, p->planar)
                     : dense(strip, in.width, in.channels, is_planar(is_dense ? &p->in : &copy));
    p->finished = dense(strip, out.width, in.channels, p->planar);
    p->columns_in.stride = p->columns_out.stride = (int64_t)in.channels * PXF_STRIP_ROWS;

    const struct {
        uint8_t **data;
        size_t size;
    } parts[] = {
        {&p->columns_in.data, (size_t)(in.width * p->columns_in.stride)},
        {&p->columns_out.data, (size_t)(out.width * p->columns_out.stride)},
        {&p->finished.data, pxf_shape_bytes(p->finished.shape, PXF_UINT8)},
        {&p->between.data, pxf_shape_bytes(p->between.shape, PXF_UINT8)},
        {&copy.data, pxf_shape_bytes(copy.shape, PXF_UINT8)},
    };
    size_t total = CACHE_LINE;
    for (size_t i = 0; i < PXF_COUNT_OF(parts); i++)
        pxf_size_append(&total, parts[i].size, CACHE_LINE);
    uint8_t *memory = malloc(total);
    if (!memory)
        return NULL;
    uint8_t *aligned = memory + -(uintptr_t)memory % CACHE_LINE;
    total = 0;
    for (size_t i = 0; i < PXF_COUNT_OF(parts); i++)
        *parts[i].data = aligned + pxf_size_append(&total, parts[i].size, CACHE_LINE);
    if (!is_dense) {
        store_elements(p->in, copy, NULL, 1);
        p->in = copy;
    }
    return memory;
}

static pxf_status run_uint8(const pxf_task *task, const pxf_table *table) {
    const pxf_mapping *mapping = &task->pass.mapping;
    /* The order shows only if both axes round. */
    const bool both_round = pxf_axis_is_resized(&mapping->axes[PXF_Y]) &&
                            pxf_axis_is_resized(&mapping->axes[PXF_X]) &&
                            !pxf_filter_is_nearest(mapping->filter);
    pass p = {.kernels = pxf_line_kernels_for(pxf_simd_tier()),
              .in = task->in,
              .out = task->out,
              .taps = task->pass.taps,
              .table = table,
              .planar = is_planar(&task->out),
              .horizontal_first = both_round && !mapping->vertical_first,
              .keeps_rows = is_kept(&mapping->axes[PXF_Y]),
              .keeps_columns = is_kept(&mapping->axes[PXF_X])};
    uint8_t *scratch = place_scratch(&p);
    if (!scratch)
        return pxf_fail_memory("resizing");
    for (int32_t channel = 0; table && channel < p.out.shape.channels; channel++)
        pxf_levels_init(&p.levels[channel], table->bits[channel]);

    for (int32_t top = 0; p.horizontal_first && top < p.in.shape.height; top += PXF_STRIP_ROWS) {
        const int32_t height = PXF_MIN(p.in.shape.height - top, (int32_t)PXF_STRIP_ROWS);
        const pxf_image in = strip_of(p.in, top, height), out = strip_of(p.between, top, height);
        resample_across(&p, &in, &out);
    }
    for (int32_t top = 0; top < p.out.shape.height; top += PXF_STRIP_ROWS)
        make_strip(&p, top, PXF_MIN(p.out.shape.height - top, (int32_t)PXF_STRIP_ROWS));
    free(scratch);
    return PXF_OK;
}

/* Takes a copy, which the output cannot alias, and in which the arguments become constants. */
PXF_SPECIALISED void make_wide(pxf_task task, pxf_rounding rounding, bool is_rgb) {
    task.pass.mapping.rounding = (uint8_t)rounding;
    if (is_rgb) {
        task.in.stride_x = task.in.shape.channels = 3;
        task.in.stride_c = 1;
    }
    for (int32_t y = 0; y < task.out.shape.height; y++)
        for (int32_t x = 0; x < task.out.shape.width; x++)
            pxf_pass_wide_pixel(&task, y, x);
}

__attribute__((flatten)) static pxf_status run_wide(const pxf_task *task) {
    const pxf_rounding rounding = task->pass.mapping.rounding;
    if (task->in.shape.channels != 3 || !is_interleaved(&task->in))
        make_wide(*task, rounding, false);
    else if (rounding == PXF_ROUND_AS_OPENCV)
        make_wide(*task, PXF_ROUND_AS_OPENCV, true);
    else
        make_wide(*task, PXF_ROUND_ONCE, true);
    return PXF_OK;
}

pxf_status pxf_pass_run_on_cpu(const pxf_task *task) {
    if (pxf_move_within_zeros(task))
        return PXF_OK;
#ifdef __x86_64__
    if (pxf_only_halves(task) && pxf_simd_tier() >= PXF_SIMD_AVX2) {
        pxf_halve_with_avx2(task);
        return PXF_OK;
    }
#endif
    pxf_task own = *task;
    uint8_t *next = task->work;
    for (int axis = 0; axis < 2; axis++) {
        pxf_taps *taps = &own.pass.taps[axis];
        taps->rows = (int32_t *)next;
        next += pxf_taps_measure(&own.pass.mapping, axis, taps);
        pxf_taps_compute(&own.pass.mapping, axis, taps);
    }
#ifdef __x86_64__
    if (pxf_pass_is_wide(&own.pass.mapping) && pxf_simd_tier() >= PXF_SIMD_AVX2 &&
        (own.pass.mapping.rounding == PXF_ROUND_ONCE ? pxf_cubic_with_avx2(&own)
                                                     : pxf_slide_with_avx2(&own)))
        return PXF_OK;
#endif
    if (pxf_pass_run_separably(&own))
        return PXF_OK;
    if (pxf_pass_is_wide(&own.pass.mapping))
        return run_wide(&own);
    if (own.in.dtype == PXF_UINT8)
        return run_uint8(&own, own.data);
    for (int32_t y = 0; y < own.out.shape.height; y++)
        for (int32_t x = 0; x < own.out.shape.width; x++)
            pxf_pass_float_pixel(&own, y, x);
    return PXF_OK;
}

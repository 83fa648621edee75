/* Resizing a volume along its three axes, with the arithmetic of PyTorch's interpolate. */
#ifndef PXF_OPS_ARRANGE_VOLUME_H
#define PXF_OPS_ARRANGE_VOLUME_H

#include "ops/math/numbers.h"
#include "ops/task.h"

enum {
    PXF_VOLUME_THREADS = 256,
    PXF_VOLUME_RUN = 16, /* slices that one thread makes */
    /* The order of a volume's axes here. */
    PXF_VOLUME_D = 0,
    PXF_VOLUME_H,
    PXF_VOLUME_W,
    PXF_VOLUME_C,
};

typedef enum pxf_volume_filter {
    PXF_VOLUME_NEAREST,
    PXF_VOLUME_NEAREST_EXACT,
    PXF_VOLUME_TRILINEAR,
    PXF_VOLUME_AREA,
} pxf_volume_filter;

/* A task's parameters. Its images give only the addresses and the dtype. */
typedef struct pxf_volume {
    int64_t in_strides[4], out_strides[4];
    int32_t in_size[3], out_size[4];
    float scales[3], centering; /* a position shows (position + centering) * scale - centering */
    pxf_volume_filter filter;
} pxf_volume;

/* The input positions of one output position: two neighbours and the second's weight, or a range.
 */
typedef struct pxf_voxel_span {
    int32_t first, last;
    float weight;
} pxf_voxel_span;

PXF_INLINE pxf_voxel_span pxf_span_of(const pxf_volume *volume, int axis, int32_t position) {
    const int32_t size = volume->in_size[axis], resized = volume->out_size[axis];
    pxf_voxel_span span = {0, 0, 0};
    if (volume->filter == PXF_VOLUME_AREA) {
        span.first = (int32_t)((int64_t)position * size / resized);
        span.last = (int32_t)(((int64_t)(position + 1) * size - 1) / resized);
        return span;
    }
    float place = ((float)position + volume->centering) * volume->scales[axis];
    if (volume->filter == PXF_VOLUME_TRILINEAR)
        place = place > volume->centering ? place - volume->centering : 0;
    else if (volume->filter == PXF_VOLUME_NEAREST_EXACT) /* rounded as PyTorch's is, for ties */
        place = (float)((position + 0.5) * (double)volume->scales[axis] - 0.5) + 0.5F;
    span.first = PXF_MIN((int32_t)place, size - 1);
    span.last = PXF_MIN(span.first + 1, size - 1);
    span.weight = PXF_MIN(place - (float)span.first, 1.0F);
    return span;
}

/* Integers are rounded to the nearest. No filter leaves their range but by a rounding error. */
PXF_INLINE void pxf_store_voxel(uint8_t *to, pxf_dtype dtype, float value) {
    const float whole = 0x1.8p23F; /* adding it rounds a small number into the sum's low bits */
    if (pxf_dtype_is_float(dtype))
        pxf_store_single(to, dtype, value);
    else
        pxf_store_bits(to, pxf_dtype_size(dtype), pxf_float_bits(value + whole));
}

PXF_INLINE float pxf_load_voxel(const uint8_t *from, pxf_dtype dtype) {
    return dtype == PXF_INT16 ? (float)*(const int16_t *)from
           : dtype == PXF_INT8
               ? (float)*(const int8_t *)from
               : pxf_decode_value(dtype, pxf_load_bits(from, pxf_dtype_size(dtype)));
}

PXF_INLINE float pxf_between(float first, float last, float weight) {
    return first * (1 - weight) + last * weight;
}

/* One output element's column through the slices. */
typedef struct pxf_voxel_column {
    const uint8_t *from; /* its channel in the first slice */
    uint8_t *to;
    pxf_voxel_span rows, columns;
} pxf_voxel_column;

PXF_INLINE float pxf_bilinear_in(const pxf_volume *volume, const pxf_voxel_column *own,
                                 pxf_dtype dtype, int32_t slice) {
    const int64_t *strides = volume->in_strides;
    float lines[2];
    for (int i = 0; i < 2; i++) {
        const uint8_t *row = own->from + slice * strides[PXF_VOLUME_D] +
                             (i ? own->rows.last : own->rows.first) * strides[PXF_VOLUME_H];
        lines[i] =
            pxf_between(pxf_load_voxel(row + own->columns.first * strides[PXF_VOLUME_W], dtype),
                        pxf_load_voxel(row + own->columns.last * strides[PXF_VOLUME_W], dtype),
                        own->columns.weight);
    }
    return pxf_between(lines[0], lines[1], own->rows.weight);
}

/* A slice's value is kept for as long as the output's slices need it. */
PXF_INLINE void pxf_column_trilinear(const pxf_volume *volume, const pxf_voxel_column *own,
                                     pxf_dtype dtype, int32_t first, int32_t end) {
    pxf_voxel_span held = {-1, -1, 0};
    float near = 0, far = 0;
    for (int32_t z = first; z < end; z++) {
        const pxf_voxel_span slices = pxf_span_of(volume, PXF_VOLUME_D, z);
        if (slices.first != held.first) {
            near =
                slices.first == held.last ? far : pxf_bilinear_in(volume, own, dtype, slices.first);
            far = pxf_bilinear_in(volume, own, dtype, slices.last);
            held = slices;
        }
        pxf_store_voxel(own->to + z * volume->out_strides[PXF_VOLUME_D], dtype,
                        pxf_between(near, far, slices.weight));
    }
}

/* The sum is a double, since a whole volume may go into one voxel. */
PXF_INLINE float pxf_mean_of(const pxf_volume *volume, const pxf_voxel_column *own, pxf_dtype dtype,
                             pxf_voxel_span slices) {
    const int64_t *strides = volume->in_strides;
    double sum = 0;
    int64_t count = 0;
    for (int32_t z = slices.first; z <= slices.last; z++)
        for (int32_t y = own->rows.first; y <= own->rows.last; y++) {
            const uint8_t *row = own->from + z * strides[PXF_VOLUME_D] + y * strides[PXF_VOLUME_H];
            for (int32_t x = own->columns.first; x <= own->columns.last; x++, count++)
                sum += (double)pxf_load_voxel(row + x * strides[PXF_VOLUME_W], dtype);
        }
    return (float)(sum / (double)count);
}

PXF_INLINE void pxf_copy_voxel(uint8_t *to, const uint8_t *from, int32_t size) {
    if (size == sizeof(uint64_t))
        *(uint64_t *)to = *(const uint64_t *)from;
    else
        pxf_store_bits(to, size, pxf_load_bits(from, size));
}

/* Makes one row, column and channel of PXF_VOLUME_RUN slices, from `first` on. */
PXF_INLINE void pxf_resize_column(const pxf_task *task, const pxf_volume *volume, int32_t first,
                                  int32_t y, int32_t x, int32_t channel) {
    const int64_t *in = volume->in_strides, *out = volume->out_strides;
    const pxf_dtype dtype = task->in.dtype;
    const int32_t end = PXF_MIN(first + PXF_VOLUME_RUN, volume->out_size[PXF_VOLUME_D]);
    const pxf_voxel_column own = {task->in.data + channel * in[PXF_VOLUME_C],
                                  task->out.data + y * out[PXF_VOLUME_H] + x * out[PXF_VOLUME_W] +
                                      channel * out[PXF_VOLUME_C],
                                  pxf_span_of(volume, PXF_VOLUME_H, y),
                                  pxf_span_of(volume, PXF_VOLUME_W, x)};
    if (volume->filter == PXF_VOLUME_TRILINEAR) {
        if (dtype == PXF_FLOAT32)
            pxf_column_trilinear(volume, &own, PXF_FLOAT32, first, end);
        else if (dtype == PXF_UINT8)
            pxf_column_trilinear(volume, &own, PXF_UINT8, first, end);
        else
            pxf_column_trilinear(volume, &own, dtype, first, end);
        return;
    }
    const uint8_t *corner =
        own.from + own.rows.first * in[PXF_VOLUME_H] + own.columns.first * in[PXF_VOLUME_W];
    for (int32_t z = first; z < end; z++) {
        const pxf_voxel_span slices = pxf_span_of(volume, PXF_VOLUME_D, z);
        uint8_t *to = own.to + z * out[PXF_VOLUME_D];
        if (volume->filter == PXF_VOLUME_AREA)
            pxf_store_voxel(to, dtype, pxf_mean_of(volume, &own, dtype, slices));
        else
            pxf_copy_voxel(to, corner + slices.first * in[PXF_VOLUME_D], pxf_dtype_size(dtype));
    }
}

/* An output slice's elements, which are fewer than 2^31. */
PXF_INLINE uint32_t pxf_slice_elements(const pxf_volume *volume) {
    const int32_t *size = volume->out_size;
    return (uint32_t)(size[PXF_VOLUME_H] * size[PXF_VOLUME_W] * size[PXF_VOLUME_C]);
}

#endif

/* The routine behind OpenCV's warps and remap: each output pixel shows a point of the input. Points
 * are float32, as in OpenCV 5, and whole numbers are the centres of pixels. */
#ifndef PXF_OPS_SAMPLING_SAMPLER_H
#define PXF_OPS_SAMPLING_SAMPLER_H

#include "ops/task.h"

enum {
    PXF_SAMPLER_PASSES = 8, /* that a thread block makes over its tile */
    PXF_SAMPLER_THREADS = 128,
    /* So many share a row. A warp thus reads for a patch, in few cache lines at any angle. */
    PXF_SAMPLER_LANES = 16,
    PXF_SAMPLER_ROWS = PXF_SAMPLER_THREADS / PXF_SAMPLER_LANES, /* of a pass */

    /* How many pixels a filter reads along each axis. */
    PXF_NEAREST_TAPS = 1,
    PXF_LINEAR_TAPS = 2,
    PXF_CUBIC_TAPS = 4,

    /* uint8 is filtered in integers, with as many fraction bits as leave the sums in 32 bits. */
    PXF_FRACTION_BITS = 12,
    PXF_FRACTION_ONE = 1 << PXF_FRACTION_BITS,
    PXF_CUBIC_BITS = 11,
    PXF_LONGEST_DENSE_SIDE = 1 << (30 - PXF_FRACTION_BITS),
};

/* How many pixels of a row a thread makes at once. */
#define PXF_SAMPLER_PIXELS(taps) ((taps) == PXF_CUBIC_TAPS ? 2 : 4)

typedef enum pxf_point_source {
    PXF_FROM_AFFINE,
    PXF_FROM_PERSPECTIVE,
    PXF_FROM_MAP, /* the task's `other`, whose channels are x and y */
    PXF_FROM_RELATIVE_MAP,
} pxf_point_source;

/* A task's parameters. */
typedef struct pxf_sampler {
    float matrix[9];                 /* from the output to the input, row by row */
    uint32_t fill[PXF_MAX_CHANNELS]; /* the bits of the constant border */
    pxf_point_source source;
    int32_t taps, border; /* the latter is a pxf_border */
} pxf_sampler;

typedef struct pxf_point {
    float x, y;
} pxf_point;

PXF_INLINE const pxf_sampler *pxf_sampler_of(const pxf_task *task) {
    return PXF_PARAMS_OF(task, const pxf_sampler);
}

PXF_INLINE pxf_point pxf_point_at(const pxf_sampler *sampler, pxf_point_source source,
                                  const pxf_image *map, int32_t y, int32_t x) {
    const float *m = sampler->matrix, column = (float)x, row = (float)y;
    pxf_point point;
    if (source >= PXF_FROM_MAP) {
        const uint8_t *pair = pxf_element_at(map, y, x, 0);
        const bool is_relative = source == PXF_FROM_RELATIVE_MAP;
        point.x = (float)pxf_load_number(pair, map->dtype) + (is_relative ? column : 0);
        point.y =
            (float)pxf_load_number(pair + map->stride_c, map->dtype) + (is_relative ? row : 0);
        return point;
    }
    point.x = m[0] * column + (m[1] * row + m[2]);
    point.y = m[3] * column + (m[4] * row + m[5]);
    if (source == PXF_FROM_PERSPECTIVE) {
        const float scale = 1 / (m[6] * column + (m[7] * row + m[8]));
        point.x *= scale;
        point.y *= scale;
    }
    return point;
}

/* The fast paths take a task whose rows are dense, as one image or as a plane for each channel.
 * This is how many such planes it has, or 0 if it is not for them. */
PXF_INLINE int32_t pxf_dense_planes(const pxf_task *task) {
    const pxf_image *in = &task->in, *out = &task->out;
    const int64_t size = pxf_dtype_size(in->dtype);
    if (in->dtype == PXF_BFLOAT16 || in->stride_x != out->stride_x || in->stride_y < 0 ||
        pxf_image_reach(in, true) > INT32_MAX ||
        PXF_MAX(in->shape.height, in->shape.width) > PXF_LONGEST_DENSE_SIDE ||
        (pxf_sampler_of(task)->source >= PXF_FROM_MAP && task->other.dtype != PXF_FLOAT32))
        return 0;
    if (in->stride_x == size)
        return in->shape.channels;
    return in->shape.channels >= 3 && in->stride_x == size * in->shape.channels &&
           in->stride_c == size && out->stride_c == size;
}

/* One of those planes, with what the caller knows of it as constants. */
PXF_INLINE pxf_image pxf_dense_plane(const pxf_image *image, int32_t plane, pxf_dtype dtype,
                                     int32_t channels) {
    pxf_image own = *image;
    own.data += plane * image->stride_c;
    own.dtype = dtype;
    own.shape.channels = channels;
    own.stride_c = pxf_dtype_size(dtype);
    own.stride_x = channels * own.stride_c;
    return own;
}

/* Of each dense plane, on a GPU. */
typedef struct pxf_sampler_tiles {
    uint32_t across, down;
} pxf_sampler_tiles;

PXF_INLINE pxf_sampler_tiles pxf_sampler_tiles_of(pxf_shape shape, int32_t taps) {
    const pxf_sampler_tiles tiles = {
        PXF_DIV_UP((uint32_t)shape.width, PXF_SAMPLER_LANES * (uint32_t)PXF_SAMPLER_PIXELS(taps)),
        PXF_DIV_UP((uint32_t)shape.height, PXF_SAMPLER_ROWS * PXF_SAMPLER_PASSES)};
    return tiles;
}

/* A coordinate from the first of these up to the second has all its taps inside the image, even
 * once it is rounded. */
PXF_INLINE float pxf_interior_start(int32_t taps) {
    return taps == PXF_CUBIC_TAPS ? 1 : 0;
}

PXF_INLINE float pxf_interior_end(int32_t taps, int32_t size) {
    const float margin = 1.0F / 32; /* float32 still shows it on the longest dense side */
    return (float)size - (float)taps / 2 - margin;
}

#ifndef __cplusplus
extern const struct pxf_routine pxf_sampler_routine;

/* For a task that has `planes` dense planes. */
void pxf_sample_with_avx2(const pxf_task *task, int32_t planes);
#endif

#endif

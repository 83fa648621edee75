/* SIFT (Lowe, 2004), with OpenCV's constants: a sample's job, and its pyramid of blurred layers. */
#ifndef PXF_OPS_FEATURES_SIFT_H
#define PXF_OPS_FEATURES_SIFT_H

#include "ops/analysis/team.h"
#include "ops/opencv.h"

#include <math.h>

enum {
    PXF_SIFT_MAX_PIXELS = 1 << 26, /* with the next, so that a pyramid's places fit in 32 bits */
    PXF_SIFT_MAX_LAYERS = 8,
    PXF_SIFT_EXTRA_LAYERS = 3, /* beyond those that are searched */
    PXF_SIFT_MAX_OCTAVES = 11,
    PXF_SIFT_MAX_SIGMA = 8,
    PXF_SIFT_MAX_RADIUS = 28 * PXF_SIFT_MAX_SIGMA, /* of the last blur, with one layer */
    PXF_SIFT_BORDER = 5,                           /* of an octave, in which nothing is found */
    PXF_SIFT_MAX_ANGLES = 18,
    PXF_SIFT_DESCRIPTOR = 128,
    /* For a GPU: */
    PXF_SIFT_THREADS = 256,
    PXF_SIFT_TILE_RADIUS = 13, /* wider blurs take two launches */
    PXF_SIFT_TILE_MARGIN = PXF_ROUND_UP(PXF_SIFT_TILE_RADIUS, 4),
    PXF_SIFT_TILE_WIDTH = PXF_SIFT_THREADS - 2 * PXF_SIFT_TILE_MARGIN,
    PXF_SIFT_TILE_HEIGHT = 16,
    PXF_SIFT_SEARCH_WIDTH = 30,
    PXF_SIFT_SEARCH_HEIGHT = 128,
    PXF_SIFT_ORIENT_THREADS = 64,
};

/* Each octave has half the size of the one before, and the first has twice the image's. */
typedef struct pxf_sift_octave {
    float *layers;
    int32_t height, width;
    int32_t pitch;        /* the width, rounded up for whole vectors */
    uint32_t first_place; /* the pixels of the searched layers are numbered through all octaves */
} pxf_sift_octave;

/* The Gaussian that makes a layer from the one before. */
typedef struct pxf_sift_blur {
    int32_t radius;
    int32_t first_weight; /* the middle one; there are zeros up to PXF_SIFT_TILE_RADIUS at least */
} pxf_sift_blur;

/* An extremum gives a keypoint for each of its angles. */
typedef struct pxf_sift_extremum {
    float x, y, scale; /* in its octave's pixels */
    int32_t octave, layer;
    int32_t rows, first_row; /* of the results */
    float angles[PXF_SIFT_MAX_ANGLES];
} pxf_sift_extremum;

typedef struct pxf_sift_job {
    pxf_image in, mask; /* the mask's data may be NULL */
    bool upscales_precisely;
    int32_t layers, octave_count, max_rows;
    float sigma, least_difference, contrast_threshold, edge_threshold;
    pxf_sift_octave octaves[PXF_SIFT_MAX_OCTAVES];
    pxf_sift_blur blurs[PXF_SIFT_MAX_LAYERS + PXF_SIFT_EXTRA_LAYERS];
    const float *weights;
    float *spare; /* a layer if some blur is wider than a tile's, and otherwise a row and margins */
    /* The extrema, as the inverted bits of their response above their place. Sorting those puts the
     * strongest first. More than `capacity` are counted but not stored. */
    uint64_t *keys;
    int32_t capacity, key_count;
    pxf_sift_extremum *extrema; /* for each key */
    int32_t *counts;            /* of the keys, and of the rows */
    int32_t rows;
    float *keypoints;
    uint8_t *descriptors;
    pxf_dtype descriptor_dtype;
} pxf_sift_job;

void pxf_sift_build_on_cpu(const void *job);
void pxf_sift_search_on_cpu(const void *job);
void pxf_sift_orient_on_cpu(const void *job);
void pxf_sift_describe_on_cpu(const void *job);

/* For a launch that makes one layer. */
PXF_INLINE int32_t pxf_sift_stage(int32_t octave, int32_t layer) {
    return layer * PXF_SIFT_MAX_OCTAVES + octave;
}

PXF_INLINE int64_t pxf_sift_layer_size(const pxf_sift_octave *octave) {
    return (int64_t)octave->height * octave->pitch;
}

PXF_INLINE float *pxf_sift_row(const pxf_sift_octave *octave, int32_t layer, int32_t y) {
    return octave->layers + layer * pxf_sift_layer_size(octave) + y * octave->pitch;
}

/* What is blurred to make `layer`. The enlarged image waits in layer 1's memory. */
PXF_INLINE int32_t pxf_sift_source_layer(int32_t layer) {
    return layer ? layer - 1 : 1;
}

/* From 0 to 255. */
PXF_INLINE float pxf_sift_grey(const pxf_image *image, int32_t y, int32_t x) {
    const uint32_t red = 9798, green = 19235, blue = 3735, one = 1 << 15; /* OpenCV's weights */
    const bool has_color = image->shape.channels >= 3;
    if (image->dtype == PXF_UINT8) {
        const uint8_t *pixel = pxf_element_at(image, y, x, 0);
        const uint32_t level = has_color ? (red * pixel[0] + green * pixel[image->stride_c] +
                                            blue * pixel[2 * image->stride_c] + one / 2) /
                                               one
                                         : pixel[0];
        return (float)level;
    }
    float value = pxf_load(image, y, x, 0);
    if (has_color)
        value = ((float)red * value + (float)green * pxf_load(image, y, x, 1) +
                 (float)blue * pxf_load(image, y, x, 2)) /
                (float)one;
    value = image->dtype == PXF_UINT16 ? value / 257 : value * UINT8_MAX;
    return value > 0 ? PXF_MIN(value, (float)UINT8_MAX) : 0;
}

/* One of the two pixels that `own` becomes at twice the size: the first with the neighbour before
 * it, or the second with the one after. */
PXF_INLINE float pxf_sift_enlarge(bool is_precise, bool is_second, float own, float neighbour) {
    const float share = is_precise ? (is_second ? 0.5F : 0) : 0.25F;
    return own * (1 - share) + neighbour * share;
}

PXF_INLINE int32_t pxf_sift_reflect(int32_t index, int32_t size) {
    return pxf_border_index(index, size, PXF_BORDER_REFLECT101);
}

/* Ties go to even. `value` is under 2^22 in size. */
PXF_INLINE int32_t pxf_sift_round(float value) {
#ifdef __CUDA_ARCH__
    return __float2int_rn(value);
#else
    const float whole = 3 << 22; /* floats near this are whole, so the addition rounds */
    return (int32_t)(pxf_float_bits(value + whole) - pxf_float_bits(whole));
#endif
}

/* Two to the power, which is above -126, with the same bits on both devices. */
PXF_INLINE float pxf_sift_exp2(float power) {
    const int32_t whole = pxf_sift_round(power);
    const float x = (power - (float)whole) * (float)M_LN2;
    const float series =
        1 + x * (1 + x * (1.F / 2 +
                          x * (1.F / 6 + x * (1.F / 24 + x * (1.F / 120 + x * (1.F / 720))))));
    return pxf_bits_float(pxf_float_bits(series) + ((uint32_t)whole << 23));
}

#endif

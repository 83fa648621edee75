/* What cvt_color's codes and standards mean, and building the conversions. */
#ifndef PXF_OPS_CONVERT_CODES_H
#define PXF_OPS_CONVERT_CODES_H

#include "ops/build.h"

typedef enum pxf_color_space {
    PXF_SPACE_RGB,
    PXF_SPACE_BGR,
    PXF_SPACE_RGBA,
    PXF_SPACE_BGRA,
    PXF_SPACE_GRAY,
    PXF_SPACE_YUV,
    PXF_SPACE_YCRCB,
    PXF_SPACE_HSV,
    PXF_SPACE_HSV_FULL,
    PXF_SPACE_LAB,
    PXF_SPACE_NV12, /* frames, from here on */
    PXF_SPACE_NV21,
    PXF_SPACE_I420,
    PXF_SPACE_YV12,
} pxf_color_space;

typedef enum pxf_color_standard {
    PXF_BT601,
    PXF_BT709,
    PXF_BT2020,
} pxf_color_standard;

/* One of its spaces is RGB or its kin. */
typedef struct pxf_conversion {
    pxf_color_space from, to;
    pxf_color_standard standard;
    bool is_full_range, averages_chroma; /* for frames */
} pxf_conversion;

static inline bool pxf_space_is_rgb(pxf_color_space space) {
    return space <= PXF_SPACE_BGRA;
}

static inline bool pxf_space_is_frame(pxf_color_space space) {
    return space >= PXF_SPACE_NV12;
}

static inline bool pxf_space_has_blue_first(pxf_color_space space) {
    return space == PXF_SPACE_BGR || space == PXF_SPACE_BGRA;
}

static inline int32_t pxf_space_channels(pxf_color_space space) {
    return space == PXF_SPACE_GRAY || pxf_space_is_frame(space) ? 1
           : space == PXF_SPACE_RGBA || space == PXF_SPACE_BGRA ? 4
                                                                : 3;
}

/* The shares of red, green and blue in luma. */
static inline const double *pxf_luma_weights(pxf_color_standard standard) {
    static const double weights[][3] = {
        {0.299, 0.587, 0.114}, {0.2126, 0.7152, 0.0722}, {0.2627, 0.6780, 0.0593}};
    return weights[standard];
}

/* For both, the picture has the channels and a dtype that the conversion takes. */
pxf_status pxf_build_spaces(pxf_call *call, const pxf_conversion *conversion);
pxf_status pxf_build_yuv420(pxf_call *call, const pxf_conversion *conversion);

#endif

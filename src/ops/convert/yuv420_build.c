#include "ops/convert/codes.h"
#include "ops/convert/routines.h"
#include "ops/convert/yuv420.h"

#include <math.h>

enum {
    /* Limited range, in 8-bit levels. */
    BLACK = 16,
    LUMA_RANGE = 219,
    CHROMA_RANGE = 224,
    NEUTRAL = 128,
    ONE = 1 << PXF_YUV_SHIFT,
};

/* Between R, G, B and Y, U, V, with black and neutral at 0. */
typedef struct weights {
    double of[3][3];
} weights;

/* OpenCV's for BT.601 in limited range. They come from factors of three decimals. */
static const int32_t opencv_weights[2][3][3] = {
    {{1220542, 0, 1673527}, {1220542, -409993, -852492}, {1220542, 2116026, 0}},
    {{269484, 528482, 102760}, {-155188, -305135, 460324}, {460324, -385875, -74448}},
};

static bool follows_opencv(const pxf_conversion *conversion, pxf_dtype dtype) {
    return conversion->standard == PXF_BT601 && !conversion->is_full_range && dtype == PXF_UINT8;
}

/* An 8-bit level in the dtype, whose high bits it fills. */
static double level_size(pxf_dtype dtype) {
    return dtype == PXF_UINT8 ? 1 : 256;
}

static weights standard_weights(const pxf_conversion *conversion, pxf_dtype dtype, bool encodes) {
    const double *share = pxf_luma_weights(conversion->standard);
    const double level = level_size(dtype) / (dtype == PXF_UINT8 ? UINT8_MAX : UINT16_MAX);
    const double y = conversion->is_full_range ? 1 : LUMA_RANGE * level;
    const double chroma = conversion->is_full_range ? 1 : CHROMA_RANGE * level;
    const double u = chroma / (2 * (1 - share[2])), v = chroma / (2 * (1 - share[0]));
    if (encodes)
        return (weights){{{y * share[0], y * share[1], y * share[2]},
                          {-u * share[0], -u * share[1], u * (1 - share[2])},
                          {v * (1 - share[0]), -v * share[1], -v * share[2]}}};
    return (weights){{{1 / y, 0, 1 / v},
                      {1 / y, -share[2] / share[1] / u, -share[0] / share[1] / v},
                      {1 / y, 1 / u, 0}}};
}

static void fill_matrix(const pxf_conversion *conversion, pxf_dtype dtype, pxf_yuv420 *own) {
    const bool encodes = own->encodes;
    const pxf_color_space colors = encodes ? conversion->from : conversion->to;
    const pxf_color_space frame = encodes ? conversion->to : conversion->from;
    const int blue = pxf_space_has_blue_first(colors) ? 0 : 2;
    const int u = frame == PXF_SPACE_NV12 || frame == PXF_SPACE_I420 ? 1 : 2;
    const int color_at[] = {2 - blue, 1, blue}, yuv_at[] = {0, u, 3 - u};
    const int *row_at = encodes ? yuv_at : color_at, *column_at = encodes ? color_at : yuv_at;
    const double level = level_size(dtype);
    const double zeros[] = {conversion->is_full_range ? 0 : BLACK * level, NEUTRAL * level,
                            NEUTRAL * level};
    const weights exact = standard_weights(conversion, dtype, encodes);
    for (int i = 0; i < 3; i++) {
        double row[4] = {[3] = encodes ? zeros[i] : 0};
        for (int j = 0; j < 3; j++) {
            double weight = follows_opencv(conversion, dtype)
                                ? (double)opencv_weights[encodes][i][j] / ONE
                                : exact.of[i][j];
            weight /= own->averages && i ? 4 : 1;
            row[column_at[j]] = weight = dtype == PXF_UINT8 ? rint(weight * ONE) / ONE : weight;
            row[3] -= encodes ? 0 : weight * zeros[j];
        }
        for (int j = 0; j < 4; j++)
            if (dtype == PXF_UINT8)
                own->fixed[row_at[i]][j] = (int32_t)(row[j] * ONE) + (j == 3 ? ONE / 2 : 0);
            else
                own->real[row_at[i]][j] = (float)row[j];
    }
}

pxf_status pxf_build_yuv420(pxf_call *call, const pxf_conversion *conversion) {
    const bool encodes = pxf_space_is_frame(conversion->to);
    pxf_shape shape = call->picture->shape;
    if (encodes && (shape.height % 2 || shape.width % 2))
        return pxf_fail_size("the image is %dx%d, and 4:2:0 needs an even height and width",
                             shape.height, shape.width);
    if (!encodes && (shape.height % 3 || shape.width % 2))
        return pxf_fail_size("the frame is %dx%d; it must have an even width, and 3 rows for every "
                             "2 of the picture",
                             shape.height, shape.width);
    shape.height = encodes ? shape.height / 2 * 3 : shape.height / 3 * 2;
    shape.channels = pxf_space_channels(conversion->to);
    pxf_instruction *instruction = NULL;
    PXF_TRY(pxf_build_task(call, encodes ? &pxf_yuv420_encode_routine : &pxf_yuv420_decode_routine,
                           shape, &instruction));
    pxf_yuv420 *own = PXF_PARAMS_OF(&instruction->task, pxf_yuv420);
    *own = (pxf_yuv420){.lowest_luma = follows_opencv(conversion, call->format.dtype) ? BLACK : 0,
                        .encodes = encodes,
                        .is_planar = PXF_MAX(conversion->from, conversion->to) >= PXF_SPACE_I420,
                        .averages = encodes && conversion->averages_chroma};
    fill_matrix(conversion, call->format.dtype, own);
    return PXF_OK;
}

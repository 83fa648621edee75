/* cvt_color's conversions that keep the size: each as a formula and its weights. */
#include "ops/convert/codes.h"
#include "ops/convert/routines.h"

enum {
    SWAP_ENDS = 0x3012,
    SWAP_CHROMA = 0x3120,
    FROM_GRAY = 0x5000,
    ALPHA_DIGIT = 0xf000,
};

static void set_weight(pxf_recolor *own, int row, int column, double weight, int shift) {
    own->real[row][column] = (float)weight;
    own->fixed[row][column] = (int32_t)lrint(ldexp(weight, shift));
}

static void set_luma(pxf_recolor *own, pxf_color_standard standard, int shift) {
    for (int i = 0; i < 3; i++)
        set_weight(own, 0, i, pxf_luma_weights(standard)[i], shift);
    own->fixed[0][2] = (1 << shift) - own->fixed[0][0] - own->fixed[0][1]; /* white stays white */
}

/* U's weight of B - Y and V's of R - Y, and then the four that lead back. */
typedef struct chroma_weights {
    double to[2], back[4];
} chroma_weights;

static chroma_weights chroma_of(pxf_color_space space, pxf_color_standard standard) {
    static const chroma_weights opencv_yuv = {{0.492, 0.877}, {1.140, -0.395, -0.581, 2.032}};
    static const chroma_weights opencv_ycrcb = {{0.564, 0.713}, {1.403, -0.344, -0.714, 1.773}};
    const bool is_analogue = space == PXF_SPACE_YUV;
    if (standard == PXF_BT601)
        return is_analogue ? opencv_yuv : opencv_ycrcb;
    const double *share = pxf_luma_weights(standard);
    const double largest_u = is_analogue ? 0.436 : 0.5, largest_v = is_analogue ? 0.615 : 0.5;
    const double u = largest_u / (1 - share[2]), v = largest_v / (1 - share[0]);
    return (chroma_weights){{u, v},
                            {1 / v, -share[2] / share[1] / u, -share[0] / share[1] / v, 1 / u}};
}

static void set_yuv(pxf_recolor *own, pxf_color_space space, pxf_color_standard standard,
                    bool leaves_rgb) {
    const chroma_weights chroma = chroma_of(space, standard);
    own->kind = leaves_rgb ? PXF_RECOLOR_TO_YUV : PXF_RECOLOR_FROM_YUV;
    if (leaves_rgb)
        set_luma(own, standard, PXF_CHROMA_SHIFT);
    for (int i = 0; i < (leaves_rgb ? 2 : 4); i++)
        set_weight(own, leaves_rgb, i, leaves_rgb ? chroma.to[i] : chroma.back[i],
                   PXF_CHROMA_SHIFT);
}

/* OpenCV's full hue has 256 levels a turn on the way there, and 255 on the way back. */
static void set_hsv(pxf_recolor *own, pxf_color_space space, pxf_dtype dtype, bool leaves_rgb) {
    const double turn = dtype != PXF_UINT8 ? 360 : space == PXF_SPACE_HSV ? 180 : 255 + leaves_rgb;
    own->kind = leaves_rgb ? PXF_RECOLOR_TO_HSV : PXF_RECOLOR_FROM_HSV;
    set_weight(own, 0, 0, leaves_rgb ? turn : 1 / turn, 0);
    set_weight(own, 0, 1, turn / 6, 0);
}

/* For sRGB's primaries, and the white D65. */
static void set_lab(pxf_recolor *own, bool leaves_rgb) {
    static const double white[] = {0.950456, 1, 1.088754};
    static const double to_xyz[3][3] = {{0.412453, 0.357580, 0.180423},
                                        {0.212671, 0.715160, 0.072169},
                                        {0.019334, 0.119193, 0.950227}};
    static const double from_xyz[3][3] = {{3.240479, -1.53715, -0.498535},
                                          {-0.969256, 1.875991, 0.041556},
                                          {0.055648, -0.204043, 1.057311}};
    own->kind = leaves_rgb ? PXF_RECOLOR_TO_LAB : PXF_RECOLOR_FROM_LAB;
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            set_weight(own, pxf_swizzle_source(own->after, i), j,
                       leaves_rgb ? to_xyz[i][j] / white[i] : from_xyz[i][j] * white[j],
                       PXF_XYZ_SHIFT);
    own->after = PXF_SWIZZLE_SAME; /* the rows are in that order already */
}

static uint32_t order_of(pxf_color_space space) {
    return pxf_space_has_blue_first(space) ? SWAP_ENDS
           : space == PXF_SPACE_YCRCB      ? SWAP_CHROMA
                                           : PXF_SWIZZLE_SAME;
}

static uint32_t made_opaque(uint32_t swizzle) {
    return (swizzle & ~(uint32_t)ALPHA_DIGIT) | (PXF_SWIZZLE_RGB & ALPHA_DIGIT);
}

static pxf_recolor copy_for(const pxf_conversion *conversion, int32_t channels) {
    const uint32_t order =
        order_of(conversion->from) == order_of(conversion->to) ? PXF_SWIZZLE_SAME : SWAP_ENDS;
    const uint32_t swizzle = channels == 1 ? FROM_GRAY : channels == 3 ? made_opaque(order) : order;
    return (pxf_recolor){PXF_RECOLOR_COPY, swizzle, PXF_SWIZZLE_SAME};
}

pxf_status pxf_build_spaces(pxf_call *call, const pxf_conversion *conversion) {
    const pxf_color_space other = PXF_MAX(conversion->from, conversion->to);
    const bool leaves_rgb = other == conversion->to;
    pxf_recolor own = {.before = made_opaque(order_of(conversion->from)),
                       .after = order_of(conversion->to)};
    if (pxf_space_is_rgb(other) || conversion->from == PXF_SPACE_GRAY) {
        own = copy_for(conversion, call->picture->shape.channels);
    } else if (other == PXF_SPACE_GRAY) {
        own.kind = PXF_RECOLOR_TO_GRAY;
        set_luma(&own, conversion->standard, PXF_GRAY_SHIFT - 1);
        for (int i = 0; i < 3; i++)
            own.fixed[0][i] *= 2;
    } else if (other == PXF_SPACE_YUV || other == PXF_SPACE_YCRCB) {
        set_yuv(&own, other, conversion->standard, leaves_rgb);
    } else if (other == PXF_SPACE_LAB) {
        set_lab(&own, leaves_rgb);
    } else {
        set_hsv(&own, other, call->format.dtype, leaves_rgb);
    }
    const bool has_tables = other == PXF_SPACE_LAB && call->format.dtype == PXF_UINT8;
    return pxf_build_recolor(call, &own, pxf_space_channels(conversion->to),
                             has_tables ? pxf_lab_tables_for(own.kind) : NULL);
}

/* Which formula each kind and dtype gets. Loops name the kind as a constant. */
#ifndef PXF_OPS_CONVERT_RECOLOR_PIXEL_H
#define PXF_OPS_CONVERT_RECOLOR_PIXEL_H

#include "ops/convert/recolor_real.h"
#include "ops/convert/recolor_whole.h"

PXF_FORMULA pxf_real_color pxf_whole_to_real(pxf_whole_color in) {
    return pxf_real_color_of((float)in.a, (float)in.b, (float)in.c);
}

PXF_FORMULA pxf_whole_color pxf_real_to_whole(pxf_real_color in) {
    return pxf_whole_color_of(pxf_level_to_clamp(in.a), pxf_level_to_clamp(in.b),
                              pxf_level_to_clamp(in.c));
}

/* For uint8, and for the kinds that uint16 has. */
PXF_FORMULA pxf_whole_color pxf_recolor_whole(pxf_recolor_kind kind, const pxf_recolor *own,
                                              const pxf_lab_tables *tables, pxf_whole_color in,
                                              int32_t neutral) {
    const pxf_real_color real = pxf_whole_to_real(in);
    switch (kind) {
    case PXF_RECOLOR_TWIST:
        return pxf_real_to_whole(pxf_real_twist(own, real));
    case PXF_RECOLOR_TO_GRAY:
        return pxf_whole_color_of(pxf_whole_gray(own->fixed[0], in), 0, 0);
    case PXF_RECOLOR_TO_YUV:
        return pxf_whole_to_yuv(own, in, neutral);
    case PXF_RECOLOR_FROM_YUV:
        return pxf_whole_from_yuv(own, in, neutral);
    case PXF_RECOLOR_TO_HSV:
        return pxf_real_to_whole(pxf_levels_to_hsv(own, real, 0));
    case PXF_RECOLOR_FROM_HSV:
        return pxf_real_to_whole(pxf_real_from_hsv(real.a * own->real[0][0],
                                                   real.b * real.c * (1.0F / UINT8_MAX), real.c));
    case PXF_RECOLOR_TO_LAB:
        return pxf_whole_to_lab(own, tables,
                                pxf_whole_color_of(tables->to.linear[in.a], tables->to.linear[in.b],
                                                   tables->to.linear[in.c]));
    case PXF_RECOLOR_FROM_LAB:
        return pxf_whole_from_lab(own, tables, in);
    default:
        return in;
    }
}

PXF_FORMULA bool pxf_recolor_has_luma(pxf_recolor_kind kind) {
    return kind >= PXF_RECOLOR_TO_GRAY && kind <= PXF_RECOLOR_FROM_YUV;
}

/* For the other dtypes. `is_whole` is for uint16. */
PXF_FORMULA pxf_real_color pxf_recolor_real(pxf_recolor_kind kind, const pxf_recolor *own,
                                            bool is_whole, pxf_real_color in) {
    if (is_whole && pxf_recolor_has_luma(kind)) {
        const pxf_whole_color whole = {(int32_t)in.a, (int32_t)in.b, (int32_t)in.c};
        return pxf_whole_to_real(pxf_recolor_whole(kind, own, NULL, whole, 1 << 15));
    }
    switch (kind) {
    case PXF_RECOLOR_TWIST:
        return pxf_real_twist(own, in);
    case PXF_RECOLOR_TO_GRAY:
        return pxf_real_color_of(pxf_real_dot(own->real[0], in), in.b, in.c);
    case PXF_RECOLOR_TO_YUV:
        return pxf_real_to_yuv(own, in);
    case PXF_RECOLOR_FROM_YUV:
        return pxf_real_from_yuv(own, in);
    case PXF_RECOLOR_TO_HSV:
        return pxf_real_to_hsv(in);
    case PXF_RECOLOR_FROM_HSV:
        return pxf_real_from_hsv(in.a * own->real[0][0], in.b * in.c, in.c);
    case PXF_RECOLOR_TO_LAB:
        return pxf_real_to_lab(own, in);
    case PXF_RECOLOR_FROM_LAB:
        return pxf_real_from_lab(own, in);
    default:
        return in;
    }
}

/* What a swizzle's source past the channels stands for. */
PXF_FORMULA float pxf_swizzle_constant(int32_t source, pxf_dtype dtype) {
    return source != PXF_SWIZZLE_OPAQUE ? 0 : dtype == PXF_UINT16 ? (float)UINT16_MAX : 1;
}

#endif

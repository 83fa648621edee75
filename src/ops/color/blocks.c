#include "ops/color/blocks.h"

#include "ops/color/bytes.h"
#include "ops/color/chain_build.h"
#include "ops/color/routines.h"

#include <math.h>

pxf_status pxf_color_format(const pxf_value *args, pxf_format *format) {
    (void)args;
    if (format->dtype == PXF_UINT16)
        return pxf_fail(PXF_ERROR_ARGUMENT, "the input is uint16; put to_dtype before it");
    return PXF_OK;
}

static bool has_bytes(const pxf_call *call) {
    return call->picture->format.dtype == PXF_UINT8;
}

/* Gives every colour the same levels. */
static pxf_status build_levels(pxf_call *call, const uint8_t *levels) {
    const int32_t channels = call->picture->shape.channels, colors = pxf_color_count(channels);
    pxf_level_map map;
    for (int32_t channel = 0; channel < colors; channel++)
        memcpy(map.to[channel], levels, PXF_TABLE_LEVELS);
    for (int level = 0; level < PXF_TABLE_LEVELS && channels > colors; level++)
        map.to[colors][level] = (uint8_t)level;
    return pxf_build_levels(call, &map);
}

static pxf_status build_on_floats(pxf_call *call, pxf_adjustment_kind kind, double amount,
                                  double second) {
    const pxf_chain chain = {1, .adjustments = {{kind, .amounts = {(float)amount, (float)second}}}};
    float params[PXF_TASK_PARAMS] = {0};
    memcpy(params, &chain, sizeof chain);
    return pxf_build_pointwise(call, &pxf_chain_routine, params);
}

static pxf_status build_alone(pxf_call *call, pxf_adjustment_kind kind, double amount) {
    pxf_chain chain = {0};
    pxf_chain_add(&chain, call->picture, kind, amount);
    return pxf_build_chain(call, &chain, call->picture->shape.channels);
}

pxf_status pxf_build_brightness(pxf_call *call, double factor) {
    if (!has_bytes(call))
        return build_on_floats(call, PXF_ADJUST_BRIGHTNESS, factor, 0);
    uint8_t levels[PXF_TABLE_LEVELS];
    for (int32_t level = 0; level < PXF_TABLE_LEVELS; level++)
        levels[level] = (uint8_t)pxf_blend_level(0, level, (float)factor);
    return build_levels(call, levels);
}

pxf_status pxf_build_contrast(pxf_call *call, double factor) {
    return build_alone(call, PXF_ADJUST_CONTRAST, factor);
}

pxf_status pxf_build_saturation(pxf_call *call, double factor) {
    return build_alone(call, PXF_ADJUST_SATURATION, factor);
}

pxf_status pxf_build_hue(pxf_call *call, double turn) {
    return build_alone(call, PXF_ADJUST_HUE, turn);
}

pxf_status pxf_build_gamma(pxf_call *call, double gamma, double gain) {
    if (!has_bytes(call))
        return build_on_floats(call, PXF_ADJUST_GAMMA, gamma, gain);
    /* The powers take several microseconds, and a batch mostly shares them. All zero is right. */
    static _Thread_local struct {
        double gamma, gain;
        uint8_t levels[PXF_TABLE_LEVELS];
    } last;
    if (last.gamma != gamma || last.gain != gain) {
        const double scale = (PXF_TABLE_LEVELS - 1e-3) * gain;
        for (int level = 0; level < PXF_TABLE_LEVELS; level++)
            last.levels[level] = (uint8_t)fmin(scale * pow(level / 255.0, gamma), 255);
        last.gamma = gamma;
        last.gain = gain;
    }
    return build_levels(call, last.levels);
}

pxf_status pxf_build_posterize(pxf_call *call, int32_t bits) {
    if (!has_bytes(call))
        return build_on_floats(call, PXF_ADJUST_POSTERIZE, 1 << bits, 0);
    uint8_t levels[PXF_TABLE_LEVELS];
    for (int level = 0; level < PXF_TABLE_LEVELS; level++)
        levels[level] = (uint8_t)(level & 0xff00 >> bits);
    return build_levels(call, levels);
}

pxf_status pxf_build_solarize(pxf_call *call, double threshold) {
    if (!has_bytes(call))
        return build_on_floats(call, PXF_ADJUST_SOLARIZE,
                               pxf_round_to(call->picture->format.dtype, (float)threshold), 0);
    const int first = (int)ceil(fmin(fmax(threshold, 0), PXF_TABLE_LEVELS));
    uint8_t levels[PXF_TABLE_LEVELS];
    for (int level = 0; level < PXF_TABLE_LEVELS; level++)
        levels[level] = (uint8_t)(level < first ? level : 255 - level);
    return build_levels(call, levels);
}

pxf_status pxf_build_autocontrast(pxf_call *call) {
    return build_alone(call, PXF_ADJUST_AUTOCONTRAST, 0);
}

pxf_status pxf_build_equalize(pxf_call *call) {
    return build_alone(call, PXF_ADJUST_EQUALIZE, 0);
}

pxf_status pxf_build_invert(pxf_call *call) {
    return has_bytes(call) ? pxf_build_solarize(call, 0)
                           : build_on_floats(call, PXF_ADJUST_INVERT, 0, 0);
}

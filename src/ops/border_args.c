#include "ops/border_args.h"

const char *const pxf_border_names[] = {"constant", "replicate",  "reflect",
                                        "wrap",     "reflect101", NULL};

pxf_status pxf_channel_values(const char *name, const pxf_value *given, int32_t channels,
                              pxf_dtype dtype, float values[PXF_MAX_CHANNELS]) {
    if (given->count > 1 && given->count != channels)
        return pxf_fail(PXF_ERROR_ARGUMENT, "%s has %d numbers, and the image has %d channels",
                        name, given->count, channels);
    for (int32_t channel = 0; channel < PXF_MAX_CHANNELS; channel++) {
        const double number = given->numbers[channel < given->count ? channel : 0];
        values[channel] = pxf_decode_value(dtype, pxf_saturate(dtype, (float)number));
    }
    return PXF_OK;
}

pxf_status pxf_channel_bits(const char *name, const pxf_value *given, int32_t channels,
                            pxf_dtype dtype, uint32_t bits[PXF_MAX_CHANNELS]) {
    float values[PXF_MAX_CHANNELS] = {0};
    PXF_TRY(pxf_channel_values(name, given, channels, dtype, values));
    for (int32_t channel = 0; channel < PXF_MAX_CHANNELS; channel++)
        bits[channel] = pxf_saturate(dtype, values[channel]);
    return PXF_OK;
}

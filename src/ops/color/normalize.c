#include "ops/format/rescale.h"
#include "ops/op.h"

#include <float.h>

enum {
    MEAN,
    STD,
};

#define PER_CHANNEL                                                                                \
    PXF_ARG_FLOAT, .min_count = 1, .max_count = PXF_MAX_CHANNELS, .min = -(double)FLT_MAX,         \
                   .max = (double)FLT_MAX, .required = true

static const pxf_arg_info normalize_args[] = {
    {"mean", "For each channel, or one for all.", PER_CHANNEL},
    {"std", "For each channel, or one for all.", PER_CHANNEL},
    {"inplace", "Ignored: the input is never changed.", PXF_ARG_BOOL, PXF_DEFAULT(false)},
};

static pxf_status check(const pxf_value *args) {
    for (int32_t i = 0; i < args[STD].count; i++)
        if ((float)args[STD].numbers[i] == 0)
            return pxf_fail(PXF_ERROR_ARGUMENT, "std holds a zero, and values are divided by it");
    return PXF_OK;
}

static pxf_status output_format(const pxf_value *args, pxf_format *format) {
    (void)args;
    if (!pxf_dtype_is_float(format->dtype))
        return pxf_fail(PXF_ERROR_ARGUMENT,
                        "the input is %s, and must be floating-point; put "
                        "to_tensor or to_dtype (ToTensor or ToDtype) before it",
                        pxf_dtype_names[format->dtype]);
    return PXF_OK;
}

static pxf_status build(pxf_call *call) {
    const int32_t channels = call->picture->shape.channels;
    pxf_rescale rescale = {.factor = 1};
    for (int i = MEAN; i <= STD; i++) {
        const pxf_value *value = &call->args[i];
        if (value->count != 1 && value->count != channels)
            return pxf_fail(PXF_ERROR_ARGUMENT, "%s has %d numbers, and the image has %d channel%s",
                            normalize_args[i].name, value->count, channels,
                            channels == 1 ? "" : "s");
        for (int32_t channel = 0; channel < channels; channel++)
            (i == MEAN ? rescale.means : rescale.divisors)[channel] = pxf_round_to(
                call->format.dtype, (float)value->numbers[value->count == 1 ? 0 : channel]);
    }
    return pxf_build_rescale(call, &rescale);
}

const pxf_op pxf_op_normalize = {
    .info.name = "normalize",
    .info.help = "(value - mean) / std on a floating-point image, with torchvision's bits.",
    PXF_OP_ARGS(normalize_args),
    .check = check,
    .format = output_format,
    .build = build,
};

#include "ops/color/declare.h"
#include "ops/convert/routines.h"

static pxf_status build_order(pxf_call *call, const uint16_t *order) {
    const int32_t channels = call->picture->shape.channels;
    pxf_recolor copy = {PXF_RECOLOR_COPY, 0, PXF_SWIZZLE_SAME};
    bool moves = false;
    for (int32_t channel = 0; channel < channels; channel++) {
        copy.before |= (uint32_t)order[channel] << 4 * channel;
        moves |= order[channel] != channel;
    }
    return moves ? pxf_build_recolor(call, &copy, channels, NULL) : PXF_OK;
}

static pxf_status check(const pxf_value *args) {
    for (int32_t i = 0; i < args->count; i++)
        if (args->numbers[i] >= args->count)
            return pxf_fail(PXF_ERROR_ARGUMENT, "permutation holds %g, and is for channels 0 to %d",
                            args->numbers[i], args->count - 1);
    return PXF_OK;
}

static pxf_status build(pxf_call *call) {
    const int32_t channels = call->picture->shape.channels;
    if (call->args->count != channels)
        return pxf_fail(PXF_ERROR_ARGUMENT,
                        "permutation has %d numbers, and the image has %d channel%s",
                        call->args->count, channels, channels == 1 ? "" : "s");
    uint16_t order[PXF_MAX_CHANNELS] = {0};
    for (int32_t channel = 0; channel < channels; channel++)
        order[channel] = (uint16_t)call->args->numbers[channel];
    return build_order(call, order);
}

static const pxf_arg_info permute_args[] = {
    {"permutation", "For each channel of the result, the channel of the input that it is.",
     PXF_ARG_INT, .min = 0, .max = PXF_MAX_CHANNELS - 1, .min_count = 1,
     .max_count = PXF_MAX_CHANNELS, .per_sample = true, .required = true},
};

const pxf_op pxf_op_permute_channels = {
    .info.name = "permute_channels",
    .info.help = "Puts the channels in another order: (2, 1, 0) turns RGB into BGR.",
    PXF_OP_ARGS(permute_args),
    .check = check,
    .build = build,
};

static pxf_status build_random(pxf_call *call) {
    uint16_t order[PXF_MAX_CHANNELS] = {0};
    pxf_draw_order(call, "permutation", order, call->picture->shape.channels);
    return build_order(call, order);
}

const pxf_op pxf_op_random_channel_permutation = {
    .info.name = "random_channel_permutation",
    .info.help = "Puts all the channels in an order that is drawn for each sample on its own.",
    .info.random = true,
    .build = build_random,
};

#include "ops/format/rescale.h"
#include "ops/op.h"

enum {
    DTYPE,
    SCALE,
};

/* In the order of pxf_dtype. */
static const char *const dtype_choices[] = {"uint8", "float16", "bfloat16", "float32", NULL};

static const pxf_arg_info to_dtype_args[] = {
    {"dtype", "The result's type.", PXF_ARG_CHOICE, .choices = dtype_choices,
     PXF_DEFAULT(PXF_FLOAT32)},
    {"scale", "Whether an integer type's whole range stands for 0 to 1 in floating point.",
     PXF_ARG_BOOL, PXF_DEFAULT(false)},
};

static pxf_status to_dtype_format(const pxf_value *args, pxf_format *format) {
    format->dtype = (pxf_dtype)pxf_int(&args[DTYPE]);
    return PXF_OK;
}

static double scale_between(pxf_dtype from, pxf_dtype to) {
    if (to != PXF_UINT8)
        return from == PXF_UINT8 ? 1.0 / 255 : from == PXF_UINT16 ? 1.0 / 65535 : 1;
    /* Just under 256, so that every level gets an equal share of 0 to 1. */
    return from == PXF_UINT8 ? 1 : from == PXF_UINT16 ? 1.0 / 256 : 255.999;
}

static pxf_status build_conversion(pxf_call *call, double factor, float divisor) {
    if (call->picture->format.dtype == call->format.dtype)
        return PXF_OK;
    return pxf_build_rescale(
        call, &(pxf_rescale){(float)factor, .divisors = {divisor, divisor, divisor, divisor}});
}

static pxf_status build_to_dtype(pxf_call *call) {
    const double scale = scale_between(call->picture->format.dtype, call->format.dtype);
    return build_conversion(call, pxf_int(&call->args[SCALE]) ? scale : 1, 1);
}

const pxf_op pxf_op_to_dtype = {
    .info.name = "to_dtype",
    .info.help = "Converts the values, with torchvision's bits, except that a value outside "
                 "uint8's range saturates. The layout stays.",
    PXF_OP_ARGS(to_dtype_args),
    .format = to_dtype_format,
    .build = build_to_dtype,
};

static pxf_status to_tensor_format(const pxf_value *args, pxf_format *format) {
    (void)args;
    if (format->dtype == PXF_UINT16)
        return pxf_fail(PXF_ERROR_ARGUMENT, "the input is uint16; use to_dtype with scale");
    *format =
        (pxf_format){format->dtype == PXF_UINT8 ? PXF_FLOAT32 : format->dtype, PXF_LAYOUT_CHW};
    return PXF_OK;
}

static pxf_status build_to_tensor(pxf_call *call) {
    return build_conversion(call, 1, 255);
}

const pxf_op pxf_op_to_tensor = {
    .info.name = "to_tensor",
    .info.help = "Gives CHW, and turns uint8 into float32 from 0 to 1, with the bits of "
                 "torchvision's ToTensor.",
    .format = to_tensor_format,
    .build = build_to_tensor,
};

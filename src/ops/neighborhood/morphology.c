#include "ops/neighborhood/declare.h"
#include "ops/neighborhood/difference.h"
#include "ops/neighborhood/extreme.h"

#include <math.h>

enum {
    OP,
    KSIZE,
    SHAPE,
    KERNEL,
    ANCHOR,
    ITERATIONS,
    BORDER,
    BORDER_VALUE,
};

/* Both are in OpenCV's order. */
typedef enum operation {
    ERODE,
    DILATE,
    OPEN,
    CLOSE,
    GRADIENT,
    TOPHAT,
    BLACKHAT
} operation;
typedef enum outline {
    RECT,
    CROSS,
    ELLIPSE
} outline;

enum {
    USUAL_SIDE = 3,
    MOST_ITERATIONS = PXF_LONGEST_WINDOW / 2,
};

static const pxf_arg_info morphology_args[] = {
    {"op", "The operation, by the name of OpenCV's.", PXF_ARG_CHOICE,
     .choices = (const char *const[]){"erode", "dilate", "open", "close", "gradient", "tophat",
                                      "blackhat", NULL},
     .required = true},
    {"ksize",
     "The (width, height) of the shape, or one number for both: 3 by default, and at most 127 "
     "unless it is a rectangle.",
     PXF_PAIR_OF_INTS, .min = 1, .max = PXF_LONGEST_WINDOW},
    {"shape", "The window's shape, as OpenCV's getStructuringElement makes it.", PXF_ARG_CHOICE,
     .choices = (const char *const[]){"rect", "cross", "ellipse", NULL}, PXF_DEFAULT(RECT)},
    {"kernel",
     "In place of ksize and shape: a matrix, whose places count unless they are 0." PXF_MATRIX_HELP,
     PXF_MATRIX},
    PXF_ANCHOR_ARG,
    {"iterations",
     "How often each erosion and dilation is done. Together they may span 1023 pixels.",
     PXF_ARG_INT, .min = 0, .max = MOST_ITERATIONS, .per_sample = true, PXF_DEFAULT(1)},
    PXF_BORDER_ARG(PXF_BORDER_CONSTANT),
    {"border_value",
     "For the border \"constant\": a number for each channel, or one for all. By default it is "
     "the greatest for an erosion and the least for a dilation, so that it does not count.",
     PXF_ANY_FLOAT, .min_count = 1, .max_count = PXF_MAX_CHANNELS},
};

/* The structuring element. */
typedef struct element {
    pxf_filter_window window;
    outline shape;
    const double *values; /* in place of the shape, or NULL */
} element;

static element element_of(const pxf_value *args) {
    const pxf_border border = (pxf_border)pxf_int(&args[BORDER]);
    if (args[KERNEL].count)
        return (element){pxf_window_of_matrix(&args[KERNEL], border), RECT,
                         args[KERNEL].numbers + PXF_MATRIX_HEADER};
    return (element){args[KSIZE].count ? pxf_window_of_ksize(&args[KSIZE], border)
                                       : pxf_centered_window(USUAL_SIDE, USUAL_SIDE, border),
                     (outline)pxf_int(&args[SHAPE]), NULL};
}

/* How far an ellipse's row reaches to either side of the middle column. */
static int32_t ellipse_reach(const pxf_filter_window *window, int32_t y) {
    const int32_t down = window->height / 2, across = window->width / 2, away = y - down;
    const double inverse_square = down ? 1.0 / (down * down) : 0;
    return (int32_t)nearbyint(across * sqrt((down * down - away * away) * inverse_square));
}

static bool counts(const void *context, int32_t y, int32_t x, float *weight) {
    const element *own = context;
    const pxf_filter_window *window = &own->window;
    *weight = 1;
    if (own->values)
        return own->values[y * window->width + x] != 0;
    if (own->shape == CROSS)
        return y == window->top || x == window->left;
    return own->shape == RECT || abs(x - window->width / 2) <= ellipse_reach(window, y);
}

static int32_t count_places(const element *own) {
    if (!own->values && own->shape == RECT)
        return own->window.height * own->window.width;
    pxf_stencil stencil = {own->window};
    pxf_stencil_measure(&stencil, counts, own);
    return stencil.taps;
}

static int32_t span_of(int32_t side, int32_t iterations) {
    return (side - 1) * iterations + 1;
}

static pxf_status check_morphology(const pxf_value *args) {
    if (args[KERNEL].count && (args[KSIZE].count || pxf_int(&args[SHAPE]) != RECT))
        return pxf_fail(PXF_ERROR_ARGUMENT, "give either kernel, or ksize and shape");
    if (args[KERNEL].count)
        PXF_TRY(pxf_check_matrix(&args[KERNEL]));
    const element own = element_of(args);
    const int32_t side = PXF_MAX(own.window.height, own.window.width);
    const int32_t iterations = pxf_int(&args[ITERATIONS]);
    if (own.shape != RECT && side > PXF_LONGEST_MATRIX)
        return pxf_fail(PXF_ERROR_ARGUMENT, "ksize holds %d; only a rectangle may be over %d", side,
                        PXF_LONGEST_MATRIX);
    if (span_of(side, iterations) > PXF_LONGEST_WINDOW)
        return pxf_fail(PXF_ERROR_ARGUMENT,
                        "%d iterations of a window of %d span %d pixels; the limit is %d",
                        iterations, side, span_of(side, iterations), PXF_LONGEST_WINDOW);
    if (own.values && !count_places(&own))
        return pxf_fail(PXF_ERROR_ARGUMENT, "kernel holds only zeros");
    return pxf_check_anchor(&args[ANCHOR], own.window);
}

/* What changes neither a least nor a greatest value, if that is finite. It is OpenCV's. */
static float neutral_value(pxf_dtype dtype, bool dilates) {
    if (pxf_dtype_is_float(dtype))
        return dilates ? -FLT_MAX : FLT_MAX;
    return dilates ? 0 : dtype == PXF_UINT8 ? UINT8_MAX : UINT16_MAX;
}

static pxf_status build_repeated(pxf_call *call, const element *own, bool dilates) {
    const int32_t iterations = pxf_int(&call->args[ITERATIONS]);
    pxf_filter_window window = own->window;
    for (int32_t c = 0; !call->args[BORDER_VALUE].count && c < PXF_MAX_CHANNELS; c++)
        window.outside[c] = neutral_value(call->format.dtype, dilates);
    if (count_places(own) < window.height * window.width) {
        for (int32_t i = 0; i < iterations; i++)
            PXF_TRY(pxf_build_extreme(call, window, dilates, counts, own));
        return PXF_OK;
    }
    /* Like OpenCV, it takes one larger rectangle for all the iterations. */
    window.height = span_of(window.height, iterations);
    window.width = span_of(window.width, iterations);
    window.top *= iterations;
    window.left *= iterations;
    return pxf_build_extreme(call, window, dilates, NULL, NULL);
}

static pxf_status build_morphology(pxf_call *call) {
    const pxf_value *args = call->args;
    const operation op = (operation)pxf_int(&args[OP]);
    element own = element_of(args);
    PXF_TRY(pxf_set_anchor(&args[ANCHOR], &own.window));
    PXF_TRY(pxf_channel_values("border_value", &args[BORDER_VALUE], call->picture->shape.channels,
                               call->format.dtype, own.window.outside));
    PXF_TRY(pxf_build_settle(call->builder, call->picture));
    pxf_picture other = *call->picture;
    const bool dilates_first = op == DILATE || op == CLOSE || op == BLACKHAT;
    PXF_TRY(build_repeated(call, &own, dilates_first));
    if (op == ERODE || op == DILATE)
        return PXF_OK;
    if (op != GRADIENT)
        PXF_TRY(build_repeated(call, &own, !dilates_first));
    if (op == OPEN || op == CLOSE)
        return PXF_OK;
    /* The closed image loses the input. The eroded or opened one is what is taken away. */
    if (op != BLACKHAT) {
        const pxf_picture input = other;
        other = *call->picture;
        *call->picture = input;
    }
    if (op == GRADIENT)
        PXF_TRY(build_repeated(call, &own, true));
    return pxf_build_difference(call, &other, (pxf_difference){.thresholds = false});
}

const pxf_op pxf_op_morphology = {
    .info.name = "morphology",
    .info.help = "Erodes, dilates or combines the two, exactly as OpenCV's morphologyEx does. A "
                 "NaN counts as greater than any number.",
    PXF_OP_ARGS(morphology_args),
    .check = check_morphology,
    .build = build_morphology,
};

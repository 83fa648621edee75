#include "ops/geometry/resize.h"

#include <math.h>

/* The choices begin with Pillow's members of pxf_filter. */
enum {
    NEAREST_EXACT = PXF_LANCZOS + 1,
    AREA,
};

const char *const pxf_resize_filters[] = {
    "nearest", "box", "bilinear", "hamming", "bicubic", "lanczos", "nearest-exact", "area", NULL};

const char *const pxf_resize_references[] = {"pillow-13",   "pillow-12.2", "pillow-12.1",
                                             "torchvision", "opencv",      NULL};

static bool goes_vertical_first(int reference, int32_t height, int32_t width, int32_t new_height,
                                int32_t new_width) {
    if (new_height >= height || reference == PXF_PILLOW_12_1)
        return false;
    return reference == PXF_PILLOW_13 ? height - new_height > 2 * (width - new_width)
                                      : height > 100 * width;
}

pxf_status pxf_resize_check(const pxf_value *interpolation, const pxf_value *quality) {
    const int choice = pxf_int(interpolation), reference = pxf_int(&quality[PXF_QUALITY_REFERENCE]);
    const bool all_have = choice == PXF_NEAREST || choice == PXF_BILINEAR || choice == PXF_BICUBIC;
    if (all_have || (reference == PXF_OPENCV        ? choice == AREA
                     : reference == PXF_TORCHVISION ? choice == NEAREST_EXACT
                                                    : choice != AREA))
        return PXF_OK;
    return pxf_fail(
        PXF_ERROR_ARGUMENT,
        "interpolation is \"%s\", which the reference \"%s\" does not offer; \"%s\" does",
        pxf_resize_filters[choice], pxf_resize_references[reference],
        pxf_resize_references[choice == AREA ? PXF_OPENCV : PXF_PILLOW_13]);
}

static pxf_filter without_antialiasing(int choice) {
    return choice == PXF_BILINEAR  ? PXF_PLAIN_LINEAR
           : choice == PXF_BICUBIC ? PXF_PLAIN_CUBIC
                                   : (pxf_filter)choice;
}

static pxf_status resize_as_opencv(pxf_call *call, int32_t height, int32_t width, int choice) {
    const bool grows = height > call->picture->shape.height || width > call->picture->shape.width;
    /* At half the size the two give the same bytes, and bilinear is the faster. */
    if (choice == AREA && call->picture->format.dtype == PXF_UINT8 &&
        2 * height == call->picture->shape.height && 2 * width == call->picture->shape.width)
        choice = PXF_BILINEAR;
    const pxf_filter filter = choice == PXF_NEAREST ? PXF_OPENCV_NEAREST
                              : choice != AREA      ? without_antialiasing(choice)
                              : grows               ? PXF_GROWING_AREA
                                                    : PXF_AREA;
    PXF_TRY(pxf_build_resize(call, height, width, filter, false));
    const bool has_two_taps = filter == PXF_PLAIN_LINEAR || filter == PXF_GROWING_AREA;
    pxf_build_rounding(call, has_two_taps ? PXF_ROUND_AS_OPENCV : PXF_ROUND_ONCE);
    return PXF_OK;
}

static pxf_status resize_as_torchvision(pxf_call *call, int32_t height, int32_t width, int choice,
                                        bool antialias) {
    const int32_t largest_small = 128;
    const pxf_filter exact =
        height + width > largest_small ? PXF_TORCH_NEAREST_EXACT : PXF_TORCH_SMALL_NEAREST_EXACT;
    const pxf_filter filter = choice == PXF_NEAREST     ? PXF_TORCH_NEAREST
                              : choice == NEAREST_EXACT ? exact
                              : antialias               ? (pxf_filter)choice
                                                        : without_antialiasing(choice);
    PXF_TRY(pxf_build_resize(call, height, width, filter, false));
    pxf_build_rounding(call, PXF_ROUND_AS_TORCH);
    return PXF_OK;
}

pxf_status pxf_resize_to(pxf_call *call, int32_t height, int32_t width,
                         const pxf_value *interpolation, const pxf_value *quality) {
    const int choice = pxf_int(interpolation), reference = pxf_int(&quality[PXF_QUALITY_REFERENCE]);
    const bool antialias = pxf_int(&quality[PXF_QUALITY_ANTIALIAS]);
    if (reference == PXF_OPENCV)
        return resize_as_opencv(call, height, width, choice);
    if (reference == PXF_TORCHVISION)
        return resize_as_torchvision(call, height, width, choice, antialias);
    const pxf_picture *picture = call->picture;
    const pxf_filter filter = choice == NEAREST_EXACT ? PXF_NEAREST
                              : antialias || picture->format.dtype == PXF_UINT8
                                  ? (pxf_filter)choice
                                  : without_antialiasing(choice);
    return pxf_build_resize(
        call, height, width, filter,
        goes_vertical_first(reference, picture->shape.height, picture->shape.width, height, width));
}

pxf_status pxf_resize_by_rule(pxf_call *call, const pxf_value *size, int64_t max_size,
                              const pxf_value *interpolation, const pxf_value *quality) {
    if (size->count == 2)
        return pxf_resize_to(call, pxf_int(size), pxf_width_of(size), interpolation, quality);
    const int32_t height = call->picture->shape.height, width = call->picture->shape.width;
    int64_t shorter = PXF_MIN(height, width), longer = PXF_MAX(height, width);
    if (size->count) {
        longer = pxf_int(size) * longer / shorter;
        shorter = pxf_int(size);
    }
    if (max_size && (longer > max_size || !size->count)) {
        shorter = max_size * shorter / longer;
        longer = max_size;
    }
    if (shorter < 1 || longer > PXF_MAX_SIDE)
        return pxf_fail_size(
            "an image of %dx%d would get sides of %lld and %lld; each must be from 1 to %d", height,
            width, (long long)shorter, (long long)longer, PXF_MAX_SIDE);
    return pxf_resize_to(call, (int32_t)(width <= height ? longer : shorter),
                         (int32_t)(width <= height ? shorter : longer), interpolation, quality);
}

enum {
    RESIZE_SIZE,
    RESIZE_INTERPOLATION,
    RESIZE_MAX_SIZE,
    RESIZE_QUALITY,
};

static const pxf_arg_info resize_args[] = {
    {"size", PXF_RESIZE_SIZE_HELP, PXF_RESIZE_SIZE},
    PXF_RESIZE_INTERPOLATION_ARG,
    {"max_size", "A limit on the longer side, or with no size, its length.", PXF_EXTENT},
    PXF_RESIZE_QUALITY_ARGS,
};

static pxf_status check_resize(const pxf_value *args) {
    const pxf_value *size = &args[RESIZE_SIZE], *max_size = &args[RESIZE_MAX_SIZE];
    if (!size->count && !max_size->count)
        return pxf_fail(PXF_ERROR_TYPE, "size or max_size is required");
    if (max_size->count && size->count == 2)
        return pxf_fail(PXF_ERROR_ARGUMENT, "max_size needs size to be one number, not two");
    if (max_size->count && size->count && pxf_int(max_size) <= pxf_int(size))
        return pxf_fail(PXF_ERROR_ARGUMENT, "max_size is %d; it must be greater than size, %d",
                        pxf_int(max_size), pxf_int(size));
    return pxf_resize_check(&args[RESIZE_INTERPOLATION], &args[RESIZE_QUALITY]);
}

static pxf_status build_resize(pxf_call *call) {
    const pxf_value *args = call->args;
    return pxf_resize_by_rule(call, &args[RESIZE_SIZE], pxf_int(&args[RESIZE_MAX_SIZE]),
                              &args[RESIZE_INTERPOLATION], &args[RESIZE_QUALITY]);
}

const pxf_op pxf_op_resize = {
    .info.name = "resize",
    .info.help =
        "Resizes. A uint8 image gets Pillow's bytes, with each channel on its own: alpha "
        "is not premultiplied. A floating-point image gets the same filter without "
        "rounding, within 1e-5 of the value range of Pillow's mode F in float32. "
        "uint16 is resampled as floating point and rounded once. With the reference "
        "\"torchvision\", uint8 gets the bytes of its tensors on an x86-64 CPU with AVX2. With "
        "\"opencv\", uint8 gets cv2.resize's bytes for nearest and bilinear, and is within one "
        "level for bicubic and area, and where two channels are halved. With either, float32 is "
        "within 1e-4 of the value range.",
    PXF_OP_ARGS(resize_args),
    .check = check_resize,
    .geometric = true,
    .build = build_resize,
};

enum {
    CROP_SIZE = PXF_RECT_ARG_COUNT,
    CROP_INTERPOLATION,
    CROP_QUALITY,
};

static const pxf_arg_info resized_crop_args[] = {
    PXF_RECT_ARGS,
    {"size", PXF_RESIZE_SIZE_HELP, PXF_RESIZE_SIZE, .required = true},
    PXF_RESIZE_INTERPOLATION_ARG,
    PXF_RESIZE_QUALITY_ARGS,
};

static pxf_status check_resized_crop(const pxf_value *args) {
    return pxf_resize_check(&args[CROP_INTERPOLATION], &args[CROP_QUALITY]);
}

static pxf_status build_resized_crop(pxf_call *call) {
    const pxf_value *args = call->args;
    PXF_TRY(pxf_build_crop(call, pxf_rect_of(args)));
    return pxf_resize_by_rule(call, &args[CROP_SIZE], 0, &args[CROP_INTERPOLATION],
                              &args[CROP_QUALITY]);
}

const pxf_op pxf_op_resized_crop = {
    .info.name = "resized_crop",
    .info.help = "Crops, then resizes.",
    PXF_OP_ARGS(resized_crop_args),
    .check = check_resized_crop,
    .geometric = true,
    .build = build_resized_crop,
};

enum {
    RANDOM_SIZE,
    RANDOM_SCALE,
    RANDOM_RATIO,
    RANDOM_INTERPOLATION,
    RANDOM_QUALITY,
    CROP_ATTEMPTS = 10,
};

static const pxf_arg_info random_args[] = {
    {"size", "(height, width), or one number for both.", PXF_RESIZE_SIZE, .required = true},
    {"scale", "The range of the crop's area, as a share of the image's.", PXF_ARG_FLOAT,
     .min_count = 2, .max_count = 2, .min = 0, .max = 1e6, .default_count = 2,
     .defaults = {0.08, 1}},
    {"ratio", "The range of the crop's width over its height.", PXF_ARG_FLOAT, .min_count = 2,
     .max_count = 2, .min = 1e-6, .max = 1e6, .default_count = 2, .defaults = {3.0 / 4, 4.0 / 3}},
    PXF_RESIZE_INTERPOLATION_ARG,
    PXF_RESIZE_QUALITY_ARGS,
};

static pxf_status check_random(const pxf_value *args) {
    for (int i = RANDOM_SCALE; i <= RANDOM_RATIO; i++)
        if (args[i].numbers[0] > args[i].numbers[1])
            return pxf_fail(PXF_ERROR_ARGUMENT, "%s is (%g, %g); it must be (least, most)",
                            random_args[i].name, args[i].numbers[0], args[i].numbers[1]);
    return pxf_resize_check(&args[RANDOM_INTERPOLATION], &args[RANDOM_QUALITY]);
}

static pxf_rect draw_crop(pxf_random *random, int32_t height, int32_t width, const double *scale,
                          const double *ratio) {
    for (int attempt = 0; attempt < CROP_ATTEMPTS; attempt++) {
        const double area = (double)height * width * pxf_random_uniform(random, scale[0], scale[1]);
        const double aspect = exp(pxf_random_uniform(random, log(ratio[0]), log(ratio[1])));
        const double rows = nearbyint(sqrt(area / aspect)),
                     columns = nearbyint(sqrt(area * aspect));
        if (rows < 1 || rows > height || columns < 1 || columns > width)
            continue;
        return pxf_draw_place(random, (pxf_shape){height, width}, (int32_t)rows, (int32_t)columns);
    }
    /* The largest central crop of an allowed ratio. */
    int32_t rows = height, columns = width;
    if ((double)width / height < ratio[0])
        rows = PXF_MAX((int32_t)nearbyint(width / ratio[0]), 1);
    else if ((double)width / height > ratio[1])
        columns = PXF_MAX((int32_t)nearbyint(height * ratio[1]), 1);
    return (pxf_rect){(height - rows) / 2, (width - columns) / 2, rows, columns};
}

static pxf_status build_random(pxf_call *call) {
    const pxf_value *args = call->args;
    const pxf_rect rect =
        draw_crop(&call->random, call->picture->shape.height, call->picture->shape.width,
                  args[RANDOM_SCALE].numbers, args[RANDOM_RATIO].numbers);
    pxf_record_rect(call, rect);
    PXF_TRY(pxf_build_crop(call, rect));
    return pxf_resize_to(call, pxf_int(&args[RANDOM_SIZE]), pxf_width_of(&args[RANDOM_SIZE]),
                         &args[RANDOM_INTERPOLATION], &args[RANDOM_QUALITY]);
}

const pxf_op pxf_op_random_resized_crop = {
    .info.name = "random_resized_crop",
    .info.help = "Crops each sample at random, with the distribution of torchvision's "
                 "RandomResizedCrop, then resizes.",
    .info.random = true,
    PXF_OP_ARGS(random_args),
    .check = check_random,
    .geometric = true,
    .build = build_random,
};

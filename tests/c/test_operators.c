/* Every way of running a transform gives the same bits: fused or not, on either device, from
 * encoded or decoded input. The Python tests tie those bits to Pillow's and torchvision's. */
#include "support/batches.h"
#include "support/check.h"

#define RECT(top, left, height, width)                                                             \
    PXF_NUMBERS("top", top), PXF_NUMBERS("left", left), PXF_NUMBERS("height", height),             \
        PXF_NUMBERS("width", width)
#define TO_DTYPE(dtype, scale)                                                                     \
    PXF_STEP("to_dtype", PXF_TEXT("dtype", dtype), PXF_NUMBERS("scale", scale))

static const char *const filters[] = {"nearest", "box",     "bilinear",
                                      "hamming", "bicubic", "lanczos"};

/* These take any dtype and layout. */
static const pxf_step general_steps[] = {
    PXF_STEP("crop", RECT(2, 3, 17, 21)),
    PXF_STEP("crop", RECT(-4, -3, 30, 26)),
    PXF_STEP("center_crop", PXF_NUMBERS("output_size", 19, 24)),
    PXF_STEP("resize", PXF_NUMBERS("size", 23, 18)),
    PXF_STEP("resize", PXF_NUMBERS("size", 9, 41), PXF_TEXT("interpolation", "bicubic")),
    PXF_STEP("resize", PXF_NUMBERS("size", 13, 37), PXF_TEXT("reference", "torchvision")),
    PXF_STEP("resize", PXF_NUMBERS("size", 31, 12), PXF_TEXT("reference", "opencv")),
    PXF_STEP("resized_crop", RECT(1, -2, 33, 25), PXF_NUMBERS("size", 14, 16)),
    PXF_STEP("random_resized_crop", PXF_NUMBERS("size", 20)),
    {.op = "horizontal_flip"},
    {.op = "vertical_flip"},
    {.op = "random_horizontal_flip"},
    PXF_STEP("affine", PXF_NUMBERS("angle", 20), PXF_NUMBERS("translate", 2, -1),
             PXF_NUMBERS("scale", 1.2), PXF_NUMBERS("shear", 5)),
    PXF_STEP("random_affine", PXF_NUMBERS("degrees", 0), PXF_NUMBERS("scale", 0.5, 2),
             PXF_NUMBERS("fill", 9)),
    PXF_STEP("rotate", PXF_NUMBERS("angle", 33), PXF_TEXT("interpolation", "bicubic"),
             PXF_NUMBERS("expand", true)),
    PXF_STEP("random_rotation", PXF_NUMBERS("degrees", 180), PXF_TEXT("interpolation", "bilinear")),
    PXF_STEP("perspective", PXF_NUMBERS("coefficients", 1, 0.1, -2, 0.2, 1, 1, -0.05, 0.01)),
    {.op = "random_perspective"},
    PXF_STEP("random_elastic", PXF_NUMBERS("sigma", 1, 2)),
    {.op = "random_vertical_flip"},
    PXF_STEP("five_crop", PXF_NUMBERS("size", 1), PXF_NUMBERS("view", 3)),
    PXF_STEP("ten_crop", PXF_NUMBERS("size", 1), PXF_NUMBERS("view", 6)),
    PXF_STEP("pad", PXF_NUMBERS("padding", 5, 2), PXF_TEXT("padding_mode", "reflect")),
    PXF_STEP("random_crop", PXF_NUMBERS("size", 25), PXF_NUMBERS("pad_if_needed", true)),
    PXF_STEP("random_zoom_out", PXF_NUMBERS("fill", 3), PXF_NUMBERS("side_range", 1, 1.5)),
    PXF_STEP("random_resize", PXF_NUMBERS("min_size", 5), PXF_NUMBERS("max_size", 12)),
    PXF_STEP("random_shortest_size", PXF_NUMBERS("min_size", 9, 14), PXF_NUMBERS("max_size", 30)),
    PXF_STEP("random_scale_jitter", PXF_NUMBERS("target_size", 20, 24)),
    PXF_STEP("letterbox", PXF_NUMBERS("size", 20, 24)),
    PXF_STEP("rgb_to_grayscale", PXF_NUMBERS("num_output_channels", 3)),
    {.op = "rgb_to_grayscale"},
    {.op = "grayscale_to_rgb"},
    PXF_STEP("adjust_brightness", PXF_NUMBERS("brightness_factor", 1.3)),
    PXF_STEP("adjust_contrast", PXF_NUMBERS("contrast_factor", 0.6)),
    PXF_STEP("adjust_saturation", PXF_NUMBERS("saturation_factor", 1.7)),
    PXF_STEP("adjust_hue", PXF_NUMBERS("hue_factor", -0.2)),
    PXF_STEP("adjust_sharpness", PXF_NUMBERS("sharpness_factor", 1.9)),
    PXF_STEP("posterize", PXF_NUMBERS("bits", 3)),
    PXF_STEP("solarize", PXF_NUMBERS("threshold", 0.7)),
    {.op = "autocontrast"},
    {.op = "equalize"},
    {.op = "invert"},
    PXF_STEP("random_color_jitter", PXF_NUMBERS("brightness", 0.4), PXF_NUMBERS("contrast", 0.4),
             PXF_NUMBERS("saturation", 0.5, 2), PXF_NUMBERS("hue", 0.1)),
    {.op = "random_photometric_distort"},
    {.op = "random_channel_permutation"},
    PXF_STEP("random_grayscale", PXF_NUMBERS("p", 0.5)),
    PXF_STEP("gaussian_blur", PXF_NUMBERS("kernel_size", 5, 9)),
    PXF_STEP("random_gaussian_blur", PXF_NUMBERS("kernel_size", 41), PXF_NUMBERS("sigma", 1, 7)),
    {.op = "gaussian_noise"},
    PXF_STEP("erase", PXF_NUMBERS("i", 2), PXF_NUMBERS("j", 1), PXF_NUMBERS("h", 9),
             PXF_NUMBERS("w", 30), PXF_NUMBERS("v", 1)),
    PXF_STEP("random_erasing", PXF_NUMBERS("p", 0.9), PXF_NUMBERS("noise", true)),
    {.op = "to_tensor"},
    TO_DTYPE("uint8", true),
    TO_DTYPE("float16", true),
    TO_DTYPE("bfloat16", false),
    TO_DTYPE("float32", true),
    {.op = "sanitize_boxes"},
    {.op = "clamp_boxes"},
    PXF_STEP("convert_boxes", PXF_TEXT("format", "xywh")),
    {.op = "compose", PXF_STEPS({.op = "vertical_flip"}, TO_DTYPE("float16", true))},
    {.op = "views", PXF_STEPS({.op = "vertical_flip"})},
    {.op = "random_apply", PXF_STEPS(PXF_STEP("resize", PXF_NUMBERS("size", 12, 15)))},
    {.op = "random_choice",
     PXF_STEPS({.op = "vertical_flip"}, PXF_STEP("crop", RECT(-1, 2, 9, 8)))},
    {.op = "random_order",
     PXF_STEPS({.op = "horizontal_flip"}, PXF_STEP("crop", RECT(1, 2, 19, 18)))},
    PXF_STEP("reformat", PXF_TEXT("layout", "NCHW")),
    PXF_STEP("reformat", PXF_TEXT("layout", "NHWC")),
    PXF_STEP("reformat", PXF_TEXT("layout", "channels_last")),
};

/* These take only uint8 RGB. */
static const pxf_step byte_steps[] = {
    PXF_STEP("jpeg", PXF_NUMBERS("quality", 40)),
    PXF_STEP("random_jpeg", PXF_NUMBERS("quality", 1, 100)),
    PXF_STEP("permute_channels", PXF_NUMBERS("permutation", 2, 0, 1)),
    PXF_STEP("adjust_gamma", PXF_NUMBERS("gamma", 0.7), PXF_NUMBERS("gain", 1.1)),
    PXF_STEP("random_adjust_sharpness", PXF_NUMBERS("sharpness_factor", 0.2)),
    PXF_STEP("random_posterize", PXF_NUMBERS("bits", 5)),
    PXF_STEP("random_solarize", PXF_NUMBERS("threshold", 128)),
    {.op = "random_autocontrast"},
    {.op = "random_equalize"},
    {.op = "random_invert"},
    {.op = "rand_augment"},
    {.op = "trivial_augment_wide"},
    {.op = "auto_augment"},
    {.op = "aug_mix"},
    {.op = "random_apply",
     PXF_STEPS({.op = "compose", PXF_STEPS(TO_DTYPE("float16", true), TO_DTYPE("uint8", true))})},
};

static const pxf_step to_tensor = {.op = "to_tensor"};
static const pxf_step normalize =
    PXF_STEP("normalize", PXF_NUMBERS("mean", 0.45), PXF_NUMBERS("std", 0.225));

/* A field is for one size of image. */
static const pxf_step elastic_steps[] = {
    PXF_STEP("resize", PXF_NUMBERS("size", 1, 2)),
    PXF_STEP("elastic", PXF_NUMBERS("displacement", 1, 2, 0.3, -0.1, -0.5, 0.2)),
};

static void check_all_ways(const jpeg_set *set, pxf_mode mode, const pxf_step *steps,
                           size_t count) {
    pxf_transform *transform = make_transform(steps, count);
    char plan[400];
    CHECK_OK(pxf_transform_explain(transform, NULL, plan, sizeof plan, NULL));
    const uint64_t seed = (uint64_t)random_between(0, 1000);
    pxf_batch *expected = NULL;
    FOR_EACH_DEVICE (device) {
        const pxf_decode_options decode = {.device = device, .mode = mode};
        pxf_batch *decoded = NULL;
        CHECK_OK(pxf_decode(set->sources, set->count, &decode, &decoded));
        for (int fused = 0; fused <= 1; fused++) {
            describe_case("device %d, mode %d, fused %d: %s", device, mode, fused, plan);
            const pxf_run_options run = {.seed = seed, .unfused = !fused};
            pxf_batch *from_pixels = applied(transform, decoded, &run), *from_files = NULL;
            CHECK_OK(pxf_transform_decode(transform, set->sources, set->count, &decode, &run,
                                          &from_files));
            if (!expected)
                expected = pxf_batch_retain(from_pixels);
            CHECK(pxf_batch_device(from_pixels) == device);
            CHECK(batches_are_equal(from_pixels, expected));
            CHECK(batches_are_equal(from_files, expected));
            pxf_batch_release(from_pixels);
            pxf_batch_release(from_files);
        }
        pxf_batch_release(decoded);
    }
    pxf_batch_release(expected);
    pxf_transform_release(transform);
}

/* The families that follow OpenCV come after `cast`, and each has a file of its own. */
static void every_operator_has_a_step_here(void) {
    for (size_t op = 0; strcmp(pxf_op_at(op)->name, "cast") != 0; op++) {
        const char *name = pxf_op_at(op)->name;
        /* The crop needs boxes, which test_annotations.c gives it, and some need a pipeline. */
        bool found = pxf_op_at(op)->needs_graph || strcmp(name, normalize.op) == 0 ||
                     strcmp(name, elastic_steps[1].op) == 0 || strcmp(name, "random_iou_crop") == 0;
        for (size_t i = 0; i < COUNT(general_steps); i++)
            found = found || strcmp(name, general_steps[i].op) == 0;
        for (size_t i = 0; i < COUNT(byte_steps); i++)
            found = found || strcmp(name, byte_steps[i].op) == 0;
        describe_case("%s", name);
        CHECK(found);
    }
}

static void each_step_on_bytes_and_floats(void) {
    jpeg_set set = random_jpegs(3, 48);
    check_all_ways(&set, PXF_MODE_RGB, elastic_steps, COUNT(elastic_steps));
    for (size_t i = 0; i < COUNT(general_steps); i++) {
        check_all_ways(&set, PXF_MODE_RGB, &general_steps[i], 1);
        check_all_ways(&set, PXF_MODE_RGB, (pxf_step[]){to_tensor, normalize, general_steps[i]}, 3);
    }
    for (size_t i = 0; i < COUNT(byte_steps); i++)
        check_all_ways(&set, PXF_MODE_RGB, (pxf_step[]){byte_steps[i], to_tensor, normalize}, 3);
    free_jpegs(&set);
}

static void random_chains(void) {
    for (int chain = 0; chain < 48; chain++) {
        jpeg_set set = random_jpegs(2, 60);
        pxf_step steps[7];
        size_t count = 0;
        for (int i = random_between(2, 5); i > 0; i--)
            steps[count++] = general_steps[random_between(0, COUNT(general_steps) - 1)];
        if (random_between(0, 1)) {
            steps[count++] = to_tensor;
            steps[count++] = normalize;
        }
        check_all_ways(&set, (pxf_mode)(chain % (PXF_MODE_RGBA + 1)), steps, count);
        free_jpegs(&set);
    }
}

/* Tall images shrink vertically first under "pillow-13", and never do under "pillow-12.1". */
static jpeg_set tall_and_wide(void) {
    jpeg_set set = {.count = 0};
    add_jpeg(&set, (jpeg_recipe){150, 31, SAMPLING_420, .quality = 95, .noise = 80});
    add_jpeg(&set, (jpeg_recipe){310, 3, SAMPLING_444, .quality = 95, .noise = 80});
    add_jpeg(&set, (jpeg_recipe){11, 140, SAMPLING_422, .quality = 95, .noise = 80});
    return set;
}

static void every_filter_and_reference(void) {
    static const char *const references[] = {"pillow-13", "pillow-12.2", "pillow-12.1"};
    jpeg_set set = tall_and_wide();
    for (size_t i = 0; i < COUNT(filters) * COUNT(references); i++) {
        const double height = random_between(5, 40), width = random_between(5, 40);
        const pxf_step steps[] = {PXF_STEP("resize", PXF_NUMBERS("size", height, width),
                                           PXF_TEXT("interpolation", filters[i % COUNT(filters)]),
                                           PXF_TEXT("reference", references[i / COUNT(filters)])),
                                  {.op = "random_horizontal_flip"},
                                  to_tensor,
                                  normalize};
        check_all_ways(&set, PXF_MODE_RGB, steps, COUNT(steps));
    }
    free_jpegs(&set);
}

static pxf_batch *resized(pxf_batch *input, double height, double width, const char *reference) {
    pxf_transform *resize = TRANSFORM(
        PXF_STEP("resize", PXF_NUMBERS("size", height, width), PXF_TEXT("reference", reference)));
    pxf_batch *output = applied(resize, input, NULL);
    pxf_transform_release(resize);
    return output;
}

static void the_reference_sets_the_order_of_passes(void) {
    jpeg_set set = tall_and_wide();
    const jpeg_recipe tall = set.files[0].recipe;
    FOR_EACH_DEVICE (device) {
        pxf_batch *image = decode_set(&(jpeg_set){1, set.files, set.sources}, NULL, device);
        pxf_batch *shorter = resized(image, 20, tall.width, "pillow-13");
        pxf_batch *narrower = resized(image, tall.height, 20, "pillow-13");
        pxf_batch *results[] = {
            resized(image, 20, 20, "pillow-13"), resized(shorter, 20, 20, "pillow-13"),
            resized(image, 20, 20, "pillow-12.1"), resized(narrower, 20, 20, "pillow-13")};
        CHECK(batches_are_equal(results[0], results[1]));
        CHECK(batches_are_equal(results[2], results[3]));
        CHECK(!batches_are_equal(results[0], results[2]));
        for (size_t i = 0; i < COUNT(results); i++)
            pxf_batch_release(results[i]);
        pxf_batch_release(narrower);
        pxf_batch_release(shorter);
        pxf_batch_release(image);
    }
    free_jpegs(&set);
}

int main(void) {
    announce_gpu();
    RUN(every_operator_has_a_step_here);
    RUN(each_step_on_bytes_and_floats);
    RUN(random_chains);
    RUN(every_filter_and_reference);
    RUN(the_reference_sets_the_order_of_passes);
}

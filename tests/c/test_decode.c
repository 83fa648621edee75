/* Sound JPEGs, whole and cropped, against libjpeg's full decode. */
#include "support/batches.h"
#include "support/check.h"

static void check_routes(const pxf_batch *batch, const jpeg_set *set) {
    for (size_t i = 0; i < set->count; i++) {
        const pxf_route route = outcome_of(batch, i).route;
        describe_case("sample %zu took route %d", i, route);
        if (pxf_batch_device(batch) == PXF_CPU)
            CHECK(route == PXF_ROUTE_CPU);
        else
            CHECK(route == PXF_ROUTE_GPU);
    }
}

static void check_whole_and_free(jpeg_set *set) {
    FOR_EACH_DEVICE (device) {
        pxf_batch *batch = decode_set(set, NULL, device);
        check_against_libjpeg(batch, set, NULL);
        check_routes(batch, set);
        pxf_batch_release(batch);
    }
    free_jpegs(set);
}

/* Chroma upsampling has special cases for the narrowest images, and around block edges. */
static void small_sizes_in_every_sampling(void) {
    static const int sides[] = {1, 2, 3, 4, 5, 8, 9, 16, 17};
    jpeg_set set = {.count = 0};
    for (size_t size = 0; size < COUNT(sides) * COUNT(sides); size++)
        for (sampling kind = GREY; kind < SAMPLING_COUNT; kind++)
            add_jpeg(&set, (jpeg_recipe){.height = sides[size / COUNT(sides)],
                                         .width = sides[size % COUNT(sides)],
                                         .sampling = kind,
                                         .quality = 90,
                                         .noise = 60});
    check_whole_and_free(&set);
}

static void random_files(void) {
    jpeg_set set = random_jpegs(120, 150);
    check_whole_and_free(&set);
}

/* Long enough that many threads and blocks share one image's entropy-coded data. */
static void large_files(void) {
    static const int intervals[] = {0, 0, 1, 37, 0};
    jpeg_set set = {.count = 0};
    for (sampling kind = GREY; kind <= SAMPLING_420; kind++)
        add_jpeg(&set, (jpeg_recipe){random_between(400, 600), random_between(400, 600), kind,
                                     .quality = 95, intervals[kind], .noise = 40});
    add_jpeg(&set, (jpeg_recipe){1, 5000, SAMPLING_420, .quality = 80, .noise = 20});
    add_jpeg(&set, (jpeg_recipe){5000, 1, SAMPLING_420, .quality = 80, .noise = 20});
    check_whole_and_free(&set);
}

/* The image has 5 by 4 MCUs, so these divide a row, straddle rows, and exceed the image. */
static void restart_intervals(void) {
    jpeg_set set = {.count = 0};
    for (int interval = 1; interval <= 22; interval++)
        add_jpeg(&set, (jpeg_recipe){60, 70, SAMPLING_420, .quality = 85, interval, .noise = 30});
    check_whole_and_free(&set);
}

static jpeg_set mixed_kinds(size_t count) {
    jpeg_set set = {.count = 0};
    while (set.count < count) {
        jpeg_recipe recipe = random_recipe(130);
        recipe.sampling = (sampling)(set.count % SAMPLING_COUNT);
        recipe.progressive = set.count % 5 == 0;
        add_jpeg(&set, recipe);
    }
    return set;
}

static void progressive_files_among_others(void) {
    jpeg_set set = mixed_kinds(30);
    check_whole_and_free(&set);
}

/* `overhang` is how far a window may reach outside the image. */
static void check_random_crops(int overhang) {
    enum {
        FILES = 90,
    };
    jpeg_set set = mixed_kinds(FILES);
    window windows[FILES];
    double tops[FILES], lefts[FILES], heights[FILES], widths[FILES];
    for (size_t i = 0; i < FILES; i++) {
        const int bottom = set.files[i].recipe.height + overhang;
        const int right = set.files[i].recipe.width + overhang;
        window *part = &windows[i];
        tops[i] = part->top = random_between(-overhang, bottom - 1);
        lefts[i] = part->left = random_between(-overhang, right - 1);
        heights[i] = part->height = random_between(1, bottom - part->top);
        widths[i] = part->width = random_between(1, right - part->left);
    }
    pxf_transform *crop = TRANSFORM(
        PXF_STEP("crop", PXF_PER_SAMPLE("top", tops, FILES), PXF_PER_SAMPLE("left", lefts, FILES),
                 PXF_PER_SAMPLE("height", heights, FILES), PXF_PER_SAMPLE("width", widths, FILES)));
    FOR_EACH_DEVICE (device) {
        pxf_batch *in_decoder = decode_set(&set, crop, device);
        pxf_batch *whole = decode_set(&set, NULL, device), *afterwards = applied(crop, whole, NULL);
        check_against_libjpeg(in_decoder, &set, windows);
        check_against_libjpeg(afterwards, &set, windows);
        if (!overhang)
            check_routes(in_decoder, &set);
        pxf_batch_release(in_decoder);
        pxf_batch_release(whole);
        pxf_batch_release(afterwards);
    }
    pxf_transform_release(crop);
    free_jpegs(&set);
}

static void crops(void) {
    check_random_crops(0);
}

static void padded_crops(void) {
    check_random_crops(30);
}

static void probe_reads_the_header(void) {
    jpeg_set set = mixed_kinds(12);
    for (size_t i = 0; i < set.count; i++) {
        const jpeg_recipe *recipe = &set.files[i].recipe;
        pxf_image_info info;
        CHECK_OK(pxf_probe(&set.sources[i], &info));
        CHECK(strcmp(info.format, "jpeg") == 0 && info.bit_depth == 8 && info.orientation == 1);
        CHECK(info.height == recipe->height && info.width == recipe->width);
        CHECK(info.channels == (recipe->sampling == GREY ? 1 : 3));
    }
    free_jpegs(&set);
}

int main(void) {
    announce_gpu();
    RUN(small_sizes_in_every_sampling);
    RUN(random_files);
    RUN(large_files);
    RUN(restart_intervals);
    RUN(progressive_files_among_others);
    RUN(crops);
    RUN(padded_crops);
    RUN(probe_reads_the_header);
}

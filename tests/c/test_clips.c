/* A loader of clips, with a reader whose "video" is one byte: the level of all its pixels. */
#include "support/batches.h"
#include "support/check.h"

#include "loader/clips.h"

enum {
    VIDEOS = 7,
    BAD_VIDEO = 2,
    SIDE = 5,
};

static pxf_status fetch(void *context, const uint64_t *indices, size_t count,
                        pxf_example *const *examples) {
    (void)context;
    for (size_t i = 0; i < count; i++) {
        const uint8_t level = (uint8_t)indices[i];
        PXF_TRY(pxf_example_set(examples[i], 0, &(pxf_field_value){.data = &level, .size = 1}));
        PXF_TRY(pxf_example_set_integer(examples[i], 1, level));
    }
    return PXF_OK;
}

/* Each video has its own number of frames, so a sample that moves must take its shape along. */
static pxf_status read_clip(void *device, const pxf_field_value *video, uint64_t random_key,
                            pxf_batch **clip, pxf_route *route) {
    (void)random_key;
    const uint8_t level = *(const uint8_t *)video->data;
    if (level == BAD_VIDEO)
        return pxf_fail(PXF_ERROR_CORRUPT, "it is damaged");
    pxf_tensor tensor = {NULL, PXF_CPU, PXF_UINT8, 4, "FHWC", {level + 1, 9, 11, 3}};
    pxf_batch *on_host = NULL;
    PXF_TRY(pxf_batch_empty(&tensor, NULL, &on_host));
    memset(on_host->samples->image.data, level, (size_t)(level + 1) * 9 * 11 * 3);
    const pxf_status status = pxf_batch_to(on_host, *(const pxf_device *)device, clip);
    pxf_batch_release(on_host);
    *route = PXF_ROUTE_CPU;
    return status;
}

static size_t check_batch(pxf_batch *clips, pxf_batch *labels) {
    pxf_batch *pixels = NULL, *numbers = NULL;
    CHECK_OK(pxf_batch_to(clips, PXF_CPU, &pixels));
    CHECK_OK(pxf_batch_to(labels, PXF_CPU, &numbers));
    size_t good = 0;
    for (size_t i = 0; i < pxf_batch_size(pixels); i++) {
        pxf_tensor clip, label;
        CHECK_OK(pxf_batch_sample(numbers, i, &label));
        const int64_t level = *(const int64_t *)label.data;
        CHECK((pxf_batch_sample(pixels, i, &clip) == PXF_OK) == (level != BAD_VIDEO));
        if (level == BAD_VIDEO)
            continue;
        CHECK(clip.shape[0] == level + 1 && clip.shape[1] == SIDE && clip.shape[2] == SIDE);
        for (int64_t j = 0; j < (level + 1) * SIDE * SIDE * 3; j++)
            CHECK(((const uint8_t *)clip.data)[j] == level);
        good++;
    }
    pxf_batch_release(pixels);
    pxf_batch_release(numbers);
    return good;
}

static size_t good_clips_of_an_epoch(pxf_device device, pxf_on_error on_error) {
    static const pxf_field_info fields[] = {{"video"},
                                            {"label", .is_fixed = true, .is_label = true}};
    pxf_dataset *dataset = NULL;
    CHECK_OK(pxf_dataset_create(&(pxf_dataset_callbacks){VIDEOS, fields, 2, fetch}, &dataset));
    pxf_transform *crop = TRANSFORM(PXF_STEP("random_resized_crop", PXF_NUMBERS("size", SIDE)));
    const pxf_loader_options options = {
        .decode = {.device = device, .on_error = on_error}, .batch_size = 4, .reports = true};
    pxf_loader *loader = NULL;
    CHECK_OK(pxf_loader_create_with_reader(dataset, crop, &options,
                                           (pxf_clip_reader){read_clip, &device}, &loader));
    size_t good = 0;
    pxf_batch *clips = NULL, *labels = NULL;
    for (pxf_status status; (status = pxf_loader_next(loader, &clips, &labels)) != PXF_END;) {
        CHECK(status == PXF_OK || (status == PXF_ERROR_CORRUPT && on_error == PXF_ON_ERROR_RAISE));
        if (status != PXF_OK)
            continue;
        good += check_batch(clips, labels);
        pxf_batch_release(clips);
        pxf_batch_release(labels);
    }
    pxf_loader_release(loader);
    pxf_transform_release(crop);
    pxf_dataset_release(dataset);
    return good;
}

static void a_bad_video_costs_its_batch_or_its_sample(void) {
    const pxf_device devices[] = {PXF_CPU, PXF_GPU(0)};
    for (size_t i = 0; i < 2; i++) {
        CHECK(good_clips_of_an_epoch(devices[i], PXF_ON_ERROR_RAISE) == VIDEOS - 4);
        CHECK(good_clips_of_an_epoch(devices[i], PXF_ON_ERROR_KEEP) == VIDEOS - 1);
        CHECK(good_clips_of_an_epoch(devices[i], PXF_ON_ERROR_SKIP) == VIDEOS - 1);
        CHECK(good_clips_of_an_epoch(devices[i], PXF_ON_ERROR_REPLACE) == VIDEOS);
    }
}

int main(void) {
    announce_gpu();
    RUN(a_bad_video_costs_its_batch_or_its_sample);
}

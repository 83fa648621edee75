/* Encoding through the C API. The Python tests compare the files with Pillow's. */
#include "codec/jpeg/gpu_encode.h"
#include "support/batches.h"
#include "support/check.h"

enum {
    FILES = 6,
    MANY_FILES = 24,
    ROOM_FOR_A_FEW = 2 << 20,
};

static pxf_source file_of(const pxf_encoded_batch *encoded, size_t index) {
    pxf_source file;
    CHECK_OK(pxf_encoded_batch_sample(encoded, index, &file));
    return file;
}

static size_t first_size(pxf_batch *images, const char *format, pxf_encode_options options) {
    pxf_encoded_batch *encoded = NULL;
    CHECK_OK(pxf_encode(images, format, &options, &encoded));
    const size_t size = file_of(encoded, 0).size;
    pxf_encoded_batch_release(encoded);
    return size;
}

static void both_devices_give_the_same_files(void) {
    const struct {
        const char *name, *signature;
        bool is_built;
    } formats[] = {{"JPG", "\xff\xd8\xff", true},
                   {"png", "\x89PNG", PXF_HAS_PNG},
                   {"WebP", "RIFF", PXF_HAS_WEBP}};
    jpeg_set set = random_jpegs(FILES, 90);
    pxf_batch *on_host = decode_set(&set, NULL, PXF_CPU), *on_gpu = decode_set(&set, NULL, GPU);
    for (size_t i = 0; i < COUNT(formats); i++) {
        describe_case("%s", formats[i].name);
        pxf_encoded_batch *expected = NULL, *encoded = NULL;
        if (!formats[i].is_built) {
            CHECK_FAILS(pxf_encode(on_host, formats[i].name, NULL, &encoded), PXF_ERROR_ARGUMENT,
                        "-dev and build it again");
            continue;
        }
        CHECK_OK(pxf_encode(on_host, formats[i].name, NULL, &expected));
        CHECK_OK(pxf_encode(on_gpu, formats[i].name, NULL, &encoded));
        CHECK(pxf_encoded_batch_size(encoded) == FILES);
        for (size_t sample = 0; sample < FILES; sample++) {
            const pxf_source a = file_of(encoded, sample), b = file_of(expected, sample);
            CHECK(a.size == b.size && memcmp(a.data, b.data, a.size) == 0);
            CHECK(memcmp(a.data, formats[i].signature, strlen(formats[i].signature)) == 0);
        }
        CHECK_FAILS(pxf_encoded_batch_sample(encoded, FILES, &(pxf_source){0}), PXF_ERROR_ARGUMENT,
                    "outside a batch of 6");
        pxf_encoded_batch_release(encoded);
        pxf_encoded_batch_release(expected);
    }
    pxf_batch_release(on_gpu);
    pxf_batch_release(on_host);
    free_jpegs(&set);
}

/* Called directly, so that the CPU cannot stand in for it. */
static void check_gpu_encoder(pxf_batch *on_gpu, pxf_batch *on_host, pxf_encode_options options) {
    pxf_encoded_batch *expected = NULL;
    pxf_encoded_file files[MANY_FILES] = {0};
    CHECK_OK(pxf_encode(on_host, "jpeg", &options, &expected));
    CHECK_OK(pxf_jpeg_encode_on_gpu(on_gpu, &options, files));
    CHECK_OK(pxf_encoded_files_settle(files, MANY_FILES));
    for (size_t i = 0; i < MANY_FILES; i++) {
        const pxf_source file = file_of(expected, i);
        CHECK(files[i].start.size == file.size &&
              memcmp(files[i].start.data, file.data, file.size) == 0);
        pxf_encoded_file_clear(&files[i]);
    }
    pxf_encoded_batch_release(expected);
}

static void the_gpu_writes_the_cpus_jpegs_within_a_memory_limit(void) {
    jpeg_set set = random_jpegs(MANY_FILES, 130);
    pxf_batch *on_host = decode_set(&set, NULL, PXF_CPU), *on_gpu = decode_set(&set, NULL, GPU);
    for (int i = 0; i <= 2 * PXF_SUBSAMPLING_420 + 1; i++) {
        describe_case("setting %d", i);
        CHECK_OK(pxf_device_set_memory_limit(GPU, i % 3 ? ROOM_FOR_A_FEW : 0));
        check_gpu_encoder(
            on_gpu, on_host,
            (pxf_encode_options){100 - 9 * i, (pxf_subsampling)(i / 2), .optimize = i % 2});
    }
    describe_case("no room on the GPU");
    const pxf_encode_options usual = {.quality = 75};
    CHECK_OK(pxf_device_set_memory_limit(GPU, 1));
    CHECK_FAILS(pxf_jpeg_encode_on_gpu(on_gpu, &usual, (pxf_encoded_file[MANY_FILES]){0}),
                PXF_ERROR_MEMORY, "memory_limit");
    CHECK(first_size(on_gpu, "jpeg", usual) == first_size(on_host, "jpeg", usual));
    CHECK_OK(pxf_device_set_memory_limit(GPU, 0));
    pxf_batch_release(on_gpu);
    pxf_batch_release(on_host);
    free_jpegs(&set);
}

static void options_are_checked_and_zero_is_the_default(void) {
    jpeg_set set = {.count = 0};
    add_jpeg(&set, (jpeg_recipe){64, 64, SAMPLING_444, .quality = 95, .noise = 40});
    pxf_batch *images = decode_set(&set, NULL, PXF_CPU);
    const size_t usual = first_size(images, "jpeg", (pxf_encode_options){.quality = 0});
    CHECK(first_size(images, "jpeg", (pxf_encode_options){.quality = 75}) == usual);
    CHECK(first_size(images, "jpeg", (pxf_encode_options){.quality = PXF_ENCODE_ZERO}) < usual / 2);

    const struct {
        const char *format;
        pxf_encode_options options;
        pxf_status status;
        const char *words;
    } cases[] = {
        {"gif", {.quality = 0}, PXF_ERROR_ARGUMENT, "format is \"gif\""},
        {NULL, {.quality = 0}, PXF_ERROR_ARGUMENT, "format is NULL"},
        {"jpeg", {.lossless = true}, PXF_ERROR_TYPE, "JPEG has no option lossless"},
        {"jpeg", {.compress_level = 1}, PXF_ERROR_TYPE, "JPEG has no option compress_level"},
        {"jpeg", {.quality = 101}, PXF_ERROR_ARGUMENT, "quality is 101"},
        {"jpeg", {.quality = -2}, PXF_ERROR_ARGUMENT, "quality is -2"},
        {"jpeg", {.subsampling = (pxf_subsampling)4}, PXF_ERROR_ARGUMENT, "subsampling 4"},
        {"jpeg", {.reserved = {1}}, PXF_ERROR_ARGUMENT, "pxf_encode_options"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        describe_case("case %zu", i);
        pxf_encoded_batch *encoded = NULL;
        CHECK_FAILS(pxf_encode(images, cases[i].format, &cases[i].options, &encoded),
                    cases[i].status, cases[i].words);
        CHECK(!encoded);
        pxf_encoded_batch_release(encoded);
    }
    pxf_batch_release(images);
    free_jpegs(&set);
}

int main(void) {
    announce_gpu();
    RUN(both_devices_give_the_same_files);
    RUN(the_gpu_writes_the_cpus_jpegs_within_a_memory_limit);
    RUN(options_are_checked_and_zero_is_the_default);
}

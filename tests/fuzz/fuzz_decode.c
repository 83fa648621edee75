/* Probing and decoding on the CPU. With --format=NAME it passes over files of other formats. */
#include "base/simd.h"
#include "plain_libjpeg.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    FIRST_FILL = 0x55,
    SECOND_FILL = 0xaa,
};

static const char *only_format;
static int scratch_file;
static bool use_plain_c;

/* The linker sends the codecs' calls here, so that vector code is compared with plain C. */
__typeof__(pxf_simd_tier) __real_pxf_simd_tier, __wrap_pxf_simd_tier;

pxf_simd __wrap_pxf_simd_tier(void) {
    return use_plain_c ? PXF_SIMD_C : __real_pxf_simd_tier();
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    static const char flag[] = "--format=";
    for (int i = 1; i < *argc; i++)
        if (strncmp((*argv)[i], flag, sizeof flag - 1) == 0)
            only_format = (*argv)[i] + sizeof flag - 1;
    scratch_file = memfd_create("input", 0);
    CHECK(scratch_file >= 0);
    watch_process();
    return 0;
}

/* Any other status, such as a lack of memory, would cost the whole batch. */
static pxf_status costs_one_sample(pxf_status status) {
    CHECK(status == PXF_OK || (status >= PXF_ERROR_EMPTY && status <= PXF_ERROR_TOO_LARGE));
    return status;
}

static bool same_info(const pxf_image_info *a, const pxf_image_info *b) {
    return strcmp(a->format, b->format) == 0 && a->width == b->width && a->height == b->height &&
           a->channels == b->channels && a->bit_depth == b->bit_depth &&
           a->orientation == b->orientation;
}

/* Of a file on disk, only the start is in memory. The codec may ask for more, but not differ. */
static void check_probe_of_start(const pxf_codec *codec, const uint8_t *data, size_t size,
                                 pxf_status expected, const pxf_image_info *info) {
    if (size <= PXF_SIGNATURE_BYTES)
        return;
    const size_t available =
        PXF_SIGNATURE_BYTES + (size_t)draw((int32_t)(size - PXF_SIGNATURE_BYTES));
    uint8_t *start = memcpy(allocate(available), data, available);
    CHECK(pwrite(scratch_file, data, size, 0) == (ssize_t)size);
    const pxf_file file = {scratch_file, size};
    pxf_encoded encoded = {.input = {start, available, size, &file},
                           .codec = codec,
                           .info = {.format = codec->name, .orientation = 1}};
    const pxf_status status = codec->read_header(&encoded);
    CHECK(status == expected || status == PXF_ERROR_TRUNCATED);
    CHECK(status != PXF_OK || same_info(&encoded.info, info));
    free(start);
}

/* With two different fills, a byte that is unwritten or uninitialised differs between decodes. */
static pxf_status decode(const pxf_encoded *encoded, const pxf_decode_options *options,
                         pxf_rect region, uint8_t fill, pxf_target *target) {
    fill_heap_with(fill);
    use_plain_c = draw(3) == 0;
    *target = make_target(&encoded->info, options, region, fill);
    return costs_one_sample(pxf_encoded_decode(encoded, options, target));
}

static bool is_crop_of(const pxf_target *part, const pxf_target *whole, pxf_rect region) {
    const size_t pixel = (size_t)whole->channels << whole->wide;
    const size_t pitch = pixel * (size_t)pxf_target_shape(whole).width;
    const size_t row = pixel * (size_t)region.width;
    const uint8_t *first = whole->pixels + (size_t)region.top * pitch + (size_t)region.left * pixel;
    for (size_t y = 0; y < (size_t)region.height; y++)
        if (memcmp(part->pixels + y * row, first + y * pitch, row) != 0)
            return false;
    return true;
}

static void check_jpeg(const pxf_encoded *encoded, pxf_status status, const pxf_target *whole) {
    if (status == PXF_OK)
        check_against_libjpeg(encoded, whole);
    else if (status != PXF_ERROR_TOO_LARGE)
        CHECK(decode_with_libjpeg(encoded, whole) != LIBJPEG_CLEAN);
}

static void check_decoding(const pxf_encoded *encoded, pxf_decode_options options) {
    const pxf_rect region = draw_region(&encoded->info, &options);
    pxf_target whole, part;
    const pxf_status of_whole =
        decode(encoded, &options, whole_region(&encoded->info, &options), FIRST_FILL, &whole);
    const bool is_strict = !options.allow_truncated;
    if (of_whole == PXF_OK && is_strict) /* leniency must not change a file that needs none */
        options.allow_truncated = draw(2);
    const pxf_status of_part = decode(encoded, &options, region, SECOND_FILL, &part);
    if (of_whole == PXF_OK)
        CHECK(of_part == PXF_OK && is_crop_of(&part, &whole, region));
    if (of_whole == PXF_ERROR_TRUNCATED)
        CHECK(of_part != PXF_OK);
    if (strcmp(encoded->info.format, "jpeg") == 0) {
        CHECK(of_part == of_whole);
        if (is_strict)
            check_jpeg(encoded, of_whole, &whole);
    }
    free(whole.pixels);
    free(part.pixels);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const pxf_codec *codec = NULL;
    if (size == 0 || pxf_codec_find(data, size, &codec) != PXF_OK ||
        (only_format && strcmp(codec->name, only_format) != 0))
        return 0;
    /* dav1d reports damage on stderr, and libavif gives no way to stop it. */
    tolerate_printing(strcmp(codec->name, "avif") == 0);
    seed_draws(data, size);
    const pxf_decode_options options = draw_options();

    pxf_image_info info = {.format = ""};
    fill_heap_with(SECOND_FILL);
    const pxf_status probed =
        costs_one_sample(pxf_probe(&(pxf_source){.data = data, .size = size}, &info));
    CHECK(probed != PXF_OK || (info.orientation >= 1 && info.orientation <= 8));
    fill_heap_with(FIRST_FILL);
    check_probe_of_start(codec, data, size, probed, &info);

    pxf_encoded encoded;
    const pxf_status opened = costs_one_sample(pxf_encoded_open(data, size, &options, &encoded));
    CHECK(probed == PXF_OK || opened == probed);
    if (opened == PXF_OK) {
        CHECK(same_info(&encoded.info, &info));
        check_decoding(&encoded, options);
    }
    return 0;
}

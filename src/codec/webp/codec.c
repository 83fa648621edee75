/* WebP, through libwebp. */
#include "codec/webp/container.h"

#include <errno.h>
#include <stdlib.h>
#include <webp/decode.h>

enum {
    CHROMA_MARGIN = 2, /* libwebp's upsampling does not look past the edges of a crop */
};

static pxf_status read_header(pxf_encoded *encoded) {
    pxf_webp_container container;
    PXF_TRY(pxf_webp_read_container(&encoded->input, &container));
    pxf_image_info *info = &encoded->info;
    info->width = container.width;
    info->height = container.height;
    info->channels = container.has_alpha ? 4 : 3;
    info->bit_depth = 8;
    info->orientation = container.orientation;
    return PXF_OK;
}

/* The region with its margin. It starts on a chroma sample, as frames do. With alpha it starts at
 * the top: libwebp skips rows of filtered alpha on which those below depend. */
static pxf_rect window_around(pxf_rect region, const pxf_webp_container *container) {
    const int32_t top = container->has_alpha ? 0 : PXF_MAX(region.top - CHROMA_MARGIN, 0) & ~1;
    const int32_t left = PXF_MAX(region.left - CHROMA_MARGIN, 0) & ~1;
    const int32_t bottom = PXF_MIN(region.top + region.height + CHROMA_MARGIN, container->height);
    const int32_t right = PXF_MIN(region.left + region.width + CHROMA_MARGIN, container->width);
    return (pxf_rect){top, left, bottom - top, right - left};
}

/* Draws the part of the first frame that is inside `window`. */
static pxf_status draw_frame(const pxf_encoded *encoded, const pxf_webp_container *container,
                             pxf_rect window, uint8_t *pixels) {
    const pxf_rect frame = container->frame;
    const int32_t top = PXF_MAX(window.top, frame.top), left = PXF_MAX(window.left, frame.left);
    const int32_t bottom = PXF_MIN(window.top + window.height, frame.top + frame.height);
    const int32_t right = PXF_MIN(window.left + window.width, frame.left + frame.width);
    if (top >= bottom || left >= right)
        return PXF_OK;

    WebPDecoderConfig config;
    if (!WebPInitDecoderConfig(&config))
        return pxf_fail(PXF_ERROR_UNSUPPORTED, "libwebp is not the version pixfeed was built for");
    config.options.use_cropping = true;
    config.options.crop_top = top - frame.top;
    config.options.crop_left = left - frame.left;
    config.options.crop_height = bottom - top;
    config.options.crop_width = right - left;
    const size_t channels = (size_t)encoded->info.channels, pitch = channels * (size_t)window.width;
    const size_t skipped =
        pitch * (size_t)(top - window.top) + channels * (size_t)(left - window.left);
    config.output.colorspace = container->has_alpha ? MODE_RGBA : MODE_RGB;
    config.output.is_external_memory = true;
    config.output.u.RGBA =
        (WebPRGBABuffer){pixels + skipped, (int)pitch, pitch * (size_t)window.height - skipped};

    /* An encoder may count on the byte that pads its chunk. */
    const uint64_t end = PXF_MIN(PXF_ROUND_UP(container->end, 2), encoded->input.size);
    errno = 0;
    const VP8StatusCode code =
        WebPDecode(encoded->input.data + container->start, end - container->start, &config);
    /* Newer versions give this code for damaged alpha too. */
    if (code == VP8_STATUS_OUT_OF_MEMORY && errno == ENOMEM)
        return pxf_fail_memory("decoding a WebP");
    if (code != VP8_STATUS_OK)
        return pxf_fail(PXF_ERROR_CORRUPT, "the WebP is damaged: its image data is not valid");
    return PXF_OK;
}

static pxf_status decode(const pxf_encoded *encoded, const pxf_decode_options *options,
                         const pxf_target *target) {
    pxf_webp_container container;
    PXF_TRY(pxf_webp_read_container(&encoded->input, &container));
    if (container.is_cut && (!options->allow_truncated || container.end > encoded->input.size))
        return pxf_fail_truncated("WebP", encoded->input.size);

    const pxf_row_format format = {container.has_alpha ? PXF_COLOR_RGBA : PXF_COLOR_RGB};
    const pxf_rect window = window_around(target->stored, &container);
    const size_t pitch = pxf_pixel_bytes(&format) * (size_t)window.width;
    /* Around an animation's first frame, the canvas is transparent black. */
    const bool is_covered =
        container.frame.width == container.width && container.frame.height == container.height;
    if (is_covered && window.width == target->stored.width &&
        window.height == target->stored.height &&
        pxf_target_takes_rows_as_they_are(target, &format))
        return draw_frame(encoded, &container, window, target->pixels);
    uint8_t *pixels =
        is_covered ? malloc((size_t)window.height * pitch) : calloc((size_t)window.height, pitch);
    if (!pixels)
        return pxf_fail_memory("a WebP's pixels");
    const pxf_status status = draw_frame(encoded, &container, window, pixels);
    if (status == PXF_OK)
        for (int32_t row = 0; row < window.height; row++)
            pxf_target_write_row(target, &format, window.top + row, window.left,
                                 pixels + pitch * (size_t)row);
    free(pixels);
    return status;
}

const pxf_codec pxf_codec_webp = {"webp", read_header, NULL, decode};

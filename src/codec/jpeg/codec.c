#include "codec/format.h"
#include "codec/jpeg/cpu_decode.h"
#include "codec/jpeg/markers.h"

enum {
    MAX_SIDE = 65500,             /* libjpeg-turbo's limit */
    MAX_GPU_FILE_BYTES = 1 << 28, /* bit positions fit 32 bits, with room to spare */
    /* One warp walks a progressive scan, and no kernel should run for seconds. */
    MAX_GPU_PROGRESSIVE_BYTES = 16 << 20,
};

static pxf_status read_header(pxf_encoded *encoded) {
    pxf_image_info *info = &encoded->info;
    PXF_TRY(
        pxf_jpeg_read_header(encoded->input.data, encoded->input.available, info, &encoded->jpeg));
    info->is_cmyk = info->channels == 4;
    const size_t most_bytes =
        encoded->jpeg.is_progressive ? MAX_GPU_PROGRESSIVE_BYTES : MAX_GPU_FILE_BYTES;
    info->is_gpu_decodable =
        encoded->jpeg.is_regular && info->bit_depth == 8 && encoded->input.size <= most_bytes;
    return PXF_OK;
}

/* Counts the scans in as much of the file as is available, without decoding any. */
static pxf_status check_scans(const pxf_encoded *encoded, const pxf_decode_options *options) {
    if (!encoded->jpeg.has_multiple_scans)
        return PXF_OK;
    const size_t start = encoded->jpeg.scan;
    pxf_jpeg_segment rest = {encoded->input.data + start, encoded->input.available - start}, body;
    uint32_t scans = 1;
    for (int marker = 0; (marker = pxf_jpeg_next_segment(&rest, &body)) && marker != PXF_JPEG_EOI;)
        if (marker == PXF_JPEG_SOS && ++scans > options->max_scans)
            return pxf_fail(PXF_ERROR_TOO_LARGE,
                            "the JPEG has more scans than the limit, max_scans, of %u",
                            options->max_scans);
    return PXF_OK;
}

static pxf_status check(const pxf_encoded *encoded, const pxf_decode_options *options) {
    const pxf_image_info *info = &encoded->info;
    if (info->bit_depth != 8)
        return pxf_fail(PXF_ERROR_UNSUPPORTED, "the JPEG has %d bits a sample, not 8",
                        info->bit_depth);
    if (info->channels == 2 || info->channels > 4)
        return pxf_fail(PXF_ERROR_UNSUPPORTED, "the JPEG has %d components, not 1, 3 or 4",
                        info->channels);
    if (info->width > MAX_SIDE || info->height > MAX_SIDE)
        return pxf_fail(PXF_ERROR_TOO_LARGE, "the JPEG is %dx%d, and the limit is %d a side",
                        info->width, info->height, MAX_SIDE);
    return check_scans(encoded, options);
}

static pxf_status decode(const pxf_encoded *encoded, const pxf_decode_options *options,
                         const pxf_target *target) {
    PXF_TRY(check_scans(encoded, options)); /* `check` may have seen only the file's start */
    return pxf_jpeg_decode_on_cpu(encoded, options, target);
}

const pxf_codec pxf_codec_jpeg = {"jpeg", read_header, check, decode};

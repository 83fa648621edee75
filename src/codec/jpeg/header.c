#include "codec/jpeg/header.h"

#include "base/error.h"
#include "codec/input.h"
#include "codec/jpeg/parser.h"
#include "codec/metadata.h"

#include <stdlib.h>

enum {
    MAX_SAMPLING = 4,
};

typedef pxf_jpeg_segment segment;

/* EXIF that is too long for one segment goes on in the next. */
static pxf_status read_split_exif(segment header, int *orientation) {
    uint8_t *joined = malloc(header.size);
    if (!joined)
        return pxf_fail_memory("a JPEG's EXIF");
    size_t size = 0;
    segment body;
    for (int marker = 0; (marker = pxf_jpeg_next_segment(&header, &body));) {
        if (!pxf_jpeg_is_exif(marker, body))
            continue;
        body = pxf_jpeg_skip(body, size ? sizeof PXF_JPEG_EXIF_PREFIX : 0);
        memcpy(joined + size, body.bytes, body.size);
        size += body.size;
    }
    *orientation = pxf_exif_orientation(joined, size);
    free(joined);
    return PXF_OK;
}

/* Returns whether the kernels take such a frame. */
static bool read_components(segment frame, pxf_jpeg_header *header) {
    const size_t count = frame.bytes[5];
    if (count == 2 || count > PXF_JPEG_MAX_COMPONENTS || frame.size != 6 + 3 * count)
        return false;
    header->component_count = (uint32_t)count;
    pxf_jpeg_component *components = header->components;
    for (size_t i = 0; i < count; i++) {
        const uint8_t *bytes = frame.bytes + 6 + 3 * i;
        const int h = bytes[1] >> 4, v = bytes[1] & 15;
        if (h < 1 || h > MAX_SAMPLING || v < 1 || v > MAX_SAMPLING ||
            bytes[2] >= PXF_JPEG_TABLE_SLOTS)
            return false;
        /* A lone component has the image's size, whatever its factors. */
        components[i] =
            (pxf_jpeg_component){bytes[0], count == 1 ? 1 : h, count == 1 ? 1 : v, bytes[2]};
        header->max_h = PXF_MAX(header->max_h, components[i].h);
        header->max_v = PXF_MAX(header->max_v, components[i].v);
    }
    for (size_t i = 0; i < count; i++) {
        if (header->max_h % components[i].h || header->max_v % components[i].v)
            return false;
        for (size_t earlier = 0; earlier < i; earlier++)
            if (components[earlier].id == components[i].id)
                return false;
    }
    return true;
}

static bool has_direct_colors(const pxf_jpeg_parser *state, const pxf_jpeg_header *header) {
    const pxf_jpeg_component *components = header->components;
    if (header->component_count != 3)
        return header->component_count == 4 && state->adobe_transform == 0;
    if (state->has_jfif || state->has_adobe)
        return !state->has_jfif && state->adobe_transform == 0;
    return components[0].id == 'R' && components[1].id == 'G' && components[2].id == 'B';
}

pxf_status pxf_jpeg_read_header(const uint8_t *data, size_t size, pxf_image_info *info,
                                pxf_jpeg_header *header) {
    pxf_jpeg_parser state = {.file = data};
    segment scan = {NULL, 0};
    PXF_TRY(pxf_jpeg_find_first_scan(&state, size, &scan));
    if (state.frame.size < 6)
        return pxf_fail(PXF_ERROR_CORRUPT, "the JPEG has no frame header before its first scan");

    const size_t header_size = (size_t)(scan.bytes + scan.size - data);
    int orientation = 0;
    if (state.has_more_exif)
        PXF_TRY(read_split_exif((segment){data, header_size}, &orientation));
    else
        orientation = pxf_exif_orientation(state.exif.bytes, state.exif.size);
    if (!orientation && state.xmp.bytes)
        orientation = pxf_xmp_orientation(state.xmp.bytes, state.xmp.size);
    *info = (pxf_image_info){
        .format = "jpeg",
        .bit_depth = state.frame.bytes[0],
        .height = (int32_t)pxf_read_number(state.frame.bytes + 1, 2, true),
        .width = (int32_t)pxf_read_number(state.frame.bytes + 3, 2, true),
        .channels = state.frame.bytes[5],
        .orientation = orientation ? orientation : 1,
    };
    if (info->width == 0 || info->channels == 0)
        return pxf_fail(PXF_ERROR_CORRUPT, "the JPEG's header gives it no width or no components");
    if (info->height == 0)
        return pxf_fail(PXF_ERROR_UNSUPPORTED, "the JPEG's height is left to a DNL marker");
    const int process = state.frame_marker & PXF_JPEG_PROCESS_MASK;
    *header = (pxf_jpeg_header){
        .scan = (uint32_t)header_size,
        .is_lossless = process == PXF_JPEG_LOSSLESS,
        .is_progressive = process == PXF_JPEG_PROGRESSIVE,
        .has_multiple_scans =
            process == PXF_JPEG_PROGRESSIVE || (scan.size && scan.bytes[0] < info->channels),
    };
    header->is_regular = read_components(state.frame, header) &&
                         pxf_jpeg_read_scan(&state, header, scan, &header->first_scan);
    header->is_direct = has_direct_colors(&state, header);
    return PXF_OK;
}

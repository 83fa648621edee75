#include "codec/jpeg/encode_file.h"

#include "codec/jpeg/header.h"
#include "codec/jpeg/markers.h"

#include <limits.h>

enum {
    SEGMENT_START_BYTES = 4, /* the marker and the length */
    AC_CLASS = 0x10,
    FRAME_SIZE_OFFSET = 1,
};

static pxf_jpeg_segment segments_of(const pxf_jpeg_model *model) {
    return (pxf_jpeg_segment){model->file.data + PXF_JPEG_MARKER_BYTES,
                              model->file.size - PXF_JPEG_MARKER_BYTES};
}

pxf_status pxf_jpeg_model_make(const pxf_encode_options *options, int32_t channels,
                               pxf_jpeg_model *model) {
    uint8_t pixel[PXF_MAX_CHANNELS] = {0};
    const pxf_image image = {pixel, channels, channels, 1, {1, 1, channels}, PXF_UINT8};
    const pxf_encode_options plain = {.quality = options->quality,
                                      .subsampling = options->subsampling};
    PXF_TRY(pxf_jpeg_encode(&(pxf_encode_job){&image, &plain, NULL, &model->file}));

    /* The library writes a segment for each table, whose first byte names it. */
    pxf_jpeg_segment rest = segments_of(model), body;
    for (int marker = 0; (marker = pxf_jpeg_next_segment(&rest, &body));) {
        if (marker != PXF_JPEG_DQT && marker != PXF_JPEG_DHT)
            continue;
        const int pair = body.bytes[0] % PXF_JPEG_TABLE_PAIRS;
        if (marker == PXF_JPEG_DQT)
            memcpy(model->quantizers[pair], body.bytes + 1, PXF_JPEG_COEFFICIENTS);
        else
            memcpy(body.bytes[0] & AC_CLASS ? &model->lists.ac[pair] : &model->lists.dc[pair],
                   body.bytes + 1, body.size - 1);
    }
    return PXF_OK;
}

static void put_number(uint8_t *bytes, size_t number) {
    bytes[0] = (uint8_t)(number >> CHAR_BIT);
    bytes[1] = (uint8_t)number;
}

static bool write_table(const pxf_jpeg_code_lists *lists, uint8_t name, pxf_output *output) {
    const pxf_jpeg_code_list *list =
        &(name & AC_CLASS ? lists->ac : lists->dc)[name % PXF_JPEG_TABLE_PAIRS];
    const size_t size = pxf_jpeg_huffman_size(list->codes_of_length);
    uint8_t start[] = {0xff, PXF_JPEG_DHT, 0, 0, name};
    put_number(start + PXF_JPEG_MARKER_BYTES, sizeof start - PXF_JPEG_MARKER_BYTES + size);
    return pxf_output_append(output, start, sizeof start) && pxf_output_append(output, list, size);
}

bool pxf_jpeg_write_header(const pxf_jpeg_model *model, const pxf_jpeg_code_lists *lists,
                           pxf_shape shape, pxf_output *output) {
    pxf_jpeg_segment rest = segments_of(model), body;
    bool fits = pxf_output_reserve(output, model->file.size) &&
                pxf_output_append(output, model->file.data, PXF_JPEG_MARKER_BYTES);
    for (int marker = 0;
         fits && marker != PXF_JPEG_SOS && (marker = pxf_jpeg_next_segment(&rest, &body));) {
        fits = marker == PXF_JPEG_DHT ? write_table(lists, body.bytes[0], output)
                                      : pxf_output_append(output, body.bytes - SEGMENT_START_BYTES,
                                                          body.size + SEGMENT_START_BYTES);
        if (fits && marker == PXF_JPEG_SOF0) {
            uint8_t *size = output->data + output->size - body.size + FRAME_SIZE_OFFSET;
            put_number(size, (size_t)shape.height);
            put_number(size + 2, (size_t)shape.width);
        }
    }
    return fits;
}

size_t pxf_jpeg_place_runs(const pxf_jpeg_coded_run *coded, size_t count, size_t offset,
                           pxf_jpeg_placed_run *placed) {
    uint32_t skipped = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t following = UINT8_MAX; /* only the last run can be shorter than a byte */
        if (i + 1 < count)
            following = coded[i + 1].first_bits | UINT8_MAX >> PXF_MIN(coded[i + 1].bits, CHAR_BIT);
        const uint32_t bits = coded[i].bits - PXF_MIN(skipped, coded[i].bits);
        const uint32_t lacking = -bits % CHAR_BIT, completion = following >> (CHAR_BIT - lacking);
        placed[i] = (pxf_jpeg_placed_run){offset, PXF_DIV_UP(bits, CHAR_BIT), (uint8_t)skipped,
                                          (uint8_t)completion};
        offset += placed[i].bytes + coded[i].full_bytes[skipped];
        const uint32_t shared_byte = (uint32_t)coded[i].last_bits << lacking | completion;
        offset += lacking && (uint8_t)shared_byte == UINT8_MAX;
        skipped = lacking;
    }
    return offset;
}

#include "codec/png/at_once.h"

#include "codec/packed.h"
#include "codec/png/bands.h"
#include "codec/png/filters.h"

#include <libdeflate.h>
#include <stdlib.h>

enum {
    MOST_BYTES = 64 << 20, /* of the stream, and of what it inflates to */
    /* libdeflate stops at the first match or stored block that does not fit, and all before that is
     * in the output, which is its window. None is longer than this. */
    LONGEST_ITEM = 65535,
    CACHE_LINE = 64,
};

/* Copies the stream to `to`, unless that is NULL, and returns its size. */
static size_t gather(pxf_png_stream *stream, uint8_t *to) {
    const uint8_t *piece = NULL;
    size_t total = 0;
    for (size_t size = 0; pxf_png_next_piece(stream, &piece, &size); total += size)
        if (to)
            memcpy(to + total, piece, size);
    return total;
}

/* Filters look only up and left, so what is below or right of the region is passed over. */
static int32_t needed_rows(const pxf_png_picture *picture, const pxf_png_pass *pass) {
    const int32_t below_top = PXF_MAX(pxf_target_end_row(picture->target) - pass->top, 0);
    return PXF_MIN(pass->height, PXF_DIV_UP(below_top, pass->row_step));
}

static size_t needed_row_bytes(const pxf_png_picture *picture) {
    const pxf_rect region = picture->target->stored;
    return pxf_packed_bytes(region.left + region.width, pxf_png_pixel_bits(picture->header));
}

static bool is_intact(pxf_png_stream stream) {
    while (pxf_png_crc_is_right(&stream.reader, &stream.next) &&
           pxf_png_next_chunk(&stream.reader, &stream.next))
        if (!pxf_png_holds_pixels(&stream.next))
            return true;
    return false;
}

/* How much to inflate. Stopping early forgoes the stream's checksum, so the chunks' own stand in
 * for it. A file that is damaged or cut short goes whole, and so fares alike whatever the region.
 */
static size_t room_for_lines(const pxf_png_picture *picture, pxf_png_stream stream) {
    const pxf_png_header *header = picture->header;
    const pxf_png_pass last = pxf_png_pass_at(header, pxf_png_pass_count(header) - 1);
    const size_t spared =
        (size_t)(last.height - needed_rows(picture, &last)) * (last.row_bytes + 1);
    return pxf_png_inflated_bytes(header) -
           (spared <= LONGEST_ITEM || !is_intact(stream) ? 0 : spared - LONGEST_ITEM);
}

static bool inflate_lines(pxf_png_stream stream, size_t size, uint8_t *lines, size_t room,
                          bool is_whole) {
    uint8_t *gathered = malloc(size);
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    const bool done = gathered && inflater &&
                      libdeflate_zlib_decompress(inflater, gathered, gather(&stream, gathered),
                                                 lines, room, NULL) ==
                          (is_whole ? LIBDEFLATE_SUCCESS : LIBDEFLATE_INSUFFICIENT_SPACE);
    libdeflate_free_decompressor(inflater);
    free(gathered);
    return done;
}

/* Of the lines that start in the first `size` bytes. */
static bool filters_are_known(const pxf_png_header *header, const uint8_t *lines, size_t size) {
    size_t at = 0;
    for (int index = 0; index < pxf_png_pass_count(header); index++) {
        const pxf_png_pass pass = pxf_png_pass_at(header, index);
        for (int32_t y = 0; y < pass.height && at < size; y++, at += pass.row_bytes + 1)
            if (lines[at] >= PXF_PNG_FILTER_COUNT)
                return false;
    }
    return true;
}

/* `band` has the pass's first line. */
static void add_pass(pxf_png_picture *picture, const pxf_png_pass *pass, pxf_png_band band,
                     uint8_t *above) {
    const int32_t height = needed_rows(picture, pass);
    memset(above, 0, band.count);
    for (int32_t top = 0; top < height; top += band.height) {
        band.height = PXF_MIN(height - top, (int32_t)PXF_PNG_BAND_ROWS);
        const bool is_unfiltered = pxf_png_unfilter_band(&band);
        const uint8_t *previous = above;
        for (int32_t y = 0; y < band.height; y++, band.lines += band.line_pitch) {
            uint8_t *row = band.rows + (size_t)(is_unfiltered ? y : y % 2) * band.row_pitch;
            if (!is_unfiltered)
                pxf_png_unfilter(band.lines[0], band.lines + 1, previous, band.count,
                                 band.pixel_bytes, row);
            pxf_png_picture_add_row(picture, pass, top + y, row);
            previous = row;
        }
        memcpy(above, previous, band.count);
    }
}

static bool add_passes(pxf_png_picture *picture, const uint8_t *lines) {
    const size_t count = needed_row_bytes(picture), margin = PXF_PNG_BAND_MARGIN;
    /* An odd number of cache lines, so that the rows do not compete for a few sets of the cache. */
    const size_t pitch = PXF_ROUND_UP(count + 2 * margin, (size_t)CACHE_LINE) | CACHE_LINE;
    uint8_t *above = malloc((1 + PXF_PNG_BAND_ROWS) * pitch);
    if (!above)
        return false;
    memset(above, 0, pitch);
    for (int index = 0; index < pxf_png_pass_count(picture->header); index++) {
        const pxf_png_pass pass = pxf_png_pass_at(picture->header, index);
        const pxf_png_band band = {lines,
                                   pass.row_bytes + 1,
                                   above,
                                   above + pitch + margin,
                                   pitch,
                                   .count = PXF_MIN(pass.row_bytes, count),
                                   .pixel_bytes = picture->pixel_bytes};
        add_pass(picture, &pass, band, above);
        lines += (size_t)pass.height * band.line_pitch;
    }
    free(above);
    return true;
}

bool pxf_png_decode_at_once(const pxf_input *input, pxf_png_picture *picture) {
    const pxf_png_stream stream = {{input}, picture->header->first_pixels};
    pxf_png_stream walked = stream;
    const size_t size = gather(&walked, NULL), room = room_for_lines(picture, stream);
    if (!size || size > MOST_BYTES || room > MOST_BYTES)
        return false;
    uint8_t *lines = malloc(room + PXF_PNG_BAND_MARGIN);
    if (!lines)
        return false;
    memset(lines + room, 0, PXF_PNG_BAND_MARGIN);
    const bool is_whole = room == pxf_png_inflated_bytes(picture->header);
    const bool done =
        inflate_lines(stream, size, lines, room, is_whole) &&
        filters_are_known(picture->header, lines, is_whole ? room : room - LONGEST_ITEM) &&
        add_passes(picture, lines);
    free(lines);
    return done;
}

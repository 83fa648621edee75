#include "codec/png/chunks.h"

#include <libdeflate.h>

enum {
    SEQUENCE_NUMBER_BYTES = 4, /* ahead of the pixels in fdAT */
};

const uint8_t *pxf_png_peek(pxf_png_reader *reader, size_t offset, size_t count) {
    const pxf_input *input = reader->input;
    if (offset + count <= input->available)
        return input->data + offset;
    if (offset + count > input->size)
        return NULL;
    if (offset < reader->window_offset ||
        offset + count > reader->window_offset + reader->window_size) {
        const size_t size = PXF_MIN(sizeof reader->window, input->size - offset);
        reader->window_size = 0;
        if (!pxf_input_read(input, offset, reader->window, size))
            return NULL;
        reader->window_offset = offset;
        reader->window_size = size;
    }
    return reader->window + (offset - reader->window_offset);
}

bool pxf_png_next_chunk(pxf_png_reader *reader, pxf_png_chunk *chunk) {
    const size_t start =
        chunk->offset ? chunk->offset + chunk->size + PXF_PNG_CRC_BYTES : PXF_PNG_SIGNATURE_BYTES;
    const uint8_t *head = pxf_png_peek(reader, start, PXF_PNG_CHUNK_HEAD_BYTES);
    if (!head)
        return false;
    chunk->offset = start + PXF_PNG_CHUNK_HEAD_BYTES;
    chunk->size = pxf_read_number(head, 4, true);
    memcpy(chunk->name, head + 4, sizeof chunk->name);
    return true;
}

/* Pillow allows digits and underscores beside letters. */
bool pxf_png_name_is_valid(const pxf_png_chunk *chunk) {
    for (size_t i = 0; i < sizeof chunk->name; i++) {
        const char own = chunk->name[i];
        if (!(own >= 'a' && own <= 'z') && !(own >= 'A' && own <= 'Z') &&
            !(own >= '0' && own <= '9') && own != '_')
            return false;
    }
    return true;
}

bool pxf_png_crc_is_right(pxf_png_reader *reader, const pxf_png_chunk *chunk) {
    const size_t end = chunk->offset + chunk->size;
    const size_t step = end <= reader->input->available ? end : PXF_PNG_WINDOW_BYTES;
    uint32_t crc = 0;
    for (size_t at = chunk->offset - sizeof chunk->name; at < end; at += step) {
        const size_t count = PXF_MIN(end - at, step);
        const uint8_t *bytes = pxf_png_peek(reader, at, count);
        if (!bytes)
            return false;
        crc = libdeflate_crc32(crc, bytes, count);
    }
    const uint8_t *stored = pxf_png_peek(reader, end, PXF_PNG_CRC_BYTES);
    return stored && pxf_read_number(stored, PXF_PNG_CRC_BYTES, true) == crc;
}

bool pxf_png_next_piece(pxf_png_stream *stream, const uint8_t **data, size_t *size) {
    const pxf_input *input = stream->reader.input;
    while (!stream->ended) {
        const pxf_png_chunk chunk = stream->next;
        stream->cut = !pxf_png_next_chunk(&stream->reader, &stream->next);
        stream->ended = stream->cut || !pxf_png_holds_pixels(&stream->next);
        const size_t start = chunk.offset +
                             (pxf_png_chunk_is(&chunk, "fdAT") ? SEQUENCE_NUMBER_BYTES : 0),
                     end = PXF_MIN(chunk.offset + chunk.size, input->size);
        if (start < end) {
            *data = input->data + start;
            *size = end - start;
            return true;
        }
    }
    return false;
}

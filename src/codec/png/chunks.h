/* Walking a PNG's chunks, in a file that may not be in memory. */
#ifndef PXF_CODEC_PNG_CHUNKS_H
#define PXF_CODEC_PNG_CHUNKS_H

#include "codec/format.h"

enum {
    PXF_PNG_SIGNATURE_BYTES = 8,
    PXF_PNG_CHUNK_HEAD_BYTES = 8, /* its length and its name */
    PXF_PNG_CRC_BYTES = 4,
    PXF_PNG_WINDOW_BYTES = 1024,
};

typedef struct pxf_png_chunk {
    char name[4];
    size_t offset, size; /* of its data, which the file's end may cut; 0 for no chunk */
} pxf_png_chunk;

/* Keeps a piece of the file, so that small chunks do not cost a system call each. */
typedef struct pxf_png_reader {
    const pxf_input *input;
    size_t window_offset, window_size;
    uint8_t window[PXF_PNG_WINDOW_BYTES];
} pxf_png_reader;

static inline bool pxf_png_chunk_is(const pxf_png_chunk *chunk, const char *name) {
    return memcmp(chunk->name, name, sizeof chunk->name) == 0;
}

/* Returns `count` bytes, or NULL. They last until the next call. Unless they are in memory, they
 * are at most a window. */
const uint8_t *pxf_png_peek(pxf_png_reader *reader, size_t offset, size_t count);

/* Steps to the next chunk, or from no chunk to the first. Returns false at the file's end. */
bool pxf_png_next_chunk(pxf_png_reader *reader, pxf_png_chunk *chunk);

bool pxf_png_name_is_valid(const pxf_png_chunk *chunk);
bool pxf_png_crc_is_right(pxf_png_reader *reader, const pxf_png_chunk *chunk);

/* The compressed pixels: the contents of a run of IDAT chunks. */
typedef struct pxf_png_stream {
    pxf_png_reader reader; /* of a file that is wholly in memory */
    pxf_png_chunk next;
    bool ended;
    bool cut; /* it was the file that ended */
} pxf_png_stream;

static inline bool pxf_png_holds_pixels(const pxf_png_chunk *chunk) {
    return pxf_png_chunk_is(chunk, "IDAT") || pxf_png_chunk_is(chunk, "fdAT");
}

/* Gives what the file has of the next chunk that is not empty. Returns false at the end. */
bool pxf_png_next_piece(pxf_png_stream *stream, const uint8_t **data, size_t *size);

#endif

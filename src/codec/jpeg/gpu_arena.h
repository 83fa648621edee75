/* Carving the decoder's arrays out of one allocation. */
#ifndef PXF_CODEC_JPEG_GPU_ARENA_H
#define PXF_CODEC_JPEG_GPU_ARENA_H

#include <stddef.h>
#include <stdint.h>

enum {
    PXF_JPEG_SCRATCH_ALIGNMENT = 32,
};

/* With a NULL base it only measures. */
typedef struct pxf_jpeg_arena {
    uint8_t *base;
    size_t size;
} pxf_jpeg_arena;

/* Not inline, so that the fuzzer can give each array a heap block of its own. */
void *pxf_jpeg_carve(pxf_jpeg_arena *memory, size_t count, size_t item_size);

#endif

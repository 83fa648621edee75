/* What the host and the kernels share about progressive files.
 *
 * The scan that first gives a component's DC values is a pxf_jpeg_job. Every other scan is a
 * "layer", and a "stack" is all that makes up one component. */
#ifndef PXF_CODEC_JPEG_GPU_LAYERS_H
#define PXF_CODEC_JPEG_GPU_LAYERS_H

#include "codec/jpeg/gpu_job.h"

enum {
    PXF_JPEG_WALKERS = 4, /* the warps of a thread block; encoders seldom give more AC layers */
    PXF_JPEG_WALK_THREADS = 32 * PXF_JPEG_WALKERS,
    PXF_JPEG_GATHER_THREADS = 128,
};

/* In a position: the block has no symbols, since a run of ends of blocks covers it. */
#define PXF_JPEG_IN_RUN 0x80000000U

typedef struct pxf_jpeg_layer_tables {
    uint16_t moves[PXF_JPEG_LOOKUP_SIZE]; /* see moves.cuh */
    pxf_huffman_table table;
} pxf_jpeg_layer_tables;

/* A component's blocks in an MCU. `h` is 0 if the scan leaves the component out. */
typedef struct pxf_jpeg_share {
    uint8_t h, v, first_in_mcu;
} pxf_jpeg_share;

typedef struct pxf_jpeg_layer {
    pxf_jpeg_stream stream;
    uint8_t first, last, low_bit; /* as in its header */
    bool refines;

    /* For AC coefficients. */
    uint32_t huffman; /* an offset into the file */
    pxf_jpeg_layer_tables *tables;
    uint32_t *positions; /* in the stream, of each of the plane's `blocks` */

    /* For a bit of each DC value. */
    uint32_t mcus_wide;
    uint8_t mcu_blocks;
    pxf_jpeg_share shares[PXF_JPEG_MAX_COMPONENTS];
} pxf_jpeg_layer;

/* Its numbers count from the start of the launch's arrays. Results are those of the images, then of
 * the jobs, and then of the layers. */
typedef struct pxf_jpeg_stack {
    uint32_t image, component;
    uint32_t dc_job, dc_member;
    uint32_t first_dc_layer, dc_layers; /* all of the image's */
    uint32_t first_ac_layer, ac_layers; /* in the file's order */
    uint32_t first_job_result, first_layer_result;
    pxf_jpeg_plane plane; /* as in `dc_job` */
    uint64_t *histories;  /* for each walked block, if there are more AC layers than walkers */
} pxf_jpeg_stack;

PXF_INLINE uint32_t pxf_jpeg_blocks_wide(const pxf_jpeg_plane *plane) {
    return (uint32_t)plane->last_x / PXF_JPEG_BLOCK_SIDE + 1;
}

/* The blocks of an AC layer up to the last that the region needs. */
PXF_INLINE uint32_t pxf_jpeg_walked_blocks(const pxf_jpeg_plane *plane) {
    const pxf_rect blocks = plane->blocks;
    return (uint32_t)(blocks.top + blocks.height - 1) * pxf_jpeg_blocks_wide(plane) +
           (uint32_t)(blocks.left + blocks.width);
}

#endif

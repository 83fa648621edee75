/* What the host and the JPEG kernels share. docs/architecture.md describes the stages. */
#ifndef PXF_CODEC_JPEG_GPU_JOB_H
#define PXF_CODEC_JPEG_GPU_JOB_H

#include "codec/jpeg/format.h"
#include "codec/target.h"
#include "device/grid.h"

/* The "stream" is a scan without its stuffing and markers, as big-endian words. It is divided into
 * cells; a thread settles a piece of several cells; a thread block settles a span of pieces. */
enum {
    PXF_JPEG_CELL_BYTES = 32,
    PXF_JPEG_CELL_WORDS = 8,
    PXF_JPEG_TILE_CELLS = 256, /* a thread block's share where a thread takes one cell */
    PXF_JPEG_SPAN_PIECES = 128,
    PXF_JPEG_STREAM_PADDING = 3 * PXF_JPEG_CELL_BYTES, /* zeros behind it, for reading ahead */

    PXF_JPEG_TABLE_THREADS = 256,
    PXF_JPEG_RUN_MCUS = 256, /* DC values are summed within runs this long, then across them */
    PXF_JPEG_BLOCK_THREADS = 128,
    PXF_JPEG_COLOR_THREADS = 256,
    PXF_JPEG_COLOR_PIXELS = 4096, /* for each thread block */

    PXF_JPEG_LOOKUP_BITS = 10,
    PXF_JPEG_LOOKUP_SIZE = 1 << PXF_JPEG_LOOKUP_BITS,
    PXF_JPEG_MAX_PAIRS = 3,
    PXF_JPEG_COLORS = 3, /* the components of a colour, without CMYK's black */
};

enum {
    PXF_JPEG_DC = 0,
    PXF_JPEG_AC = 1,
};

/* A canonical Huffman code, indexed by code length minus one. */
typedef struct pxf_huffman_code {
    uint32_t ends[PXF_JPEG_MAX_CODE_BITS]; /* codes this long, padded to 16 bits, are below this */
    int32_t to_symbol[PXF_JPEG_MAX_CODE_BITS]; /* add to a code for its index in `symbols` */
    uint8_t symbols[PXF_JPEG_MAX_SYMBOLS];
} pxf_huffman_code;

typedef struct pxf_huffman_table {
    uint16_t lookup[PXF_JPEG_LOOKUP_SIZE]; /* symbol << 8 | code length; 0 for a longer code */
    pxf_huffman_code code;
} pxf_huffman_table;

/* The tables of one distinct pair of DC and AC codes. huffman.cuh explains `steps`. */
typedef struct pxf_jpeg_tables {
    uint32_t steps[2][PXF_JPEG_LOOKUP_SIZE];
    pxf_huffman_table tables[2];
} pxf_jpeg_tables;

typedef enum pxf_jpeg_upsampling {
    PXF_JPEG_FULL_SIZE,
    PXF_JPEG_INTERPOLATE_X,
    PXF_JPEG_INTERPOLATE_Y,
    PXF_JPEG_INTERPOLATE_XY,
    PXF_JPEG_REPLICATE,
} pxf_jpeg_upsampling;

/* One component, and the part of it that the region needs. */
typedef struct pxf_jpeg_plane {
    uint8_t *samples; /* of `blocks` alone, packed */
    pxf_rect blocks;
    int32_t last_x, last_y; /* of the whole component, without MCU padding */
    uint32_t quantizers;    /* an offset into the file */
    uint8_t quantizer_bytes;
    uint8_t h, v;
    uint8_t scale_x, scale_y; /* image pixels to a sample */
    uint8_t first_in_mcu;
    uint8_t pair;
    uint8_t upsampling;
} pxf_jpeg_plane;

/* How many thread blocks decode the plane's blocks. */
PXF_INLINE uint32_t pxf_jpeg_plane_parts(const pxf_jpeg_plane *plane) {
    return PXF_DIV_UP((uint32_t)(plane->blocks.height * plane->blocks.width),
                      PXF_JPEG_BLOCK_THREADS);
}

/* A scan's entropy-coded data, and the stream that is made of it. */
typedef struct pxf_jpeg_stream {
    const uint8_t *file; /* staged, so aligned and padded to whole cells */
    uint32_t start, end; /* in the file; a marker may end the scan sooner */
    uint32_t restart_interval, restarts;
    uint64_t *tile_totals;
    uint32_t *words;
    uint32_t *restart_bits;    /* for each byte of the stream: does an interval start here? */
    uint32_t *restart_offsets; /* the same, as a list */
} pxf_jpeg_stream;

/* An image, a scan that gives DC values, or both. Those scans are the sequential ones, and each
 * component's first in a progressive file. A scan's planes are those of its own components. */
typedef struct pxf_jpeg_job {
    pxf_jpeg_stream stream;
    uint32_t huffman[PXF_JPEG_MAX_PAIRS][2]; /* for each pair, offsets into the file */
    uint32_t pair_count;
    /* Two bits for each block of an MCU. `pairs_of_blocks` repeats after `pair_period` blocks. */
    uint32_t pairs_of_blocks, pair_period, components_of_blocks;
    uint32_t mcu_blocks, mcus_wide, mcus;
    uint32_t needed_mcus; /* those up to the last that the region or a check needs */
    uint32_t component_count;
    bool is_direct;  /* as in the header */
    bool is_dc_only; /* a progressive scan, which is walked and not settled */
    uint8_t dc_low_bit;
    pxf_jpeg_plane planes[PXF_JPEG_MAX_COMPONENTS];
    pxf_target target;

    /* Scratch memory, in the order in which it is filled. */
    pxf_jpeg_tables *tables;
    uint32_t *boundaries;   /* for each bit of the stream: does a block end before it? */
    uint32_t *cells;        /* blocks ended << 16 | the state on leaving */
    uint32_t *pieces;       /* blocks ended << 16 | the state assumed on entering */
    uint32_t *piece_firsts; /* the number of the piece's first boundary */
    uint32_t *positions;    /* the bit position of each boundary */
    uint32_t *dc;           /* for each block; see dc.cuh */
    uint64_t *run_sums;
} pxf_jpeg_job;

PXF_INLINE uint32_t pxf_jpeg_runs(const pxf_jpeg_job *job) {
    return PXF_DIV_UP(job->needed_mcus, PXF_JPEG_RUN_MCUS);
}

/* DC values are summed for three components at once. A fourth has a second bank of runs. */
PXF_INLINE uint32_t pxf_jpeg_banks(const pxf_jpeg_job *job) {
    return PXF_DIV_UP(job->component_count, PXF_JPEG_COLORS);
}

/* Why an image needs the CPU, in the order of the kernels that find out. A kernel acts only on the
 * faults of earlier ones, which all its threads see alike. */
enum {
    PXF_JPEG_BAD_MARKERS = 1,
    PXF_JPEG_UNSETTLED = 2,
    PXF_JPEG_TOO_FEW_BLOCKS = 4,
    PXF_JPEG_BAD_DC = 8,
    PXF_JPEG_BAD_AC = 16,
    PXF_JPEG_OVERFLOW = 32,
    PXF_JPEG_TOO_FEW_BITS = 64,
};

typedef struct pxf_jpeg_result {
    uint32_t faults;
    uint32_t stream_bytes;
    uint32_t image; /* where a scan has a result of its own: the place of its image's */
} pxf_jpeg_result;

/* The argument of every JPEG kernel. */
typedef struct pxf_jpeg_args {
    const pxf_jpeg_job *jobs;
    const struct pxf_jpeg_layer *layers; /* these two are in gpu_layers.h */
    const struct pxf_jpeg_stack *stacks;
    pxf_jpeg_result *results;
    pxf_grid grid;
    uint32_t piece_cells; /* a power of two */
} pxf_jpeg_args;

#endif

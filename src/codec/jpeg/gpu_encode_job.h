/* What the host tells the encoder's kernels.
 *
 * A scan is cut into runs of MCUs. Each run is coded into a slot of its own, which is large enough
 * for any pixels. Once their lengths are known, the runs are joined bit to bit and stuffed. */
#ifndef PXF_CODEC_JPEG_GPU_ENCODE_JOB_H
#define PXF_CODEC_JPEG_GPU_ENCODE_JOB_H

#include "codec/jpeg/encode_huffman.h"
#include "device/grid.h"
#include "device/image.h"

#include <limits.h>

enum {
    PXF_JPEG_RUN_THREADS = 192, /* a thread a block; a multiple of every MCU's blocks */
    PXF_JPEG_JOIN_THREADS = 256,
    PXF_JPEG_WORD_BITS = 32,
    /* A code takes at most 16 bits, and its value 10, or 11 for DC. */
    PXF_JPEG_MOST_BLOCK_BITS = PXF_JPEG_COEFFICIENTS * (PXF_JPEG_MAX_CODE_BITS + 10) + 1,
    /* A run leaves out the MCU before it, and that spare block covers the zeros after its bits. */
    PXF_JPEG_SLOT_WORDS = PXF_JPEG_RUN_THREADS / PXF_JPEG_WORD_BITS * PXF_JPEG_MOST_BLOCK_BITS,
};

/* Each is the number of blocks in an MCU. */
typedef enum pxf_jpeg_sampling {
    PXF_JPEG_SAMPLED_GREY = 1,
    PXF_JPEG_SAMPLED_444 = 3,
    PXF_JPEG_SAMPLED_422 = 4,
    PXF_JPEG_SAMPLED_420 = 6,
} pxf_jpeg_sampling;

PXF_INLINE int32_t pxf_jpeg_mcu_width(pxf_jpeg_sampling sampling) {
    return sampling >= PXF_JPEG_SAMPLED_422 ? 2 * PXF_JPEG_BLOCK_SIDE : PXF_JPEG_BLOCK_SIDE;
}

PXF_INLINE int32_t pxf_jpeg_mcu_height(pxf_jpeg_sampling sampling) {
    return sampling == PXF_JPEG_SAMPLED_420 ? 2 * PXF_JPEG_BLOCK_SIDE : PXF_JPEG_BLOCK_SIDE;
}

/* A thread block also transforms the MCU before its run, whose DC values predict the run's. */
PXF_INLINE int32_t pxf_jpeg_run_mcus(pxf_jpeg_sampling sampling) {
    return PXF_JPEG_RUN_THREADS / (int32_t)sampling - 1;
}

typedef struct pxf_jpeg_encode_job {
    pxf_image image;
    const uint8_t *quantizers; /* luma's and then chroma's, in zigzag order */
    const pxf_jpeg_by_symbol *codes;
    int32_t mcus_wide, mcus;
    pxf_jpeg_sampling sampling;
} pxf_jpeg_encode_job;

/* What placing a run takes. Where its bytes begin depends on the runs before it. */
typedef struct pxf_jpeg_coded_run {
    uint32_t bits;
    uint16_t
        full_bytes[CHAR_BIT]; /* its whole bytes of 0xff, for each bit that they may begin at */
    uint8_t first_bits, last_bits; /* eight of each, filled up with zeros on the far side */
    uint8_t padding[10];
} pxf_jpeg_coded_run;

typedef struct pxf_jpeg_encode_args {
    const pxf_jpeg_encode_job *jobs;
    pxf_grid runs;
    pxf_jpeg_by_symbol *counts; /* if not NULL, each job's symbols are only added to these */
    uint32_t *slots;            /* a word's first bit is its highest */
    pxf_jpeg_coded_run *coded;
} pxf_jpeg_encode_args;

/* A run writes the bytes that begin in it. */
typedef struct pxf_jpeg_placed_run {
    uint64_t offset;
    uint32_t bytes;       /* before stuffing */
    uint8_t skipped_bits; /* which complete the byte before */
    uint8_t completion;   /* the bits of its last byte that come from behind it */
    bool ends_file;
} pxf_jpeg_placed_run;

typedef struct pxf_jpeg_join_args {
    const pxf_jpeg_placed_run *runs;
    const uint32_t *slots;
    uint8_t *scans;
} pxf_jpeg_join_args;

#endif

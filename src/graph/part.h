/* A part: samples of one request that one decoder takes, and that go to the GPU with one upload and
 * one launch of each kernel. */
#ifndef PXF_GRAPH_PART_H
#define PXF_GRAPH_PART_H

#include "graph/execution.h"

typedef enum pxf_decoder {
    PXF_DECODER_SCANS, /* our kernels, for files of several scans */
    PXF_DECODER_KERNELS,
    PXF_DECODER_ENGINES,
    PXF_DECODER_CPU,
} pxf_decoder;

static inline bool pxf_decoder_is_ours(pxf_decoder decoder) {
    return decoder == PXF_DECODER_SCANS || decoder == PXF_DECODER_KERNELS;
}

typedef struct pxf_part {
    pxf_execution *execution;
    pxf_decoder decoder;
    size_t *indices; /* samples that fail or are refused drop out */
    size_t count;
    size_t scratch_bytes;
    bool has_labels;
    /* A request's first part shares its staging. The others have their own, so that one can be
     * filled while the one before it is uploaded. */
    pxf_staging *staging;
    pxf_staging own_staging;
    pxf_mirror jobs, results; /* one of each for each sample, unless the CPU decodes */
    pxf_buffer *planes;       /* what the engines have decoded */
    pxf_work_events events;
    bool submitted, has_walking_lane;
    pxf_error error;
} pxf_part;

typedef struct pxf_part_size {
    size_t count;
    size_t staged_bytes, scratch_bytes; /* what its samples need, in pinned and in device memory */
} pxf_part_size;

void pxf_part_init(pxf_part *part, pxf_execution *execution, pxf_decoder decoder, size_t *indices,
                   pxf_part_size size);

/* Puts the part's files or CPU-decoded pixels in pinned memory, and meanwhile submits `previous`,
 * which may be NULL. */
pxf_status pxf_part_stage(pxf_part *part, pxf_part *previous);

pxf_status pxf_part_submit(pxf_part *part);

/* Waits for the part if it was submitted, and releases it. Each sample is then done, or has the
 * route to try next. */
pxf_status pxf_part_finish(pxf_part *part);

#endif

/* Making one of a loader's batches, with its bad files dealt with as on_error says. */
#ifndef PXF_LOADER_LOAD_H
#define PXF_LOADER_LOAD_H

#include "graph/mix.h"
#include "loader/clips.h"
#include "loader/sampler.h"

typedef struct pxf_bad_file {
    uint64_t index; /* in the dataset */
    uint32_t epoch;
    pxf_error error;
} pxf_bad_file;

typedef PXF_VECTOR(pxf_bad_file) pxf_bad_files;

/* The samples of a batch. */
typedef struct pxf_roster {
    size_t count, padding, bucket;
    uint64_t *indices;
    pxf_example **examples; /* NULL unless they hold more than the labels */
} pxf_roster;

typedef struct pxf_loaded {
    pxf_response response; /* with no batches after a failure, or if every sample was skipped */
    pxf_roster roster;
    pxf_error error;
    pxf_bad_files bad_files;
} pxf_loaded;

typedef struct pxf_batch_job {
    const pxf_sampler *sampler;
    pxf_turn turn;
    pxf_request request;                /* with all but what concerns the samples */
    const pxf_mix_options *mix;         /* or NULL */
    const pxf_clip_reader *clip_reader; /* or NULL, for images */
    bool expects; /* asks for all the samples' bytes before it waits for any */
} pxf_batch_job;

pxf_loaded pxf_load_batch(const pxf_batch_job *job);

void pxf_roster_clear(pxf_roster *roster);
void pxf_bad_files_clear(pxf_bad_files *bad_files);
void pxf_loaded_clear(pxf_loaded *loaded);

#endif

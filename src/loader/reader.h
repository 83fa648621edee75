/* A pipeline's node that reads a dataset. */
#ifndef PXF_LOADER_READER_H
#define PXF_LOADER_READER_H

#include "graph/flow.h"
#include "loader/sampler.h"

#include <pixfeed/pipeline.h>

/* Release the sampler even after a failure. */
pxf_status pxf_reader_init(pxf_sampler *sampler, const pxf_vertex *reader,
                           const pxf_pipeline_options *options);

/* Gives the flow its batch of labels, which has only its size yet. Returns PXF_END past an epoch's
 * last batch. This is all that batches must do one at a time. */
pxf_status pxf_reader_begin(const pxf_sampler *sampler, const pxf_vertex *reader, pxf_flow *flow);

/* Then gives it the files, fills in the labels, and writes the samples' numbers. */
pxf_status pxf_reader_run(const pxf_sampler *sampler, const pxf_vertex *reader, pxf_flow *flow,
                          uint64_t *numbers);

#endif

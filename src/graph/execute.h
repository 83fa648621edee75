/* The executor: from encoded sources to a finished batch. */
#ifndef PXF_GRAPH_EXECUTE_H
#define PXF_GRAPH_EXECUTE_H

#include "base/file.h"
#include "base/thread_pool.h"
#include "graph/report.h"

/* Opens a request's files, on any thread. A file may be opened again. */
typedef struct pxf_supplier {
    pxf_status (*open)(void *context, size_t index, bool is_first, pxf_file *file);
    void (*blame)(void *context, size_t index);
    void *context;
} pxf_supplier;

typedef struct pxf_request {
    const pxf_plan *plan;
    pxf_context *context;
    const pxf_decode_options *decode; /* resolved; on_error is "raise", or else means "keep" */
    const pxf_run_options *options;
    const pxf_source *sources;
    const pxf_supplier *supplier; /* in place of `sources` */
    size_t count;
    bool reports; /* the response is to have a report; options->report is not used */

    /* Optional, for a caller that has several requests in flight. */
    size_t capacity;         /* the most samples that its requests have */
    const uint64_t *numbers; /* the samples' identities for random draws */
    const bool *wanted;      /* for each source; the others are PXF_ABSENT */
    const int64_t *labels;   /* to go to the device with the images */
    pxf_thread_pool *threads;
    const atomic_bool *cancelled; /* once set, the request fails soon, with no useful message */
    bool can_back_off; /* if other batches leave little of memory_limit, failing beats crawling */
} pxf_request;

/* Thread seconds on the host, and stream seconds on the GPU. */
typedef struct pxf_costs {
    uint64_t bytes_read;
    double read_seconds, cpu_seconds, link_seconds, gpu_seconds;
    double walking_seconds; /* the part of gpu_seconds that passed on the lanes for walks */
} pxf_costs;

typedef struct pxf_response {
    pxf_batch *images[PXF_MAX_VIEWS],
        *labels;        /* complete; NULL after a failure, and past the views */
    pxf_report *report; /* goes with the batches, if it was asked for */
    pxf_costs costs;
} pxf_response;

void pxf_response_drop_batches(pxf_response *response);

/* For a caller that will have `in_flight` requests like this one under way. Starts what they need,
 * and allocates what the size hints ask for. */
pxf_status pxf_execute_prepare(const pxf_request *request, size_t in_flight);

pxf_status pxf_execute(const pxf_request *request, pxf_response *response);

#endif

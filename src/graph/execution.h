/* The state of one request, which the executor's files share. */
#ifndef PXF_GRAPH_EXECUTION_H
#define PXF_GRAPH_EXECUTION_H

#include "codec/jpeg/engines.h"
#include "codec/jpeg/gpu_scans.h"
#include "graph/execute.h"
#include "graph/reserve.h"

/* One source on its way. Its status and route are in the first view's sample. */
typedef struct pxf_item {
    pxf_encoded encoded;
    pxf_target target;
    pxf_program program; /* empty if the plan has no steps */
    pxf_rect region;     /* of the upright image, that is decoded */
    /* Only its header has been read. The rest is read when it is needed, and not kept. */
    bool is_unread;
    double read_seconds, cpu_seconds;

    /* For a GPU. */
    bool is_done;
    bool must_wait; /* it has dropped out of its part */
    pxf_jpeg_job jpeg;
    pxf_jpeg_scans *scans;            /* owned; for a JPEG of several, once it has been read */
    size_t jpeg_bytes, program_bytes; /* of device memory, for our decoder and for the program */
    void *staged_file; /* its address on the device, if it is in the request's staging */
    pxf_mirror staged; /* in a part: its file, or what the CPU has decoded */
} pxf_item;

typedef struct pxf_execution {
    const pxf_request *request;
    pxf_response *response;
    pxf_item *items;
    pxf_buffer *results[PXF_MAX_VIEWS + 1]; /* ends with NULL; empty if every sample has failed */
    pxf_reserve reserve;
    pxf_engines *engines; /* NULL unless they were asked for */
    pxf_staging staging;  /* for small files; not used under a memory limit */
    bool is_alone;        /* no other request was using the GPU when this one began to */
    bool is_under_way;    /* the staging and the labels have gone to the GPU */
} pxf_execution;

static inline pxf_sample *pxf_execution_sample(const pxf_execution *execution, size_t index) {
    return &execution->response->images[0]->samples[index];
}

/* item.c: the host's work on one sample. Any thread may do it. */

/* Runs one step of one sample, unless the sample has failed or the request is cancelled, and puts
 * a failure down to that sample. */
void pxf_item_step(pxf_execution *execution, size_t index,
                   pxf_status (*step)(pxf_execution *, size_t));

/* Reads the header, works out the shapes, and chooses the route. */
pxf_status pxf_item_prepare(pxf_execution *execution, size_t index);

/* Makes `pixels` the place of the decoded region, for the decoder and for the program. */
void pxf_item_bind(const pxf_execution *execution, pxf_item *item, uint8_t *pixels);

/* Reads an unread file into item->staged. Its scans may then change its route or its bytes. */
pxf_status pxf_item_read(pxf_execution *execution, size_t index);

/* Decodes on the CPU, to item->target. */
pxf_status pxf_item_decode(pxf_execution *execution, size_t index);

/* Decodes and transforms on the CPU, and puts the result where it belongs, on either device. */
pxf_status pxf_item_finish_on_cpu(pxf_execution *execution, size_t index);

/* A failure that ends the whole request: cancellation, or a sample's that is not about its file.
 * If `with_bad_files`, any sample's. */
pxf_status pxf_execution_check(const pxf_execution *execution, bool with_bad_files);

/* route.c */

pxf_status pxf_item_choose_route(pxf_execution *execution, size_t index);

/* For a JPEG of several scans on the GPU's route, which may then take another. */
pxf_status pxf_item_describe_scans(pxf_execution *execution, size_t index,
                                   const pxf_encoded *whole);

/* execute_gpu.c: decodes and transforms the prepared items, and waits for the result. */
pxf_status pxf_execution_run_on_gpu(pxf_execution *execution);

#endif

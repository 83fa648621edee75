/* A started device, with its pools and streams. It lasts until the process ends. */
#ifndef PXF_DEVICE_CONTEXT_H
#define PXF_DEVICE_CONTEXT_H

#include "device/pool.h"

/* A batch's slowest image leaves most of the GPU idle, so work overlaps on several streams, or
 * lanes. Each lane keeps scratch memory for what it ran last. Loaders, which send whole batches,
 * keep to fewer lanes than a single call, which sends small parts. */
enum {
    PXF_LANES = 6,
    PXF_BACKGROUND_LANES = 2,
};

typedef struct pxf_context {
    pxf_device device;
    char name[128];
    char label[16]; /* "cpu" or "cuda:N" */
    pxf_pool results;
    pxf_pool scratch;

    /* For a GPU only. */
    pxf_gpu *gpu;
    pxf_pool pinned;
    pxf_stream upload_stream;
    pxf_stream early_stream; /* for small uploads; it never waits for another */
    pxf_stream lanes[PXF_LANES];
    pthread_mutex_t lane_lock; /* held while one piece of work is queued on a lane */
    unsigned next_lane;
    uint64_t walked_bytes[PXF_LANES]; /* a measure of the progressive JPEG that each was given */
    atomic_uint requests;             /* that have the GPU at work now */
    pthread_mutex_t limit_lock; /* held by the one request that is sharing out a memory limit */
} pxf_context;

pxf_status pxf_context_get(pxf_device device, pxf_context **context);

/* The smaller of `limit` and the device's own memory limit, where 0 is none. */
size_t pxf_device_memory_limit(pxf_device device, size_t limit);

/* Ages all its pools. */
void pxf_context_age(pxf_context *context, size_t spared);

#endif

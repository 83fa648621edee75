/* Pinned memory with a twin on the GPU. Files, descriptors and tables are written here, and reach
 * the device in a few large copies. For the CPU it is plain memory with no twin. */
#ifndef PXF_DEVICE_STAGING_H
#define PXF_DEVICE_STAGING_H

#include "base/vector.h"
#include "device/context.h"

enum {
    /* Reservations start at, and are padded to, a multiple of this, so kernels may read them in
     * whole vectors. */
    PXF_STAGING_ALIGNMENT = 64,
    PXF_STAGING_LARGEST_CHUNK = 8 << 20, /* apart from one that holds a single reservation */
};

/* The same bytes at two addresses. */
typedef struct pxf_mirror {
    void *host;
    void *device;
} pxf_mirror;

typedef struct pxf_staging_chunk {
    pxf_buffer *host, *device;
    size_t size, used, uploaded;
} pxf_staging_chunk;

typedef struct pxf_staging {
    pxf_context *context;
    pxf_stream stream; /* where uploads go, or which waits for them if they are early */
    bool is_early;
    size_t chunk_size;
    size_t limit; /* on the device's pools, for this and its work; 0 for none */
    pthread_mutex_t lock;
    PXF_VECTOR(pxf_staging_chunk) chunks;
} pxf_staging;

/* `expected_bytes` is a hint that sets the size of the chunks. */
void pxf_staging_init(pxf_staging *staging, pxf_context *context, pxf_stream stream,
                      size_t expected_bytes, size_t limit);

/* For descriptors on the stream of their kernels, where a copy would leave the GPU idle for some
 * 13 microseconds. So uploads go early, beside what that stream is still running. */
void pxf_staging_init_early(pxf_staging *staging, pxf_context *context, pxf_stream stream,
                            size_t expected_bytes);

/* May be called from several threads at once. */
pxf_status pxf_staging_reserve(pxf_staging *staging, size_t size, pxf_mirror *mirror);

/* Queues copies of all that was reserved since the last upload. It must all be written by now. */
pxf_status pxf_staging_upload(pxf_staging *staging);

/* For a caller who will not wait for the GPU: keeps the memory from reuse until what is queued on
 * the staging's stream has run. */
pxf_status pxf_staging_fence(pxf_staging *staging);

/* The GPU must be done with the memory, or it must be fenced. */
void pxf_staging_release(pxf_staging *staging);

#endif

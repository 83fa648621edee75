#include "device/staging.h"

#include "base/portable.h"

enum {
    SMALLEST_CHUNK = 64 << 10,
};

void pxf_staging_init(pxf_staging *staging, pxf_context *context, pxf_stream stream,
                      size_t expected_bytes, size_t limit) {
    /* Powers of two, so that chunks of different batches can stand in for each other. */
    size_t chunk_size = SMALLEST_CHUNK;
    while (chunk_size < PXF_STAGING_LARGEST_CHUNK && chunk_size < expected_bytes)
        chunk_size *= 2;
    if (limit) /* there is no room to waste */
        chunk_size = PXF_MAX(expected_bytes, (size_t)SMALLEST_CHUNK);
    *staging = (pxf_staging){
        .context = context, .stream = stream, .chunk_size = chunk_size, .limit = limit};
    staging->lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP; /* busy, but brief */
}

void pxf_staging_init_early(pxf_staging *staging, pxf_context *context, pxf_stream stream,
                            size_t expected_bytes) {
    pxf_staging_init(staging, context, stream, expected_bytes, 0);
    staging->is_early = true;
}

static pxf_status add_chunk(pxf_staging *staging, size_t size) {
    PXF_TRY(pxf_vector_reserve(&staging->chunks, 1));
    pxf_staging_chunk chunk = {.size = PXF_MAX(size, staging->chunk_size)};
    pxf_context *context = staging->context;
    PXF_TRY(pxf_pool_take(context->gpu ? &context->pinned : &context->scratch, chunk.size,
                          staging->stream, 0, &chunk.host));
    pxf_stream writer = staging->is_early ? context->early_stream : staging->stream;
    const pxf_status status = context->gpu ? pxf_pool_take(&context->scratch, chunk.size, writer,
                                                           staging->limit, &chunk.device)
                                           : PXF_OK;
    if (status != PXF_OK) {
        pxf_buffer_release(chunk.host);
        return status;
    }
    staging->chunks.items[staging->chunks.count++] = chunk;
    staging->chunk_size = staging->limit
                              ? SMALLEST_CHUNK
                              : PXF_MIN(staging->chunk_size * 2, (size_t)PXF_STAGING_LARGEST_CHUNK);
    return PXF_OK;
}

/* The latest chunk with room. Looking a few back fills the gaps that large files leave. */
static pxf_staging_chunk *find_room(const pxf_staging *staging, size_t size) {
    for (size_t back = 1; back <= PXF_MIN(staging->chunks.count, (size_t)4); back++) {
        pxf_staging_chunk *chunk = &staging->chunks.items[staging->chunks.count - back];
        if (chunk->size - chunk->used >= size)
            return chunk;
    }
    return NULL;
}

pxf_status pxf_staging_reserve(pxf_staging *staging, size_t size, pxf_mirror *mirror) {
    size = pxf_size_align(size, PXF_STAGING_ALIGNMENT);
    pxf_status status = PXF_OK;
    pthread_mutex_lock(&staging->lock);
    pxf_staging_chunk *chunk = find_room(staging, size);
    if (!chunk) {
        status = add_chunk(staging, size);
        if (status == PXF_OK)
            chunk = &staging->chunks.items[staging->chunks.count - 1];
    }
    if (chunk) {
        *mirror = (pxf_mirror){chunk->host->data + chunk->used,
                               chunk->device ? chunk->device->data + chunk->used : NULL};
        chunk->used += size;
    }
    pthread_mutex_unlock(&staging->lock);
    return status;
}

static pxf_status upload_chunk(pxf_gpu *gpu, const pxf_staging_chunk *chunk, pxf_stream stream) {
    PXF_TRY(pxf_buffer_order_before(chunk->device, stream));
    return pxf_gpu_copy(gpu, chunk->device->data + chunk->uploaded,
                        chunk->host->data + chunk->uploaded, chunk->used - chunk->uploaded, stream);
}

static pxf_status upload_early(const pxf_staging *staging, const pxf_staging_chunk *chunk) {
    const pxf_context *context = staging->context;
    pxf_status status = upload_chunk(context->gpu, chunk, context->early_stream);
    if (status == PXF_OK)
        status = pxf_buffer_fence(chunk->device, context->early_stream);
    if (status == PXF_OK)
        status = pxf_buffer_order_before(chunk->device, staging->stream);
    if (status != PXF_OK) /* the memory is about to be freed */
        pxf_stream_synchronize(context->gpu, context->early_stream);
    return status;
}

pxf_status pxf_staging_upload(pxf_staging *staging) {
    for (size_t i = 0; i < staging->chunks.count; i++) {
        pxf_staging_chunk *chunk = &staging->chunks.items[i];
        if (chunk->uploaded == chunk->used)
            continue;
        /* A chunk that is still in use would hold up other callers' early uploads. */
        PXF_TRY(staging->is_early && !chunk->device->fenced
                    ? upload_early(staging, chunk)
                    : upload_chunk(staging->context->gpu, chunk, staging->stream));
        chunk->uploaded = chunk->used;
    }
    return PXF_OK;
}

/* The twin goes first, so that whoever has waited for the pinned memory finds both free. */
pxf_status pxf_staging_fence(pxf_staging *staging) {
    for (size_t i = 0; i < staging->chunks.count; i++) {
        PXF_TRY(pxf_buffer_fence(staging->chunks.items[i].device, staging->stream));
        PXF_TRY(pxf_buffer_fence(staging->chunks.items[i].host, staging->stream));
    }
    return PXF_OK;
}

void pxf_staging_release(pxf_staging *staging) {
    for (size_t i = 0; i < staging->chunks.count; i++) {
        pxf_buffer_release(staging->chunks.items[i].host);
        pxf_buffer_release(staging->chunks.items[i].device);
    }
    free(staging->chunks.items);
    pthread_mutex_destroy(&staging->lock);
}

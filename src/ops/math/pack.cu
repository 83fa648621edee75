#include "ops/math/walk.cuh"

enum {
    SHORTEST_LISTED_ROW = 4,
    MOST_LISTED_ROWS = PXF_WALK_BLOCK / SHORTEST_LISTED_ROW + 1,
    IN_FLIGHT = 4, /* loads that a thread starts before its first store */
};

/* Finding an element takes a division for each dimension. So the block finds the starts of its rows
 * once, and an element then takes one. Returns the number of the first row's first element. */
PXF_DEVICE int64_t list_rows(const pxf_walk_share share, const uint8_t **rows) {
    const pxf_walk *walk = &share.job->in[0];
    const int64_t length = walk->shape[0], base = (share.first - threadIdx.x) / length * length;
    for (uint32_t row = threadIdx.x; base + row * length < share.end; row += PXF_WALK_THREADS)
        rows[row] = pxf_walk_at(walk, base + row * length);
    __syncthreads();
    return base;
}

template <typename T>
PXF_DEVICE void copy_by_rows(const pxf_walk_share share, const uint8_t **rows) {
    const int64_t base = list_rows(share, rows), stride = share.job->in[0].strides[0];
    const uint32_t length = (uint32_t)share.job->in[0].shape[0], end = (uint32_t)(share.end - base);
    T *to = (T *)share.job->out + base;
    for (uint32_t first = (uint32_t)(share.first - base); first < end;
         first += IN_FLIGHT * PXF_WALK_THREADS) {
        T units[IN_FLIGHT];
#pragma unroll
        for (uint32_t k = 0; k < IN_FLIGHT; k++) {
            const uint32_t i = PXF_MIN(first + k * PXF_WALK_THREADS, end - 1);
            units[k] = *(const T *)(rows[i / length] + i % length * stride);
        }
#pragma unroll
        for (uint32_t k = 0; k < IN_FLIGHT; k++)
            if (first + k * PXF_WALK_THREADS < end)
                to[first + k * PXF_WALK_THREADS] = units[k];
    }
}

template <typename T> PXF_DEVICE void copy_units(const pxf_walk_share share, const uint8_t **rows) {
    const pxf_cursor from = pxf_cursor_of(&share.job->in[0]);
    const int64_t length = from.walk->shape[0];
    T *to = (T *)share.job->out;
    if (!from.is_flat && length >= SHORTEST_LISTED_ROW && length <= INT32_MAX)
        copy_by_rows<T>(share, rows);
    else
        for (int64_t i = share.first; i < share.end; i += PXF_WALK_THREADS)
            to[i] = *(const T *)pxf_cursor_at(from, i);
}

/* A block copies PXF_WALK_BLOCK units of one sample. The sample's first threads also take one byte
 * each of its tail. */
PXF_KERNEL(pack_samples, pxf_walk_launch, PXF_WALK_THREADS) {
    __shared__ const uint8_t *rows[MOST_LISTED_ROWS];
    const pxf_walk_share share = pxf_find_share(args);
    const pxf_walk_job *job = share.job;
    if (job->unit == 16)
        copy_units<uint4>(share, rows);
    else if (job->unit == 8)
        copy_units<uint64_t>(share, rows);
    else if (job->unit == 4)
        copy_units<uint32_t>(share, rows);
    else if (job->unit == 2)
        copy_units<uint16_t>(share, rows);
    else
        copy_units<uint8_t>(share, rows);
    if (share.first < job->tail) {
        const int64_t offset = job->count * job->unit + share.first;
        job->out[offset] = job->in[0].data[offset];
    }
}

/* Copying runs of bytes at any alignment, 16 bytes to a thread. */
#ifndef PXF_OPS_ARRANGE_RUNS_CUH
#define PXF_OPS_ARRANGE_RUNS_CUH

#include "device/cuda/kernel.cuh"

enum {
    PXF_CHUNK = sizeof(uint4),
};

/* PXF_CHUNK bytes at any alignment. Each aligned chunk that is loaded holds some of them. Loading
 * comes apart from using, so that many loads can wait together. */
struct pxf_chunk {
    uint4 low, high;
    uint32_t offset;

    __device__ void load(const uint8_t *from) {
        offset = (uintptr_t)from % PXF_CHUNK;
        low = *(const uint4 *)(from - offset);
        high = offset ? *(const uint4 *)(from - offset + PXF_CHUNK) : make_uint4(0, 0, 0, 0);
    }

    __device__ uint4 bytes() const {
        if (!offset)
            return low;
        uint32_t words[] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
#pragma unroll
        for (int skipped = 2; skipped > 0; skipped--)
#pragma unroll
            for (int i = 0; i < 4 + skipped; i++)
                words[i] = offset & 4 * skipped ? words[i + skipped] : words[i];
        const auto word = [&](int i) {
            return __funnelshift_r(words[i], words[i + 1], 8 * offset);
        };
        return make_uint4(word(0), word(1), word(2), word(3));
    }
};

/* THREADS threads, at least a warp, fill `bytes` bytes. `source` gives the address of each offset.
 * A thread has DEPTH loads in flight. */
template <int THREADS, int DEPTH, typename Source>
PXF_DEVICE void pxf_copy_run(uint8_t *to, uint32_t bytes, uint32_t thread, Source source) {
    const uint32_t head = min((uint32_t)(0 - (uintptr_t)to) % PXF_CHUNK, bytes);
    const uint32_t tail = bytes - (bytes - head) % PXF_CHUNK;
    const uint32_t odd = thread < head ? thread : thread - head + tail;
    const uint8_t odd_byte = odd < bytes ? *source(odd) : 0;
#pragma unroll 1
    for (uint32_t at = head + thread * PXF_CHUNK; at < tail; at += DEPTH * THREADS * PXF_CHUNK) {
        pxf_chunk chunks[DEPTH];
#pragma unroll
        for (uint32_t i = 0; i < DEPTH; i++)
            chunks[i].load(source(min(at + i * THREADS * PXF_CHUNK, tail - PXF_CHUNK)));
#pragma unroll
        for (uint32_t i = 0; i < DEPTH; i++)
            if (at + i * THREADS * PXF_CHUNK < tail)
                *(uint4 *)(to + at + i * THREADS * PXF_CHUNK) = chunks[i].bytes();
    }
    if (odd < bytes)
        to[odd] = odd_byte;
}

#endif

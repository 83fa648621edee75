/* A zero follows each byte of 0xff in a scan. All threads of a block call these together. */
#ifndef PXF_CODEC_JPEG_GPU_ENCODE_STUFFING_CUH
#define PXF_CODEC_JPEG_GPU_ENCODE_STUFFING_CUH

#include "codec/jpeg/gpu_encode_job.h"
#include "device/cuda/kernel.cuh"

/* `full_bytes` is shared memory that starts as zeros. */
template <int THREADS>
PXF_DEVICE void pxf_jpeg_survey_run(const volatile uint32_t *slot, uint32_t bits,
                                    uint32_t *full_bytes, pxf_jpeg_coded_run *coded) {
    for (uint32_t i = threadIdx.x; i * PXF_JPEG_WORD_BITS < bits; i += THREADS) {
        uint64_t ones = (uint64_t)slot[i] << PXF_JPEG_WORD_BITS | slot[i + 1];
        for (int length = 1; length < CHAR_BIT; length *= 2)
            ones &= ones << length;
        for (uint32_t starts = ones >> PXF_JPEG_WORD_BITS; starts; starts &= starts - 1)
            atomicAdd(&full_bytes[(PXF_JPEG_WORD_BITS - __ffs(starts)) % CHAR_BIT], 1);
    }
    __syncthreads();
    if (threadIdx.x > 0)
        return;
    const uint32_t last = bits / PXF_JPEG_WORD_BITS;
    union {
        pxf_jpeg_coded_run run;
        uint4 vectors[2]; /* each store crosses the link by itself */
    } made = {};
    static_assert(sizeof made.run == sizeof made.vectors);
    made.run.bits = bits;
    for (int i = 0; i < CHAR_BIT; i++)
        made.run.full_bytes[i] = (uint16_t)full_bytes[i];
    made.run.first_bits = (uint8_t)(slot[0] >> (PXF_JPEG_WORD_BITS - CHAR_BIT));
    made.run.last_bits = (uint8_t)__funnelshift_l(slot[last], last ? slot[last - 1] : 0, bits);
    ((uint4 *)coded)[0] = made.vectors[0];
    ((uint4 *)coded)[1] = made.vectors[1];
}

template <int THREADS>
PXF_DEVICE void pxf_jpeg_stuff_run(pxf_jpeg_placed_run run, const uint32_t *slot, uint8_t *scans) {
    constexpr uint32_t WORD = sizeof *slot;
    __shared__ uint32_t partials[THREADS / PXF_WARP];
    uint8_t *next = scans + run.offset;
    for (uint32_t done = 0; done < run.bytes; done += WORD * THREADS) {
        const uint32_t at = done + WORD * threadIdx.x;
        const uint32_t word =
            at < run.bytes ? __funnelshift_l(slot[at / WORD + 1], slot[at / WORD], run.skipped_bits)
                           : 0;
        uint32_t bytes[WORD], sizes[WORD], size = 0;
#pragma unroll
        for (uint32_t i = 0; i < WORD; i++) {
            bytes[i] = (uint8_t)(word >> CHAR_BIT * (WORD - 1 - i)) |
                       (at + i + 1 == run.bytes ? run.completion : 0);
            sizes[i] = at + i >= run.bytes ? 0 : bytes[i] == UINT8_MAX ? 2 : 1;
            size += sizes[i];
        }
        const pxf_scanned<uint32_t> written = pxf_block_sum<THREADS>(size, partials);
        uint8_t *to = next + written.before;
#pragma unroll
        for (uint32_t i = 0; i < WORD; to += sizes[i++]) {
            if (sizes[i] > 0)
                to[0] = (uint8_t)bytes[i];
            if (sizes[i] > 1)
                to[1] = 0;
        }
        next += written.total;
    }
    if (run.ends_file && threadIdx.x < PXF_JPEG_MARKER_BYTES)
        next[threadIdx.x] = threadIdx.x ? PXF_JPEG_EOI : UINT8_MAX;
}

#endif

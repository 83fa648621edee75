/* Brings a strip's input rows to a warp through shared memory. While it reads those in one of two
 * buffers, the next are on their way into the other. */
#ifndef PXF_OPS_GEOMETRY_SLIDE_FEED_CUH
#define PXF_OPS_GEOMETRY_SLIDE_FEED_CUH

#include "device/cuda/kernel.cuh"
#include "ops/geometry/slide.h"

struct __align__(16) pxf_feed_memory {
    /* Taps past a row's count are read, to no effect, so there is room after the buffers. */
    uint8_t buffers[2 * PXF_SLIDE_BUFFER + PXF_SLIDE_MOST_TAPS * PXF_SLIDE_MOST_STEP];
    int32_t rows[PXF_SLIDE_MOST_ROWS * PXF_SLIDE_MOST_TAPS]; /* their offsets, in order of use */
    /* These would take registers from the filters. */
    const uint8_t *base;
    int32_t length, total; /* bytes of a row, and rows */
};

/* The whole warp calls each function. Rows are copied in aligned chunks, each of which holds some
 * of their bytes, and so keep their misalignment. */
struct pxf_feed {
    static constexpr int CHUNK = sizeof(uint4);
    pxf_feed_memory &memory;
    int32_t slot, copied = 0, taken = 0;
    int32_t buffer = PXF_SLIDE_BUFFER, cursor = 2 * PXF_SLIDE_BUFFER; /* as if just used up */

    __device__ pxf_feed(pxf_feed_memory &own, const uint8_t *first, int32_t bytes, int32_t rows)
        : memory(own), slot((bytes + 2 * (CHUNK - 1)) & -CHUNK) {
        const int32_t skipped = (uintptr_t)first % CHUNK, lane = threadIdx.x % PXF_WARP;
#pragma unroll 1
        for (int32_t i = lane; i < rows; i += PXF_WARP)
            memory.rows[i] += skipped;
        if (lane == 0) {
            memory.base = first - skipped;
            memory.length = bytes;
            memory.total = rows;
        }
        __syncwarp();
        fill(0);
    }

    /* Copies the chunks a warp apart from offset AT on, as far as they start before `end`. With
     * offsets and conditions inside the instructions, the addresses are worked out only once. */
    template <int AT = 0>
    PXF_DEVICE void start_copies(uint8_t *to, const uint8_t *from, int32_t end) {
#if __CUDA_ARCH__ >= 800
        const uint32_t place = (uint32_t)__cvta_generic_to_shared(to);
        asm volatile("{ .reg .pred p; setp.gt.s32 p, %2, %3;"
                     "@p cp.async.cg.shared.global [%0 + %3], [%1 + %3], 16; }" ::"r"(place),
                     "l"(from), "r"(end), "n"(AT)
                     : "memory");
#else
        if (AT < end)
            *(uint4 *)(to + AT) = __ldg((const uint4 *)(from + AT));
#endif
        if constexpr (AT + PXF_WARP * CHUNK < PXF_SLIDE_BUFFER)
            start_copies<AT + PXF_WARP * CHUNK>(to, from, end);
    }

    __device__ void fill(int32_t to) {
        const int32_t own = threadIdx.x % PXF_WARP * CHUNK, last = to + PXF_SLIDE_BUFFER - slot;
        const uint8_t *base = memory.base + own;
        const int32_t length = memory.length - own, total = memory.total;
#pragma unroll 1
        for (; to <= last && copied < total; to += slot) {
            const int32_t offset = memory.rows[copied++];
            start_copies(memory.buffers + to + own, base + (offset & -CHUNK),
                         (offset & (CHUNK - 1)) + length);
        }
#if __CUDA_ARCH__ >= 800
        asm volatile("cp.async.commit_group;" ::: "memory");
#endif
    }

    /* Where the next row's first byte is in the buffers. The one before is gone. */
    __device__ int32_t next() {
        if (cursor + slot > buffer + PXF_SLIDE_BUFFER) {
            __syncwarp();
            fill(buffer);
            cursor = buffer ^= PXF_SLIDE_BUFFER;
#if __CUDA_ARCH__ >= 800
            asm volatile("cp.async.wait_group 1;" ::: "memory");
#endif
            __syncwarp();
        }
        const int32_t place = cursor + (memory.rows[taken++] & (CHUNK - 1));
        cursor += slot;
        return place;
    }
};

#endif

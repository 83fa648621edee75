/* Finds where every block starts in the scan that first gives a progressive file's DC values.
 *
 * Such a scan often does not settle: in flat areas, nothing shows a block's place in its MCU. But
 * it is short. So all threads work out where an MCU would end if it started at each bit of a
 * window, and the true chain then takes one look-up for each MCU. */
#ifndef PXF_CODEC_JPEG_DC_WALK_CUH
#define PXF_CODEC_JPEG_DC_WALK_CUH

#include "codec/jpeg/gpu_layers.h"
#include "codec/jpeg/huffman.cuh"

enum {
    DC_WINDOW_BITS = 8 * PXF_JPEG_WALK_THREADS,
};

struct dc_memory {
    pxf_huffman_table tables[PXF_JPEG_MAX_PAIRS];
    uint16_t mcu_ends[DC_WINDOW_BITS]; /* both count from the window's first bit */
};

struct dc_scan {
    const uint32_t *words;
    uint32_t stream_bits, mcu_blocks, pairs_of_blocks;
};

PXF_DEVICE uint32_t pass_dc(const dc_memory &memory, const dc_scan &scan, uint32_t block_in_mcu,
                            uint32_t position) {
    const uint32_t entry = read_code(memory.tables[(scan.pairs_of_blocks >> 2 * block_in_mcu) & 3],
                                     peek_bits(scan.words, PXF_MIN(position, scan.stream_bits)));
    return position + (entry & 0xff) + (entry >> 8);
}

PXF_DEVICE void find_mcu_ends(dc_memory &memory, const dc_scan &scan, uint32_t window) {
    __syncthreads();
    for (uint32_t i = threadIdx.x; i < DC_WINDOW_BITS; i += PXF_JPEG_WALK_THREADS) {
        uint32_t position = window + i;
        for (uint32_t block = 0; block < scan.mcu_blocks; block++)
            position = pass_dc(memory, scan, block, position);
        memory.mcu_ends[i] = (uint16_t)(position - window);
    }
    __syncthreads();
}

/* The whole thread block fills job.positions as jpeg_list_blocks would. jpeg_sum_dc checks the
 * codes and the restart intervals. */
PXF_DEVICE void walk_dc_scan(dc_memory &memory, const pxf_jpeg_job &job, pxf_jpeg_result &result) {
    if (failed_before(result, PXF_JPEG_TOO_FEW_BLOCKS))
        return;
    for (uint32_t pair = 0; pair < job.pair_count; pair++)
        pxf_block_copy<PXF_JPEG_WALK_THREADS>(
            &memory.tables[pair], &job.tables[pair].tables[PXF_JPEG_DC], sizeof *memory.tables);
    const dc_scan scan = {job.stream.words, 8 * result.stream_bytes, job.mcu_blocks,
                          job.pairs_of_blocks};
    const uint32_t mcus = job.needed_mcus, interval = job.stream.restart_interval;
    uint32_t *positions = job.positions;
    if (threadIdx.x == 0)
        positions[0] = 0;

    uint32_t position = 0, window = 0U - DC_WINDOW_BITS, next_restart = interval;
    for (uint32_t first = 0, count; first < mcus && position <= scan.stream_bits; first += count) {
        if (position - window >= DC_WINDOW_BITS)
            find_mcu_ends(memory, scan, window = position);
        const uint32_t most = PXF_MIN(mcus - first, (uint32_t)PXF_JPEG_WALK_THREADS);
        uint32_t own = 0;
        for (count = 0; count < most && position - window < DC_WINDOW_BITS;) {
            own = threadIdx.x == count ? position : own;
            position = window + memory.mcu_ends[position - window];
            const bool restarts = first + ++count == next_restart;
            position = restarts ? PXF_ROUND_UP(position, 8) : position;
            next_restart += restarts ? interval : 0;
        }
        for (uint32_t block = 0; block < scan.mcu_blocks && threadIdx.x < count; block++)
            positions[(first + threadIdx.x) * scan.mcu_blocks + block + 1] = own =
                pass_dc(memory, scan, block, own);
    }
    if (position > scan.stream_bits && threadIdx.x == 0)
        atomicOr(&result.faults, (uint32_t)PXF_JPEG_TOO_FEW_BLOCKS);
}

#endif

/* Decodes the blocks that the region needs. A thread takes one block from its bits to its samples,
 * so coefficients never go through device memory. A thread block keeps to one component. */
#include "codec/jpeg/block.cuh"
#include "codec/jpeg/dc.cuh"
#include "codec/jpeg/huffman.cuh"

enum {
    /* A run in a damaged block can end this far past the last coefficient. */
    OVERRUN = 16,
};

struct block_memory {
    pxf_huffman_table ac;
    block_coefficients coefficients; /* in row-major order */
    /* By zigzag index: the coefficient's byte offset from the thread's first << 16 | quantiser. */
    uint32_t places[PXF_JPEG_COEFFICIENTS + OVERRUN];
};

PXF_DEVICE void prepare(block_memory &memory, const pxf_jpeg_job &job,
                        const pxf_jpeg_plane &plane) {
    pxf_block_copy<PXF_JPEG_BLOCK_THREADS>(&memory.ac, &job.tables[plane.pair].tables[PXF_JPEG_AC],
                                           sizeof memory.ac);
    if (threadIdx.x < PXF_COUNT_OF(memory.places)) {
        const uint32_t index = PXF_MIN(threadIdx.x, PXF_JPEG_COEFFICIENTS - 1U);
        const uint32_t at = ROW_MAJOR_OF_ZIGZAG[index];
        const uint32_t offset = at / 2 * sizeof *memory.coefficients + at % 2 * sizeof(int16_t);
        memory.places[threadIdx.x] = offset << 16 | read_quantizer(job.stream.file, plane, index);
    }
    clear_coefficients(memory.coefficients);
    __syncthreads();
}

/* Decodes and dequantises one block into the thread's coefficients, and returns its faults. */
PXF_DEVICE uint32_t read_block(block_memory &memory, const pxf_jpeg_job &job, uint32_t component,
                               block_place at) {
    const uint32_t block = at.mcu * job.mcu_blocks + at.in_mcu;
    uint8_t *own = (uint8_t *)memory.coefficients[0][threadIdx.x];
    const uint32_t dc = job.dc[block];
    uint32_t position = job.positions[block] + bits_before_ac(dc);
    const uint32_t *words = job.stream.words + position / 32;
    uint32_t word = __ldg(words), next = __ldg(words + 1), ahead = __ldg(words + 2);
    position %= 32;

    int32_t value = dc_value(job, component, at.mcu, dc) * (int32_t)(memory.places[0] & 0xffff);
    *(int16_t *)own = (int16_t)value;
    int64_t energy = (int64_t)value * value;
    uint32_t index = 0, entry;
    do {
        const uint32_t bits = __funnelshift_l(next, word, position);
        entry = read_code(memory.ac, bits);
        const uint32_t length = entry & 0xff, size = (entry >> 8) & 15;
        if (size == 0 && entry >> 8 != PXF_JPEG_ZERO_RUN)
            break;
        index += (entry >> 12) + 1;
        const uint32_t place = memory.places[index];
        value = read_value(bits << length, size) * (int32_t)(place & 0xffff);
        *(int16_t *)(own + (place >> 16)) = (int16_t)value;
        energy += (int64_t)value * value;
        position += length + size;
        /* Without a branch, so that nothing waits for the load until the next symbol's refill. */
        const bool refill = position >= 32;
        position %= 32;
        word = refill ? next : word;
        next = refill ? ahead : next;
        words += refill;
        if (refill)
            ahead = __ldg(words + 2);
    } while (index < PXF_JPEG_COEFFICIENTS - 1);

    const bool overran = index >= PXF_JPEG_COEFFICIENTS && entry >> 8 != PXF_JPEG_ZERO_RUN;
    if (overran || (entry & 0xff) == INVALID_CODE_BITS)
        return PXF_JPEG_BAD_AC;
    return overflow_fault(energy);
}

PXF_KERNEL(jpeg_decode_blocks, pxf_jpeg_args, PXF_JPEG_BLOCK_THREADS) {
    __shared__ __align__(16) block_memory memory;
    pxf_place place = pxf_find_place(args.grid);
    const pxf_jpeg_job &job = args.jobs[place.sample];
    pxf_jpeg_result &result = args.results[place.sample];
    if (failed_before(result, PXF_JPEG_BAD_AC))
        return;
    const pxf_jpeg_plane *plane = job.planes;
    while (place.part >= pxf_jpeg_plane_parts(plane))
        place.part -= pxf_jpeg_plane_parts(plane++);
    prepare(memory, job, *plane);

    const pxf_rect blocks = plane->blocks;
    const uint32_t number = place.part * PXF_JPEG_BLOCK_THREADS + threadIdx.x;
    const uint32_t row = number / blocks.width, column = number % blocks.width;
    if (row >= (uint32_t)blocks.height)
        return;
    const block_place at = place_in_scan(blocks.top + row, blocks.left + column, plane->h, plane->v,
                                         job.mcus_wide, plane->first_in_mcu);
    const uint32_t faults = read_block(memory, job, (uint32_t)(plane - job.planes), at);
    if (faults) {
        atomicOr(&result.faults, faults);
        return;
    }
    int32_t values[PXF_JPEG_COEFFICIENTS];
#pragma unroll
    for (int i = 0; i < PXF_JPEG_COEFFICIENTS; i++)
        values[i] = memory.coefficients[i / 2][threadIdx.x][i % 2];
    write_samples(values, *plane, row, column);
}

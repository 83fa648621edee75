/* Decodes the blocks that the region needs of a progressive file. A thread takes one block through
 * all its layers to its samples, so coefficients never go through device memory. A thread block
 * keeps to one stack. The walk has already checked every symbol that is read here. */
#include "codec/jpeg/block.cuh"
#include "codec/jpeg/dc.cuh"
#include "codec/jpeg/moves.cuh"

/* A thread hands one scan's faults to its image. `grid.samples` is the number of results. */
PXF_KERNEL(jpeg_gather_faults, pxf_jpeg_args, PXF_JPEG_GATHER_THREADS) {
    const uint32_t number = blockIdx.x * PXF_JPEG_GATHER_THREADS + threadIdx.x;
    if (number >= args.grid.samples)
        return;
    const pxf_jpeg_result &result = args.results[number];
    if (result.image != number && result.faults)
        atomicOr(&args.results[result.image].faults, result.faults);
}

/* The coefficients are in zigzag order, and not yet dequantised. */
PXF_DEVICE int16_t &own_coefficient(block_coefficients &coefficients, uint32_t index) {
    return coefficients[index / 2][threadIdx.x][index % 2];
}

PXF_DEVICE uint32_t lowest_of(uint64_t set) {
    return (uint32_t)set ? __ffs((uint32_t)set) - 1 : __ffs((uint32_t)(set >> 32)) + 31;
}

/* Returns the coefficients that it gave. */
PXF_DEVICE uint64_t read_first(block_coefficients &coefficients, const pxf_jpeg_layer &layer,
                               uint32_t position) {
    const pxf_huffman_table &table = layer.tables->table;
    const uint32_t *words = layer.stream.words;
    const uint32_t last = layer.last;
    const int32_t unit = 1 << layer.low_bit;
    uint64_t given = 0;
    for (uint32_t index = layer.first; index <= last; index++) {
        const uint32_t bits = peek_bits(words, position), entry = read_code(table, bits);
        const uint32_t length = entry & 0xff, size = (entry >> 8) & 15;
        if (size == 0 && entry >> 8 != PXF_JPEG_ZERO_RUN)
            break;
        index += entry >> 12;
        position += length + size;
        own_coefficient(coefficients, index) = (int16_t)(read_value(bits << length, size) * unit);
        given |= (uint64_t)(size != 0) << index;
    }
    return given;
}

/* The correction bits lie between the symbols. Gathering them first, and applying them in a loop of
 * their own, keeps the threads of a warp together. Returns the coefficients that it gave. */
PXF_DEVICE uint64_t read_refinement(block_coefficients &coefficients, const pxf_jpeg_layer &layer,
                                    uint32_t position, uint64_t history) {
    const pxf_huffman_table &table = layer.tables->table;
    const uint32_t *words = layer.stream.words;
    const int32_t unit = 1 << layer.low_bit;
    const uint64_t known = history & band_of(layer);
    uint64_t open = band_of(layer) & ~known, due = known, given = 0, corrections = 0;
    bool has_ended = position & PXF_JPEG_IN_RUN;
    position &= ~PXF_JPEG_IN_RUN;
    while (has_ended ? due : due | open) {
        uint64_t passed = due;
        if (!has_ended) {
            const uint32_t bits = peek_bits(words, position), entry = read_code(table, bits);
            const uint32_t length = entry & 0xff, size = (entry >> 8) & 15, run = entry >> 12;
            has_ended = size == 0 && entry >> 8 != PXF_JPEG_ZERO_RUN;
            position += length + (has_ended ? run : size);
            if (!has_ended) {
                for (uint32_t i = 0; i < run; i++)
                    open &= open - 1;
                const uint64_t target = open & -open;
                own_coefficient(coefficients, lowest_of(target)) =
                    (int16_t)(read_value(bits << length, size) * unit);
                given |= size ? target : 0;
                open ^= target;
                passed &= target - 1;
            }
        }
        due ^= passed;
        for (uint32_t count = count_of(passed), taken; count; count -= taken, position += taken) {
            taken = PXF_MIN(count, 32U);
            corrections = corrections << taken | peek_bits(words, position) >> (32 - taken);
        }
    }
    corrections <<= (64 - count_of(known)) % 64;
    for (uint64_t rest = known; corrections; rest &= rest - 1, corrections <<= 1) {
        int16_t &value = own_coefficient(coefficients, lowest_of(rest));
        value = (int16_t)(value + (corrections >> 63 ? value < 0 ? -unit : unit : 0));
    }
    return given;
}

/* A DC layer has a bit for each block and no codes, so it needs no walk. */
PXF_DEVICE int32_t read_dc_bit(const pxf_jpeg_layer &layer, const pxf_jpeg_result &result,
                               uint32_t component, uint32_t y, uint32_t x, uint32_t &faults) {
    const pxf_jpeg_share share = layer.shares[component];
    if (!share.h)
        return 0;
    const pxf_jpeg_stream &stream = layer.stream;
    const block_place at =
        place_in_scan(y, x, share.h, share.v, layer.mcus_wide, share.first_in_mcu);
    const uint32_t interval = stream.restarts ? at.mcu / stream.restart_interval : 0;
    const uint32_t start = interval ? stream.restart_offsets[interval - 1] : 0;
    const uint32_t end =
        interval < stream.restarts ? stream.restart_offsets[interval] : result.stream_bytes;
    const uint32_t position =
        8 * start + (at.mcu - interval * stream.restart_interval) * layer.mcu_blocks + at.in_mcu;
    if (position < 8 * end)
        return (int32_t)(peek_bits(stream.words, position) >> 31 << layer.low_bit);
    faults |= PXF_JPEG_TOO_FEW_BITS;
    return 0;
}

PXF_DEVICE int32_t read_dc(const pxf_jpeg_args &args, const pxf_jpeg_stack &stack, uint32_t y,
                           uint32_t x, uint32_t &faults) {
    const pxf_jpeg_job &job = args.jobs[stack.dc_job];
    const pxf_jpeg_plane &plane = stack.plane;
    const block_place at = place_in_scan(y, x, plane.h, plane.v, job.mcus_wide, plane.first_in_mcu);
    const uint32_t word = job.dc[at.mcu * job.mcu_blocks + at.in_mcu];
    int32_t value = dc_value(job, stack.dc_member, at.mcu, word) * (1 << job.dc_low_bit);
    for (uint32_t i = stack.first_dc_layer; i < stack.first_dc_layer + stack.dc_layers; i++)
        value |= read_dc_bit(args.layers[i], args.results[stack.first_layer_result + i],
                             stack.component, y, x, faults);
    return value;
}

PXF_KERNEL(jpeg_merge_layers, pxf_jpeg_args, PXF_JPEG_BLOCK_THREADS) {
    __shared__ __align__(16) block_coefficients coefficients;
    __shared__ __align__(16) int32_t quantizers[PXF_JPEG_COEFFICIENTS];
    const pxf_place place = pxf_find_place(args.grid);
    const pxf_jpeg_stack &stack = args.stacks[place.sample];
    pxf_jpeg_result &result = args.results[stack.image];
    if (failed_before(result, PXF_JPEG_OVERFLOW))
        return;
    if (threadIdx.x < PXF_JPEG_COEFFICIENTS)
        quantizers[threadIdx.x] =
            (int32_t)read_quantizer(args.jobs[stack.dc_job].stream.file, stack.plane, threadIdx.x);
    clear_coefficients(coefficients);
    __syncthreads();

    const pxf_rect blocks = stack.plane.blocks;
    const uint32_t number = place.part * PXF_JPEG_BLOCK_THREADS + threadIdx.x;
    const uint32_t row = number / blocks.width, column = number % blocks.width;
    if (row >= (uint32_t)blocks.height)
        return;
    uint32_t faults = 0;
    own_coefficient(coefficients, 0) =
        (int16_t)read_dc(args, stack, blocks.top + row, blocks.left + column, faults);
    uint64_t history = 0;
    for (uint32_t i = 0; i < stack.ac_layers; i++) {
        const pxf_jpeg_layer &layer = args.layers[stack.first_ac_layer + i];
        const uint32_t position = layer.positions[number];
        if (layer.refines)
            history |= read_refinement(coefficients, layer, position, history);
        else if (!(position & PXF_JPEG_IN_RUN))
            history |= read_first(coefficients, layer, position);
    }

    int32_t values[PXF_JPEG_COEFFICIENTS];
    int64_t energy = 0;
#pragma unroll
    for (uint32_t i = 0; i < PXF_JPEG_COEFFICIENTS; i++) {
        const int32_t value = own_coefficient(coefficients, i) * quantizers[i];
        values[ROW_MAJOR_OF_ZIGZAG[i]] = value;
        energy += (int64_t)value * value;
    }
    faults |= overflow_fault(energy);
    if (faults)
        atomicOr(&result.faults, faults);
    else
        write_samples(values, stack.plane, row, column);
}

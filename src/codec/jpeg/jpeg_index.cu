/* Makes every block decodable on its own: lists where it starts, and works out its DC value. */
#include "codec/jpeg/dc.cuh"
#include "codec/jpeg/huffman.cuh"

/* A thread lists the boundaries in one cell. */
PXF_KERNEL(jpeg_list_blocks, pxf_jpeg_args, PXF_JPEG_TILE_CELLS) {
    __shared__ uint32_t partials[PXF_JPEG_TILE_CELLS / PXF_WARP];
    const pxf_place place = pxf_find_place(args.grid);
    const pxf_jpeg_job &job = args.jobs[place.sample];
    const pxf_jpeg_result &result = args.results[place.sample];
    const uint32_t first_cell = place.part * PXF_JPEG_TILE_CELLS, cell = first_cell + threadIdx.x;
    if (failed_before(result, PXF_JPEG_BAD_DC) || first_cell >= cell_count(result) ||
        job.is_dc_only)
        return;
    const uint32_t last = job.needed_mcus * job.mcu_blocks;
    uint32_t number = job.piece_firsts[first_cell / args.piece_cells];
    if (number > last)
        return;

    uint32_t marks[PXF_JPEG_CELL_WORDS] = {}, count = 0;
    if (cell < cell_count(result)) {
        load_cell(job.boundaries + cell * PXF_JPEG_CELL_WORDS, marks);
        count = job.cells[cell] >> 16;
    }
    number += pxf_block_sum<PXF_JPEG_TILE_CELLS>(count, partials).before;
    uint32_t *positions = job.positions;
#pragma unroll
    for (uint32_t i = 0; i < PXF_JPEG_CELL_WORDS; i++)
        for (uint32_t bits = marks[i]; bits && number <= last; bits &= bits - 1)
            positions[number++] = (cell * PXF_JPEG_CELL_WORDS + i) * 32 + __ffs(bits) - 1;
}

PXF_DEVICE uint64_t add_sums(uint64_t before, uint64_t after) {
    return after & SUMS_RESTARTED ? after : (before + after) & SUMS_MASK;
}

PXF_DEVICE pxf_scanned<uint64_t> scan_sums(uint64_t own, uint64_t *partials) {
    return pxf_block_scan<PXF_JPEG_RUN_MCUS>(own, partials,
                                             [](uint64_t a, uint64_t b) { return add_sums(a, b); });
}

/* For each block of an MCU, two bits: its component's field in the sums of a bank, or NO_FIELD. */
enum {
    NO_FIELD = PXF_JPEG_COLORS,
};

PXF_DEVICE uint32_t fields_of(const pxf_jpeg_job &job, uint32_t bank) {
    const uint32_t components = job.components_of_blocks;
    return bank ? ~((components & components >> 1 & 0x55555555U) * 3) : components;
}

/* Whether the interval before ended with its last block, and with nothing but padding left. */
PXF_DEVICE bool is_in_step(const uint32_t *positions, uint32_t interval_start) {
    return interval_start - positions[0] < 8 && positions[1] > interval_start;
}

/* Fills `blocks` as pxf_jpeg_job.dc, but with sums from the MCU's start, and returns those sums. */
PXF_DEVICE uint64_t read_mcu(const pxf_jpeg_job &job, const pxf_huffman_table *tables, uint32_t mcu,
                             uint32_t fields, uint32_t (&blocks)[PXF_JPEG_MAX_MCU_BLOCKS],
                             bool &damaged) {
    const uint32_t *positions = job.positions + mcu * job.mcu_blocks;
    uint64_t sums = 0;
    uint32_t padding = 0;
    if (job.stream.restart_interval && mcu && mcu % job.stream.restart_interval == 0) {
        damaged |= !is_in_step(
            positions, 8 * job.stream.restart_offsets[mcu / job.stream.restart_interval - 1]);
        padding = -positions[0] % 8;
        sums = SUMS_RESTARTED;
    }
#pragma unroll
    for (uint32_t i = 0; i < PXF_JPEG_MAX_MCU_BLOCKS; i++) {
        if (i >= job.mcu_blocks)
            break;
        const uint32_t skipped = i ? 0 : padding, position = positions[i] + skipped;
        const uint32_t bits = peek_bits(job.stream.words, position);
        const uint32_t entry = read_code(tables[(job.pairs_of_blocks >> 2 * i) & 3], bits);
        const uint32_t length = entry & 0xff, size = entry >> 8,
                       shift = ((fields >> 2 * i) & 3) * SUM_FIELD_BITS;
        damaged |= length == INVALID_CODE_BITS;
        if (shift != NO_FIELD * SUM_FIELD_BITS)
            sums = (sums + ((uint64_t)(uint16_t)read_value(bits << length, size) << shift)) &
                   SUMS_MASK;
        blocks[i] = (skipped + length + size) << 16 | (uint16_t)(sums >> shift);
    }
    return sums;
}

/* A thread block takes one run of MCUs for one bank, and a thread one MCU. */
PXF_KERNEL(jpeg_sum_dc, pxf_jpeg_args, PXF_JPEG_RUN_MCUS) {
    __shared__ __align__(16) pxf_huffman_table tables[PXF_JPEG_MAX_PAIRS];
    __shared__ uint64_t partials[PXF_JPEG_RUN_MCUS / PXF_WARP];
    const pxf_place place = pxf_find_place(args.grid);
    pxf_jpeg_result &result = args.results[place.sample];
    if (failed_before(result, PXF_JPEG_BAD_DC))
        return;
    const pxf_jpeg_job &job = args.jobs[place.sample];
    for (uint32_t pair = 0; pair < job.pair_count; pair++)
        pxf_block_copy<PXF_JPEG_RUN_MCUS>(&tables[pair], &job.tables[pair].tables[PXF_JPEG_DC],
                                          sizeof *tables);
    __syncthreads();

    const uint32_t runs = pxf_jpeg_runs(&job), bank = place.part >= runs;
    const uint32_t fields = fields_of(job, bank);
    const uint32_t mcu = (place.part - bank * runs) * PXF_JPEG_RUN_MCUS + threadIdx.x;
    const uint32_t count = mcu < job.needed_mcus ? job.mcu_blocks : 0;
    uint32_t blocks[PXF_JPEG_MAX_MCU_BLOCKS] = {};
    bool damaged = false;
    const uint64_t own = count ? read_mcu(job, tables, mcu, fields, blocks, damaged) : 0;
    const pxf_scanned<uint64_t> sums = scan_sums(own, partials);
    const uint64_t before = own & SUMS_RESTARTED ? SUMS_RESTARTED : sums.before;
    const uint32_t whole = before & SUMS_RESTARTED ? DC_IS_WHOLE : 0;
    uint32_t *dc = job.dc + mcu * count;
#pragma unroll
    for (uint32_t i = 0; i < PXF_JPEG_MAX_MCU_BLOCKS; i++) {
        if (i >= count)
            break;
        const uint32_t field = (fields >> 2 * i) & 3;
        if (field != NO_FIELD)
            dc[i] = whole | (blocks[i] & 0xffff0000U) |
                    (uint16_t)(blocks[i] + (before >> field * SUM_FIELD_BITS));
    }
    if (threadIdx.x == 0)
        job.run_sums[place.part] = sums.total;
    if (damaged)
        atomicOr(&result.faults, (uint32_t)PXF_JPEG_BAD_DC);
}

/* A thread block takes one image, and turns each run's own sums into those before it. */
PXF_KERNEL(jpeg_carry_dc, pxf_jpeg_args, PXF_JPEG_RUN_MCUS) {
    __shared__ uint64_t partials[PXF_JPEG_RUN_MCUS / PXF_WARP];
    const pxf_jpeg_job &job = args.jobs[blockIdx.x];
    if (failed_before(args.results[blockIdx.x], PXF_JPEG_BAD_AC))
        return;
    const uint32_t runs = pxf_jpeg_runs(&job);
    for (uint32_t bank = 0; bank < pxf_jpeg_banks(&job); bank++) {
        uint64_t *run_sums = job.run_sums + bank * runs, carried = 0;
        for (uint32_t run = threadIdx.x; run - threadIdx.x < runs; run += PXF_JPEG_RUN_MCUS) {
            const pxf_scanned<uint64_t> sums = scan_sums(run < runs ? run_sums[run] : 0, partials);
            if (run < runs)
                run_sums[run] = add_sums(carried, sums.before);
            carried = add_sums(carried, sums.total);
        }
    }
}

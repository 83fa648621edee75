/* Builds lookup tables from the Huffman tables as they stand in the file. Nearly every photo has
 * tables of its own, so this is work for each image, and it is kept off the host. */
#include "codec/jpeg/moves.cuh"

PXF_DEVICE void build_code(const uint8_t *counts, pxf_huffman_code &code) {
    uint32_t next_code = 0, symbols = 0;
#pragma unroll
    for (uint32_t i = 0; i < PXF_JPEG_MAX_CODE_BITS; i++) {
        next_code = next_code * 2 + counts[i];
        symbols += counts[i];
        if (threadIdx.x == i) {
            code.ends[i] = next_code << (PXF_JPEG_MAX_CODE_BITS - 1 - i);
            code.to_symbol[i] = (int32_t)symbols - (int32_t)next_code;
        }
    }
    const uint8_t *listed = counts + PXF_JPEG_MAX_CODE_BITS;
    code.symbols[threadIdx.x] = threadIdx.x < symbols ? listed[threadIdx.x] : 0;
}

PXF_DEVICE void build_lookup(pxf_huffman_table &table) {
    for (uint32_t i = threadIdx.x; i < PXF_JPEG_LOOKUP_SIZE; i += PXF_JPEG_TABLE_THREADS) {
        const uint32_t entry = search_code<0>(table.code, i << (32 - PXF_JPEG_LOOKUP_BITS));
        table.lookup[i] = (entry & 0xff) <= PXF_JPEG_LOOKUP_BITS ? (uint16_t)entry : 0;
    }
}

PXF_DEVICE uint32_t build_steps(const pxf_huffman_table (&tables)[2], int kind, uint32_t index) {
    const uint32_t entry = tables[kind].lookup[index];
    if (!entry)
        return 0;
    const uint32_t first = step_of_code(entry, kind == PXF_JPEG_DC);
    uint32_t step = first;
    while (step < STEP_END_OF_BLOCK && (step & STEP_BITS_MASK) < PXF_JPEG_LOOKUP_BITS) {
        const uint32_t used = step & STEP_BITS_MASK;
        const uint32_t next = tables[PXF_JPEG_AC].lookup[(index << used) % PXF_JPEG_LOOKUP_SIZE];
        const uint32_t longer = step + step_of_code(next, false);
        if (!next || used + (next & 0xff) > PXF_JPEG_LOOKUP_BITS || (longer & STEP_BLOCK_FULL))
            break;
        step = longer;
    }
    return first << 16 | step;
}

/* A thread block builds one pair of one image. */
PXF_KERNEL(jpeg_build_tables, pxf_jpeg_args, PXF_JPEG_TABLE_THREADS) {
    static_assert(+PXF_JPEG_TABLE_THREADS == +PXF_JPEG_MAX_SYMBOLS, "a thread copies a symbol");
    __shared__ __align__(16) pxf_huffman_table tables[2];
    const pxf_jpeg_job &job = args.jobs[blockIdx.x / PXF_JPEG_MAX_PAIRS];
    const uint32_t pair = blockIdx.x % PXF_JPEG_MAX_PAIRS;
    if (pair >= job.pair_count)
        return;

    for (int kind = 0; kind < 2; kind++)
        build_code(job.stream.file + job.huffman[pair][kind], tables[kind].code);
    __syncthreads();
    for (int kind = 0; kind < 2; kind++)
        build_lookup(tables[kind]);
    __syncthreads();

    pxf_jpeg_tables &out = job.tables[pair];
    for (int kind = 0; kind < 2; kind++)
        for (uint32_t i = threadIdx.x; i < PXF_JPEG_LOOKUP_SIZE; i += PXF_JPEG_TABLE_THREADS)
            out.steps[kind][i] = build_steps(tables, kind, i);
    pxf_block_copy<PXF_JPEG_TABLE_THREADS>(out.tables, tables, sizeof tables);
}

/* A thread block builds the tables of one layer. */
PXF_KERNEL(jpeg_build_layer_tables, pxf_jpeg_args, PXF_JPEG_TABLE_THREADS) {
    __shared__ __align__(16) pxf_huffman_table table;
    const pxf_jpeg_layer &layer = args.layers[blockIdx.x];
    if (!layer.huffman)
        return;
    build_code(layer.stream.file + layer.huffman, table.code);
    __syncthreads();
    build_lookup(table);
    __syncthreads();
    for (uint32_t i = threadIdx.x; i < PXF_JPEG_LOOKUP_SIZE; i += PXF_JPEG_TABLE_THREADS)
        layer.tables->moves[i] = listed_move(layer, table.lookup[i], i);
    pxf_block_copy<PXF_JPEG_TABLE_THREADS>(&layer.tables->table, &table, sizeof table);
}

/* Turns each scan into its stream: drops byte stuffing and restart markers, and finds the marker
 * that ends the scan. The stream is read several times, and none of those loops need look for
 * 0xff. In both kernels a thread takes 32 bytes of the file, and a thread block one tile. */
#include "codec/jpeg/gpu_layers.h"
#include "codec/jpeg/huffman.cuh"

/* Totals of a stretch of the file: bytes kept, plus restart markers << 32, plus SCAN_ENDED. */
static constexpr uint64_t SCAN_ENDED = UINT64_C(1) << 63;

PXF_DEVICE pxf_scanned<uint64_t> scan_totals(uint64_t totals, uint64_t *partials) {
    return pxf_block_scan<PXF_JPEG_TILE_CELLS>(
        totals, partials, [](uint64_t a, uint64_t b) { return a & SCAN_ENDED ? a : a + b; });
}

/* A thread's bytes. The masks have a bit for each. */
struct file_chunk {
    uint32_t offset;
    uint32_t words[PXF_JPEG_CELL_WORDS];
    uint32_t kept, restarts;
    bool ends_scan;
    bool has_stuffed_fill; /* ff ff 00, on which libjpeg-turbo's two bit readers disagree */
};

/* A bit for each zero byte. */
PXF_DEVICE uint32_t zero_bytes(uint32_t word) {
    const uint32_t high_bits = ~(((word & 0x7f7f7f7fU) + 0x7f7f7f7fU) | word) & 0x80808080U;
    return (high_bits * 0x00204081U) >> 28;
}

PXF_DEVICE uint32_t bits_below(uint32_t count) {
    return __funnelshift_lc(~0U, 0, count);
}

PXF_DEVICE file_chunk read_chunk(const pxf_jpeg_stream &stream, uint32_t tile) {
    const uint32_t cell =
        stream.start / PXF_JPEG_CELL_BYTES + tile * PXF_JPEG_TILE_CELLS + threadIdx.x;
    file_chunk chunk = {};
    chunk.offset = cell * PXF_JPEG_CELL_BYTES;
    const uint32_t offset = chunk.offset, end = offset + PXF_JPEG_CELL_BYTES;
    if (offset >= stream.end)
        return chunk;
    const uint8_t *bytes = stream.file + offset;
    load_cell((const uint32_t *)bytes, chunk.words);

    uint32_t ff = 0, zero = 0;
#pragma unroll
    for (int i = 0; i < PXF_JPEG_CELL_WORDS; i++) {
        ff |= zero_bytes(~chunk.words[i]) << 4 * i;
        zero |= zero_bytes(chunk.words[i]) << 4 * i;
    }
    const uint32_t valid = bits_below(stream.end - offset) &
                           ~bits_below(stream.start > offset ? stream.start - offset : 0);
    ff &= valid;
    zero &= valid;
    const uint32_t after_ff = (ff << 1 | (offset > stream.start && bytes[-1] == 0xff)) & valid;
    const uint32_t before_zero =
        zero >> 1 | (uint32_t)(end < stream.end && bytes[PXF_JPEG_CELL_BYTES] == 0) << 31;
    chunk.kept = (valid & ~ff & ~after_ff) | (ff & before_zero);

    for (uint32_t markers = after_ff & ~ff & ~zero; markers; markers &= markers - 1) {
        const uint32_t at = __ffs(markers) - 1;
        if (!stream.restart_interval || (bytes[at] & 0xf8) != PXF_JPEG_RST0) {
            chunk.kept &= bits_below(at);
            chunk.ends_scan = true;
            break;
        }
        chunk.restarts |= 1U << at;
    }
    chunk.ends_scan |= end >= stream.end;
    chunk.has_stuffed_fill = chunk.kept & after_ff;
    return chunk;
}

PXF_DEVICE uint64_t totals_of(const file_chunk &chunk) {
    return (uint64_t)__popc(chunk.kept) | (uint64_t)__popc(chunk.restarts) << 32 |
           (chunk.ends_scan ? SCAN_ENDED : 0);
}

PXF_DEVICE const pxf_jpeg_stream &stream_of(const pxf_jpeg_args &args, uint32_t scan) {
    return args.layers ? args.layers[scan].stream : args.jobs[scan].stream;
}

PXF_KERNEL(jpeg_count_bytes, pxf_jpeg_args, PXF_JPEG_TILE_CELLS) {
    __shared__ uint64_t partials[PXF_JPEG_TILE_CELLS / PXF_WARP];
    const pxf_place place = pxf_find_place(args.grid);
    const pxf_jpeg_stream &stream = stream_of(args, place.sample);
    const uint64_t totals = scan_totals(totals_of(read_chunk(stream, place.part)), partials).total;
    if (threadIdx.x == 0)
        stream.tile_totals[place.part] = totals;
    if (stream.restart_interval)
        stream.restart_bits[place.part * PXF_JPEG_TILE_CELLS + threadIdx.x] = 0;
}

/* For __byte_perm: moves the bytes that the index marks to the top of a word, first byte highest.
 */
static __device__ const uint16_t KEEP_SELECTORS[16] = {
    0x4444, 0x0444, 0x1444, 0x0144, 0x2444, 0x0244, 0x1244, 0x0124,
    0x3444, 0x0344, 0x1344, 0x0134, 0x2344, 0x0234, 0x1234, 0x0123,
};

enum {
    TILE_WORDS = (PXF_JPEG_TILE_CELLS * PXF_JPEG_CELL_BYTES + PXF_JPEG_STREAM_PADDING) / 4 + 2,
};

/* Threads write 8 words apart. A gap every 32 words spreads them over all banks. */
PXF_DEVICE uint32_t spread(uint32_t word) {
    return word + word / PXF_WARP;
}

PXF_DEVICE void gather_bytes(const file_chunk &chunk, uint32_t at, uint32_t *tile) {
#pragma unroll
    for (int i = 0; i < PXF_JPEG_CELL_WORDS; i++) {
        const uint32_t kept = (chunk.kept >> 4 * i) & 15, shift = at % 4 * 8;
        const uint32_t word = __byte_perm(chunk.words[i], 0, KEEP_SELECTORS[kept]);
        atomicOr(&tile[spread(at / 4)], word >> shift);
        atomicOr(&tile[spread(at / 4 + 1)], __funnelshift_r(0, word, shift));
        at += __popc(kept);
    }
}

/* Returns whether the markers are the ones that are due. */
PXF_DEVICE bool note_restarts(const pxf_jpeg_stream &stream, const file_chunk &chunk,
                              uint64_t before) {
    uint32_t number = (uint32_t)(before >> 32);
    for (uint32_t markers = chunk.restarts; markers; markers &= markers - 1, number++) {
        const uint32_t at = __ffs(markers) - 1;
        if (number >= stream.restarts ||
            stream.file[chunk.offset + at] != PXF_JPEG_RST0 + number % PXF_JPEG_RESTART_MARKERS)
            return false;
        const uint32_t offset = (uint32_t)before + __popc(chunk.kept & bits_below(at));
        stream.restart_offsets[number] = offset;
        atomicOr(&stream.restart_bits[offset / 32], 1U << offset % 32);
    }
    return !chunk.ends_scan || number == stream.restarts;
}

/* Writes bytes [first, end) of the tile. Its first and last words are shared with other tiles. */
PXF_DEVICE void write_tile(const uint32_t *tile, uint32_t first, uint32_t end, uint32_t *words) {
    for (uint32_t i = threadIdx.x; 4 * i < end; i += PXF_JPEG_TILE_CELLS) {
        const uint32_t word = tile[spread(i)];
        if (4 * i >= first && 4 * i + 4 <= end) {
            words[i] = word;
            continue;
        }
        for (uint32_t at = PXF_MAX(4 * i, first); at < PXF_MIN(4 * i + 4, end); at++)
            ((uint8_t *)words)[at ^ 3] = (uint8_t)(word >> (24 - at % 4 * 8));
    }
}

PXF_KERNEL(jpeg_unstuff, pxf_jpeg_args, PXF_JPEG_TILE_CELLS) {
    __shared__ uint64_t partials[PXF_JPEG_TILE_CELLS / PXF_WARP];
    __shared__ uint32_t tile[TILE_WORDS + TILE_WORDS / PXF_WARP + 1];
    const pxf_place place = pxf_find_place(args.grid);
    const pxf_jpeg_stream &stream = stream_of(args, place.sample);
    pxf_jpeg_result &result = args.results[place.sample];
    const file_chunk chunk = read_chunk(stream, place.part);
    for (uint32_t i = threadIdx.x; i < PXF_COUNT_OF(tile); i += PXF_JPEG_TILE_CELLS)
        tile[i] = 0;

    uint64_t earlier = 0;
    for (uint32_t i = threadIdx.x; i - threadIdx.x < place.part; i += PXF_JPEG_TILE_CELLS) {
        earlier += scan_totals(i < place.part ? stream.tile_totals[i] : 0, partials).total;
        if (earlier & SCAN_ENDED)
            return;
    }
    const pxf_scanned<uint64_t> own = scan_totals(totals_of(chunk), partials);
    const uint32_t first = (uint32_t)earlier % 4;
    if (!(own.before & SCAN_ENDED)) {
        gather_bytes(chunk, first + (uint32_t)own.before, tile);
        if (!note_restarts(stream, chunk, earlier + own.before) || chunk.has_stuffed_fill)
            atomicOr(&result.faults, (uint32_t)PXF_JPEG_BAD_MARKERS);
        if (chunk.ends_scan)
            result.stream_bytes = (uint32_t)(earlier + own.total);
    }
    __syncthreads();
    const uint32_t padding = own.total & SCAN_ENDED ? PXF_JPEG_STREAM_PADDING : 0;
    write_tile(tile, first, first + (uint32_t)own.total + padding,
               stream.words + (uint32_t)earlier / 4);
}

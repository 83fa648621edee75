/* From pixels to a baseline scan's bits. Coefficients never go through device memory. */
#include "codec/jpeg/gpu_encode_samples.cuh"
#include "codec/jpeg/gpu_encode_stuffing.cuh"

enum {
    THREADS = PXF_JPEG_RUN_THREADS,
    SIDE = PXF_JPEG_BLOCK_SIDE,
    COEFFICIENTS = PXF_JPEG_COEFFICIENTS,
    WORD_BITS = PXF_JPEG_WORD_BITS,
    LENGTH_MASK = (1 << PXF_JPEG_CODE_LENGTH_BITS) - 1,
    END_OF_BLOCK = 0,
    ZERO_RUN_LENGTH = 16,
    /* In place of the DC value of a block that only fills its MCU, past the image's edge. */
    FILLER = INT16_MIN,
    /* An entry is a nonzero AC coefficient, above its zigzag index within a half of the block. */
    ENTRY_BITS = 16,
    INDEX_BITS = 5,
    HALF = 1 << INDEX_BITS,
    /* A block's bits overwrite its entries from this far behind, and so never catch up. */
    LEAD_WORDS = PXF_DIV_UP(PXF_JPEG_MOST_BLOCK_BITS - (COEFFICIENTS - 1) * ENTRY_BITS, WORD_BITS),
};

/* A block at each of its stages. */
union block_memory {
    uint32_t samples[SIDE][PXF_STRIP_WORDS];
    struct {
        uint32_t lead[LEAD_WORDS];
        int16_t entries[COEFFICIENTS - 1];
    } listed;
    uint32_t words[PXF_DIV_UP(PXF_JPEG_MOST_BLOCK_BITS, WORD_BITS)];
};

static_assert(sizeof(block_memory) / sizeof(uint32_t) % 2, "threads must start in different banks");

struct run_memory {
    float4 reciprocals[PXF_JPEG_TABLE_PAIRS][COEFFICIENTS / 4]; /* in zigzag order */
    pxf_jpeg_by_symbol by_symbol;
    block_memory blocks[THREADS];
    int16_t dc[THREADS];
    uint32_t partials[THREADS / PXF_WARP];
    uint32_t full_bytes[CHAR_BIT];
};

/* The path is the same from either end. */
PXF_DEVICE int zigzag_index(int y, int x) {
    const bool is_late = y + x >= SIDE;
    const int row = is_late ? SIDE - 1 - y : y, column = is_late ? SIDE - 1 - x : x;
    const int diagonal = row + column;
    const int index = diagonal * (diagonal + 1) / 2 + (diagonal % 2 ? row : column);
    return is_late ? COEFFICIENTS - 1 - index : index;
}

/* A little too large, so that ties round away from zero. With coefficients under 2^14, the excess
 * moves a quotient by less than a tenth of the step between two. */
PXF_DEVICE float raised_reciprocal(int32_t quantizer) {
    return pxf_quantizer_reciprocal(quantizer) * (1 + 1.0F / (1 << 18));
}

/* Floats near this sum are whole numbers, and their low bits are the quotient's. */
PXF_DEVICE uint32_t quantize(int32_t value, float reciprocal) {
    return pxf_float_bits(fmaf((float)value, reciprocal, 3 << 22));
}

/* Offsets in bytes take fewer instructions to advance than pointers or indexes. */
template <typename T> PXF_DEVICE T &at_byte(T *array, uint32_t offset) {
    return *(T *)((uint8_t *)array + offset);
}

struct block {
    int32_t dc;
    uint32_t half_ends[2]; /* of its entries, in bytes */
};

/* From a block's samples to its entries. */
PXF_DEVICE block transform(block_memory &memory, const float4 *reciprocals) {
    int32_t values[COEFFICIENTS], in_zigzag[COEFFICIENTS];
#pragma unroll
    for (int y = 0; y < SIDE; y++) {
#pragma unroll
        for (int x = 0; x < SIDE; x++)
            values[y * SIDE + x] =
                (int32_t)__byte_perm(memory.samples[y][x / 4], 0, 0x4440 + x % 4) - PXF_DCT_LEVEL;
        pxf_forward_dct(&values[y * SIDE + 0], 1, PXF_FORWARD_ROW_SHIFT);
    }
#pragma unroll
    for (int x = 0; x < SIDE; x++) {
        pxf_forward_dct(values + x, SIDE, PXF_FORWARD_COLUMN_SHIFT);
#pragma unroll
        for (int y = 0; y < SIDE; y++)
            in_zigzag[zigzag_index(y, x)] = values[y * SIDE + x];
    }
    block own;
    uint32_t end = 0;
    float4 four = {};
#pragma unroll
    for (uint32_t i = 0; i < COEFFICIENTS; i++) {
        if (i % 4 == 0)
            four = reciprocals[i / 4];
        const float each[] = {four.x, four.y, four.z, four.w};
        const uint32_t quotient = quantize(in_zigzag[i], each[i % 4]);
        if (i == 0) {
            own.dc = (int16_t)quotient;
        } else if (quotient != quantize(0, 0)) {
            at_byte(memory.listed.entries, end) = (int16_t)((quotient << INDEX_BITS) + i % HALF);
            end += sizeof(int16_t);
        }
        own.half_ends[i / HALF] = end;
    }
    return own;
}

/* Calls visit(symbol, the bits of its value) for each of a block's symbols. */
template <typename Visit> PXF_DEVICE void walk(int16_t *entries, block own, Visit visit) {
    const auto visit_value = [&](uint32_t first_symbol, int32_t value) {
        const uint32_t size = WORD_BITS - __clz((uint32_t)(value < 0 ? -value : value));
        visit(first_symbol + size, (uint32_t)(value - (value < 0)) & ((1U << size) - 1));
    };
    visit_value(PXF_JPEG_FIRST_DC_SYMBOL, own.dc);
    uint32_t at = 0;
    int32_t last = 0; /* counted from the half's start */
#pragma unroll
    for (int half = 0; half < 2; half++, last -= HALF)
#pragma unroll 1
        for (; at != own.half_ends[half]; at += sizeof *entries) {
            const int32_t entry = at_byte(entries, at), index = entry & (HALF - 1);
            int32_t zeros = index - last - 1;
#pragma unroll 1
            for (; zeros >= ZERO_RUN_LENGTH; zeros -= ZERO_RUN_LENGTH)
                visit(PXF_JPEG_ZERO_RUN, 0);
            visit_value(zeros << 4, entry >> INDEX_BITS);
            last = index;
        }
    if (last < -1)
        visit(END_OF_BLOCK, 0);
}

/* From a block's entries to its words. Returns the number of bits. */
PXF_DEVICE uint32_t code_block(block_memory &memory, block own, const uint32_t *codes) {
    uint32_t written = 0, held = 0;
    uint64_t bits = 0;
    walk(memory.listed.entries, own, [&](uint32_t symbol, uint32_t value) {
        const uint32_t code = codes[symbol], length = code & LENGTH_MASK;
        bits = bits << length | code >> PXF_JPEG_CODE_LENGTH_BITS | value;
        held += length;
        if (held >= WORD_BITS) {
            at_byte(memory.words, written) =
                __funnelshift_r((uint32_t)bits, (uint32_t)(bits >> WORD_BITS), held);
            written += sizeof(uint32_t);
        }
        held %= WORD_BITS;
    });
    at_byte(memory.words, written) = __funnelshift_r(0, (uint32_t)bits, held);
    return written * CHAR_BIT + held;
}

/* Neighbouring blocks share words, so the slot starts as zeros and every word is ORed in. */
PXF_DEVICE void move_block(const uint32_t *words, uint32_t bits, uint32_t *slot, uint32_t start) {
    uint32_t before = 0, *to = slot + start / WORD_BITS;
#pragma unroll 1
    for (const uint32_t *end = words + PXF_DIV_UP(bits, WORD_BITS); words != end; before = *words++)
        atomicOr(to++, __funnelshift_r(*words, before, start));
    if (const uint32_t rest = __funnelshift_r(0, before, start))
        atomicOr(to, rest);
}

/* A filler repeats the DC value before it, and an MCU never starts with one. */
PXF_DEVICE int32_t dc_difference(int32_t own, const int16_t *previous) {
    while (*previous == FILLER)
        previous--;
    return own == FILLER ? 0 : own - *previous;
}

PXF_DEVICE void load_tables(const pxf_jpeg_encode_job &job, bool is_counting, run_memory &shared) {
    constexpr uint32_t VECTORS = sizeof shared.by_symbol / sizeof(uint4);
    static_assert(VECTORS <= THREADS && sizeof shared.by_symbol % sizeof(uint4) == 0);
    const uint32_t vector = min(threadIdx.x, VECTORS - 1);
    const uint32_t place = threadIdx.x % (PXF_JPEG_TABLE_PAIRS * COEFFICIENTS);
    const uint4 codes = is_counting ? uint4{} : __ldg((const uint4 *)job.codes + vector);
    const int32_t quantizer =
        max((int32_t)__ldg(job.quantizers + place), 1); /* grey has one table */
    if (threadIdx.x == vector)
        ((uint4 *)&shared.by_symbol)[vector] = codes;
    if (threadIdx.x == place)
        ((float *)shared.reciprocals)[place] = raised_reciprocal(quantizer);
}

PXF_DEVICE void load_samples(const pxf_jpeg_encode_job &job, int32_t first_mcu,
                             block_memory *blocks) {
    if (job.sampling == PXF_JPEG_SAMPLED_420)
        pxf_fill_samples<3, 2, 2>(job, first_mcu, blocks);
    else if (job.sampling == PXF_JPEG_SAMPLED_422)
        pxf_fill_samples<3, 2, 1>(job, first_mcu, blocks);
    else if (job.sampling == PXF_JPEG_SAMPLED_444)
        pxf_fill_samples<3, 1, 1>(job, first_mcu, blocks);
    else
        pxf_fill_samples<1, 1, 1>(job, first_mcu, blocks);
    __syncthreads();
}

/* A thread block takes one run. It converts the pixels together, and then each thread transforms a
 * block, codes it, and moves its bits to where a sum over the run says. */
PXF_KERNEL(jpeg_encode_runs, pxf_jpeg_encode_args, THREADS) {
    __shared__ run_memory shared;
    const pxf_place place = pxf_find_place(args.runs);
    const pxf_jpeg_encode_job job = args.jobs[place.sample];
    load_tables(job, args.counts, shared);
    const int32_t first_mcu = (int32_t)place.part * pxf_jpeg_run_mcus(job.sampling) - 1;
    load_samples(job, first_mcu, shared.blocks);

    const uint32_t blocks = job.sampling, lumas = blocks > 1 ? blocks - 2 : 1;
    const uint32_t in_run = threadIdx.x / blocks, in_mcu = threadIdx.x % blocks;
    const uint32_t pair = in_mcu >= lumas;
    const int32_t mcu = first_mcu + (int32_t)in_run;
    const pxf_mcu_corner at = pxf_corner_of(job, mcu);
    const bool is_filler =
        !pair && (at.top + (int32_t)in_mcu / 2 * SIDE >= job.image.shape.height ||
                  at.left + (int32_t)in_mcu % 2 * SIDE >= job.image.shape.width);
    block_memory &memory = shared.blocks[threadIdx.x];
    block own = {mcu < 0 || !is_filler ? 0 : FILLER, {0, 0}};
    if (mcu >= 0 && mcu < job.mcus && !is_filler)
        own = transform(memory, shared.reciprocals[pair]);
    shared.dc[threadIdx.x] = (int16_t)own.dc;
    __syncthreads();

    const bool is_coded = in_run > 0 && mcu < job.mcus;
    const uint32_t since_previous = pair ? blocks : in_mcu ? 1 : blocks - lumas + 1;
    if (is_coded)
        own.dc = dc_difference(own.dc, &shared.dc[threadIdx.x - since_previous]);
    uint32_t *by_symbol = shared.by_symbol.of[pair];
    if (args.counts) {
        if (is_coded)
            walk(memory.listed.entries, own,
                 [&](uint32_t symbol, uint32_t) { atomicAdd(&by_symbol[symbol], 1); });
        __syncthreads();
        for (uint32_t i = threadIdx.x; i < PXF_JPEG_PAIR_SYMBOLS; i += THREADS)
            for (int table = 0; table < PXF_JPEG_TABLE_PAIRS; table++)
                if (const uint32_t count = shared.by_symbol.of[table][i])
                    atomicAdd(&args.counts[place.sample].of[table][i], count);
        return;
    }

    const uint32_t length = is_coded ? code_block(memory, own, by_symbol) : 0;
    const pxf_scanned<uint32_t> bits = pxf_block_sum<THREADS>(length, shared.partials);
    uint32_t *slot = args.slots + (size_t)blockIdx.x * PXF_JPEG_SLOT_WORDS;
#pragma unroll 1
    for (uint32_t i = threadIdx.x; i <= bits.total / WORD_BITS + 1; i += THREADS)
        slot[i] = 0;
    if (threadIdx.x < CHAR_BIT)
        shared.full_bytes[threadIdx.x] = 0;
    __syncthreads();
    move_block(memory.words, length, slot, bits.before);
    __syncthreads();
    pxf_jpeg_survey_run<THREADS>(slot, bits.total, shared.full_bytes, &args.coded[blockIdx.x]);
}

/* A thread block moves one run to its place in the scan, each thread a word at a time. */
PXF_KERNEL(jpeg_join_runs, pxf_jpeg_join_args, PXF_JPEG_JOIN_THREADS) {
    pxf_jpeg_stuff_run<PXF_JPEG_JOIN_THREADS>(
        args.runs[blockIdx.x], args.slots + (size_t)blockIdx.x * PXF_JPEG_SLOT_WORDS, args.scans);
}

/* Finds where every block of the stream ends, with many threads in one image.
 *
 * A Huffman decoder that starts in a wrong state soon falls into step with the true one
 * (Weissenberger and Schmidt, arXiv 2111.09219). So each thread walks its piece from a guess. Then
 * every thread whose predecessor ended in another state than it assumed walks again, until it meets
 * the state that it recorded before. The first piece is right, so when nothing changes any more,
 * all are. A walk takes no values: it only marks block boundaries.
 *
 * The threads of a warp keep in step word by word, so the inner loop has no refill. */
#include "codec/jpeg/huffman.cuh"

enum {
    /* Flat or periodic data may never fall into step, and then settles by one piece a round. These
     * are the bytes that may settle so, in a parallel kernel and in the last, sequential one. */
    PARALLEL_BUDGET = 16 << 10,
    SEQUENTIAL_BUDGET = 256 << 10,
    PAIR_STEPS = 2 * PXF_JPEG_LOOKUP_SIZE,
    TABLE_BYTES = PXF_JPEG_LOOKUP_SIZE * sizeof(uint32_t),
};

struct span_memory {
    uint32_t steps[PXF_JPEG_MAX_PAIRS * PAIR_STEPS];
    pxf_huffman_code codes[PXF_JPEG_MAX_PAIRS * 2];
    uint32_t exits[PXF_JPEG_SPAN_PIECES + 1]; /* the state with which each piece must start */
};

/* Tables are named by their byte offset in `steps`. */
struct walker {
    uint32_t cursor; /* in the form of a step: the bit in this word, and the next coefficient */
    uint32_t phase;  /* twice the block's place in the period of pairs */
    uint32_t table;  /* the one that is due */
    bool restarted;  /* just past a restart marker's padding, which ends no block */
    uint32_t pairs, phase_end;
};

PXF_DEVICE uint32_t dc_table_of(const walker &walk, uint32_t phase) {
    return ((walk.pairs >> phase) & 3) * 2 * TABLE_BYTES;
}

/* A state is a walker in 16 bits. Zero is the start of an MCU. */
PXF_DEVICE uint32_t state_of(const walker &walk) {
    return (walk.cursor & 31) | (walk.cursor >> 8) << 5 | walk.phase << 10 |
           (uint32_t)walk.restarted << 15;
}

PXF_DEVICE walker walker_at(const pxf_jpeg_job &job, uint32_t state) {
    const uint32_t coefficient = (state >> 5) & 63;
    walker walk = {};
    walk.cursor = (state & 31) | coefficient << 8;
    walk.phase = (state >> 10) & 30;
    walk.restarted = state >> 15;
    walk.pairs = job.pairs_of_blocks;
    walk.phase_end = 2 * job.pair_period;
    walk.table = dc_table_of(walk, walk.phase) + (coefficient ? TABLE_BYTES : 0);
    return walk;
}

PXF_DEVICE uint32_t long_code_step(const span_memory &memory, uint32_t table, uint32_t bits) {
    const uint32_t index = table / TABLE_BYTES;
    const uint32_t entry = search_code<PXF_JPEG_LOOKUP_BITS>(memory.codes[index], bits);
    return step_of_code(entry, index % 2 == PXF_JPEG_DC);
}

/* Takes the steps that start in `word`, and returns its boundaries. `restarts` has a bit for each
 * byte from the word's first on.
 *
 * A batch takes as long as its longest chain of repairs, which is one thread in this loop. So the
 * path from one look-up to the next is kept short, and all else is worked out beside it. */
template <bool RESTARTS>
PXF_DEVICE uint32_t walk_word(const span_memory &memory, walker &walk, uint32_t word, uint32_t next,
                              uint32_t restarts) {
    enum {
        TO_OFFSET = 32 - PXF_JPEG_LOOKUP_BITS - 2
    };
    const uint32_t high = word >> TO_OFFSET, low = __funnelshift_r(next, word, TO_OFFSET);
    const bool at_boundary = walk.cursor < STEP_COEFFICIENT && !(RESTARTS && walk.restarted);
    uint32_t boundaries = at_boundary ? 1U << walk.cursor : 0;
    do {
        const uint32_t offset = __funnelshift_l(low, high, walk.cursor) & (TABLE_BYTES - 4);
        const uint16_t *steps =
            (const uint16_t *)((const uint8_t *)memory.steps + (walk.table | offset));
        const uint32_t many = steps[0], one = steps[1];
        uint32_t next_phase = walk.phase + 2 == walk.phase_end ? 0 : walk.phase + 2;
        uint32_t cursor = walk.cursor + many;
        cursor = cursor & STEP_BLOCK_FULL ? walk.cursor + one : cursor;
        if (__builtin_expect(!many, 0))
            cursor += long_code_step(memory, walk.table, __funnelshift_l(next, word, cursor));

        if (RESTARTS) {
            /* Padding is all ones, which is no code, so a step into it reaches the next interval.
             */
            const uint32_t ahead = restarts & (~1U << (walk.cursor & STEP_BITS_MASK) / 8);
            const uint32_t interval = 8 * (uint32_t)(__ffs(ahead) - 1);
            const uint32_t position = cursor & STEP_BITS_MASK;
            walk.restarted = false;
            if (position >= interval) {
                walk.restarted = position > interval || cursor < STEP_BLOCK_FULL;
                next_phase = 0;
                cursor = interval + STEP_END_OF_BLOCK;
            }
        }
        const bool ends_block = cursor >= STEP_BLOCK_FULL;
        const uint32_t next_table = dc_table_of(walk, next_phase);
        walk.table = ends_block ? next_table : walk.table | TABLE_BYTES;
        walk.phase = ends_block ? next_phase : walk.phase;
        walk.cursor = ends_block ? cursor & STEP_BITS_MASK : cursor;
        /* Past this word the shift gives 0, and the next word marks the boundary. */
        boundaries |= __funnelshift_lc(0, ends_block && !(RESTARTS && walk.restarted), walk.cursor);
    } while (!(walk.cursor & 32));
    walk.cursor -= 32;
    return boundaries;
}

/* Clears the boundaries that lie behind bit `last` of the cell, in the stream's padding. */
PXF_DEVICE void clip_boundaries(uint32_t (&boundaries)[PXF_JPEG_CELL_WORDS], uint32_t last) {
#pragma unroll
    for (uint32_t i = 0; i < PXF_JPEG_CELL_WORDS; i++)
        boundaries[i] &= last < 32 * i ? 0 : __funnelshift_lc(~0U, 0, last + 1 - 32 * i);
}

struct piece {
    uint32_t first_cell, end_cell;
    uint32_t entry, exit, boundaries;
};

/* Walks the piece from its entry. A repair stops as soon as it is in step with the last walk. */
template <bool RESTARTS>
PXF_DEVICE void walk_piece(const span_memory &memory, const pxf_jpeg_job &job,
                           uint32_t stream_bytes, bool repair, piece &own) {
    const uint32_t *stream = job.stream.words;
    uint32_t *cells = job.cells;
    uint4 *all_boundaries = (uint4 *)job.boundaries;
    walker walk = walker_at(job, own.entry);
    uint32_t words[PXF_JPEG_CELL_WORDS], ahead[PXF_JPEG_CELL_WORDS];
    load_cell(stream + own.first_cell * PXF_JPEG_CELL_WORDS, ahead);
    for (uint32_t cell = own.first_cell; cell < own.end_cell; cell++) {
#pragma unroll
        for (int i = 0; i < PXF_JPEG_CELL_WORDS; i++)
            words[i] = ahead[i];
        load_cell(stream + (cell + 1) * PXF_JPEG_CELL_WORDS, ahead);
        const uint32_t recorded = repair ? cells[cell] : 0;
        const bool is_last = cell == stream_bytes / PXF_JPEG_CELL_BYTES;
        const uint32_t restarts = RESTARTS ? job.stream.restart_bits[cell] : 0;
        const uint32_t next_restarts = RESTARTS && !is_last ? job.stream.restart_bits[cell + 1] : 0;

        uint32_t marks[PXF_JPEG_CELL_WORDS], count = 0;
#pragma unroll
        for (int i = 0; i < PXF_JPEG_CELL_WORDS; i++)
            marks[i] = walk_word<RESTARTS>(
                memory, walk, words[i], i + 1 < PXF_JPEG_CELL_WORDS ? words[(i + 1) % 8] : ahead[0],
                __funnelshift_r(restarts, next_restarts, 4 * i));
        if (is_last)
            clip_boundaries(marks, stream_bytes % PXF_JPEG_CELL_BYTES * 8);
#pragma unroll
        for (int i = 0; i < PXF_JPEG_CELL_WORDS; i++)
            count += __popc(marks[i]);
        all_boundaries[2 * cell] = make_uint4(marks[0], marks[1], marks[2], marks[3]);
        all_boundaries[2 * cell + 1] = make_uint4(marks[4], marks[5], marks[6], marks[7]);
        cells[cell] = count << 16 | state_of(walk);
        own.boundaries += count - (recorded >> 16);
        if (repair && state_of(walk) == (recorded & 0xffff))
            return;
    }
    own.exit = state_of(walk);
}

PXF_DEVICE void load_tables(span_memory &memory, const pxf_jpeg_job &job) {
    for (uint32_t pair = 0; pair < job.pair_count; pair++) {
        const pxf_jpeg_tables &tables = job.tables[pair];
        pxf_block_copy<PXF_JPEG_SPAN_PIECES>(&memory.steps[pair * PAIR_STEPS], tables.steps,
                                             sizeof tables.steps);
        for (int kind = 0; kind < 2; kind++)
            pxf_block_copy<PXF_JPEG_SPAN_PIECES>(&memory.codes[2 * pair + kind],
                                                 &tables.tables[kind].code,
                                                 sizeof(pxf_huffman_code));
    }
    __syncthreads();
}

/* Repairs the span for at most `rounds` rounds, after a walk from guesses if `guess`. All that it
 * knows stays in device memory, so a later call goes on where this one stopped.
 * Returns the rounds that are left, or -1 if they did not suffice. */
PXF_DEVICE int settle_span(span_memory &memory, const pxf_jpeg_args &args, uint32_t image,
                           uint32_t span, bool guess, int rounds) {
    const pxf_jpeg_job &job = args.jobs[image];
    const pxf_jpeg_result &result = args.results[image];
    const uint32_t number = span * PXF_JPEG_SPAN_PIECES + threadIdx.x;
    piece own = {number * args.piece_cells, 0, 0, 0, 0};
    own.end_cell = PXF_MIN(own.first_cell + args.piece_cells, cell_count(result));
    const bool exists = own.first_cell < own.end_cell;
    if (exists && !guess) {
        own.entry = job.pieces[number] & 0xffff;
        own.boundaries = job.pieces[number] >> 16;
        own.exit = job.cells[own.end_cell - 1] & 0xffff;
    }
    /* The span before may be changing this very word. Whichever value is read goes on record as the
     * piece's entry, and the last kernel checks the records. */
    if (threadIdx.x == 0)
        memory.exits[0] =
            guess || span == 0 ? 0 : ((volatile uint32_t *)job.cells)[own.first_cell - 1] & 0xffff;

    for (bool due = exists && guess, repair = !guess;; repair = true) {
        if (due && job.stream.restart_interval)
            walk_piece<true>(memory, job, result.stream_bytes, repair, own);
        else if (due)
            walk_piece<false>(memory, job, result.stream_bytes, repair, own);
        memory.exits[threadIdx.x + 1] = own.exit;
        __syncthreads();
        const uint32_t entry = memory.exits[threadIdx.x];
        due = exists && entry != own.entry;
        if (!__syncthreads_or(due) || --rounds < 0)
            break;
        own.entry = entry;
    }
    if (exists)
        job.pieces[number] = own.boundaries << 16 | own.entry;
    return rounds;
}

PXF_DEVICE int rounds_for(const pxf_jpeg_args &args, uint32_t budget) {
    return (int)(budget / (args.piece_cells * PXF_JPEG_CELL_BYTES));
}

PXF_DEVICE void settle_own_span(span_memory &memory, const pxf_jpeg_args &args, bool guess) {
    const pxf_place place = pxf_find_place(args.grid);
    const pxf_jpeg_result &result = args.results[place.sample];
    if (failed_before(result, PXF_JPEG_UNSETTLED) || (!guess && place.part == 0) ||
        place.part * PXF_JPEG_SPAN_PIECES * args.piece_cells >= cell_count(result))
        return;
    load_tables(memory, args.jobs[place.sample]);
    settle_span(memory, args, place.sample, place.part, guess, rounds_for(args, PARALLEL_BUDGET));
}

/* A thread block settles one span, from a guess at its start. */
PXF_KERNEL(jpeg_settle_spans, pxf_jpeg_args, PXF_JPEG_SPAN_PIECES) {
    __shared__ __align__(16) span_memory memory;
    settle_own_span(memory, args, true);
}

/* A thread block repairs one span from the exit of the span before it. */
PXF_KERNEL(jpeg_settle_seams, pxf_jpeg_args, PXF_JPEG_SPAN_PIECES) {
    __shared__ __align__(16) span_memory memory;
    settle_own_span(memory, args, false);
}

/* A thread block takes one image. It settles what little is left, span after span, and then numbers
 * the pieces' boundaries. */
PXF_KERNEL(jpeg_settle_images, pxf_jpeg_args, PXF_JPEG_SPAN_PIECES) {
    __shared__ __align__(16) span_memory memory;
    __shared__ uint32_t partials[PXF_JPEG_SPAN_PIECES / PXF_WARP];
    const pxf_jpeg_job &job = args.jobs[blockIdx.x];
    pxf_jpeg_result &result = args.results[blockIdx.x];
    if (failed_before(result, PXF_JPEG_UNSETTLED) || job.is_dc_only)
        return;
    const uint32_t pieces = PXF_DIV_UP(cell_count(result), args.piece_cells);

    uint32_t differences = 0;
#pragma unroll 4
    for (uint32_t i = 1 + threadIdx.x; i < pieces; i += PXF_JPEG_SPAN_PIECES)
        differences |= job.pieces[i] ^ job.cells[i * args.piece_cells - 1];
    if (__syncthreads_or(differences & 0xffff)) {
        load_tables(memory, job);
        int rounds = rounds_for(args, SEQUENTIAL_BUDGET);
        for (uint32_t span = 0; span * PXF_JPEG_SPAN_PIECES < pieces && rounds >= 0; span++)
            rounds = settle_span(memory, args, blockIdx.x, span, false, rounds);
        if (rounds < 0) {
            atomicOr(&result.faults, (uint32_t)PXF_JPEG_UNSETTLED);
            return;
        }
        __syncthreads();
    }

    const uint32_t share = PXF_DIV_UP(pieces, PXF_JPEG_SPAN_PIECES);
    const uint32_t first = threadIdx.x * share, end = PXF_MIN(first + share, pieces);
    uint32_t count = 0;
#pragma unroll 4
    for (uint32_t i = first; i < end; i++)
        count += job.pieces[i] >> 16;
    const pxf_scanned<uint32_t> counts = pxf_block_sum<PXF_JPEG_SPAN_PIECES>(count, partials);
    const uint32_t *__restrict__ records = job.pieces;
    uint32_t *__restrict__ firsts = job.piece_firsts;
    count = counts.before;
#pragma unroll 4
    for (uint32_t i = first; i < end; i++) {
        firsts[i] = count;
        count += records[i] >> 16;
    }
    /* The stream's start is a boundary too. */
    if (threadIdx.x == 0 && counts.total <= job.mcus * job.mcu_blocks)
        atomicOr(&result.faults, (uint32_t)PXF_JPEG_TOO_FEW_BLOCKS);
}

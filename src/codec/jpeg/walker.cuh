/* One warp's walk through an AC layer, a group of 32 blocks at a time.
 *
 * All lanes take the same symbols, one after another, so all that counts is the time of one. The
 * lanes prepare two tables in parallel: the move at every bit of a window of the stream, and the
 * correction bits up to every open coefficient of the group. A symbol is then one look-up in each,
 * with no branch, even where it ends blocks. Whatever needs more than that makes the walk stand
 * still, which it notices a few symbols later. */
#ifndef PXF_CODEC_JPEG_WALKER_CUH
#define PXF_CODEC_JPEG_WALKER_CUH

#include "codec/jpeg/moves.cuh"

enum {
    GROUP_BLOCKS = PXF_WARP,
    WINDOW_BITS = 32 * PXF_WARP,
    WINDOW_PITCH = WINDOW_BITS + sizeof(uint4), /* behind the window is a move that stands still */
    MOVES_AT_ONCE = 4,

    /* The table of corrections has a column for each block. Its open coefficients have the rows up
     * to END_ROW, behind one for its start. A "place" is an entry's offset in bytes. */
    END_ROW = PXF_JPEG_COEFFICIENTS,
    STARTS_ROW = END_ROW + LONGEST_ADVANCE, /* not corrections, but each block's first place */
    COLUMN_BYTES = sizeof(uint16_t),
    ROW_BYTES = GROUP_BLOCKS * COLUMN_BYTES,
    /* Added to the corrections from the last block's end on, to lead out of any window. */
    STOP = 1 << 14,
};

/* Each array has all the warps' parts, so that an index needs no base added to it. */
struct walk_memory {
    uint16_t moves[PXF_JPEG_WALKERS][PXF_JPEG_LOOKUP_SIZE];
    uint8_t advances[PXF_JPEG_WALKERS * WINDOW_PITCH], bits[PXF_JPEG_WALKERS * WINDOW_PITCH];
    uint16_t corrections[PXF_JPEG_WALKERS][STARTS_ROW + 1][GROUP_BLOCKS];
};

/* All lanes have the same, apart from `ahead`. */
struct walker {
    const pxf_jpeg_layer *layer;
    const uint32_t *words;
    uint32_t stream_bits, warp;
    uint32_t position; /* within a group, it leaves out the group's corrections */
    uint32_t block;    /* the next that has symbols, counted from the group's first */
    uint32_t window;   /* the position of its first bit */
    uint2 ahead;       /* the lane's words of the next window */
};

/* What a lane knows and learns of its own block. */
struct finding {
    uint32_t before, through; /* the group's corrections without its own, and with them */
    uint32_t start;           /* its first place */
    uint32_t position;        /* as the walker's */
    uint32_t longest_advance; /* 0 if it has no symbols */
    uint64_t given;           /* the coefficients that got values, from the band's first */
};

PXF_DEVICE uint16_t &entry_at(walk_memory &memory, uint32_t place) {
    return *(uint16_t *)((uint8_t *)memory.corrections + place);
}

PXF_DEVICE uint32_t place_of(const walker &walk, uint32_t row, uint32_t block) {
    return (walk.warp * (STARTS_ROW + 1) + row) * ROW_BYTES + block * COLUMN_BYTES;
}

/* `known` has the coefficients of the lane's block that are not open, from the band's first. */
PXF_DEVICE void count_corrections(walk_memory &memory, const walker &walk, uint64_t known,
                                  uint32_t band_size, finding &own) {
    const uint32_t lane = threadIdx.x % PXF_WARP;
    const uint64_t from_last = known << (PXF_JPEG_COEFFICIENTS - band_size);
    /* Behind the last open coefficient, corrections need a symbol that ends the block. */
    uint32_t place = place_of(walk, END_ROW - (uint32_t)(from_last >> 63), lane);
    own.start = place - (band_size - count_of(known)) * ROW_BYTES;
    entry_at(memory, place_of(walk, STARTS_ROW, lane)) = (uint16_t)own.start;
    uint32_t count = own.through;
#pragma unroll
    for (int i = PXF_JPEG_COEFFICIENTS - 1; i >= 0; i--) {
        entry_at(memory, place) = (uint16_t)count; /* it stays if this coefficient is open */
        const uint32_t is_known = (uint32_t)(from_last >> i) & 1;
        count -= is_known;
        place -= is_known ? 0 : ROW_BYTES;
    }
}

PXF_DEVICE uint2 load_lane_words(const walker &walk, uint32_t window) {
    const uint32_t *words =
        walk.words + PXF_MIN(window / 32 + threadIdx.x % PXF_WARP, walk.stream_bits / 32);
    return make_uint2(__ldg(words), __ldg(words + 1));
}

PXF_DEVICE walker start_walk(walk_memory &memory, const pxf_jpeg_layer &layer,
                             uint32_t stream_bytes, uint32_t warp) {
    const uint32_t lane = threadIdx.x % PXF_WARP;
    for (uint32_t i = lane; i < sizeof *memory.moves / (sizeof(uint4)); i += PXF_WARP)
        ((uint4 *)memory.moves[warp])[i] = ((const uint4 *)layer.tables->moves)[i];
    for (uint32_t row = END_ROW + 1; row < STARTS_ROW; row++)
        memory.corrections[warp][row][lane] = STOP;
    if (lane == 0)
        memory.advances[warp * WINDOW_PITCH + WINDOW_BITS] =
            memory.bits[warp * WINDOW_PITCH + WINDOW_BITS] = 0;
    walker walk = {};
    walk.layer = &layer;
    walk.words = layer.stream.words;
    walk.stream_bits = 8 * stream_bytes;
    walk.warp = warp;
    walk.window = 0U - WINDOW_BITS; /* the first symbol will move it */
    walk.ahead = load_lane_words(walk, 0);
    return walk;
}

PXF_DEVICE void move_window(walk_memory &memory, walker &walk, uint32_t position) {
    const uint32_t window = position - position % WINDOW_BITS;
    const uint2 words =
        window == walk.window + WINDOW_BITS ? walk.ahead : load_lane_words(walk, window);
    walk.window = window;
    walk.ahead = load_lane_words(walk, window + WINDOW_BITS);
    const uint16_t *moves = memory.moves[walk.warp];
    uint32_t advances[8], bits[8];
#pragma unroll
    for (uint32_t i = 0; i < 8; i++) {
        uint32_t four[4];
#pragma unroll
        for (uint32_t j = 0; j < 4; j++)
            four[j] =
                moves[__funnelshift_l(words.y, words.x, 4 * i + j) >> (32 - PXF_JPEG_LOOKUP_BITS)];
        const uint32_t low = __byte_perm(four[0], four[1], 0x5140);
        const uint32_t high = __byte_perm(four[2], four[3], 0x5140);
        bits[i] = __byte_perm(low, high, 0x5410);
        advances[i] = __byte_perm(low, high, 0x7632);
    }
    const uint32_t own = walk.warp * WINDOW_PITCH + threadIdx.x % PXF_WARP * 32;
    __syncwarp();
#pragma unroll
    for (uint32_t i = 0; i < 8; i += 4) {
        *(uint4 *)&memory.bits[own + 4 * i] =
            make_uint4(bits[i], bits[i + 1], bits[i + 2], bits[i + 3]);
        *(uint4 *)&memory.advances[own + 4 * i] =
            make_uint4(advances[i], advances[i + 1], advances[i + 2], advances[i + 3]);
    }
    __syncwarp();
}

/* Where a walk stands within its group. */
struct footing {
    uint32_t place, corrections; /* the latter is the entry there */
    uint32_t block_end; /* the place in END_ROW of the block that it is in, or was in last */
};

/* `ends` is the place of the first block's end, and `inner_ends` spans those that lead on. */
template <bool NOTES>
PXF_DEVICE void take_move(walk_memory &memory, walker &walk, move taken, uint32_t ends,
                          uint32_t inner_ends, footing &at, finding &own) {
    const uint32_t own_end = ends + threadIdx.x % PXF_WARP * COLUMN_BYTES;
    const uint32_t place = taken.advance > LONGEST_ADVANCE
                               ? at.block_end + (taken.advance - LONGEST_ADVANCE - 1) * COLUMN_BYTES
                               : at.place + taken.advance * ROW_BYTES;
    at.corrections = entry_at(memory, place);
    walk.position += taken.bits;

    const bool is_own = own_end == at.block_end;
    own.longest_advance = is_own ? max(own.longest_advance, taken.advance) : own.longest_advance;
    own.position = own_end > at.block_end ? walk.position : own.position;
    if (NOTES) {
        const uint32_t index =
            place / ROW_BYTES + at.corrections - (own.start / ROW_BYTES + own.before + 1);
        static_assert(STOP % 64 == 0, "it drops out of the index");
        own.given |= (uint64_t)(is_own && taken.gives_value) << index % 64;
    }
    const bool leads_on = place - ends < inner_ends;
    at.block_end = leads_on ? place + COLUMN_BYTES : at.block_end;
    at.place = leads_on
                   ? entry_at(memory, place + COLUMN_BYTES + (STARTS_ROW - END_ROW) * ROW_BYTES)
                   : place;
}

/* Walks from walk.block, which is before `end`, up to there. Returns whether the data is sound. */
template <bool NOTES>
PXF_DEVICE bool walk_blocks(walk_memory &memory, walker &walk, uint32_t end, finding &own) {
    const uint32_t lane = threadIdx.x % PXF_WARP;
    const uint32_t ends = place_of(walk, END_ROW, 0), inner_ends = (end - 1) * COLUMN_BYTES;
    const uint32_t window_end = walk.warp * WINDOW_PITCH + WINDOW_BITS;
    entry_at(memory, place_of(walk, END_ROW, lane)) =
        (uint16_t)(own.through + (lane + 1 < end ? 0 : STOP));
    __syncwarp();
    footing at = {entry_at(memory, place_of(walk, STARTS_ROW, walk.block)), 0,
                  place_of(walk, END_ROW, walk.block)};
    at.corrections = entry_at(memory, at.place);

    while (at.place < ends) {
        const uint32_t to_index = window_end - WINDOW_BITS - walk.window;
        uint32_t advance;
        do {
#pragma unroll
            for (int i = 0; i < MOVES_AT_ONCE; i++) {
                const uint32_t index = min(walk.position + to_index + at.corrections, window_end);
                advance = memory.advances[index];
                const move listed = {advance, memory.bits[index],
                                     advance - 1 < LONGEST_ADVANCE - 1};
                take_move<NOTES>(memory, walk, listed, ends, inner_ends, at, own);
            }
        } while (advance);
        if (at.place >= ends)
            break;

        const uint32_t position = walk.position + at.corrections;
        if (position - walk.window >= WINDOW_BITS) {
            move_window(memory, walk, position);
            continue;
        }
        const uint32_t bits = peek_bits(walk.words, PXF_MIN(position, walk.stream_bits));
        move unlisted = move_of(*walk.layer, read_code(walk.layer->tables->table, bits), bits);
        if (!unlisted.advance)
            return false;
        const uint32_t further =
            unlisted.advance - PXF_MIN(unlisted.advance, (uint32_t)LONGEST_LISTED);
        unlisted.advance -= further;
        take_move<NOTES>(memory, walk, unlisted, ends, inner_ends, at, own);
        if (further) {
            walk.block = (at.place - ends) / COLUMN_BYTES + 1 + further;
            return true;
        }
    }
    walk.block = (at.place - ends) / COLUMN_BYTES + 1;
    return at.place < at.block_end + ROW_BYTES; /* or else a symbol ran past its block's end */
}

#endif

/* Finds where every block starts in the scans of progressive files.
 *
 * A refining AC layer cannot fall into step from a guess: how many bits follow a symbol depends on
 * which of the block's coefficients earlier layers gave, its "history". But it depends on nothing
 * else. So a walk takes no values, and only hands each block's history on to the next layer's. */
#include "codec/jpeg/dc_walk.cuh"
#include "codec/jpeg/walker.cuh"

struct interval {
    uint32_t number, end, next_block; /* `end` is a position */
};

PXF_DEVICE interval interval_of(const walker &walk, uint32_t number) {
    const pxf_jpeg_stream &stream = walk.layer->stream;
    if (number == stream.restarts)
        return {number, walk.stream_bits, UINT32_MAX};
    return {number, 8 * stream.restart_offsets[number], (number + 1) * stream.restart_interval};
}

/* The sum over this lane and those before it. */
PXF_DEVICE uint32_t sum_lanes(uint32_t value) {
#pragma unroll
    for (uint32_t distance = 1; distance < PXF_WARP; distance *= 2) {
        const uint32_t earlier = __shfl_up_sync(PXF_ALL_LANES, value, distance);
        value += threadIdx.x % PXF_WARP >= distance ? earlier : 0;
    }
    return value;
}

/* A layer's header, in registers. */
struct band {
    uint64_t coefficients;
    uint32_t first, size;
    bool refines, is_refined;
};

/* Walks `count` blocks from `first` on. Each lane adds to its block's `history`. Returns whether
 * the data is sound. */
PXF_DEVICE bool walk_group(walk_memory &memory, walker &walk, const band &of, interval &within,
                           uint32_t first, uint32_t count, uint64_t &history, finding &own) {
    const uint64_t known = (history & of.coefficients) >> of.first;
    own.through = of.refines ? sum_lanes(count_of(known)) : 0;
    own.before = own.through - count_of(known);
    const uint32_t corrections = __shfl_sync(PXF_ALL_LANES, own.through, PXF_WARP - 1);
    if ((of.refines || first == 0) && walk.block < count)
        count_corrections(memory, walk, known, of.size, own);
    own.position = walk.position;
    own.longest_advance = 0;
    own.given = 0;

    for (;;) {
        const uint32_t end = PXF_MIN(within.next_block - first, count);
        if (walk.block < end && !(of.is_refined ? walk_blocks<true>(memory, walk, end, own)
                                                : walk_blocks<false>(memory, walk, end, own)))
            return false;
        if (end == count)
            break;
        /* An interval must end with its last block, and with nothing but padding left. */
        const uint32_t padding =
            within.end - walk.position - __shfl_sync(PXF_ALL_LANES, own.before, end);
        if (walk.block != end || padding >= 8)
            return false;
        walk.position += padding;
        own.position = threadIdx.x % PXF_WARP >= end ? walk.position : own.position;
        within = interval_of(walk, within.number + 1);
        __syncwarp();
    }
    walk.position += corrections;
    walk.block -= count;
    history |= own.given << of.first;
    /* Where the last coefficient is known, an advance to END_ROW has passed all the open ones. */
    const bool lacks_end = known >> (of.size - 1) && own.longest_advance - 1 < LONGEST_ADVANCE;
    return !__ballot_sync(PXF_ALL_LANES, lacks_end) && walk.position <= within.end;
}

struct stack_memory {
    walk_memory walks;
    uint64_t histories[PXF_JPEG_WALKERS][GROUP_BLOCKS]; /* of the groups under way */
};

/* Walks the stack's AC layers from `done` on, as many as there are warps. */
PXF_DEVICE void walk_layers(stack_memory &memory, const pxf_jpeg_args &args,
                            const pxf_jpeg_stack &stack, uint32_t done) {
    /* The last layers are the longest. Shuffled, they spread over an SM's schedulers. */
    const uint32_t warp =
        (threadIdx.x / PXF_WARP + (blockIdx.x * 0x9e3779b9U >> 30)) % PXF_JPEG_WALKERS;
    const uint32_t walkers = PXF_MIN(stack.ac_layers - done, (uint32_t)PXF_JPEG_WALKERS);
    const uint32_t number = stack.first_ac_layer + done + PXF_MIN(warp, walkers - 1);
    const bool hands_on = warp == walkers - 1 && done + walkers < stack.ac_layers;
    const pxf_jpeg_layer &layer = args.layers[number];
    pxf_jpeg_result &result = args.results[stack.first_layer_result + number];
    const band of = {band_of(layer), layer.first, layer.last - layer.first + 1U, layer.refines,
                     layer.low_bit != 0};
    uint32_t *positions = layer.positions;
    walker walk = start_walk(memory.walks, layer, result.stream_bytes, warp);
    interval within = interval_of(walk, 0);
    finding own = {};
    bool is_sound = !failed_before(result, PXF_JPEG_BAD_AC);

    const pxf_rect region = stack.plane.blocks;
    const uint32_t blocks = pxf_jpeg_walked_blocks(&stack.plane),
                   wide = pxf_jpeg_blocks_wide(&stack.plane);
    const uint32_t groups = PXF_DIV_UP(blocks, GROUP_BLOCKS), lane = threadIdx.x % PXF_WARP;
    for (uint32_t step = 0; step < groups + walkers - 1; step++) {
        const uint32_t group = step - warp, first = group * GROUP_BLOCKS, block = first + lane;
        if (warp < walkers && group < groups) {
            const uint32_t row = block / wide - region.top, column = block % wide - region.left;
            uint64_t &handed = memory.histories[group % PXF_JPEG_WALKERS][lane];
            uint64_t history = warp ? handed : done && block < blocks ? stack.histories[block] : 0;
            is_sound = is_sound &&
                       walk_group(memory.walks, walk, of, within, first,
                                  PXF_MIN(blocks - first, (uint32_t)GROUP_BLOCKS), history, own);
            if (row < (uint32_t)region.height && column < (uint32_t)region.width)
                positions[row * region.width + column] =
                    (own.position + own.before) | (own.longest_advance ? 0 : PXF_JPEG_IN_RUN);
            handed = history;
            if (hands_on && block < blocks)
                stack.histories[block] = history;
        }
        __syncthreads();
    }
    if (!is_sound)
        atomicOr(&result.faults, (uint32_t)PXF_JPEG_BAD_AC);
}

/* Each half of the grid has a thread block for each stack. In the first half, a warp takes an AC
 * layer, and keeps a group behind the warp of the layer before. So a stack takes little longer than
 * its longest layer. The second takes the first DC scan, unless an earlier component shares that.
 */
PXF_KERNEL(jpeg_walk_scans, pxf_jpeg_args, PXF_JPEG_WALK_THREADS) {
    __shared__ __align__(16) union {
        stack_memory ac;
        dc_memory dc;
    } memory;
    const uint32_t stacks = args.grid.blocks / 2;
    const pxf_jpeg_stack &stack = args.stacks[blockIdx.x % stacks];
    if (blockIdx.x < stacks) {
        for (uint32_t done = 0; done < stack.ac_layers; done += PXF_JPEG_WALKERS)
            walk_layers(memory.ac, args, stack, done);
    } else if (stack.dc_member == 0) {
        walk_dc_scan(memory.dc, args.jobs[stack.dc_job],
                     args.results[stack.first_job_result + stack.dc_job]);
    }
}

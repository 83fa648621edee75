/* Unless a kernel says otherwise, a thread takes one word, and a block neighbouring words. */
#include "ops/analysis/label_stats.h"
#include "ops/analysis/team.h"

struct word_share {
    const pxf_label_job &job;
    int32_t part;
    pxf_label_spot spot;
    bool exists;
};

PXF_DEVICE word_share find_word(const pxf_job_args &args) {
    const auto [job, part] = pxf_find_job<pxf_label_job>(args);
    const int32_t word = part * PXF_LABEL_THREADS + (int32_t)threadIdx.x;
    const int32_t row = word / job.row_words, height = job.in.first.shape.height;
    const int32_t z = job.in.depth > 1 ? row / height : 0;
    return {job,
            part,
            {word, (word - row * job.row_words) * PXF_LABEL_WORD, row - z * height, z},
            word < job.words};
}

PXF_DEVICE pxf_label_bits bits_of(const word_share &own) {
    return own.exists ? own.job.bits[own.spot.word] : pxf_label_bits{0, 0};
}

PXF_DEVICE uint32_t test_word(const pxf_slices &slices, const pxf_label_test &test,
                              pxf_label_spot spot, int32_t width) {
    if (!test.takes_bytes)
        return pxf_label_test_pixels(&slices, &test, spot, width);
    const uint8_t *pixels = pxf_label_pixel(&slices, spot, 0);
    const uint32_t first = test.first, span = test.span;
    uint32_t on = 0;
    if (width == PXF_LABEL_WORD && (uintptr_t)pixels % sizeof(uint4) == 0) {
        const uint4 low = __ldg((const uint4 *)pixels), high = __ldg((const uint4 *)pixels + 1);
        const uint32_t fours[] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
#pragma unroll
        for (int bit = 0; bit < PXF_LABEL_WORD; bit++)
            if ((fours[bit / 4] >> bit % 4 * 8 & UINT8_MAX) - first <= span)
                on |= 1U << bit;
    } else {
        PXF_ROLLED
        for (int32_t bit = 0; bit < width; bit++)
            on |= (uint32_t)(__ldg(pixels + bit) - first <= span) << bit;
    }
    return test.is_inverted ? ~on & ~0U >> (PXF_LABEL_WORD - width) : on;
}

/* Finds the foreground and its runs. */
PXF_KERNEL(label_mark, pxf_job_args, PXF_LABEL_THREADS) {
    const word_share own = find_word(args);
    const pxf_label_job &job = own.job;
    if (own.exists)
        pxf_label_start_word(
            &job, own.spot, test_word(job.in, job.test, own.spot, pxf_label_width(&job, own.spot)));
}

/* Unites runs that touch. */
PXF_KERNEL(label_join, pxf_job_args, PXF_LABEL_THREADS) {
    const word_share own = find_word(args);
    const pxf_label_job job = own.job;
    if (own.exists)
        pxf_label_join(&job, own.spot);
}

/* Points a run at its root. Only its own thread writes a run's parent now, and does so at every
 * step, so that those who come through it leap as far. */
PXF_DEVICE uint32_t flatten(const pxf_label_job &job, uint32_t node) {
    volatile uint32_t *parents = job.parents;
    const uint32_t slot = pxf_label_slot(&job, node);
    uint32_t root = parents[slot];
    for (uint32_t next; root != node && (next = parents[pxf_label_slot(&job, root)]) != root;)
        parents[slot] = root = next;
    return root;
}

/* Adds each run's pixels to its root's weight, until that is enough to keep it. */
PXF_KERNEL(label_weigh, pxf_job_args, PXF_LABEL_THREADS) {
    const word_share own = find_word(args);
    const pxf_label_job &job = own.job;
    pxf_label_bits bits = bits_of(own);
    const uint32_t protects =
        bits.on && job.mask.first.data
            ? test_word(job.mask, job.mask_test, own.spot, pxf_label_width(&job, own.spot))
            : 0;
    for (uint32_t node = pxf_label_node(own.spot.word, 0); bits.on; node++) {
        const uint32_t run = pxf_label_take_run(&bits);
        uint32_t *weight = &job.weights[pxf_label_slot(&job, flatten(job, node))];
        if (*(volatile uint32_t *)weight >= (uint32_t)job.min_size)
            continue;
        if (run & protects)
            atomicMax(weight, (uint32_t)PXF_LABEL_PROTECTED);
        else
            atomicAdd(weight, (uint32_t)pxf_count_bits(run));
    }
}

/* Counts the roots that are kept. */
PXF_KERNEL(label_rank, pxf_job_args, PXF_LABEL_THREADS) {
    __shared__ int32_t partials[PXF_LABEL_THREADS / PXF_WARP];
    const word_share own = find_word(args);
    const pxf_label_job job = own.job;
    const int32_t runs = pxf_count_bits(bits_of(own).starts);
    uint32_t roots = 0;
    PXF_ROLLED
    for (int32_t run = 0; run < runs; run++) {
        const uint32_t node = pxf_label_node(own.spot.word, run);
        if (flatten(job, node) == node &&
            (!job.weights || job.weights[pxf_label_slot(&job, node)] >= (uint32_t)job.min_size))
            roots |= 1U << run;
    }
    const pxf_scanned<int32_t> sum =
        pxf_block_sum<PXF_LABEL_THREADS>(pxf_count_bits(roots), partials);
    if (own.exists)
        job.ranks[own.spot.word] = {roots, sum.before};
    if (threadIdx.x == 0)
        job.block_starts[own.part] = sum.total;
}

/* A block takes one sample, and turns the counts of label_rank's blocks into their starts. */
PXF_KERNEL(label_total, pxf_job_args, PXF_TEAM_THREADS) {
    const pxf_label_job &job = pxf_find_job<pxf_label_job>(args).job;
    const int32_t blocks = PXF_DIV_UP(job.words, PXF_LABEL_THREADS);
    int32_t total = 0;
    for (int32_t first = 0; first < blocks; first += PXF_TEAM_SIZE) {
        const int32_t block = first + pxf_team_rank();
        const pxf_team_sum sum = pxf_team_add(block < blocks ? job.block_starts[block] : 0);
        if (block < blocks)
            job.block_starts[block] = total + sum.before;
        total += sum.total;
    }
    if (threadIdx.x == 0)
        *job.count = total;
}

PXF_DEVICE int32_t label_of(const pxf_label_job &job, int32_t word, int32_t run) {
    const uint32_t root = __ldg(&job.parents[pxf_label_slot(&job, pxf_label_node(word, run))]);
    const pxf_label_rank rank = job.ranks[root / PXF_LABEL_WORD];
    const int32_t start = __ldg(&job.block_starts[root / PXF_LABEL_WORD / PXF_LABEL_THREADS]);
    const uint32_t up_to_root = rank.roots << (PXF_LABEL_WORD - 1 - root % PXF_LABEL_WORD);
    return up_to_root >> (PXF_LABEL_WORD - 1) ? start + rank.before + pxf_count_bits(up_to_root)
                                              : 0;
}

/* A thread looks up its word's labels, and then its warp writes its 32 words, four pixels a lane.
 */
PXF_KERNEL(label_paint, pxf_job_args, PXF_LABEL_THREADS) {
    constexpr int QUAD = 4, QUADS = PXF_LABEL_WORD / QUAD;
    __shared__ int32_t labels[PXF_LABEL_WORD][PXF_LABEL_THREADS + 1];
    __shared__ uint4 words[PXF_LABEL_THREADS]; /* on, starts, first pixel, width */
    const word_share own = find_word(args);
    const pxf_label_job job = own.job;
    const pxf_shape shape = job.in.first.shape;
    const pxf_label_bits bits = bits_of(own);
    PXF_ROLLED
    for (int32_t run = 0; run < pxf_count_bits(bits.starts); run++)
        labels[run][threadIdx.x] = label_of(job, own.spot.word, run);
    words[threadIdx.x] =
        own.exists ? make_uint4(bits.on, bits.starts,
                                (own.spot.z * shape.height + own.spot.y) * shape.width + own.spot.x,
                                pxf_label_width(&job, own.spot))
                   : make_uint4(0, 0, 0, 0);
    __syncwarp();
    const int32_t lane = threadIdx.x % PXF_WARP, first = lane % QUADS * QUAD;
#pragma unroll 2
    for (int32_t turn = 0; turn < QUADS; turn++) {
        const int32_t owner = threadIdx.x - lane + turn * (PXF_WARP / QUADS) + lane / QUADS;
        const uint4 word = words[owner];
        uint32_t quad[QUAD];
#pragma unroll
        for (int i = 0; i < QUAD; i++)
            quad[i] = word.x >> (first + i) & 1
                          ? labels[pxf_label_run_at({word.x, word.y}, first + i)][owner]
                          : 0;
        const int32_t room = (int32_t)word.w - first;
        if (room <= 0)
            continue;
        int32_t *out = job.labels + word.z + first;
        if (room >= QUAD && (uintptr_t)out % sizeof(uint4) == 0) {
            *(uint4 *)out = make_uint4(quad[0], quad[1], quad[2], quad[3]);
            continue;
        }
#pragma unroll
        for (int i = 0; i < QUAD; i++)
            if (i < room)
                out[i] = (int32_t)quad[i];
    }
}

/* A thread takes one component: before label_measure in stage 0, and after it in stage 1. */
PXF_KERNEL(label_stats, pxf_job_args, PXF_LABEL_THREADS) {
    const auto [job, part] = pxf_find_job<pxf_label_job>(args);
    const int32_t component = part * PXF_LABEL_THREADS + (int32_t)threadIdx.x;
    if (component < job.components && args.stage == 0)
        pxf_label_clear_stats(&job, component);
    else if (component < job.components)
        pxf_label_finish_stats(&job, component);
}

PXF_DEVICE void add_patch(const pxf_label_job &job, int32_t label, const pxf_label_patch &patch) {
    int32_t *stats = pxf_label_stats_of(&job, label - 1);
    unsigned long long *sums = (unsigned long long *)pxf_label_sums_of(&job, label - 1);
#pragma unroll
    for (int axis = 0; axis < PXF_LABEL_MAX_AXES; axis++) {
        if (axis >= job.axes)
            break;
        atomicMin(&stats[axis], patch.least[axis]);
        atomicMax(&stats[job.axes + axis], patch.greatest[axis]);
        atomicAdd(&sums[axis], (unsigned long long)patch.sums[axis]);
    }
    atomicAdd(&stats[2 * job.axes], patch.area);
}

/* Merges `other`, as `fetch` brings each of its numbers, into `patch`. */
template <typename Fetch>
PXF_DEVICE void merge_patch(pxf_label_patch &patch, const pxf_label_patch other, Fetch fetch) {
#pragma unroll
    for (int axis = 0; axis < PXF_LABEL_MAX_AXES; axis++) {
        patch.least[axis] = min(patch.least[axis], fetch(other.least[axis]));
        patch.greatest[axis] = max(patch.greatest[axis], fetch(other.greatest[axis]));
        patch.sums[axis] += (uint32_t)fetch((int32_t)other.sums[axis]); /* a warp's fit 30 bits */
    }
    patch.area += fetch(other.area);
}

/* Adds each run to its component's statistics. A warp first sums the component that has its longest
 * run, or all the runs of a large one would queue for the same few atomics. */
PXF_KERNEL(label_measure, pxf_job_args, PXF_LABEL_THREADS) {
    const word_share own = find_word(args);
    const pxf_label_job job = own.job;
    uint64_t longest = 0; /* its length, above its label */
    pxf_label_bits bits = bits_of(own);
    PXF_ROLLED
    for (int32_t run = 0; bits.on; run++) {
        const uint64_t length = pxf_count_bits(pxf_label_take_run(&bits));
        longest = max(longest, length << 32 | (uint32_t)label_of(job, own.spot.word, run));
    }
    PXF_ROLLED
    for (uint32_t distance = 1; distance < PXF_WARP; distance *= 2)
        longest = max(longest, __shfl_xor_sync(PXF_ALL_LANES, longest, distance));
    const int32_t common = (int32_t)(uint32_t)longest;

    pxf_label_patch sum = {{INT32_MAX, INT32_MAX, INT32_MAX}, {0, 0, 0}, 0, {0, 0, 0}};
    bits = bits_of(own);
    PXF_ROLLED
    for (int32_t run = 0; bits.on; run++) {
        const pxf_label_patch patch = pxf_label_patch_of(own.spot, pxf_label_take_run(&bits));
        const int32_t label = label_of(job, own.spot.word, run);
        if (label == common)
            merge_patch(sum, patch, [](int32_t number) { return number; });
        else if (label)
            add_patch(job, label, patch);
    }
    if (!common)
        return;
    PXF_ROLLED
    for (uint32_t distance = 1; distance < PXF_WARP; distance *= 2)
        merge_patch(sum, sum, [distance](int32_t number) {
            return __shfl_xor_sync(PXF_ALL_LANES, number, distance);
        });
    if (threadIdx.x % PXF_WARP == 0)
        add_patch(job, common, sum);
}

#include "ops/features/sift_gradients.h"

enum {
    SEARCH_WARPS = PXF_SIFT_THREADS / PXF_WARP,
    SEARCHED_TOGETHER = 3, /* layers */
    DIFFERENCES = SEARCHED_TOGETHER + 2,
    COPIES = 8, /* of a histogram, so that neighbouring lanes do not queue for one bin */
};

/* A block takes one sample, and a thread clears its count of keys. */
PXF_KERNEL(sift_clear, pxf_job_args, PXF_WARP) {
    if (threadIdx.x == 0)
        pxf_find_job<pxf_sift_job>(args).job.counts[0] = 0;
}

/* One pixel of some neighbouring layers, and the range of its column through those on each side. */
struct search_row {
    float values[SEARCHED_TOGETHER], low[SEARCHED_TOGETHER], high[SEARCHED_TOGETHER];
};

/* Returns a bit for each extremum of the lane's column from row `top`, a row's layers together. */
PXF_DEVICE uint64_t search_column(const pxf_sift_job &job, const pxf_sift_octave &octave,
                                  int32_t layer, int32_t top, int32_t rows, int32_t x) {
    const int32_t last_layer = job.layers + PXF_SIFT_EXTRA_LAYERS - 1;
    const float *columns[DIFFERENCES + 1];
#pragma unroll
    for (int i = 0; i <= DIFFERENCES; i++)
        columns[i] = pxf_sift_row(&octave, min(layer - 1 + i, last_layer), top - 1) + x;
    const float least = job.least_difference;
    search_row above = {}, own = {};
    uint64_t found = 0;
#pragma unroll 3
    for (int32_t row = 0; row < rows + 2; row++) {
        float blurred[DIFFERENCES + 1];
#pragma unroll
        for (int i = 0; i <= DIFFERENCES; i++)
            blurred[i] = __ldg(columns[i] + row * octave.pitch);
        search_row below;
        uint32_t bits = 0;
#pragma unroll
        for (int i = 0; i < SEARCHED_TOGETHER; i++) {
            const float before = blurred[i + 1] - blurred[i],
                        after = blurred[i + 3] - blurred[i + 2];
            below.values[i] = blurred[i + 2] - blurred[i + 1];
            below.low[i] = fminf(fminf(before, after), below.values[i]);
            below.high[i] = fmaxf(fmaxf(before, after), below.values[i]);
            float low = fminf(fminf(above.low[i], own.low[i]), below.low[i]);
            float high = fmaxf(fmaxf(above.high[i], own.high[i]), below.high[i]);
            const float left_low = __shfl_up_sync(PXF_ALL_LANES, low, 1);
            const float left_high = __shfl_up_sync(PXF_ALL_LANES, high, 1);
            low = fminf(fminf(low, left_low), __shfl_down_sync(PXF_ALL_LANES, low, 1));
            high = fmaxf(fmaxf(high, left_high), __shfl_down_sync(PXF_ALL_LANES, high, 1));
            bits |= (uint32_t)pxf_sift_stands_out(own.values[i], low, high, least) << i;
        }
        if (row >= 2)
            found |= (uint64_t)bits << (row - 2) * SEARCHED_TOGETHER;
        above = own;
        own = below;
    }
    return found;
}

/* A block searches one tile of the octave `stage`, and a warp 16 of its rows. A lane goes down one
 * column, and the outer two only serve their neighbours. */
PXF_KERNEL(sift_search, pxf_job_args, PXF_SIFT_THREADS) {
    constexpr int32_t ROWS = PXF_SIFT_SEARCH_HEIGHT / SEARCH_WARPS;
    const auto [job, part] = pxf_find_job<pxf_sift_job>(args);
    const pxf_sift_octave octave = job.octaves[args.stage];
    const int32_t lane = threadIdx.x % PXF_WARP, warp = threadIdx.x / PXF_WARP;
    const int32_t across = PXF_DIV_UP(octave.width - 2 * PXF_SIFT_BORDER, PXF_SIFT_SEARCH_WIDTH);
    const int32_t top = PXF_SIFT_BORDER + part / across * PXF_SIFT_SEARCH_HEIGHT + warp * ROWS;
    const int32_t x = PXF_SIFT_BORDER + part % across * PXF_SIFT_SEARCH_WIDTH + lane - 1;
    const int32_t rows = min(octave.height - PXF_SIFT_BORDER - top, ROWS);
    for (int32_t layer = 1; rows > 0 && layer <= job.layers; layer += SEARCHED_TOGETHER) {
        uint64_t found = search_column(job, octave, layer, top, rows, min(x, octave.width - 1));
        for (; found && lane >= 1 && lane <= PXF_SIFT_SEARCH_WIDTH; found &= found - 1) {
            const int32_t bit = (uint32_t)found ? pxf_lowest_bit((uint32_t)found)
                                                : 32 + pxf_lowest_bit((uint32_t)(found >> 32));
            const pxf_sift_spot spot = {args.stage, layer + bit % SEARCHED_TOGETHER,
                                        top + bit / SEARCHED_TOGETHER, x};
            if (pxf_sift_is_searched(&job, spot))
                pxf_sift_settle(&job, spot);
        }
    }
}

/* A block takes one sample. In stage 0 it sorts the keys, and in stage 1 it numbers the rows. */
PXF_KERNEL(sift_arrange, pxf_job_args, PXF_TEAM_THREADS) {
    const pxf_sift_job &job = pxf_find_job<pxf_sift_job>(args).job;
    if (args.stage == 0)
        pxf_team_sort(job.keys, job.key_count);
    else
        pxf_sift_number_rows(&job);
}

/* Sums in `votes` what `vote` adds for each pixel of the window, which the threads take in turns.
 */
template <int THREADS, int BINS, typename Vote>
PXF_DEVICE void count_votes(const pxf_sift_window &window, int32_t *votes, Vote vote) {
    __shared__ int32_t copies[BINS * COPIES];
    PXF_ROLLED
    for (int32_t i = threadIdx.x; i < BINS * COPIES; i += THREADS)
        copies[i] = 0;
    __syncthreads();
    const int32_t width = window.right + 1 - window.left;
    const int32_t step_y = THREADS / width, step_x = THREADS % width;
    int32_t y = window.top + (int32_t)threadIdx.x / width;
    for (int32_t x = window.left + (int32_t)threadIdx.x % width; y <= window.bottom;) {
        vote(y, x, [](int32_t bin, int32_t amount) {
            atomicAdd(&copies[bin * COPIES + threadIdx.x % COPIES], amount);
        });
        x += step_x;
        y += step_y + (x > window.right);
        x -= x > window.right ? width : 0;
    }
    __syncthreads();
    PXF_ROLLED
    for (int32_t bin = threadIdx.x; bin < BINS; bin += THREADS) {
        int32_t sum = 0;
        for (int32_t copy = 0; copy < COPIES; copy++)
            sum += copies[bin * COPIES + (copy + bin / 4) % COPIES];
        votes[bin] = sum;
    }
    __syncthreads();
}

/* A block finds one extremum's angles, and a thread takes some of the pixels around it. */
PXF_KERNEL(sift_orient, pxf_job_args, PXF_SIFT_ORIENT_THREADS) {
    __shared__ int32_t votes[PXF_SIFT_ANGLE_BINS];
    __shared__ float smooth[PXF_SIFT_ANGLE_BINS];
    const auto [job, key] = pxf_find_job<pxf_sift_job>(args);
    const bool is_first = threadIdx.x == 0;
    if (pxf_sift_is_repeat(&job, key)) {
        if (is_first)
            job.extrema[key].rows = 0;
        return;
    }
    const pxf_sift_window window = pxf_sift_angle_window(&job, key, is_first);
    count_votes<PXF_SIFT_ORIENT_THREADS, PXF_SIFT_ANGLE_BINS>(
        window, votes, [&](int32_t y, int32_t x, auto add) {
            const pxf_sift_gradient gradient = pxf_sift_gradient_at(&window, y, x);
            add(pxf_sift_angle_bin(gradient.degrees), (int32_t)gradient.vote);
        });
    if (threadIdx.x < PXF_SIFT_ANGLE_BINS)
        smooth[threadIdx.x] = pxf_sift_smooth(votes, threadIdx.x);
    __syncthreads();
    if (is_first)
        pxf_sift_pick_angles(smooth, &job.extrema[key]);
}

/* The last extremum that starts at or before `row`. */
PXF_DEVICE int32_t key_of_row(const pxf_sift_job &job, int32_t row) {
    int32_t low = 0, high = job.key_count;
    while (high - low > 1) {
        const int32_t middle = (low + high) / 2;
        (job.extrema[middle].first_row <= row ? low : high) = middle;
    }
    return low;
}

/* A block makes one keypoint. A thread takes some of the pixels around it, and then one entry of
 * its descriptor. */
PXF_KERNEL(sift_describe, pxf_job_args, PXF_SIFT_DESCRIPTOR) {
    __shared__ int32_t votes[PXF_SIFT_VOTE_BINS];
    __shared__ float entries[PXF_SIFT_DESCRIPTOR];
    __shared__ pxf_sift_scaling scaling;
    const auto [job, row] = pxf_find_job<pxf_sift_job>(args);
    const int32_t key = key_of_row(job, row);
    /* Not by a pointer that is null in the other threads: for sm_90, CUDA 13.0 schedules the test
     * of that pointer before its zeros have arrived. */
    if (threadIdx.x == 0)
        pxf_sift_store_keypoint(&job, key, row);
    const pxf_sift_window window = pxf_sift_descriptor_window(&job, key, row);
    count_votes<PXF_SIFT_DESCRIPTOR, PXF_SIFT_VOTE_BINS>(
        window, votes, [&](int32_t y, int32_t x, auto add) {
            const pxf_sift_cell cell = pxf_sift_cell_at(&window, y, x);
            if (!pxf_sift_cell_votes(cell))
                return;
            int32_t shares[PXF_SIFT_SHARES];
            const int32_t bin =
                pxf_sift_split_vote(&window, cell, pxf_sift_gradient_at(&window, y, x), shares);
#pragma unroll
            for (int32_t i = 0; i < PXF_SIFT_SHARES; i++)
                add(bin + pxf_sift_share_offset(i), shares[i]);
        });
    entries[threadIdx.x] = pxf_sift_entry(votes, threadIdx.x);
    __syncthreads();
    if (threadIdx.x == 0)
        scaling = pxf_sift_scaling_of(entries);
    __syncthreads();
    pxf_sift_store_entry(&job, row, threadIdx.x, entries[threadIdx.x], scaling);
}

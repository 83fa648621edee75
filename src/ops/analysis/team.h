/* For an algorithm that is written once and run by a team: a block of PXF_TEAM_THREADS threads in a
 * kernel, and one thread on the CPU. Its result must not depend on the team's size. All members
 * call each function here together. */
#ifndef PXF_OPS_ANALYSIS_TEAM_H
#define PXF_OPS_ANALYSIS_TEAM_H

#include "ops/analysis/job.h"

typedef struct pxf_team_sum {
    int32_t before; /* of the members with lower ranks */
    int32_t total;
} pxf_team_sum;

/* Shares the numbers below `count` out among the members. */
#define PXF_TEAM_FOR(index, count)                                                                 \
    PXF_ROLLED                                                                                     \
    for (int32_t index = pxf_team_rank(); (index) < (count); (index) += PXF_TEAM_SIZE)

#ifdef __cplusplus

#include "device/cuda/kernel.cuh"

#define PXF_TEAM_FUNCTION PXF_DEVICE
#define PXF_TEAM_SIZE ((int32_t)PXF_TEAM_THREADS)

PXF_DEVICE int32_t pxf_team_rank() {
    return (int32_t)threadIdx.x;
}

PXF_DEVICE void pxf_team_wait() {
    __syncthreads();
}

/* Waits too. */
PXF_DEVICE bool pxf_team_any(bool vote) {
    return __syncthreads_or(vote) != 0;
}

/* Waits too. */
static inline __device__ __attribute__((noinline)) pxf_team_sum pxf_team_add(int32_t value) {
    __shared__ int32_t partials[PXF_TEAM_THREADS / PXF_WARP];
    const pxf_scanned<int32_t> sum = pxf_block_sum<PXF_TEAM_THREADS>(value, partials);
    return {sum.before, sum.total};
}

/* The least of the members' values, none of which is NaN. Waits too. */
static inline __device__ __attribute__((noinline)) double pxf_team_least(double value) {
    __shared__ double partials[PXF_TEAM_THREADS / PXF_WARP];
    for (uint32_t distance = 1; distance < PXF_WARP; distance *= 2)
        value = min(value, __shfl_xor_sync(PXF_ALL_LANES, value, distance));
    if (threadIdx.x % PXF_WARP == 0)
        partials[threadIdx.x / PXF_WARP] = value;
    __syncthreads();
    value = partials[0];
    for (const double partial : partials)
        value = min(value, partial);
    __syncthreads();
    return value;
}

/* A bitonic network in which every comparison puts the lesser key first, so that the keys that
 * would pad `count` to a power of two never move, and need not exist. Waits before and after. */
PXF_DEVICE void pxf_team_sort(uint64_t *keys, int32_t count) {
    __syncthreads();
    for (int32_t sorted = 1; sorted < count; sorted *= 2)
        for (int32_t gap = sorted; gap; gap /= 2) {
            for (int32_t pair = pxf_team_rank();; pair += PXF_TEAM_SIZE) {
                const int32_t low = 2 * pair - (pair & (gap - 1));
                const int32_t high = low ^ (gap == sorted ? 2 * gap - 1 : gap);
                if (low >= count)
                    break;
                if (high >= count)
                    continue;
                const uint64_t first = keys[low], second = keys[high];
                if (second < first) {
                    keys[low] = second;
                    keys[high] = first;
                }
            }
            __syncthreads();
        }
}

/* A block's own job, and which of that job's blocks it is. */
template <typename Job> struct pxf_job_share {
    const Job &job;
    int32_t part;
};

template <typename Job> PXF_DEVICE pxf_job_share<Job> pxf_find_job(const pxf_job_args &args) {
    const pxf_place place = pxf_find_place(args.grid);
    return {((const Job *)args.jobs)[place.sample], (int32_t)place.part};
}

#else

#include <stdlib.h>

#define PXF_TEAM_FUNCTION static inline
#define PXF_TEAM_SIZE 1

static inline int32_t pxf_team_rank(void) {
    return 0;
}

static inline void pxf_team_wait(void) {}

static inline bool pxf_team_any(bool vote) {
    return vote;
}

static inline pxf_team_sum pxf_team_add(int32_t value) {
    return (pxf_team_sum){0, value};
}

static inline double pxf_team_least(double value) {
    return value;
}

static inline int pxf_compare_keys(const void *first, const void *second) {
    const uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

static inline void pxf_team_sort(uint64_t *keys, int32_t count) {
    if (count > 1)
        qsort(keys, (size_t)count, sizeof *keys, pxf_compare_keys);
}

#endif

/* The least `index` among the members that have the least `value`. Waits too. */
PXF_TEAM_FUNCTION int32_t pxf_team_first_with_least(double value, int32_t index) {
    return (int32_t)pxf_team_least(value == pxf_team_least(value) ? index : INT32_MAX);
}

#endif

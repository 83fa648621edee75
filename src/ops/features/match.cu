#include "ops/features/match.h"

enum {
    SIDE = 4, /* of the square of pairs that one thread sums */
    SQUARES = PXF_MATCH_PANEL / SIDE,
    CHUNK_VECTORS = PXF_MATCH_CHUNK * SQUARES,
};

static_assert(SQUARES * SQUARES == PXF_MATCH_THREADS && (int)CHUNK_VECTORS == PXF_MATCH_THREADS);

/* A block packs one panel, of the query or else of the train. A thread takes every fourth word of
 * one row. */
PXF_KERNEL(match_pack, pxf_job_args, PXF_MATCH_THREADS) {
    const auto [job, part] = pxf_find_job<pxf_match_job>(args);
    const bool is_query = part < job.query.panels;
    const pxf_match_set set = is_query ? job.query : job.train;
    const int32_t first = (is_query ? part : part - job.query.panels) * PXF_MATCH_PANEL;
    uint32_t *panel = set.words + (int64_t)first * job.row_words;
    PXF_ROLLED
    for (int32_t i = threadIdx.x; i < job.row_words * PXF_MATCH_PANEL; i += PXF_MATCH_THREADS)
        panel[i] = pxf_match_word(&set.rows, job.has_bytes, first + i % PXF_MATCH_PANEL,
                                  i / PXF_MATCH_PANEL);
    const int32_t kept = is_query ? job.kept : 1;
    const int32_t end = min(first + PXF_MATCH_PANEL, set.rows.count) * kept;
    PXF_ROLLED
    for (int32_t i = first * kept + threadIdx.x; i < end; i += PXF_MATCH_THREADS)
        set.nearest[i] = PXF_MATCH_NONE;
}

template <pxf_match_norm NORM> PXF_DEVICE void add_terms(float &sum, uint32_t a, uint32_t b) {
    const float difference = pxf_bits_float(a) - pxf_bits_float(b);
    sum += NORM == PXF_MATCH_L2 ? difference * difference : fabsf(difference);
}

template <pxf_match_norm NORM> PXF_DEVICE void add_terms(uint32_t &sum, uint32_t a, uint32_t b) {
    if (NORM == PXF_MATCH_HAMMING) {
        sum += __popc(a ^ b);
        return;
    }
#ifdef __CUDA_ARCH__
    const uint32_t differences = __vabsdiffu4(a, b);
    sum = __dp4a(differences, NORM == PXF_MATCH_L2 ? differences : 0x01010101U, sum);
#else
    for (int shift = 0; shift < 32; shift += 8) {
        const int32_t difference = (int32_t)(a >> shift & 0xff) - (int32_t)(b >> shift & 0xff);
        sum += NORM == PXF_MATCH_L2 ? difference * difference : abs(difference);
    }
#endif
}

struct search_memory {
    uint4 query[PXF_MATCH_CHUNK][SQUARES], train[PXF_MATCH_CHUNK][SQUARES];
    uint32_t distances[PXF_MATCH_PANEL][PXF_MATCH_PANEL + 1];
};

/* Puts the sums of two panels' pairs in memory.distances. */
template <typename Sum, pxf_match_norm NORM>
PXF_DEVICE void measure(search_memory &memory, const uint4 *query, const uint4 *train,
                        int32_t words) {
    const uint32_t down = threadIdx.x / SQUARES, across = threadIdx.x % SQUARES;
    Sum sums[SIDE][SIDE] = {};
    uint4 next_query = __ldg(query + threadIdx.x), next_train = __ldg(train + threadIdx.x);
    for (int32_t done = 0; done < words; done += PXF_MATCH_CHUNK) {
        __syncthreads();
        memory.query[down][across] = next_query;
        memory.train[down][across] = next_train;
        __syncthreads();
        if (done + PXF_MATCH_CHUNK < words) {
            next_query = __ldg((query += CHUNK_VECTORS) + threadIdx.x);
            next_train = __ldg((train += CHUNK_VECTORS) + threadIdx.x);
        }
#pragma unroll 2
        for (int32_t word = 0; word < min(words - done, (int32_t)PXF_MATCH_CHUNK); word++) {
            const uint4 a = memory.query[word][down], b = memory.train[word][across];
            const uint32_t rows[] = {a.x, a.y, a.z, a.w}, columns[] = {b.x, b.y, b.z, b.w};
#pragma unroll
            for (int i = 0; i < SIDE * SIDE; i++)
                add_terms<NORM>(sums[i / SIDE][i % SIDE], rows[i / SIDE], columns[i % SIDE]);
        }
    }
#pragma unroll
    for (int i = 0; i < SIDE * SIDE; i++) {
        const int row = i / SIDE, column = i % SIDE;
        memory.distances[down * SIDE + row][across * SIDE + column] =
            pxf_float_bits((float)sums[row][column]);
    }
}

/* A block takes one panel of the query past all the train's. A thread sums 4 x 4 pairs. Then 64
 * threads each keep the nearest of a query row, and for a cross-check 64 more those of a train row.
 */
PXF_KERNEL(match_search, pxf_job_args, PXF_MATCH_THREADS) {
    __shared__ search_memory memory;
    const auto [job, part] = pxf_find_job<pxf_match_job>(args);
    const int32_t top = part * PXF_MATCH_PANEL, own = threadIdx.x % PXF_MATCH_PANEL;
    const int32_t role = threadIdx.x / PXF_MATCH_PANEL;
    const int32_t rows = min(job.query.rows.count - top, (int32_t)PXF_MATCH_PANEL);
    const int32_t words =
        job.has_bytes ? PXF_DIV_UP(job.query.rows.columns, 4) : job.query.rows.columns;
    const uint4 *query = (const uint4 *)(job.query.words + (int64_t)top * job.row_words);
    uint64_t last = PXF_MATCH_NONE;
    for (int32_t first = 0; first < job.train.rows.count; first += PXF_MATCH_PANEL) {
        const uint4 *train = (const uint4 *)(job.train.words + (int64_t)first * job.row_words);
        if (!job.has_bytes && job.norm == PXF_MATCH_L2)
            measure<float, PXF_MATCH_L2>(memory, query, train, words);
        else if (!job.has_bytes)
            measure<float, PXF_MATCH_L1>(memory, query, train, words);
        else if (job.norm == PXF_MATCH_L2)
            measure<uint32_t, PXF_MATCH_L2>(memory, query, train, words);
        else if (job.norm == PXF_MATCH_L1)
            measure<uint32_t, PXF_MATCH_L1>(memory, query, train, words);
        else
            measure<uint32_t, PXF_MATCH_HAMMING>(memory, query, train, words);

#pragma unroll 2
        for (int i = 0; i < SIDE * SIDE; i++) { /* its own sums, so no barrier is needed */
            uint32_t &cell = memory.distances[threadIdx.x / SQUARES * SIDE + i / SIDE]
                                             [threadIdx.x % SQUARES * SIDE + i % SIDE];
            cell = pxf_match_distance(job.norm, pxf_bits_float(cell));
        }
        __syncthreads();

        const int32_t columns = min(job.train.rows.count - first, (int32_t)PXF_MATCH_PANEL);
        if (role == 0 && own < rows) {
            for (int32_t i = 0; i < columns; i++) {
                const uint64_t key = pxf_match_key(memory.distances[own][i], first + i);
                if (key < last)
                    last =
                        pxf_match_insert(job.query.nearest + (top + own) * job.kept, job.kept, key);
            }
        } else if (role == 1 && own < columns && job.cross_checks) {
            uint64_t least = PXF_MATCH_NONE;
            for (int32_t i = 0; i < rows; i++)
                least = min(least, pxf_match_key(memory.distances[i][own], top + i));
            atomicMin((unsigned long long *)&job.train.nearest[first + own],
                      (unsigned long long)least);
        }
    }
}

/* A block lists one sample's matches, and a thread tests one query row at a time. */
PXF_KERNEL(match_list, pxf_job_args, PXF_TEAM_THREADS) {
    pxf_match_list(&pxf_find_job<pxf_match_job>(args).job);
}

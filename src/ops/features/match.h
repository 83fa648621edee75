/* Brute-force matching. A candidate is one 64-bit key, its distance's bits above the other row's
 * index, so the least key is the nearest row, and the first of several as near. */
#ifndef PXF_OPS_FEATURES_MATCH_H
#define PXF_OPS_FEATURES_MATCH_H

#include "ops/analysis/team.h"

#include <math.h>

enum {
    PXF_MATCH_PANEL = 64, /* rows */
    PXF_MATCH_CHUNK = 16, /* words; a row is padded with zeros to a multiple of this */
    PXF_MATCH_THREADS = 256,
};

#define PXF_MATCH_NONE UINT64_MAX

typedef enum pxf_match_norm {
    PXF_MATCH_L2,
    PXF_MATCH_L1,
    PXF_MATCH_HAMMING,
} pxf_match_norm;

/* The query's rows or the train's. A word is a float32 or four bytes. In `words`, a panel has its
 * rows' first words, then their second ones, and so on. The CPU keeps bytes row by row. */
typedef struct pxf_match_set {
    pxf_rows rows;
    int32_t panels;
    uint32_t *words;
    uint64_t *nearest; /* for each row, in order: `kept` keys for the query, one for the train */
} pxf_match_set;

typedef struct pxf_match_job {
    pxf_match_set query, train;
    pxf_match_norm norm;
    bool has_bytes, cross_checks;
    int32_t row_words;
    int32_t kept, given; /* neighbours of each row */
    double ratio;        /* 0 for no such test */
    int32_t *count;
    int32_t *matches; /* NULL only to count them */
    float *distances;
} pxf_match_job;

void pxf_match_on_cpu(const void *job);

/* Zero beyond the set's rows and columns. */
PXF_INLINE uint32_t pxf_match_word(const pxf_rows *rows, bool has_bytes, int32_t row,
                                   int32_t word) {
    if (row >= rows->count)
        return 0;
    if (!has_bytes)
        return word < rows->columns ? pxf_float_bits(pxf_rows_load(rows, row, word)) : 0;
    uint32_t bytes = 0;
    PXF_ROLLED
    for (int32_t i = 0; i < PXF_MIN(rows->columns - 4 * word, 4); i++)
        bytes |= (uint32_t)*pxf_rows_at(rows, row, 4 * word + i) << 8 * i;
    return bytes;
}

/* The bits of the distance whose terms have this sum. NaN counts as infinity. */
PXF_INLINE uint32_t pxf_match_distance(pxf_match_norm norm, float sum) {
    const uint32_t bits = pxf_float_bits(norm == PXF_MATCH_L2 ? sqrtf(sum) : sum);
    return PXF_MIN(bits, (uint32_t)PXF_FLOAT_INFINITY);
}

PXF_INLINE uint64_t pxf_match_key(uint32_t distance, int32_t index) {
    return (uint64_t)distance << 32 | (uint32_t)index;
}

PXF_INLINE float pxf_match_key_distance(uint64_t key) {
    return pxf_bits_float((uint32_t)(key >> 32));
}

/* `key` is less than the last of `nearest`. Returns the new last. */
PXF_INLINE uint64_t pxf_match_insert(uint64_t *nearest, int32_t count, uint64_t key) {
    int32_t place = count - 1;
    PXF_ROLLED
    for (; place > 0 && key < nearest[place - 1]; place--)
        nearest[place] = nearest[place - 1];
    nearest[place] = key;
    return nearest[count - 1];
}

PXF_INLINE bool pxf_match_passes(const pxf_match_job *job, int32_t row, const uint64_t *nearest) {
    if (job->cross_checks && (int32_t)(uint32_t)job->train.nearest[(uint32_t)nearest[0]] != row)
        return false;
    return job->ratio == 0 ||
           (job->kept > 1 &&
            pxf_match_key_distance(nearest[0]) < job->ratio * pxf_match_key_distance(nearest[1]));
}

/* Lists the matches that pass the tests, in the query's order. */
PXF_TEAM_FUNCTION void pxf_match_list(const pxf_match_job *job) {
    const int32_t rows = job->given ? job->query.rows.count : 0;
    int32_t total = 0;
    for (int32_t first = 0; first < rows; first += PXF_TEAM_SIZE) {
        const int32_t row = first + pxf_team_rank();
        const uint64_t *nearest = job->query.nearest + PXF_MIN(row, rows) * job->kept;
        const int32_t given = row < rows && pxf_match_passes(job, row, nearest) ? job->given : 0;
        const pxf_team_sum sum = pxf_team_add(given);
        PXF_ROLLED
        for (int32_t i = 0; job->matches && i < given; i++) {
            const int64_t place = total + sum.before + i;
            job->matches[2 * place] = row;
            job->matches[2 * place + 1] = (int32_t)(uint32_t)nearest[i];
            job->distances[place] = pxf_match_key_distance(nearest[i]);
        }
        total += sum.total;
    }
    if (job->count && pxf_team_rank() == 0)
        *job->count = total;
}

#endif

/* The median of a window. Small squares go through a network of comparisons. In other windows bytes
 * are counted in a histogram, and for floats the answer is found bit by bit. */
#ifndef PXF_OPS_NEIGHBORHOOD_MEDIAN_H
#define PXF_OPS_NEIGHBORHOOD_MEDIAN_H

#include "ops/neighborhood/window.h"

enum {
    PXF_LONGEST_NETWORK = 7,
    PXF_MOST_CANDIDATES = 29, /* in that one */
    PXF_LONGEST_FLOAT_MEDIAN = 15,
    PXF_LONGEST_BYTE_MEDIAN = 255,
    PXF_HISTOGRAM_THREADS = 64,
    PXF_HISTOGRAM_ROWS = 128,
    PXF_BISECTION_ROWS = 8,
};

/* Defines name_sort(values, size), and name_select(lines, size), which gives the median of `size`
 * sorted lines. With a constant size both unroll, and comparisons that nothing needs fall away.
 *
 * Once the lines are sorted crosswise too, the value at (i, j) is above (i + 1)(j + 1) - 1 others
 * and below (size - i)(size - j) - 1. That leaves a band of candidates, with as many values above
 * as below. Of over half of those, neither the least nor the greatest can be their median, so each
 * round drops those two and takes in one more. */
/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): qualifiers cannot have them */
#define PXF_MEDIAN_NETWORK(qualifiers, name, type, least, most) \
    qualifiers void name##_order(type low[], type high[]) { \
        const type a = *low, b = *high; \
        *low = least(a, b); \
        *high = most(a, b); \
    } \
    qualifiers void name##_sort(type values[], int size) { \
        PXF_UNROLLED for (int round = 0; round < PXF_LONGEST_NETWORK; round++) \
            PXF_UNROLLED for (int i = 0; i < PXF_LONGEST_NETWORK - 1; i++) \
                if (round < size && i + 1 < size && i % 2 == round % 2) \
                    name##_order(&values[i], &values[i + 1]); \
    } \
    qualifiers type name##_select(type lines[][PXF_LONGEST_NETWORK], int size) { \
        const int half = size * size / 2; \
        type band[PXF_MOST_CANDIDATES] = {0}; \
        int count = 0; \
        PXF_UNROLLED for (int j = 0; j < PXF_LONGEST_NETWORK; j++) { \
            type column[PXF_LONGEST_NETWORK]; \
            PXF_UNROLLED for (int i = 0; i < PXF_LONGEST_NETWORK; i++) \
                column[i] = i < size && j < size ? lines[i][j] : 0; \
            name##_sort(column, size); \
            PXF_UNROLLED for (int i = 0; i < PXF_LONGEST_NETWORK; i++) \
                if (i < size && j < size && (i + 1) * (j + 1) - 1 <= half && \
                    (size - i) * (size - j) - 1 <= half) \
                    band[count++] = column[i]; \
        } \
        /* The round's values are band[low] to band[high]. */ \
        const int high = count / 2 + 1; \
        PXF_UNROLLED for (int low = 0; low < PXF_MOST_CANDIDATES / 2; low++) { \
            const int left = low < count / 2 ? high - low + 1 : 0; \
            PXF_UNROLLED for (int i = 0; i <= PXF_MOST_CANDIDATES / 4; i++) \
                if (i < left / 2) \
                    name##_order(&band[low + i], &band[high - i]); \
            PXF_UNROLLED for (int i = 1; i <= PXF_MOST_CANDIDATES / 4; i++) \
                if (i < (left + 1) / 2) { \
                    name##_order(&band[low], &band[low + i]); \
                    name##_order(&band[high - i], &band[high]); \
                } \
            if (high + 1 + low < count) \
                band[high] = band[high + 1 + low]; \
        } \
        return band[count / 2]; \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

/* One step of finding the median's key, as an unsigned number, from the highest bit down. */
PXF_INLINE int32_t pxf_trial_key(uint32_t found, uint32_t bit) {
    return (int32_t)((found | bit) ^ 1U << 31);
}

#ifndef __cplusplus
#include "base/error.h"

pxf_status pxf_median_on_cpu(const pxf_task *task);
#endif

#endif

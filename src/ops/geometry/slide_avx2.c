/* OpenCV's two-tap resize on the CPU. Each input row is resampled across once, four elements to a
 * byte shuffle, and two such lines make an output row. */
#include "base/simd.h"
#include "ops/geometry/slide.h"
#include "ops/geometry/taps.h"

#ifdef __x86_64__
#include <immintrin.h>
#include <stdlib.h>

enum {
    WINDOW = 16, /* bytes that one shuffle chooses from */
    GROUP = 4,
    ZERO_BYTE = -128, /* for a shuffle */
    SPARE_BITS = PXF_WEIGHT_BITS - PXF_OPENCV_WEIGHT_BITS,
};

/* Two groups, each of up to four neighbouring elements whose taps all lie in one window. */
typedef struct group_pair {
    int8_t order[2][GROUP][4]; /* an element's two taps, as 16-bit numbers */
    int16_t weights[2][GROUP][2];
    int32_t from[2], to[2];
} group_pair;

typedef struct plan {
    group_pair *pairs;
    int32_t groups, length; /* the latter counts the elements of an output row */
    int16_t *lines[2];
    uint8_t *levels;
} plan;

/* An element's two taps: offsets in an input row, and weights. */
typedef struct element {
    int32_t places[2];
    int16_t weights[2];
} element;

static element element_at(const pxf_task *task, int32_t x, int32_t channel) {
    const int32_t *row = pxf_taps_row(&task->pass.taps[PXF_X], x);
    const int32_t count = row[PXF_TAP_COUNT], step = (int32_t)task->in.stride_x;
    const int32_t place = row[PXF_TAP_FIRST] * step + channel * (int32_t)task->in.stride_c;
    return (element){{place, place + (count > 1 ? step : 0)},
                     {(int16_t)(count ? row[PXF_TAP_WEIGHTS] >> SPARE_BITS : 0),
                      (int16_t)(count ? row[PXF_TAP_WEIGHTS + 1] >> SPARE_BITS : 0)}};
}

static void add_group(plan *own, const element *members, int32_t count, int32_t from, int32_t to) {
    group_pair *pair = &own->pairs[own->groups / 2];
    /* A pair's second group repeats its first until it has one of its own. */
    for (int32_t half = own->groups++ % 2; half < 2; half++) {
        pair->from[half] = from;
        pair->to[half] = to;
        for (int32_t i = 0; i < GROUP; i++) {
            const element *member = &members[PXF_MIN(i, count - 1)];
            const int8_t order[] = {(int8_t)(member->places[0] - from), ZERO_BYTE,
                                    (int8_t)(member->places[1] - from), ZERO_BYTE};
            memcpy(pair->order[half][i], order, sizeof order);
            memcpy(pair->weights[half][i], member->weights, sizeof member->weights);
        }
    }
}

/* `span` is how many bytes of an input row may be read. */
static void form_groups(const pxf_task *task, int32_t plane, int32_t channels, int32_t span,
                        plan *own) {
    element members[GROUP] = {{{0}}};
    int32_t count = 0, low = span - WINDOW, high = 0, done = 0;
    own->groups = 0;
    for (int32_t x = 0; x < task->out.shape.width; x++)
        for (int32_t channel = plane; channel < plane + channels; channel++) {
            const element next = element_at(task, x, channel);
            if (count == GROUP ||
                PXF_MAX(high, next.places[1]) - PXF_MIN(low, next.places[0]) >= WINDOW) {
                add_group(own, members, count, low, done);
                done += count;
                count = high = 0;
                low = span - WINDOW;
            }
            members[count++] = next;
            low = PXF_MIN(low, next.places[0]);
            high = PXF_MAX(high, next.places[1]);
        }
    add_group(own, members, count, low, done);
}

/* A group that is not full writes a little too much, which the next one covers. */
PXF_TARGET_AVX2 static void resample_across(const plan *own, const uint8_t *row, int16_t *line) {
    const group_pair *end = own->pairs + PXF_DIV_UP(own->groups, 2);
    for (const group_pair *pair = own->pairs; pair < end; pair++) {
        const __m256i windows = _mm256_loadu2_m128i((const __m128i *)(row + pair->from[1]),
                                                    (const __m128i *)(row + pair->from[0]));
        const __m256i sums = _mm256_srai_epi32(
            _mm256_madd_epi16(
                _mm256_shuffle_epi8(windows, _mm256_loadu_si256((const __m256i *)pair->order)),
                _mm256_loadu_si256((const __m256i *)pair->weights)),
            4);
        const __m128i both =
            _mm_packs_epi32(_mm256_castsi256_si128(sums), _mm256_extracti128_si256(sums, 1));
        _mm_storel_pi((__m64 *)(line + pair->to[0]), _mm_castsi128_ps(both));
        _mm_storeh_pi((__m64 *)(line + pair->to[1]), _mm_castsi128_ps(both));
    }
}

/* As pxf_opencv_levels. */
PXF_TARGET_AVX2 static void resample_down(const int16_t *upper, const int16_t *lower,
                                          const int32_t *weights, uint8_t *restrict levels,
                                          int32_t length) {
    const int16_t first = (int16_t)(weights[0] >> SPARE_BITS),
                  second = (int16_t)(weights[1] >> SPARE_BITS);
    for (int32_t i = 0; i < length; i++) {
        const int16_t above = (int16_t)(upper[i] * first >> 16),
                      below = (int16_t)(lower[i] * second >> 16);
        levels[i] = (uint8_t)((uint16_t)(above + below + 2) >> 2);
    }
}

static void slide_down(const pxf_task *task, int32_t plane, int32_t channels, const plan *own) {
    int32_t held[2] = {-1, -1}; /* a row's line goes by its parity */
    for (int32_t y = 0; y < task->out.shape.height; y++) {
        const int32_t *taps = pxf_taps_row(&task->pass.taps[PXF_Y], y);
        const int32_t first = taps[PXF_TAP_FIRST], last = first + (taps[PXF_TAP_COUNT] > 1);
        for (int32_t row = first; row <= last; row++)
            if (held[row % 2] != row) {
                resample_across(own, pxf_element_at(&task->in, row, 0, 0), own->lines[row % 2]);
                held[row % 2] = row;
            }
        uint8_t *levels = task->data ? own->levels : pxf_element_at(&task->out, y, 0, plane);
        resample_down(own->lines[first % 2], own->lines[last % 2],
                      taps[PXF_TAP_COUNT] ? taps + PXF_TAP_WEIGHTS : (const int32_t[2]){0}, levels,
                      own->length);
        if (task->data)
            pxf_slide_store_row(task, y, plane, channels, levels);
    }
}

bool pxf_slide_with_avx2(const pxf_task *task) {
    pxf_image row = task->in;
    row.shape.height = 1;
    const int64_t span = pxf_image_reach(&row, true);
    if (!pxf_slide_suits(task) || span < WINDOW || row.stride_x < 0 || row.stride_x >= WINDOW)
        return false;
    const int32_t channels = row.shape.channels / pxf_slide_planes(&task->out);
    plan own = {.length = task->out.shape.width * channels};
    const size_t room = (size_t)own.length + GROUP;
    own.pairs = malloc(room / 2 * sizeof *own.pairs + room * (2 * sizeof(int16_t) + 1));
    if (!own.pairs)
        return false;
    own.lines[0] = (int16_t *)(own.pairs + room / 2);
    own.lines[1] = own.lines[0] + room;
    own.levels = (uint8_t *)(own.lines[1] + room);
    for (int32_t plane = 0; plane < row.shape.channels; plane += channels) {
        form_groups(task, plane, channels, (int32_t)span, &own);
        slide_down(task, plane, channels, &own);
    }
    free(own.pairs);
    return true;
}
#endif

/* The convex hull of some points, built by a team. */
#ifndef PXF_OPS_ANALYSIS_HULL_H
#define PXF_OPS_ANALYSIS_HULL_H

#include "ops/analysis/team.h"

#include <math.h>

enum {
    PXF_HULL_PIECE = 16, /* the points that start as one chain */
    PXF_HULL_SIEVE = 8,
};

/* The lower chain runs to the right, and the upper one back. A point is a key that sorts by x and
 * then y. Each chain has room for all the points, and a length for each piece of them. In the end
 * the first length is the whole chain's. */
typedef struct pxf_hull {
    uint64_t *chains[2];
    int32_t *lengths[2];
} pxf_hull;

typedef struct pxf_vector2 {
    double x, y;
} pxf_vector2;

#define PXF_SIGN_BIT 0x80000000U

PXF_INLINE uint32_t pxf_ordered_bits(float value) {
    const uint32_t bits = value == 0 ? 0 : pxf_float_bits(value);
    return bits & PXF_SIGN_BIT ? ~bits : bits | PXF_SIGN_BIT;
}

PXF_INLINE double pxf_ordered_value(uint32_t bits) {
    return pxf_bits_float(bits & PXF_SIGN_BIT ? bits ^ PXF_SIGN_BIT : ~bits);
}

PXF_INLINE pxf_vector2 pxf_hull_point(uint64_t key) {
    const pxf_vector2 point = {pxf_ordered_value((uint32_t)(key >> 32)),
                               pxf_ordered_value((uint32_t)key)};
    return point;
}

PXF_INLINE pxf_vector2 pxf_hull_step(uint64_t from, uint64_t to) {
    const pxf_vector2 a = pxf_hull_point(from), b = pxf_hull_point(to);
    const pxf_vector2 step = {b.x - a.x, b.y - a.y};
    return step;
}

PXF_INLINE double pxf_dot(pxf_vector2 a, pxf_vector2 b) {
    return a.x * b.x + a.y * b.y;
}

PXF_INLINE pxf_vector2 pxf_turned(pxf_vector2 vector) {
    const pxf_vector2 turned = {-vector.y, vector.x};
    return turned;
}

/* Andrew's monotone chain. `more` may lie in the chain's own memory, from its end on. */
PXF_CALLED int32_t pxf_hull_extend(uint64_t *chain, int32_t length, const uint64_t *more,
                                   int32_t count) {
    PXF_ROLLED
    for (int32_t i = 0; i < count; i++) {
        const uint64_t next = more[i];
        while (length > 1 &&
               pxf_dot(pxf_turned(pxf_hull_step(chain[length - 2], chain[length - 1])),
                       pxf_hull_step(chain[length - 2], next)) <= 0)
            length--;
        if (!length || chain[length - 1] != next)
            chain[length++] = next;
    }
    return length;
}

/* The first of the points that reach farthest along `direction`. */
PXF_TEAM_FUNCTION uint64_t pxf_hull_farthest(const uint64_t *points, int32_t count,
                                             pxf_vector2 direction) {
    double farthest = -HUGE_VAL;
    int32_t which = 0;
    PXF_TEAM_FOR (i, count) {
        const double reach = pxf_dot(pxf_hull_point(points[i]), direction);
        which = reach > farthest ? i : which;
        farthest = PXF_MAX(reach, farthest);
    }
    return points[pxf_team_first_with_least(-farthest, which)];
}

/* Moves the points from the upper chain to the lower, but for those inside the octagon of the
 * farthest ones in eight directions, which are most. Returns how many are left. */
PXF_TEAM_FUNCTION int32_t pxf_hull_sieve(const pxf_hull *hull, int32_t count) {
    const uint64_t *points = hull->chains[1];
    pxf_vector2 corners[PXF_HULL_SIEVE], inwards[PXF_HULL_SIEVE], direction = {1, 0};
    const uint64_t first = pxf_hull_farthest(points, count, direction);
    int32_t sides = 0, left = 0;
    uint64_t from = first;
    PXF_ROLLED
    for (int i = 1; i <= PXF_HULL_SIEVE; i++) {
        const pxf_vector2 turned = {direction.x - direction.y, direction.x + direction.y};
        const uint64_t to = i < PXF_HULL_SIEVE ? pxf_hull_farthest(points, count, turned) : first;
        corners[sides] = pxf_hull_point(from);
        inwards[sides] = pxf_turned(pxf_hull_step(from, to));
        sides += to != from;
        direction = turned;
        from = to;
    }
    for (int32_t done = 0; done < count; done += PXF_TEAM_SIZE) {
        const int32_t index = PXF_MIN(done + pxf_team_rank(), count - 1);
        const pxf_vector2 point = pxf_hull_point(points[index]);
        bool stays = sides == 0;
        PXF_ROLLED
        for (int32_t side = 0; side < sides; side++) {
            const pxf_vector2 offset = {point.x - corners[side].x, point.y - corners[side].y};
            stays |= pxf_dot(offset, inwards[side]) <= 0;
        }
        stays = stays && done + pxf_team_rank() < count;
        const pxf_team_sum sum = pxf_team_add(stays);
        if (stays)
            hull->chains[0][left + sum.before] = points[index];
        left += sum.total;
    }
    return left;
}

/* Of the `count` points in the upper chain, which are not none. It makes each piece convex, and
 * then merges neighbours in rounds. */
PXF_TEAM_FUNCTION void pxf_hull_build(const pxf_hull *hull, int32_t count) {
    count = pxf_hull_sieve(hull, count);
    const int32_t pieces = PXF_DIV_UP(count, PXF_HULL_PIECE);
    pxf_team_sort(hull->chains[0], count);
    PXF_TEAM_FOR (i, count) {
        hull->chains[1][i] = hull->chains[0][count - 1 - i];
    }
    pxf_team_wait();
    PXF_TEAM_FOR (i, 2 * pieces) {
        const int32_t first = i / 2 * PXF_HULL_PIECE;
        uint64_t *piece = hull->chains[i % 2] + first;
        hull->lengths[i % 2][i / 2] =
            pxf_hull_extend(piece, 0, piece, PXF_MIN(count - first, (int32_t)PXF_HULL_PIECE));
    }
    pxf_team_wait();
    for (int32_t gap = 1; gap < pieces; gap *= 2) {
        PXF_TEAM_FOR (i, 2 * PXF_DIV_UP(pieces - gap, 2 * gap)) {
            uint64_t *chain = hull->chains[i % 2];
            int32_t *lengths = hull->lengths[i % 2];
            const int32_t left = i / 2 * 2 * gap, right = left + gap;
            lengths[left] = pxf_hull_extend(chain + left * PXF_HULL_PIECE, lengths[left],
                                            chain + right * PXF_HULL_PIECE, lengths[right]);
        }
        pxf_team_wait();
    }
}

/* How far the hull goes from `origin` along `direction`. On the chain that faces that way, the
 * edges go forwards up to the farthest corner, and backwards after it. */
PXF_CALLED double pxf_hull_reach(const pxf_hull *hull, uint64_t origin, pxf_vector2 direction) {
    const int32_t side = direction.y > 0 || (direction.y == 0 && direction.x < 0);
    const uint64_t *chain = hull->chains[side];
    int32_t low = 0, high = hull->lengths[side][0] - 1;
    while (low < high) {
        const int32_t middle = (low + high) / 2;
        if (pxf_dot(pxf_hull_step(chain[middle], chain[middle + 1]), direction) > 0)
            low = middle + 1;
        else
            high = middle;
    }
    return pxf_dot(pxf_hull_step(origin, chain[low]), direction);
}

#endif

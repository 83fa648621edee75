/* The rectangle of least area around some points. One of its sides lies along an edge of their
 * convex hull, so each edge is tried. */
#ifndef PXF_OPS_ANALYSIS_RECTANGLE_H
#define PXF_OPS_ANALYSIS_RECTANGLE_H

#include "ops/analysis/hull.h"

enum {
    PXF_RECTANGLE_NUMBERS = 5,
    PXF_RECTANGLE_CORNERS = 4,
};

typedef struct pxf_rectangle_job {
    pxf_rows points;
    bool gives_corners;
    pxf_hull hull;
    float *out;
} pxf_rectangle_job;

typedef struct pxf_rectangle {
    pxf_vector2 center, along; /* a unit vector along the width */
    double width, height;
} pxf_rectangle;

/* The rectangle on one edge, counted along both chains, turned as OpenCV gives it. */
PXF_INLINE pxf_rectangle pxf_rectangle_on_edge(const pxf_rectangle_job *job, int32_t edge) {
    const int32_t lower_edges = job->hull.lengths[0][0] - 1;
    const uint64_t *ends = edge < lower_edges ? job->hull.chains[0] + edge
                                              : job->hull.chains[1] + (edge - lower_edges);
    pxf_vector2 axis = {0, -1};
    if (lower_edges)
        axis = pxf_hull_step(ends[0], ends[1]);
    while (axis.x < 0 || axis.y >= 0)
        axis = pxf_turned(axis);
    const pxf_vector2 across = pxf_turned(axis), origin = pxf_hull_point(ends[0]);
    const double square = pxf_dot(axis, axis), length = sqrt(square);
    double reaches[PXF_RECTANGLE_CORNERS];
    for (int i = 0; i < PXF_RECTANGLE_CORNERS; i++, axis = pxf_turned(axis))
        reaches[i] = pxf_hull_reach(&job->hull, ends[0], axis);
    const double forwards = (reaches[0] - reaches[2]) / (2 * square);
    const double sideways = (reaches[1] - reaches[3]) / (2 * square);
    const pxf_rectangle rectangle = {{origin.x + forwards * axis.x + sideways * across.x,
                                      origin.y + forwards * axis.y + sideways * across.y},
                                     {axis.x / length, axis.y / length},
                                     fabs(reaches[0] + reaches[2]) / length,
                                     fabs(reaches[1] + reaches[3]) / length};
    return rectangle;
}

/* The angle of a unit vector with x >= 0, with the same bits on both devices. Three halvings leave
 * a tangent under 0.2, for which the series soon ends. */
PXF_INLINE double pxf_degrees_of(pxf_vector2 unit) {
    const int halvings = 3, last_power = 19;
    double tangent = unit.y / (1 + unit.x), sum = 0;
    PXF_ROLLED
    for (int i = 1; i < halvings; i++)
        tangent /= 1 + sqrt(1 + tangent * tangent);
    PXF_ROLLED
    for (int power = last_power; power > 0; power -= 2)
        sum = 1.0 / power - tangent * tangent * sum;
    return tangent * sum * (1 << halvings) * (180 / M_PI);
}

PXF_INLINE void pxf_rectangle_store(const pxf_rectangle_job *job, pxf_rectangle rectangle) {
    const pxf_vector2 along = rectangle.along, across = pxf_turned(along);
    float *out = job->out;
    if (!job->gives_corners) {
        out[0] = (float)rectangle.center.x;
        out[1] = (float)rectangle.center.y;
        out[2] = (float)rectangle.width;
        out[3] = (float)rectangle.height;
        out[4] = (float)pxf_degrees_of(along);
        return;
    }
    for (int corner = 0; corner < PXF_RECTANGLE_CORNERS; corner++) {
        const double forwards = rectangle.width * (corner < 2 ? -0.5 : 0.5);
        const double sideways = rectangle.height * (corner % 3 ? -0.5 : 0.5);
        *out++ = (float)(rectangle.center.x + forwards * along.x + sideways * across.x);
        *out++ = (float)(rectangle.center.y + forwards * along.y + sideways * across.y);
    }
}

PXF_TEAM_FUNCTION void pxf_rectangle_find(const pxf_rectangle_job *job) {
    bool is_bad = false;
    PXF_TEAM_FOR (i, job->points.count) {
        const float x = pxf_rows_load(&job->points, i, 0), y = pxf_rows_load(&job->points, i, 1);
        is_bad = is_bad || !pxf_is_finite(x) || !pxf_is_finite(y);
        job->hull.chains[1][i] = (uint64_t)pxf_ordered_bits(x) << 32 | pxf_ordered_bits(y);
    }
    if (pxf_team_any(is_bad)) {
        PXF_TEAM_FOR (i, job->gives_corners ? 2 * PXF_RECTANGLE_CORNERS : PXF_RECTANGLE_NUMBERS) {
            job->out[i] = pxf_bits_float(PXF_SINGLE_NAN);
        }
        return;
    }
    pxf_rectangle best = {{0, 0}, {0, -1}, 0, 0};
    int32_t edges = 0, best_edge = pxf_team_rank();
    if (job->points.count) {
        pxf_hull_build(&job->hull, job->points.count);
        edges = PXF_MAX(job->hull.lengths[0][0] + job->hull.lengths[1][0] - 2, 1);
    }
    double least = HUGE_VAL;
    PXF_TEAM_FOR (edge, edges) {
        const pxf_rectangle rectangle = pxf_rectangle_on_edge(job, edge);
        if (rectangle.width * rectangle.height < least) {
            least = rectangle.width * rectangle.height;
            best = rectangle;
            best_edge = edge;
        }
    }
    if (best_edge == pxf_team_first_with_least(least, best_edge))
        pxf_rectangle_store(job, best);
}

#endif

#include "ops/node_make.h"

#include "ops/registry.h"

#include <pixfeed/transform.h>

enum {
    DEEPEST_NESTING = 32,
};

/* NOLINTBEGIN(misc-no-recursion): the nesting is bounded */

static pxf_status make_node(pxf_tally *so_far, const pxf_step *step, int depth, pxf_node *node,
                            size_t *views);

static pxf_status make_inner_nodes(pxf_tally *so_far, const pxf_step *step, int depth,
                                   pxf_node *node, size_t *views) {
    if (step->step_count && (!node->op->info.has_steps || !step->steps))
        return pxf_fail(PXF_ERROR_TYPE, step->steps ? "it takes no steps" : "steps is NULL");
    so_far->steps = pxf_size_add(so_far->steps, step->step_count);
    if (so_far->steps > PXF_MAX_STEPS || depth > DEEPEST_NESTING)
        return pxf_fail(PXF_ERROR_ARGUMENT, "a transform has up to %d steps, nested up to %d deep",
                        PXF_MAX_STEPS, DEEPEST_NESTING);
    if (step->step_count && !(node->steps = calloc(step->step_count, sizeof *node->steps)))
        return pxf_fail_memory("a transform");

    const bool forks = node->op == &pxf_op_views;
    node->makes_views = forks;
    *views = !forks;
    while (node->step_count < step->step_count) {
        const size_t index = node->step_count++;
        size_t own = 1;
        PXF_TRY(make_node(so_far, &step->steps[index], depth + 1, &node->steps[index], &own));
        node->makes_views |= node->steps[index].makes_views;
        *views = forks ? *views + own : *views * own;
        if (*views > PXF_MAX_VIEWS)
            return pxf_fail(PXF_ERROR_ARGUMENT, "a transform has up to %d views", PXF_MAX_VIEWS);
    }
    if (node->makes_views && !forks && node->op != &pxf_op_compose)
        return pxf_fail(PXF_ERROR_ARGUMENT,
                        "its steps must not make views, since every sample needs as many");
    return node->op->check_steps ? node->op->check_steps(node->args.shared, node->step_count)
                                 : PXF_OK;
}

static pxf_status bind_args(pxf_tally *so_far, const pxf_step *step, pxf_node *node) {
    PXF_TRY(pxf_args_bind(node->op, step->args, &node->args));
    if (node->args.has_nodes && !so_far->in_graph)
        return pxf_fail(PXF_ERROR_TYPE, "an argument can come from a node only in a pipeline");
    const size_t samples = node->args.samples;
    if (samples && so_far->samples && samples != so_far->samples)
        return pxf_fail(PXF_ERROR_ARGUMENT,
                        "it has values for %zu samples, and an earlier step for %zu",
                        pxf_sample_count(samples), pxf_sample_count(so_far->samples));
    so_far->samples = PXF_MAX(so_far->samples, samples);
    return PXF_OK;
}

static pxf_status make_node(pxf_tally *so_far, const pxf_step *step, int depth, pxf_node *node,
                            size_t *views) {
    PXF_CHECK_RESERVED(step, "pxf_step");
    if (!step->op)
        return pxf_fail(PXF_ERROR_ARGUMENT, "a step names no operator");
    PXF_TRY(pxf_op_find(step->op, &node->op));
    if (node->op->info.needs_graph && (depth || !so_far->in_graph))
        return pxf_fail(PXF_ERROR_TYPE, "%s %s, and cannot be a step of a transform", step->op,
                        node->op->info.inputs ? "runs at once or in a pipeline"
                                              : "is for pipelines");
    node->random_step = so_far->random_steps;
    so_far->random_steps += node->op->info.random;
    pxf_status status = bind_args(so_far, step, node);
    if (status == PXF_OK)
        status = make_inner_nodes(so_far, step, depth, node, views);
    if (status != PXF_OK && node->op != &pxf_op_compose)
        pxf_prefix_error("%s", step->op);
    return status;
}

void pxf_node_release(pxf_node *node) {
    if (node->is_borrowed)
        return;
    for (size_t i = 0; i < node->step_count; i++)
        pxf_node_release(&node->steps[i]);
    free(node->steps);
    pxf_args_release(&node->args);
}

/* NOLINTEND(misc-no-recursion) */

pxf_status pxf_node_make(const pxf_step *step, pxf_tally *so_far, pxf_node *node, size_t *views) {
    return make_node(so_far, step, 0, node, views);
}

pxf_status pxf_check_input_count(size_t count, size_t least, size_t most) {
    if (count >= least && count <= most)
        return PXF_OK;
    return least == most ? pxf_fail(PXF_ERROR_TYPE, "it has %zu inputs; it takes %zu", count, most)
                         : pxf_fail(PXF_ERROR_TYPE, "it has %zu inputs; it takes %zu to %zu", count,
                                    least, most);
}

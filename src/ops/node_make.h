/* Making nodes from the caller's steps. */
#ifndef PXF_OPS_NODE_MAKE_H
#define PXF_OPS_NODE_MAKE_H

#include "ops/node.h"

/* What the steps so far add up to. */
typedef struct pxf_tally {
    bool in_graph;
    size_t steps;
    size_t samples; /* the batch size that per-sample arguments ask for; 0 for any */
    uint32_t random_steps;
} pxf_tally;

pxf_status pxf_check_input_count(size_t count, size_t least, size_t most);

/* `node` starts as all zero. Release it whether this succeeds or not. */
pxf_status pxf_node_make(const pxf_step *step, pxf_tally *so_far, pxf_node *node, size_t *views);
void pxf_node_release(pxf_node *node);

#endif

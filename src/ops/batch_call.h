/* An operator's call on whole batches of any tensors: at once, or in a graph. */
#ifndef PXF_OPS_BATCH_CALL_H
#define PXF_OPS_BATCH_CALL_H

#include "base/thread_pool.h"
#include "ops/node.h"

typedef struct pxf_batch_call {
    const pxf_node *node;
    pxf_batch *const *inputs; /* of `count` samples each, and on the context's device */
    size_t input_count, count;
    const bool *wanted; /* some are, and those have not failed in any input */
    pxf_context *context;
    pxf_stream stream;
    pxf_thread_pool *threads;
    uint64_t random_key;
    const uint64_t *numbers; /* the samples' identities for random draws */
    pxf_node_values values;
} pxf_batch_call;

/* One sample's checked arguments. `room` has PXF_MAX_ARGS values. A failure names the sample. */
pxf_status pxf_batch_call_args(const pxf_batch_call *call, size_t place, pxf_value *room,
                               const pxf_value **args);

typedef pxf_status pxf_sample_visitor(const pxf_batch_call *call, size_t place,
                                      const pxf_value *args, void *context);

/* Visits the wanted samples in order, with their checked arguments. A failure names its sample. */
pxf_status pxf_batch_call_visit(const pxf_batch_call *call, pxf_sample_visitor *visit,
                                void *context);

static inline const char *pxf_batch_call_input_name(const pxf_batch_call *call, size_t input) {
    return pxf_input_name(&call->node->op->info, input);
}

pxf_random pxf_batch_call_random(const pxf_batch_call *call, size_t place);

/* A batch for the caller to give shapes and memory, in which the samples that are not wanted are
 * PXF_ABSENT. */
pxf_status pxf_batch_call_output(const pxf_batch_call *call, pxf_format format, pxf_batch **output);

/* Fails, naming the input, unless it holds single images of a dtype that operators take. */
pxf_status pxf_batch_call_check_images(const pxf_batch_call *call, size_t input);

/* Likewise, and unless each wanted sample has the height and width that it has in input 0. */
pxf_status pxf_batch_call_check_sizes(const pxf_batch_call *call, size_t input);

/* An allocated batch of images with the heights and widths of `like`, and `channels` channels or,
 * for 0, its own. */
pxf_status pxf_batch_call_images_like(const pxf_batch_call *call, const pxf_batch *like,
                                      pxf_format format, int32_t channels, pxf_batch **output);

#endif

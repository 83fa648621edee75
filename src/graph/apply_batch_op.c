/* Running an operator on whole batches at once, with no graph. */
#include "graph/apply.h"
#include "ops/batch_call.h"
#include "ops/node_make.h"

#include <pixfeed/graph.h>

typedef struct operands {
    pxf_batch *batches[PXF_MAX_INPUTS]; /* each with `samples` samples */
    size_t count, samples;
    bool *wanted;
    uint64_t *numbers;
} operands;

static pxf_status check_inputs(const pxf_op_info *info, pxf_batch *const *inputs, size_t count) {
    PXF_TRY(pxf_check_input_count(count, (size_t)info->min_inputs, (size_t)info->max_inputs));
    PXF_REQUIRE(inputs);
    for (size_t i = 0; i < count; i++) {
        PXF_REQUIRE(inputs[i]);
        PXF_TRY(pxf_batch_check_device(inputs[i], pxf_input_name(info, i), inputs[0],
                                       pxf_input_name(info, 0)));
    }
    return PXF_OK;
}

static pxf_status repeat_sample(const pxf_batch *one, size_t count, pxf_batch **repeated) {
    PXF_TRY(pxf_batch_create(one->context, one->format, count, repeated));
    for (size_t i = 0; i < count; i++)
        pxf_batch_share_sample(*repeated, i, one, 0);
    return PXF_OK;
}

static pxf_status gather(const pxf_node *node, pxf_batch *const *inputs, size_t count,
                         operands *own) {
    size_t model = 0;
    while (model + 1 < count && inputs[model]->count == 1)
        model++;
    own->samples = inputs[model]->count;
    for (; own->count < count; own->count++) {
        pxf_batch *input = inputs[own->count];
        if (input->count == own->samples)
            own->batches[own->count] = pxf_batch_retain(input);
        else if (input->count == 1)
            PXF_TRY(repeat_sample(input, own->samples, &own->batches[own->count]));
        else
            return pxf_fail(PXF_ERROR_ARGUMENT, "%s has %zu samples, and %s has %zu",
                            pxf_input_name(&node->op->info, own->count), input->count,
                            pxf_input_name(&node->op->info, model), own->samples);
    }
    if (node->args.samples && pxf_sample_count(node->args.samples) != own->samples)
        return pxf_fail(PXF_ERROR_ARGUMENT, "it has values for %zu samples, and the batch has %zu",
                        pxf_sample_count(node->args.samples), own->samples);
    own->wanted = calloc(own->samples + 1, sizeof *own->wanted);
    own->numbers = calloc(own->samples + 1, sizeof *own->numbers);
    return own->wanted && own->numbers ? PXF_OK : pxf_fail_memory("a batch");
}

static const pxf_error *failure_of(const operands *own, size_t place) {
    for (size_t i = 0; i < own->count; i++)
        if (own->batches[i]->samples[place].error.status != PXF_OK)
            return &own->batches[i]->samples[place].error;
    return NULL;
}

static pxf_status run(const pxf_node *node, const pxf_batch *first, const operands *own,
                      const pxf_run_options *options, pxf_batch **outputs) {
    for (size_t place = 0; place < own->samples; place++) {
        own->wanted[place] = !failure_of(own, place);
        own->numbers[place] = options->first_sample + place;
    }
    pxf_batch_call call = {
        .node = node,
        .inputs = own->batches,
        .input_count = own->count,
        .count = own->samples,
        .wanted = own->wanted,
        .stream = options->stream,
        .random_key = pxf_random_key(options->seed, options->epoch, PXF_RANDOM_AUGMENTATION),
        .numbers = own->numbers};
    /* Asking again is what refuses a GPU after a fork. */
    PXF_TRY(pxf_context_get(first->context->device, &call.context));
    pxf_context_age(call.context, 0);
    if (memchr(own->wanted, true, own->samples))
        PXF_TRY(node->op->run(&call, outputs));
    else
        for (size_t i = 0; i < pxf_op_outputs(node->op, node->args.shared); i++)
            PXF_TRY(pxf_batch_call_output(&call, first->format, &outputs[i]));
    for (size_t i = 0; i < PXF_MAX_OUTPUTS && outputs[i]; i++)
        for (size_t place = 0; place < own->samples; place++)
            if (!own->wanted[place])
                pxf_error_copy(&outputs[i]->samples[place].error, failure_of(own, place));
    return PXF_OK;
}

static pxf_status run_node(const pxf_node *node, pxf_batch *const *inputs, size_t count,
                           const pxf_run_options *options, pxf_batch **outputs) {
    if (!node->op->info.inputs)
        return pxf_fail(PXF_ERROR_TYPE, node->op->info.needs_graph
                                            ? "it runs only in a pipeline"
                                            : "it is a step, which pxf_transform_apply runs");
    if (node->args.has_nodes)
        return pxf_fail(PXF_ERROR_TYPE, "an argument can come from a node only in a pipeline");
    if (options->out || options->annotations || options->report)
        return pxf_fail(PXF_ERROR_ARGUMENT, "out, annotations and report are for transforms");
    PXF_TRY(check_inputs(&node->op->info, inputs, count));
    operands own = {.count = 0};
    pxf_status status = gather(node, inputs, count, &own);
    if (status == PXF_OK)
        status = run(node, inputs[0], &own, options, outputs);
    while (own.count)
        pxf_batch_release(own.batches[--own.count]);
    free(own.wanted);
    free(own.numbers);
    return status;
}

pxf_status pxf_op_run(const pxf_step *step, pxf_batch *const *inputs, size_t input_count,
                      const pxf_run_options *options, pxf_batch **outputs) {
    PXF_REQUIRE(step);
    PXF_REQUIRE(outputs);
    static const pxf_run_options defaults;
    options = options ? options : &defaults;
    PXF_CHECK_RESERVED(options, "pxf_run_options");
    pxf_node node = {NULL};
    pxf_tally tally = {.in_graph = true, .random_steps = options->first_random_step};
    pxf_batch *made[PXF_MAX_OUTPUTS] = {NULL};
    pxf_status status = pxf_node_make(step, &tally, &node, &(size_t){0});
    if (status == PXF_OK &&
        (status = run_node(&node, inputs, input_count, options, made)) != PXF_OK)
        pxf_prefix_error("%s", step->op);
    for (size_t i = 0; i < PXF_MAX_OUTPUTS; i++)
        if (status == PXF_OK && i < pxf_named_outputs(&node.op->info))
            outputs[i] = made[i];
        else
            pxf_batch_release(made[i]);
    pxf_node_release(&node);
    return status;
}

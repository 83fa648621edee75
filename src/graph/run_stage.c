/* Running one stage on the samples that it is wanted for. */
#include "graph/apply.h"
#include "graph/execute.h"
#include "graph/flow.h"
#include "ops/batch_call.h"
#include "ops/math/result.h"
#include "ops/source_batch.h"

static bool has_sample(const pxf_batch *batch, size_t place) {
    return batch && batch->samples[place].error.status == PXF_OK;
}

static pxf_status check_conditions(const pxf_flow *flow, const pxf_value *values) {
    for (size_t i = 0; i < flow->count; i++)
        if (flow->wanted[i] && values[i].count != 1)
            return pxf_fail(PXF_ERROR_ARGUMENT,
                            "sample %zu: the condition has %d numbers; it must have one", i,
                            values[i].count);
    return PXF_OK;
}

/* Leaves as wanted the samples that are in the stage's scope, and that it has all its needs for. */
static pxf_status find_wanted(pxf_flow *flow, const pxf_stage *stage) {
    const pxf_schedule *schedule = flow->schedule;
    for (size_t i = 0; i < flow->count; i++)
        flow->wanted[i] = !flow->is_skipped[i];
    for (size_t scope = schedule->edges[stage->head->first].scope; scope;) {
        const pxf_scope *own = &schedule->scopes.items[scope];
        const pxf_value *values = NULL;
        PXF_TRY(pxf_flow_values(flow, own->condition, &values));
        for (size_t i = 0; i < flow->count; i++)
            flow->wanted[i] &= values[i].count == 1 && (values[i].numbers[0] != 0) == own->truth;
        scope = own->parent;
    }
    for (size_t part = 0; part < stage->parts.count; part++) {
        const pxf_vertex *vertex = pxf_schedule_maker(schedule, stage->parts.items[part]);
        const size_t needs = vertex->kind == PXF_VERTEX_WHERE ? 1 : vertex->needs.count;
        for (size_t need = part > 0; need < needs; need++)
            for (size_t i = 0; i < flow->count; i++)
                flow->wanted[i] &= has_sample(flow->cargo[vertex->needs.items[need]].batch, i);
    }
    return PXF_OK;
}

static pxf_status gather_arguments(pxf_flow *flow, const pxf_stage *stage) {
    for (size_t part = 0; part < stage->parts.count; part++) {
        const pxf_vertex *vertex = pxf_schedule_maker(flow->schedule, stage->parts.items[part]);
        if (vertex->samples && pxf_sample_count(vertex->samples) != flow->count)
            return pxf_vertex_blame(vertex,
                                    pxf_fail(PXF_ERROR_ARGUMENT,
                                             "it has values for %zu samples, and the "
                                             "batch has %zu",
                                             pxf_sample_count(vertex->samples), flow->count));
        const pxf_value *values = NULL;
        for (size_t need = vertex->input_count; need < vertex->needs.count; need++)
            PXF_TRY(pxf_vertex_blame(vertex,
                                     pxf_flow_values(flow, vertex->needs.items[need], &values)));
    }
    return PXF_OK;
}

/* The batch's description, with only the wanted samples. */
static pxf_status keep_wanted(const pxf_flow *flow, const pxf_batch *batch, pxf_batch **part) {
    PXF_TRY(pxf_batch_slice(batch, 0, batch->count, part));
    for (size_t i = 0; i < batch->count; i++)
        if (!flow->wanted[i]) {
            pxf_sample_clear(&(*part)->samples[i]);
            (*part)->samples[i].error.status = PXF_ABSENT;
        }
    return PXF_OK;
}

static pxf_status note_bad_file(pxf_flow *flow, const pxf_vertex *decode, size_t index,
                                const pxf_error *error) {
    const pxf_status status = pxf_error_raise(error);
    if (decode->decode.on_error == PXF_ON_ERROR_RAISE) {
        pxf_prefix_error("sample %zu", index);
        return pxf_vertex_blame(decode, status);
    }
    if (flow->failures[index].status == PXF_OK)
        pxf_error_capture(&flow->failures[index], status);
    flow->is_skipped[index] = decode->decode.on_error == PXF_ON_ERROR_SKIP;
    return PXF_OK;
}

static pxf_status note_bad_files(pxf_flow *flow, const pxf_vertex *decode,
                                 const pxf_batch *images) {
    for (size_t i = 0; i < flow->count; i++)
        if (flow->wanted[i] && !has_sample(images, i))
            PXF_TRY(note_bad_file(flow, decode, i, &images->samples[i].error));
    return PXF_OK;
}

/* What a dataset could not give is a bad file to the node that decodes it. */
static pxf_status note_unread_files(pxf_flow *flow, const pxf_vertex *decode) {
    const pxf_batch *files = flow->cargo[decode->needs.items[0]].batch;
    for (size_t i = 0; files && i < flow->count; i++)
        if (files->samples[i].error.status >= PXF_ERROR_EMPTY && !flow->is_skipped[i])
            PXF_TRY(note_bad_file(flow, decode, i, &files->samples[i].error));
    return PXF_OK;
}

/* The labels that are to go to the GPU with this stage's files, or NULL. */
static pxf_cargo *waiting_labels(const pxf_flow *flow, const pxf_stage *stage) {
    const pxf_vertex *maker = pxf_schedule_maker(flow->schedule, stage->head->needs.items[0]);
    const pxf_node_id id = maker->first + 1;
    const bool is_waiting = stage->context->gpu && maker->kind == PXF_VERTEX_READER &&
                            pxf_flow_defers_labels(flow, id) &&
                            flow->schedule->edges[id].context == stage->context &&
                            flow->cargo[id].batch->context != stage->context;
    return is_waiting ? &flow->cargo[id] : NULL;
}

static pxf_status decode_sources(pxf_flow *flow, const pxf_stage *stage, pxf_source *sources) {
    pxf_batch *files = NULL;
    pxf_status status =
        pxf_flow_get(flow, stage->head->needs.items[0], flow->schedule->cpu, true, &files);
    for (size_t i = 0; i < flow->count && status == PXF_OK; i++)
        if (flow->wanted[i])
            status = pxf_batch_source(files, i, &sources[i]);
    PXF_TRY(pxf_vertex_blame(stage->head, status));

    pxf_plan plan;
    PXF_TRY(pxf_plan_init(&plan, stage->transform,
                          (pxf_format){stage->decode.dtype, PXF_LAYOUT_HWC}, true));
    plan.values = flow->values;
    pxf_cargo *labels = waiting_labels(flow, stage);
    const pxf_request request = {
        .plan = &plan,
        .context = stage->context,
        .decode = &stage->decode,
        .options = &(pxf_run_options){.seed = flow->seed, .epoch = flow->epoch},
        .sources = sources,
        .count = flow->count,
        .capacity = flow->capacity,
        .numbers = flow->numbers,
        .wanted = flow->wanted,
        .labels = labels ? (const int64_t *)labels->batch->samples->image.data : NULL,
        .threads = flow->threads,
        .cancelled = flow->cancelled};
    pxf_response response;
    PXF_TRY(pxf_execute(&request, &response));
    for (size_t view = 0; view < plan.views; view++)
        flow->cargo[stage->views[view]].batch = response.images[view];
    if (labels) {
        pxf_batch_release(labels->batch);
        labels->batch = response.labels;
    }
    return note_bad_files(flow, stage->head, response.images[0]);
}

static pxf_status run_decode(pxf_flow *flow, const pxf_stage *stage) {
    pxf_source *sources = calloc(flow->count, sizeof *sources);
    const pxf_status status =
        sources ? decode_sources(flow, stage, sources) : pxf_fail_memory("a batch");
    free(sources);
    return status;
}

static pxf_status get_images(pxf_flow *flow, const pxf_stage *stage, pxf_batch **images) {
    const pxf_node_id id = stage->head->needs.items[0];
    pxf_batch *all = NULL, *frames = NULL;
    if (pxf_format_ndim(&flow->cargo[id].batch->format) == 1)
        return pxf_fail(PXF_ERROR_TYPE, "it takes images, and its input has one dimension; if "
                                        "those are encoded images, decode them first");
    PXF_TRY(pxf_flow_get(flow, id, stage->context, false, &all));
    PXF_TRY(keep_wanted(flow, all, images));
    PXF_TRY(pxf_batch_frames(*images, &frames));
    const pxf_status status = pxf_batch_check_images(frames);
    pxf_batch_release(frames);
    return status;
}

static pxf_status run_image_ops(pxf_flow *flow, const pxf_stage *stage) {
    const pxf_run_options options = {
        .seed = flow->seed, .epoch = flow->epoch, .stream = pxf_flow_stream(flow, stage->context)};
    pxf_batch *images = NULL, *views[PXF_MAX_VIEWS];
    pxf_status status = pxf_vertex_blame(stage->head, get_images(flow, stage, &images));
    if (status == PXF_OK)
        status = pxf_apply(stage->transform, images, &options,
                           &(pxf_apply_setting){flow->numbers, flow->values, flow->threads}, views);
    for (size_t view = 0; view < stage->transform->views && status == PXF_OK; view++)
        flow->cargo[stage->views[view]].batch = views[view];
    pxf_batch_release(images);
    return status;
}

/* Where a vertex that nothing has placed runs: on a GPU if an input turns out to be on one. */
static pxf_context *context_for(const pxf_flow *flow, const pxf_stage *stage, size_t first_input) {
    const pxf_vertex *vertex = stage->head;
    for (size_t i = first_input; !stage->context && i < vertex->input_count; i++) {
        const pxf_batch *input = flow->cargo[vertex->needs.items[i]].batch;
        if (input && input->context->gpu)
            return input->context;
    }
    return stage->context ? stage->context : flow->schedule->cpu;
}

static bool takes_images(const pxf_op_info *info, size_t input) {
    return info->inputs && !info->inputs[info->inputs->name[0] == '*' ? 0 : input].array_ndim;
}

/* Gives a reference. Where images are wanted, arrays with no layout, such as constants, are taken
 * as HW or HWC. */
static pxf_status get_input(pxf_flow *flow, const pxf_vertex *vertex, size_t index,
                            pxf_context *context, pxf_batch **input) {
    const pxf_op *op = vertex->step.op;
    pxf_batch *given = NULL;
    PXF_TRY(pxf_flow_get(flow, vertex->needs.items[index], op->reads_shapes ? NULL : context,
                         op->reads_shapes, &given));
    const pxf_format format = given->format;
    if (!takes_images(&op->info, index) || format.layout != PXF_LAYOUT_TENSOR ||
        format.letters[0] || (format.ndim != 2 && format.ndim != 3)) {
        *input = pxf_batch_retain(given);
        return PXF_OK;
    }
    PXF_TRY(pxf_batch_slice(given, 0, given->count, input));
    (*input)->format =
        pxf_tensor_format(format.dtype, format.ndim == 2 ? "HW" : "HWC", format.ndim);
    pxf_result_settle(*input, false);
    return PXF_OK;
}

static pxf_status call_batch_op(pxf_flow *flow, const pxf_vertex *vertex, pxf_context *context,
                                pxf_batch **inputs) {
    const pxf_op *op = vertex->step.op;
    const pxf_batch_call call = {
        .node = &vertex->step,
        .inputs = inputs,
        .input_count = vertex->input_count,
        .count = flow->count,
        .wanted = flow->wanted,
        .context = context,
        .stream = pxf_flow_stream(flow, context),
        .threads = flow->threads,
        .random_key = pxf_random_key(flow->seed, flow->epoch, PXF_RANDOM_AUGMENTATION),
        .numbers = flow->numbers,
        .values = flow->values};
    pxf_context_age(context, 0);
    pxf_batch *outputs[PXF_MAX_OUTPUTS] = {NULL};
    const pxf_status status = op->run(&call, outputs);
    size_t made = 0;
    for (; made < PXF_MAX_OUTPUTS && outputs[made]; made++)
        if (made < vertex->outputs)
            flow->cargo[vertex->first + made].batch = outputs[made];
        else
            pxf_batch_release(outputs[made]);
    PXF_TRY(status);
    if (made != vertex->outputs)
        return pxf_fail(PXF_ERROR_ARGUMENT, "its input gives %zu outputs, and the node has %zu",
                        made, vertex->outputs);
    return pxf_flow_place_outputs(flow, vertex);
}

static pxf_status run_batch_op(pxf_flow *flow, const pxf_stage *stage) {
    const pxf_vertex *vertex = stage->head;
    pxf_context *context =
        vertex->step.op->on_host ? flow->schedule->cpu : context_for(flow, stage, 0);
    pxf_batch *inputs[PXF_MAX_INPUTS] = {NULL};
    pxf_status status = PXF_OK;
    for (size_t i = 0; i < vertex->input_count && status == PXF_OK; i++)
        status = get_input(flow, vertex, i, context, &inputs[i]);
    if (status == PXF_OK)
        status = call_batch_op(flow, vertex, context, inputs);
    for (size_t i = 0; i < vertex->input_count; i++)
        pxf_batch_release(inputs[i]);
    return status;
}

static pxf_status run_where(pxf_flow *flow, const pxf_stage *stage) {
    const pxf_node_id *needs = stage->head->needs.items;
    pxf_context *context = context_for(flow, stage, 1);
    const pxf_value *conditions = NULL;
    pxf_batch *branches[2];
    PXF_TRY(pxf_flow_values(flow, needs[0], &conditions));
    PXF_TRY(check_conditions(flow, conditions));
    for (size_t i = 0; i < 2; i++)
        PXF_TRY(pxf_flow_get(flow, needs[1 + i], context, !context->gpu, &branches[i]));
    if (branches[0] && branches[1])
        PXF_TRY(pxf_check_same_format(&branches[0]->format, "the first branch",
                                      &branches[1]->format, "the second"));
    /* A layout with `dims` can describe images too. */
    const pxf_batch *model =
        !branches[0] || (branches[1] && branches[1]->dims) ? branches[1] : branches[0];
    if (!model)
        return PXF_OK;
    pxf_cargo *cargo = &flow->cargo[stage->head->first];
    PXF_TRY(pxf_batch_create(context, model->format, flow->count, &cargo->batch));
    cargo->is_scattered = true;
    for (size_t i = 0; i < flow->count; i++) {
        const pxf_batch *from = branches[conditions[i].numbers[0] == 0];
        if (flow->wanted[i] && has_sample(from, i))
            pxf_batch_share_sample(cargo->batch, i, from, i);
        else
            cargo->batch->samples[i].error.status = PXF_ABSENT;
    }
    return PXF_OK;
}

static pxf_status run_transfer(pxf_flow *flow, const pxf_stage *stage) {
    const pxf_node_id input = stage->head->needs.items[0];
    pxf_batch *moved = NULL;
    PXF_TRY(pxf_flow_get(flow, input, stage->context, !stage->context->gpu, &moved));
    flow->cargo[stage->head->first].batch = pxf_batch_retain(moved);
    flow->cargo[stage->head->first].is_scattered = flow->cargo[input].is_scattered;
    return PXF_OK;
}

pxf_status pxf_flow_run_stage(pxf_flow *flow, const pxf_stage *stage) {
    const pxf_vertex *head = stage->head;
    if (head->kind == PXF_VERTEX_DECODE)
        PXF_TRY(note_unread_files(flow, head));
    PXF_TRY(pxf_vertex_blame(head, find_wanted(flow, stage)));
    if (!memchr(flow->wanted, true, flow->count))
        return PXF_OK;
    PXF_TRY(gather_arguments(flow, stage));
    switch (head->kind) {
    case PXF_VERTEX_DECODE:
        return run_decode(flow, stage);
    case PXF_VERTEX_IMAGE_OP:
        return run_image_ops(flow, stage);
    case PXF_VERTEX_BATCH_OP:
        return pxf_vertex_blame(head, run_batch_op(flow, stage));
    case PXF_VERTEX_WHERE:
        return pxf_vertex_blame(head, run_where(flow, stage));
    case PXF_VERTEX_TRANSFER:
        return pxf_vertex_blame(head, run_transfer(flow, stage));
    default:
        return pxf_vertex_blame(head, pxf_flow_call_function(flow, head));
    }
}

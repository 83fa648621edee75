#include "graph/flow.h"

#include "ops/source_batch.h"

#include <inttypes.h>

enum {
    MOST_NUMBERS = 1 << 26, /* of one sample, as an argument */
    SIZE_NUMBERS = 2,       /* a height and a width */
};

/* Arguments whose numbers start with their size. A node with these dimensions gives it by its
 * shape. */
static const struct {
    const char *name;
    int32_t ndim;
} sized_args[] = {{"kernel", 2}, {"displacement", 3}};

pxf_status pxf_flow_init(pxf_flow *flow) {
    flow->cargo = calloc(flow->schedule->ids, sizeof *flow->cargo);
    flow->values = calloc(flow->schedule->ids, sizeof(pxf_value *));
    flow->numbers = calloc(flow->capacity, sizeof *flow->numbers);
    flow->wanted = calloc(flow->capacity, sizeof *flow->wanted);
    flow->failures = calloc(flow->capacity, sizeof *flow->failures);
    flow->is_skipped = calloc(flow->capacity, sizeof *flow->is_skipped);
    return flow->cargo && flow->values && flow->numbers && flow->wanted && flow->failures &&
                   flow->is_skipped
               ? PXF_OK
               : pxf_fail_memory("a batch");
}

static void drop_batches(pxf_cargo *cargo) {
    for (size_t i = 0; i < cargo->copies.count; i++)
        pxf_batch_release(cargo->copies.items[i]);
    cargo->copies.count = 0;
    pxf_batch_release(cargo->batch);
    cargo->batch = NULL;
}

void pxf_flow_release(pxf_flow *flow) {
    for (pxf_node_id id = 0; flow->cargo && id < flow->schedule->ids; id++) {
        drop_batches(&flow->cargo[id]);
        free((void *)flow->cargo[id].copies.items);
        free(flow->cargo[id].values);
    }
    for (size_t i = 0; flow->failures && i < flow->capacity; i++)
        pxf_error_clear(&flow->failures[i]);
    free(flow->cargo);
    free((void *)flow->values);
    free(flow->numbers);
    free(flow->wanted);
    free(flow->failures);
    free(flow->is_skipped);
}

void pxf_flow_tidy(pxf_flow *flow, size_t stage) {
    for (pxf_node_id id = 1; id < flow->schedule->ids; id++)
        if (flow->schedule->edges[id].last_stage == stage)
            drop_batches(&flow->cargo[id]);
}

/* The first lanes are busy with decoding. */
pxf_stream pxf_flow_stream(const pxf_flow *flow, const pxf_context *context) {
    return context->lanes[PXF_BACKGROUND_LANES + flow->lane % (PXF_LANES - PXF_BACKGROUND_LANES)];
}

static pxf_status move(const pxf_flow *flow, const pxf_batch *batch, pxf_context *context,
                       pxf_batch **moved) {
    return pxf_batch_copy_on(batch, context, 0,
                             pxf_flow_stream(flow, context->gpu ? context : batch->context), moved);
}

bool pxf_flow_defers_labels(const pxf_flow *flow, pxf_node_id id) {
    const pxf_vertex *maker = pxf_schedule_maker(flow->schedule, id);
    const pxf_edge *edge = &flow->schedule->edges[id];
    return maker->kind == PXF_VERTEX_READER && id == maker->first + 1 && edge->uses == 1 &&
           edge->last_stage == SIZE_MAX;
}

pxf_status pxf_flow_place_outputs(pxf_flow *flow, const pxf_vertex *vertex) {
    for (pxf_node_id id = vertex->first; id < vertex->first + vertex->outputs; id++) {
        pxf_context *context = flow->schedule->edges[id].context;
        pxf_batch *given = flow->cargo[id].batch;
        if (!context || context == given->context || pxf_batch_has_paths(given) ||
            pxf_flow_defers_labels(flow, id))
            continue;
        PXF_TRY(move(flow, given, context, &flow->cargo[id].batch));
        pxf_batch_release(given);
    }
    return PXF_OK;
}

static pxf_status keep_copy(pxf_cargo *cargo, pxf_status status, pxf_batch **copy) {
    if (status == PXF_OK)
        cargo->copies.items[cargo->copies.count++] = *copy;
    return status;
}

pxf_status pxf_flow_get(pxf_flow *flow, pxf_node_id id, pxf_context *context, bool as_files,
                        pxf_batch **batch) {
    pxf_cargo *cargo = &flow->cargo[id];
    *batch = cargo->batch;
    if (!*batch)
        return PXF_OK;
    PXF_TRY(pxf_vector_reserve(&cargo->copies, 2));
    if (!as_files && pxf_batch_has_paths(*batch)) {
        /* The files' bytes are then the first copy. */
        if (!cargo->copies.count)
            PXF_TRY(
                keep_copy(cargo, pxf_batch_read_files(cargo->batch, flow->threads, batch), batch));
        *batch = cargo->copies.items[0];
    }
    if (!context || (*batch)->context == context)
        return PXF_OK;
    for (size_t i = 0; i < cargo->copies.count; i++)
        if (cargo->copies.items[i]->context == context) {
            *batch = cargo->copies.items[i];
            return PXF_OK;
        }
    return keep_copy(cargo, move(flow, *batch, context, batch), batch);
}

static size_t count_numbers(const pxf_batch *batch, size_t index) {
    pxf_dims dims = pxf_batch_dims(batch, index);
    return batch->samples[index].error.status == PXF_OK
               ? pxf_dims_pack(&dims, pxf_format_ndim(&batch->format), PXF_UINT8)
               : 0;
}

static void read_numbers(const pxf_batch *batch, size_t index, size_t count, double *numbers) {
    const pxf_dims dims = pxf_batch_dims(batch, index);
    for (size_t i = 0; i < count; i++) {
        int64_t offset = 0, rest = (int64_t)i;
        for (int32_t axis = pxf_format_ndim(&batch->format) - 1; axis >= 0; axis--) {
            offset += rest % dims.shape[axis] * dims.strides[axis];
            rest /= dims.shape[axis];
        }
        numbers[i] =
            pxf_load_number(batch->samples[index].image.data + offset, batch->format.dtype);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): making the node has bounded its depth */
static bool takes_as(const pxf_node *node, pxf_node_id id, const char *name) {
    bool takes = false;
    for (size_t i = 0; node->op && !node->op->info.is_custom && i < node->op->info.arg_count; i++)
        takes |= node->args.nodes[i] == id && strcmp(node->op->args[i].name, name) == 0;
    for (size_t i = 0; i < node->step_count; i++)
        takes |= takes_as(&node->steps[i], id, name);
    return takes;
}

static bool starts_with_size(const pxf_schedule *schedule, pxf_node_id id, int32_t ndim) {
    for (size_t i = 0; i < PXF_COUNT_OF(sized_args); i++)
        for (pxf_node_id user = id + 1; sized_args[i].ndim == ndim && user < schedule->ids; user++)
            if (takes_as(&pxf_schedule_maker(schedule, user)->step, id, sized_args[i].name))
                return true;
    return false;
}

static pxf_status make_values(pxf_flow *flow, pxf_node_id id) {
    pxf_batch *batch = NULL;
    PXF_TRY(pxf_flow_get(flow, id, flow->schedule->cpu, false, &batch));
    size_t total = 1; /* a value with no numbers has one to point to */
    for (size_t i = 0; batch && i < flow->count; i++) {
        if (count_numbers(batch, i) > MOST_NUMBERS)
            return pxf_fail(PXF_ERROR_ARGUMENT, "sample %zu of n%" PRIu64 " has over %d numbers", i,
                            id, MOST_NUMBERS);
        total += SIZE_NUMBERS + count_numbers(batch, i);
    }
    pxf_value *values = calloc(1, flow->count * sizeof *values + total * sizeof(double));
    if (!values)
        return pxf_fail_memory("an argument");
    double *next = (double *)(values + flow->count);
    const bool is_sized =
        batch && starts_with_size(flow->schedule, id, pxf_format_ndim(&batch->format));
    for (size_t i = 0; i < flow->count; next += values[i++].count) {
        const size_t count = batch ? count_numbers(batch, i) : 0;
        const size_t ahead = is_sized && count ? SIZE_NUMBERS : 0;
        values[i] = (pxf_value){(int32_t)(ahead + count), next};
        for (size_t axis = 0; axis < ahead; axis++)
            next[axis] = (double)pxf_batch_dims(batch, i).shape[axis];
        if (count)
            read_numbers(batch, i, count, next + ahead);
    }
    flow->values[id] = flow->cargo[id].values = values;
    return PXF_OK;
}

pxf_status pxf_flow_values(pxf_flow *flow, pxf_node_id id, const pxf_value **values) {
    if (!flow->values[id])
        PXF_TRY(make_values(flow, id));
    *values = flow->values[id];
    return PXF_OK;
}

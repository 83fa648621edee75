#include "graph/graph.h"

#include "codec/codec.h"
#include "dataset/dataset.h"

#include <inttypes.h>

pxf_status pxf_graph_create(pxf_graph **graph) {
    PXF_REQUIRE(graph);
    *graph = calloc(1, sizeof **graph);
    if (!*graph)
        return pxf_fail_memory("a graph");
    (*graph)->references = 1;
    (*graph)->ids = 1;
    return PXF_OK;
}

pxf_graph *pxf_graph_retain(pxf_graph *graph) {
    graph->references++;
    return graph;
}

static void release_vertex(pxf_vertex *vertex) {
    if (vertex->function.release)
        vertex->function.release(vertex->function.context);
    pxf_dataset_release(vertex->dataset);
    pxf_node_release(&vertex->step);
    free(vertex->needs.items);
    free(vertex->name);
    free(vertex->origin);
}

void pxf_graph_release(pxf_graph *graph) {
    if (!graph || atomic_fetch_sub(&graph->references, 1) != 1)
        return;
    for (size_t id = 1; id < graph->ids;) {
        pxf_vertex *vertex = graph->makers[id];
        id += PXF_MAX(vertex->outputs, (size_t)1);
        release_vertex(vertex);
        free(vertex);
    }
    free(graph);
}

pxf_status pxf_graph_check_id(const pxf_graph *graph, pxf_node_id id, const char *what) {
    if (id == 0 || id >= graph->ids || graph->makers[id]->outputs == 0)
        return pxf_fail(PXF_ERROR_ARGUMENT, "%s is node %" PRIu64 ", which the graph does not have",
                        what, id);
    return PXF_OK;
}

pxf_status pxf_vertex_blame(const pxf_vertex *vertex, pxf_status status) {
    if (status != PXF_OK)
        pxf_prefix_error("%s%s%s", vertex->name, vertex->origin ? " at " : "",
                         vertex->origin ? vertex->origin : "");
    return status;
}

static pxf_status add_need(const pxf_graph *graph, pxf_vertex *vertex, pxf_node_id id,
                           const char *what) {
    PXF_TRY(pxf_graph_check_id(graph, id, what));
    PXF_TRY(pxf_vector_reserve(&vertex->needs, 1));
    vertex->needs.items[vertex->needs.count++] = id;
    return PXF_OK;
}

/* NOLINTNEXTLINE(misc-no-recursion): making the node has bounded its depth */
static pxf_status add_arguments(const pxf_graph *graph, pxf_vertex *vertex, const pxf_node *node) {
    for (size_t i = 0; node->op && i < node->op->info.arg_count; i++)
        if (node->args.nodes[i])
            PXF_TRY(add_need(graph, vertex, node->args.nodes[i], node->op->args[i].name));
    for (size_t i = 0; i < node->step_count; i++)
        PXF_TRY(add_arguments(graph, vertex, &node->steps[i]));
    return PXF_OK;
}

/* How many inputs a vertex takes. */
typedef struct arity {
    size_t least, most;
} arity;

static pxf_status connect(const pxf_graph *graph, pxf_vertex *vertex, arity takes,
                          const pxf_node_options *options) {
    PXF_CHECK_RESERVED(options, "pxf_node_options");
    PXF_TRY(pxf_check_input_count(options->input_count, takes.least, takes.most));
    if (options->input_count)
        PXF_REQUIRE(options->inputs);
    for (; vertex->input_count < options->input_count; vertex->input_count++)
        PXF_TRY(add_need(graph, vertex, options->inputs[vertex->input_count], "an input"));
    PXF_TRY(add_arguments(graph, vertex, &vertex->step));
    if (options->is_placed && options->device < PXF_AUTO)
        return pxf_fail(PXF_ERROR_ARGUMENT, "device is %d, which is no device", options->device);
    vertex->device = options->device;
    vertex->is_placed = options->is_placed;
    vertex->preserve = options->preserve;
    if (graph->ids + PXF_MAX(vertex->outputs, (size_t)1) > PXF_MAX_NODES + 1)
        return pxf_fail(PXF_ERROR_ARGUMENT, "a graph has up to %d nodes", PXF_MAX_NODES);
    return PXF_OK;
}

/* Takes over what `draft` holds, whether it succeeds or not. */
static pxf_status add(pxf_graph *graph, pxf_vertex draft, const char *name, arity takes,
                      const pxf_node_options *options, pxf_node_id *ids) {
    static const pxf_node_options defaults;
    options = options ? options : &defaults;
    pxf_vertex *vertex = malloc(sizeof *vertex);
    draft.name = strdup(name);
    draft.step.origin = draft.origin = options->origin ? strdup(options->origin) : NULL;
    const pxf_status status = vertex && draft.name && (draft.origin || !options->origin)
                                  ? pxf_vertex_blame(&draft, connect(graph, &draft, takes, options))
                                  : pxf_fail_memory("a node");
    if (status != PXF_OK) {
        draft.function.release = NULL;
        release_vertex(&draft);
        free(vertex);
        return status;
    }
    *vertex = draft;
    vertex->first = graph->ids;
    for (size_t i = 0; i < vertex->outputs; i++)
        ids[i] = vertex->first + i;
    /* A function with no outputs takes an id too. */
    for (size_t i = 0; i < PXF_MAX(vertex->outputs, (size_t)1); i++)
        graph->makers[graph->ids++] = vertex;
    return PXF_OK;
}

pxf_status pxf_graph_add(pxf_graph *graph, const pxf_step *step, const pxf_node_options *options,
                         pxf_node_id *node) {
    PXF_REQUIRE(graph);
    PXF_REQUIRE(step);
    PXF_REQUIRE(node);
    pxf_vertex draft = {PXF_VERTEX_IMAGE_OP, .outputs = 1};
    pxf_tally tally = {.in_graph = true, .random_steps = graph->random_steps};
    size_t views = 0;
    pxf_status status = pxf_node_make(step, &tally, &draft.step, &views);
    if (status == PXF_OK && draft.step.makes_views)
        status = pxf_fail(PXF_ERROR_TYPE, "views: in a graph, give one node to several others");
    if (status != PXF_OK) {
        release_vertex(&draft);
        return status;
    }
    const pxf_op_info *info = &draft.step.op->info;
    arity takes = {1, 1};
    if (info->needs_graph) {
        draft.kind = PXF_VERTEX_BATCH_OP;
        takes = (arity){(size_t)info->min_inputs, (size_t)info->max_inputs};
        draft.outputs = pxf_op_outputs(draft.step.op, draft.step.args.shared);
    }
    draft.samples = tally.samples;
    pxf_node_id ids[PXF_MAX_OUTPUTS] = {0};
    PXF_TRY(add(graph, draft, info->name, takes, options, ids));
    *node = ids[0];
    graph->random_steps = tally.random_steps;
    return PXF_OK;
}

size_t pxf_graph_node_outputs(const pxf_graph *graph, pxf_node_id node) {
    return graph && node && node < graph->ids ? graph->makers[node]->outputs : 0;
}

pxf_status pxf_graph_add_decode(pxf_graph *graph, const pxf_decode_options *decode,
                                const pxf_node_options *options, pxf_node_id *node) {
    PXF_REQUIRE(graph);
    PXF_REQUIRE(node);
    pxf_vertex draft = {PXF_VERTEX_DECODE, .outputs = 1};
    if (decode)
        draft.decode = *decode;
    if (draft.decode.on_error == PXF_ON_ERROR_REPLACE)
        return pxf_fail(PXF_ERROR_ARGUMENT,
                        "decode: on_error is replace, which only a loader does");
    return add(graph, draft, "decode", (arity){1, 1}, options, node);
}

pxf_status pxf_graph_add_transfer(pxf_graph *graph, const pxf_node_options *options,
                                  pxf_node_id *node) {
    PXF_REQUIRE(graph);
    PXF_REQUIRE(node);
    if (!options || !options->is_placed)
        return pxf_fail(PXF_ERROR_ARGUMENT, "a transfer must be placed on a device");
    return add(graph, (pxf_vertex){PXF_VERTEX_TRANSFER, .outputs = 1}, "to", (arity){1, 1}, options,
               node);
}

pxf_status pxf_graph_add_where(pxf_graph *graph, const pxf_node_options *options,
                               pxf_node_id *node) {
    PXF_REQUIRE(graph);
    PXF_REQUIRE(node);
    return add(graph, (pxf_vertex){PXF_VERTEX_WHERE, .outputs = 1}, "where", (arity){3, 3}, options,
               node);
}

pxf_status pxf_graph_add_reader(pxf_graph *graph, pxf_dataset *dataset,
                                const pxf_reader_options *reader, const pxf_node_options *options,
                                pxf_node_id *files, pxf_node_id *labels) {
    PXF_REQUIRE(graph);
    PXF_REQUIRE(dataset);
    PXF_REQUIRE(files);
    pxf_vertex draft = {PXF_VERTEX_READER, .outputs = 2};
    if (reader)
        draft.reader = *reader;
    PXF_CHECK_RESERVED(&draft.reader, "pxf_reader_options");
    draft.dataset = pxf_dataset_retain(dataset);
    pxf_node_id ids[2] = {0, 0};
    PXF_TRY(add(graph, draft, "read", (arity){0, 0}, options, ids));
    *files = ids[0];
    if (labels)
        *labels = ids[1];
    return PXF_OK;
}

static pxf_status add_callback(pxf_graph *graph, pxf_vertex_kind kind, const pxf_function *function,
                               const pxf_node_options *options, pxf_node_id *nodes) {
    PXF_CHECK_RESERVED(function, "pxf_function");
    const bool is_source = kind == PXF_VERTEX_SOURCE;
    const char *name = function->name ? function->name : is_source ? "source" : "function";
    if (function->output_count > PXF_MAX_INPUTS || (is_source && function->output_count == 0))
        return pxf_fail(PXF_ERROR_ARGUMENT, "%s: it has %zu outputs; it may have %d to %d", name,
                        function->output_count, is_source, PXF_MAX_INPUTS);
    if (function->output_count)
        PXF_REQUIRE(nodes);
    pxf_vertex draft = {kind, .outputs = function->output_count, .function = *function};
    draft.function.name = NULL; /* the vertex has its own copy */
    return add(graph, draft, name, (arity){0, is_source ? 0 : PXF_MAX_INPUTS}, options, nodes);
}

static pxf_status check_fed(const pxf_graph *graph, const pxf_function *source) {
    if (!source->name || source->output_count != 1)
        return pxf_fail(PXF_ERROR_ARGUMENT,
                        "a source that is fed needs a name, and has one output");
    for (size_t id = 1; id < graph->ids; id++)
        if (pxf_vertex_is_fed(graph->makers[id]) &&
            strcmp(graph->makers[id]->name, source->name) == 0)
            return pxf_fail(PXF_ERROR_ARGUMENT, "two sources are named \"%s\"", source->name);
    return PXF_OK;
}

pxf_status pxf_graph_add_source(pxf_graph *graph, const pxf_function *source,
                                const pxf_node_options *options, pxf_node_id *nodes) {
    PXF_REQUIRE(graph);
    PXF_REQUIRE(source);
    if (!source->run)
        PXF_TRY(check_fed(graph, source));
    return add_callback(graph, PXF_VERTEX_SOURCE, source, options, nodes);
}

pxf_status pxf_graph_add_function(pxf_graph *graph, const pxf_function *function,
                                  const pxf_node_options *options, pxf_node_id *nodes) {
    PXF_REQUIRE(graph);
    PXF_REQUIRE(function);
    PXF_REQUIRE(function->run);
    return add_callback(graph, PXF_VERTEX_FUNCTION, function, options, nodes);
}

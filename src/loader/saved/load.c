/* Building a saved pipeline again through the public functions, which check each node. */
#include "device/context.h"
#include "loader/saved/steps.h"

#include <pixfeed/folders.h>

#include <inttypes.h>
#include <string.h>

typedef struct loading {
    pxf_graph *graph;
    pxf_device device;   /* the pipeline's */
    bool is_moved;       /* its device is overridden */
    pxf_node_id next_id; /* that the graph will give */
    json_t *node;        /* that is being added, with these: */
    pxf_node_options options;
} loading;

static pxf_device device_at(const loading *own, pxf_saved_place place) {
    if (place == PXF_SAVED_CPU || place == PXF_SAVED_UNPLACED)
        return PXF_CPU;
    return own->is_moved ? own->device : place == PXF_SAVED_GPU ? PXF_GPU(0) : PXF_AUTO;
}

static pxf_status read_ids(const json_t *array, const char *key, pxf_node_id *ids, size_t room) {
    PXF_TRY(pxf_json_expect(array, key, JSON_ARRAY));
    if (json_array_size(array) > room)
        return pxf_fail(PXF_ERROR_CORRUPT, "there are %zu %s; there may be %zu",
                        json_array_size(array), key, room);
    for (size_t i = 0; i < json_array_size(array); i++)
        PXF_TRY(pxf_saved_id_read(json_array_get(array, i), key, &ids[i]));
    return PXF_OK;
}

/* The keys that a node may have beside `fields` and those of every node. */
#define CHECK_KEYS(own, fields, ...)                                                               \
    PXF_TRY(pxf_json_check_keys((own)->node,                                                       \
                                (const char *const[]){"id", "inputs", __VA_ARGS__, NULL},          \
                                pxf_node_fields, fields))

static pxf_status add_operator(const loading *own, pxf_node_id *id) {
    CHECK_KEYS(own, NULL, "op", "args", "steps");
    pxf_step step = {NULL};
    pxf_status status = pxf_saved_step_read(own->node, &step);
    if (status == PXF_OK)
        status = pxf_graph_add(own->graph, &step, &own->options, id);
    pxf_saved_step_release(&step);
    return status;
}

static pxf_status add_source(const loading *own, pxf_node_id *id) {
    CHECK_KEYS(own, NULL, "kind", "name");
    const json_t *name = json_object_get(own->node, "name");
    PXF_TRY(pxf_json_expect(name, "name", JSON_STRING));
    const pxf_function fed = {.name = json_string_value(name), .output_count = 1};
    return pxf_graph_add_source(own->graph, &fed, &own->options, id);
}

static pxf_status add_reader(const loading *own, pxf_node_id *last_id) {
    CHECK_KEYS(own, pxf_reader_fields, "kind", "folder");
    const json_t *folder = json_object_get(own->node, "folder");
    pxf_reader_options reader = {.rank = 0};
    pxf_dataset *dataset = NULL;
    pxf_node_id files = 0;
    PXF_TRY(pxf_json_expect(folder, "folder", JSON_STRING));
    PXF_TRY(pxf_json_fields(own->node, pxf_reader_fields, &reader));
    PXF_TRY(pxf_dataset_open_image_folder(json_string_value(folder), &dataset));
    const pxf_status status =
        pxf_graph_add_reader(own->graph, dataset, &reader, &own->options, &files, last_id);
    pxf_dataset_release(dataset);
    return status;
}

static pxf_status add_decode(const loading *own, pxf_node_id *id) {
    CHECK_KEYS(own, pxf_decode_fields, "kind");
    pxf_decode_options decode = {.device = PXF_CPU};
    PXF_TRY(pxf_json_fields(own->node, pxf_decode_fields, &decode));
    if (own->is_moved && own->device == PXF_CPU) /* which has no hardware engines */
        decode.hw_decoder_load = 0;
    return pxf_graph_add_decode(own->graph, &decode, &own->options, id);
}

static pxf_status add_transfer(const loading *own, pxf_node_id *id) {
    CHECK_KEYS(own, NULL, "kind");
    return pxf_graph_add_transfer(own->graph, &own->options, id);
}

static pxf_status add_where(const loading *own, pxf_node_id *id) {
    CHECK_KEYS(own, NULL, "kind");
    return pxf_graph_add_where(own->graph, &own->options, id);
}

static pxf_status add_by_kind(const loading *own, pxf_node_id *last_id) {
    static const char *const kinds[] = {"source", "read", "decode", "transfer", "where", NULL};
    static pxf_status (*const adders[])(const loading *, pxf_node_id *) = {
        add_source, add_reader, add_decode, add_transfer, add_where};
    const json_t *kind = json_object_get(own->node, "kind");
    int32_t index = 0;
    if (!kind) {
        PXF_TRY(add_operator(own, last_id));
        *last_id += pxf_graph_node_outputs(own->graph, *last_id) - 1;
        return PXF_OK;
    }
    PXF_TRY(pxf_json_choice(kind, "kind", kinds, &index));
    return adders[index](own, last_id);
}

static pxf_status add_node(loading own, pxf_node_id *last_id) {
    pxf_node_id id = 0, inputs[PXF_MAX_INPUTS];
    pxf_saved_node saved = {PXF_SAVED_UNPLACED, false};
    PXF_TRY(pxf_json_expect(own.node, "it", JSON_OBJECT));
    PXF_TRY(pxf_saved_id_read(json_object_get(own.node, "id"), "id", &id));
    if (id != own.next_id)
        return pxf_fail(PXF_ERROR_CORRUPT, "its id is %" PRIu64 ", and ids must count up from 1",
                        id);
    const json_t *given = json_object_get(own.node, "inputs");
    if (given)
        PXF_TRY(read_ids(given, "inputs", inputs, PXF_MAX_INPUTS));
    PXF_TRY(pxf_json_fields(own.node, pxf_node_fields, &saved));
    char origin[sizeof "saved node 18446744073709551615"];
    snprintf(origin, sizeof origin, "saved node %" PRIu64, id);
    own.options = (pxf_node_options){inputs,
                                     json_array_size(given),
                                     origin,
                                     device_at(&own, saved.place),
                                     saved.place != PXF_SAVED_UNPLACED,
                                     saved.preserve};
    return add_by_kind(&own, last_id);
}

static pxf_status add_nodes(loading *own, const json_t *nodes) {
    PXF_TRY(pxf_json_expect(nodes, "nodes", JSON_ARRAY));
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        pxf_node_id last_id = 0;
        own->node = json_array_get(nodes, i);
        const pxf_status status = add_node(*own, &last_id);
        if (status != PXF_OK) {
            pxf_prefix_error("node %" PRIu64, own->next_id);
            return status;
        }
        own->next_id = last_id + 1;
    }
    return PXF_OK;
}

/* The version comes first, since a newer one may have any keys. */
static pxf_status read_head(json_t *root, pxf_saved_pipeline *head) {
    static const char *const keys[] = {"format", "version", "nodes", "outputs", NULL};
    const char *format = json_string_value(json_object_get(root, "format"));
    uint64_t version = 0;
    if (!format || strcmp(format, PXF_SAVED_FORMAT) != 0)
        return pxf_fail(PXF_ERROR_CORRUPT, "the JSON is no saved pipeline: it lacks \"format\": "
                                           "\"" PXF_SAVED_FORMAT "\"");
    PXF_TRY(pxf_json_whole(json_object_get(root, "version"), "version", UINT32_MAX, &version));
    if (version == 0)
        return pxf_fail(PXF_ERROR_CORRUPT, "version is 0, and the first is 1");
    if (version > PXF_SAVED_VERSION)
        return pxf_fail(PXF_ERROR_UNSUPPORTED,
                        "the saved pipeline has version %" PRIu64 ", and pixfeed " PXF_VERSION
                        " reads up to %d; upgrade pixfeed",
                        version, PXF_SAVED_VERSION);
    PXF_TRY(pxf_json_check_keys(root, keys, pxf_pipeline_fields, NULL));
    return pxf_json_fields(root, pxf_pipeline_fields, head);
}

static pxf_status apply_overrides(const pxf_pipeline_overrides *overrides, pxf_saved_pipeline *head,
                                  loading *own) {
    pxf_pipeline_options *options = &head->options;
    pxf_context *context = NULL;
    if (overrides->has_device)
        PXF_TRY(pxf_context_get(overrides->device, &context));
    options->device = own->device = context ? context->device : device_at(own, head->place);
    own->is_moved = overrides->has_device;
    options->seed = overrides->has_seed ? overrides->seed : options->seed;
    options->batch_size = overrides->batch_size ? overrides->batch_size : options->batch_size;
    options->threads = overrides->threads ? overrides->threads : options->threads;
    options->prefetch = overrides->prefetch ? overrides->prefetch : options->prefetch;
    return PXF_OK;
}

static pxf_status build(json_t *root, const pxf_pipeline_overrides *overrides, loading *own,
                        pxf_pipeline **pipeline) {
    pxf_saved_pipeline head = {.place = PXF_SAVED_UNPLACED};
    pxf_node_id ids[PXF_MAX_NODES];
    const json_t *outputs = json_object_get(root, "outputs");
    PXF_TRY(read_head(root, &head));
    PXF_TRY(read_ids(outputs, "outputs", ids, PXF_MAX_NODES));
    PXF_TRY(apply_overrides(overrides, &head, own));
    PXF_TRY(pxf_graph_create(&own->graph));
    PXF_TRY(add_nodes(own, json_object_get(root, "nodes")));
    return pxf_pipeline_create(own->graph, ids, json_array_size(outputs), &head.options, pipeline);
}

pxf_status pxf_pipeline_load(const char *text, size_t size, const pxf_pipeline_overrides *overrides,
                             pxf_pipeline **pipeline) {
    static const pxf_pipeline_overrides none;
    PXF_REQUIRE(pipeline);
    if (size)
        PXF_REQUIRE(text);
    overrides = overrides ? overrides : &none;
    PXF_CHECK_RESERVED(overrides, "pxf_pipeline_overrides");
    json_t *root = NULL;
    loading own = {.next_id = 1};
    PXF_TRY(pxf_json_parse(text, size, &root));
    const pxf_status status = build(root, overrides, &own, pipeline);
    pxf_graph_release(own.graph);
    json_decref(root);
    return status;
}

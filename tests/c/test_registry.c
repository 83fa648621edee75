/* Walks the registry, with arguments drawn from the declarations, so a new operator is covered as
 * it comes. A graph must end the same way on both devices, fused or not: in equal bits, or in an
 * error. Give a number to run that many times as many cases, and after it names to run only
 * those operators. */
#include "support/batches.h"
#include "support/check.h"
#include "support/steps.h"

enum {
    MOST_NODES = 8,
    MOST_TRIES = 600,
    TRIES_A_KIND = 30,
    MOST_ELEMENTS = 20000, /* in a sample that goes to further nodes */
    RESULT_MEMORY = 4 << 20,
};

/* Node 0 is the input. Node n + 1 is steps[n], or a `where` if that names no operator. */
typedef struct recipe {
    pxf_batch *input;
    bool decodes;
    size_t count;
    drawn_step steps[MOST_NODES];
    pxf_node_id inputs[MOST_NODES][3];
    size_t input_counts[MOST_NODES];
    bool is_output[MOST_NODES + 1];
} recipe;

typedef struct ending {
    pxf_status status;
    bool was_planned;
    char message[600];
    size_t count;
    pxf_batch *outputs[MOST_NODES + 1];
} ending;

static int rounds = 1;
static char **chosen_names; /* ends with NULL */
static recipe graph;
static pxf_batch *files, *pixels, *floats, *dots, *vectors, *nothing;

/* The first operator from `op` on that is to be tried, or one past the last. */
static size_t chosen_from(size_t op) {
    for (; *chosen_names && pxf_op_at(op); op++)
        for (char **name = chosen_names; *name; name++)
            if (!strcmp(*name, pxf_op_at(op)->name))
                return op;
    return op;
}

#define FOR_EACH_OPERATOR(op)                                                                      \
    for (size_t op = chosen_from(0); pxf_op_at(op); (op) = chosen_from((op) + 1))

static void forget(ending *end) {
    while (end->count)
        pxf_batch_release(end->outputs[--end->count]);
}

static pxf_status add_node(pxf_graph *made, size_t index, pxf_node_id *ids) {
    pxf_step step = graph.steps[index].step;
    drawn_args own = graph.steps[index].own;
    for (pxf_arg *arg = own.args; step.op && arg->name; arg++)
        arg->node = arg->node ? ids[arg->node] : 0;
    step.args = own.args;
    pxf_node_id inputs[3];
    for (size_t i = 0; i < graph.input_counts[index]; i++)
        inputs[i] = ids[graph.inputs[index][i]];
    const pxf_node_options options = {inputs, graph.input_counts[index]};
    return step.op ? pxf_graph_add(made, &step, &options, &ids[index + 1])
                   : pxf_graph_add_where(made, &options, &ids[index + 1]);
}

static pxf_status make_pipeline(const pxf_pipeline_options *options, pxf_pipeline **pipeline) {
    pxf_graph *made = NULL;
    pxf_node_id ids[MOST_NODES + 1], outputs[MOST_NODES + 1], source = 0;
    CHECK_OK(pxf_graph_create(&made));
    CHECK_OK(pxf_graph_add_source(made, &(pxf_function){"input", .output_count = 1},
                                  &(pxf_node_options){.preserve = true}, &source));
    ids[0] = source;
    if (graph.decodes)
        CHECK_OK(pxf_graph_add_decode(made, NULL, &(pxf_node_options){PXF_INPUTS(source)}, ids));
    pxf_status status = PXF_OK;
    size_t count = 0;
    for (size_t i = 0; i < graph.count && status == PXF_OK; i++)
        status = add_node(made, i, ids);
    for (size_t i = 0; i <= graph.count && status == PXF_OK; i++)
        if (graph.is_output[i] || i == graph.count)
            outputs[count++] = ids[i];
    if (status == PXF_OK)
        status = pxf_pipeline_create(made, outputs, count, options, pipeline);
    pxf_graph_release(made);
    return status;
}

static void describe_graph(pxf_device device, bool unfused) {
    char text[2000] = "";
    for (size_t i = 0; i < graph.count; i++) {
        const pxf_node_id *inputs = graph.inputs[i];
        snprintf(text + strlen(text), sizeof text - strlen(text), "\n%zu%s of %d %d %d:", i + 1,
                 graph.is_output[i + 1] ? " (output)" : "", (int)inputs[0], (int)inputs[1],
                 (int)inputs[2]);
        describe_step(graph.steps[i].step.op ? &graph.steps[i].step : &(pxf_step){"where"}, text,
                      sizeof text);
    }
    const char *kind = graph.input == floats    ? "floats"
                       : graph.input == vectors ? "vectors"
                                                : "images";
    describe_case("device %d, unfused %d, %zu %s:%s", device, unfused, pxf_batch_size(graph.input),
                  graph.decodes ? "files" : kind, text);
}

static ending run(pxf_device device, bool unfused) {
    describe_graph(device, unfused);
    const pxf_pipeline_options options = {7, device, MOST_SAMPLES, 1, 1, unfused};
    pxf_pipeline *pipeline = NULL;
    ending end = {make_pipeline(&options, &pipeline)};
    end.was_planned = end.status == PXF_OK;
    if (end.status == PXF_OK)
        end.status = pxf_pipeline_feed(pipeline, "input", graph.input);
    if (end.status == PXF_OK)
        end.status = pxf_pipeline_next(pipeline, end.outputs);
    if (end.status == PXF_OK)
        end.count = pxf_pipeline_outputs(pipeline);
    else
        CHECK(snprintf(end.message, sizeof end.message, "%s", pxf_last_error()) > 0);
    pxf_pipeline_release(pipeline);
    CHECK(end.status != PXF_ERROR_DEVICE);
    for (size_t i = 0; i < end.count; i++)
        CHECK(pxf_batch_size(end.outputs[i]) == pxf_batch_size(graph.input));
    return end;
}

/* The two ways in which a graph may fail, though it runs unfused on the CPU. */
static bool may_refuse(const ending *end, pxf_device device) {
    if (device != PXF_CPU && strstr(end->message, "would not give the CPU's bytes"))
        return true;
    /* A plan that decodes is tried out first, which may meet a wrong step that no sample draws. */
    bool has_inner_steps = false;
    for (size_t i = 0; i < graph.count; i++)
        has_inner_steps |= graph.steps[i].step.op && graph.steps[i].step.step_count;
    return end->status == PXF_ERROR_ARGUMENT && !end->was_planned && graph.decodes &&
           has_inner_steps;
}

/* Returns whether the graph gives results. */
static bool check_all_ways(void) {
    ending expected = run(PXF_CPU, true);
    FOR_EACH_DEVICE (device)
        for (int unfused = device != PXF_CPU; unfused >= 0; unfused--) {
            ending end = run(device, unfused);
            CHECK((end.status == PXF_OK) == (expected.status == PXF_OK) ||
                  may_refuse(&end, device));
            for (size_t i = 0; i < end.count; i++)
                CHECK(batches_have_equal_values(end.outputs[i], expected.outputs[i]));
            forget(&end);
        }
    forget(&expected);
    return expected.status == PXF_OK;
}

/* Runs the graph on the CPU. A large result counts as PXF_ERROR_MEMORY. */
static pxf_status try_out(void) {
    ending end = run(PXF_CPU, true);
    bool is_small = end.status == PXF_OK;
    for (size_t i = 0; is_small && i < pxf_batch_size(graph.input); i++) {
        pxf_tensor sample;
        CHECK_OK(pxf_batch_sample(end.outputs[end.count - 1], i, &sample));
        int64_t elements = 1;
        for (int32_t axis = 0; axis < sample.ndim; axis++)
            elements *= sample.shape[axis];
        is_small = elements <= MOST_ELEMENTS;
    }
    forget(&end);
    return end.status == PXF_OK && !is_small ? PXF_ERROR_MEMORY : end.status;
}

static void start_graph(pxf_batch *input) {
    memset(&graph, 0, sizeof graph);
    graph.input = input;
    graph.decodes = input == files;
}

/* Mostly the latest, so that chains grow long enough to fuse. */
static pxf_node_id earlier_node(void) {
    return random_between(0, 2) ? graph.count : (pxf_node_id)random_between(0, (int)graph.count);
}

/* One past the last operator stands for `where`. */
static void append_node(size_t op) {
    const pxf_op_info *info = pxf_op_at(op);
    drawn_step *drawn = &graph.steps[graph.count];
    const int inputs = !info               ? 3
                       : info->needs_graph ? random_between(info->min_inputs, info->max_inputs)
                                           : 1;
    graph.input_counts[graph.count] = (size_t)(inputs > 3 ? inputs % 2 + 2 : inputs);
    for (size_t i = 0; i < COUNT(graph.inputs[0]); i++)
        graph.inputs[graph.count][i] = earlier_node();
    drawn->step.op = NULL;
    if (info)
        draw_step(drawn, op, pxf_batch_size(graph.input));
    for (size_t i = 0; info && graph.count && i < info->arg_count; i++)
        if (pxf_op_arg_at(op, i)->per_sample && random_between(0, 3) == 0)
            drawn->own.args[i] = (pxf_arg){
                drawn->own.args[i].name, .node = (pxf_node_id)random_between(1, (int)graph.count)};
    graph.count++;
}

static bool append_working_node(size_t op, int tries) {
    for (int attempt = 0; attempt < tries; attempt++, graph.count--) {
        append_node(op);
        if (try_out() == PXF_OK)
            return true;
    }
    return false;
}

/* The input is the first kind that the operator takes, from number `kind` on. */
static bool start_with(size_t op, int kind) {
    pxf_batch *const kinds[] = {files, floats, dots, pixels, vectors};
    for (int attempt = 0; attempt < MOST_TRIES; attempt++) {
        start_graph(kinds[(size_t)(kind + attempt / TRIES_A_KIND) % COUNT(kinds)]);
        if (append_working_node(op, 1))
            return true;
    }
    return false;
}

/* Their shapes and masks must fit the other inputs, as test_drawing.c makes them. */
static bool takes_shapes(const char *name) {
    return !strncmp(name, "draw_", strlen("draw_")) || strstr(name, "nms") ||
           !strcmp(name, "box_blur") || !strcmp(name, "inpaint");
}

/* They take one channel, or tables, as test_analysis.c gives them. */
static bool takes_regions_or_tables(const char *name) {
    return !strcmp(name, "label") || !strcmp(name, "min_area_rect") ||
           !strcmp(name, "pairwise_match") || !strcmp(name, "find_homography");
}

/* No draw suits these. Forks stand for `views`; test_operators.c and test_annotations.c give the
 * others their field and their boxes, and test_sampling.c their maps and volumes.
 * test_neighborhood.c gives conv2d its kernel. */
static bool needs_more_than_draws(const char *name) {
    if (!strcmp(name, "composite")) /* test_pointwise.c gives it its mask */
        return true;
    if (takes_regions_or_tables(name))
        return true;
    if (takes_shapes(name))
        return true;
    return !strcmp(name, "remap") || !strcmp(name, "resize_volume") || !strcmp(name, "views") ||
           !strcmp(name, "elastic") || !strcmp(name, "random_iou_crop") || !strcmp(name, "conv2d");
}

static void check_as_transform(pxf_batch *input) {
    pxf_transform *transform = NULL;
    pxf_batch *moved = NULL, *outputs[PXF_MAX_VIEWS];
    if (pxf_transform_create(&graph.steps[0].step, 1, &transform) != PXF_OK)
        return;
    FOR_EACH_DEVICE (device) {
        CHECK_OK(pxf_batch_to(input, device, &moved));
        const pxf_status status = pxf_transform_apply(transform, moved, NULL, outputs);
        CHECK(status == PXF_OK || (status != PXF_ERROR_DEVICE && *pxf_last_error()));
        for (size_t i = 0; status == PXF_OK && i < pxf_transform_views(transform); i++) {
            CHECK(pxf_batch_size(outputs[i]) == pxf_batch_size(input));
            pxf_batch_release(outputs[i]);
        }
        pxf_batch_release(moved);
    }
    pxf_transform_release(transform);
}

static void each_operator_on_each_kind_of_input(void) {
    FOR_EACH_OPERATOR (op)
        for (int kind = 0; kind < 3 * rounds; kind++) {
            if (needs_more_than_draws(pxf_op_at(op)->name)) {
                start_graph(dots);
                append_node(op);
                check_as_transform(dots);
            } else {
                CHECK(start_with(op, kind));
                CHECK(check_all_ways());
            }
        }
}

static void empty_batches(void) {
    FOR_EACH_OPERATOR (op) {
        start_graph(nothing);
        if (needs_more_than_draws(pxf_op_at(op)->name))
            append_node(op);
        else
            CHECK(start_with(op, 2));
        graph.input = nothing;
        for (pxf_arg *arg = graph.steps[0].own.args; arg->name; arg++)
            arg->samples = arg->samples ? PXF_NO_SAMPLES : 0;
        check_all_ways();
        check_as_transform(nothing);
    }
}

static void check_spoiled(size_t arg, int way) {
    const drawn_args sound = graph.steps[0].own;
    const bool is_forbidden = spoil_arg(&graph.steps[0], arg, way);
    if (is_forbidden) {
        const ending end = run(PXF_CPU, false);
        CHECK(end.status == PXF_ERROR_ARGUMENT || end.status == PXF_ERROR_TYPE);
        CHECK(strstr(end.message, graph.steps[0].step.op));
        CHECK(strstr(end.message, sound.args[arg].name));
    } else if (try_out() != PXF_ERROR_MEMORY) {
        check_all_ways();
    }
    graph.steps[0].own = sound;
}

static void wrong_and_extreme_arguments(void) {
    FOR_EACH_OPERATOR (op)
        for (int round = 0; round < rounds && !needs_more_than_draws(pxf_op_at(op)->name);
             round++) {
            CHECK(start_with(op, (int)op + round));
            for (size_t arg = 0; arg < pxf_op_at(op)->arg_count; arg++)
                for (int way = 0; way < SPOILINGS; way++)
                    check_spoiled(arg, way);
        }
}

static void random_graphs(void) {
    const int operators = (int)count_operators();
    for (int i = 0; i < 60 * rounds; i++) {
        start_graph((pxf_batch *[]){files, pixels, files, floats, dots}[i % 5]);
        for (const size_t size = (size_t)random_between(3, MOST_NODES); graph.count < size;) {
            const int op = random_between(0, 5) ? random_between(0, operators - 1) : operators;
            graph.is_output[graph.count] = random_between(0, 2) == 0;
            append_working_node((size_t)op, 4);
        }
        CHECK(check_all_ways());
    }
}

int main(int count, char **words) {
    rounds = count > 1 ? (int)strtol(words[1], NULL, 10) : 1;
    chosen_names = words + (count > 1 ? 2 : 1);
    announce_gpu();
    jpeg_set set = {.count = 0}, tiny = {.count = 0};
    add_jpeg(&set, (jpeg_recipe){19, 26, SAMPLING_420, .quality = 90, .noise = 60});
    add_jpeg(&set, (jpeg_recipe){33, 12, SAMPLING_444, .quality = 90, .noise = 60});
    for (int i = 0; i < 3; i++)
        add_jpeg(&tiny, (jpeg_recipe){1, 1, SAMPLING_444, .quality = 90, .noise = 200});
    pxf_transform *to_tensor = TRANSFORM({.op = "to_tensor"});
    CHECK_OK(pxf_batch_of_sources(set.sources, set.count, NULL, &files));
    pixels = decode_set(&set, NULL, PXF_CPU);
    floats = decode_set(&set, to_tensor, PXF_CPU);
    dots = decode_set(&tiny, NULL, PXF_CPU);
    static int32_t numbers[] = {3, 1, 7, 2, 0, -5};
    CHECK_OK(
        pxf_batch_wrap(&(pxf_tensor){numbers, PXF_CPU, PXF_INT32, 2, "N", {3, 2}}, NULL, &vectors));
    CHECK_OK(pxf_batch_slice(pixels, 0, 0, &nothing));
    /* So that the largest sizes are refused, and not made. */
    CHECK_OK(pxf_device_set_memory_limit(PXF_CPU, RESULT_MEMORY));

    RUN(each_operator_on_each_kind_of_input);
    RUN(empty_batches);
    RUN(wrong_and_extreme_arguments);
    if (!*chosen_names)
        RUN(random_graphs);

    pxf_batch *const inputs[] = {files, pixels, floats, dots, vectors, nothing};
    for (size_t i = 0; i < COUNT(inputs); i++)
        pxf_batch_release(inputs[i]);
    pxf_transform_release(to_tensor);
    free_jpegs(&set);
    free_jpegs(&tiny);
}

/* Graphs of operators, sources and the caller's own functions. pipeline.h runs them. */
#ifndef PIXFEED_GRAPH_H
#define PIXFEED_GRAPH_H

#include <pixfeed/loader.h>

/* Nodes are only ever added, each after its inputs. Use a graph from one thread at a time. */
typedef struct pxf_graph pxf_graph;

#define PXF_MAX_NODES 4096 /* outputs of nodes, in one graph */
#define PXF_MAX_INPUTS 64  /* of one node, and likewise its outputs */

PXF_API pxf_status pxf_graph_create(pxf_graph **graph);
PXF_API void pxf_graph_release(pxf_graph *graph);

/* Every function that adds a node checks and copies what it is given. */
typedef struct pxf_node_options {
    const pxf_node_id *inputs;
    size_t input_count;
    const char *origin; /* for messages: where the node was made, such as PXF_HERE */
    /* If `is_placed`, the node runs on `device`, and its inputs are moved there. Otherwise it runs
     * where its input lives, or for input from a source or function that is not placed, on the
     * pipeline's device. A function that is not placed runs on the CPU. */
    pxf_device device;
    bool is_placed;
    bool preserve; /* it runs even if no output needs it */
    uint64_t reserved[8];
} pxf_node_options;

/* For C: &(pxf_node_options){PXF_INPUTS(images), .origin = PXF_HERE} */
/* clang-format off */
#define PXF_INPUTS(...) \
    .inputs = (const pxf_node_id[]){__VA_ARGS__}, \
    .input_count = sizeof((const pxf_node_id[]){__VA_ARGS__}) / sizeof(pxf_node_id)
#define PXF_QUOTE_(text) #text
#define PXF_LINE_TEXT_(line) PXF_QUOTE_(line)
#define PXF_HERE __FILE__ ":" PXF_LINE_TEXT_(__LINE__)
/* clang-format on */

/* Any operator but `views`. Its per-sample arguments may come from other nodes (PXF_FROM_NODE). Its
 * draws are numbered by the random operators that were added before it. If it has several outputs,
 * `node` is the first, and the others have the ids that follow. */
PXF_API pxf_status pxf_graph_add(pxf_graph *graph, const pxf_step *step,
                                 const pxf_node_options *options, pxf_node_id *node);

/* How many outputs the node has that `node` is one of; 0 if there is no such node. */
PXF_API size_t pxf_graph_node_outputs(const pxf_graph *graph, pxf_node_id node);

/* Decodes its input: files, or samples of bytes. `decode` may be NULL, and its device is not used.
 * With PXF_ON_ERROR_SKIP, a bad sample is left out of every output of the pipeline. */
PXF_API pxf_status pxf_graph_add_decode(pxf_graph *graph, const pxf_decode_options *decode,
                                        const pxf_node_options *options, pxf_node_id *node);

/* Moves its input to the device on which the node is placed. */
PXF_API pxf_status pxf_graph_add_transfer(pxf_graph *graph, const pxf_node_options *options,
                                          pxf_node_id *node);

/* Its inputs are a number for each sample and two branches. A sample comes from the first branch
 * unless its number is 0. What only one branch needs runs only on that branch's samples. */
PXF_API pxf_status pxf_graph_add_where(pxf_graph *graph, const pxf_node_options *options,
                                       pxf_node_id *node);

/* As in pxf_loader_options. */
typedef struct pxf_reader_options {
    int32_t rank, world_size;
    pxf_last_batch last_batch; /* not PXF_LAST_BATCH_PAD */
    bool shuffle;
    bool shard_local;
    uint64_t reserved[12];
} pxf_reader_options;

/* Gives a dataset's files and their int64 labels, in a loader's order. With a reader, a sample's
 * draws depend on its index in the dataset, and without one on its number in the epoch. */
PXF_API pxf_status pxf_graph_add_reader(pxf_graph *graph, pxf_dataset *dataset,
                                        const pxf_reader_options *reader,
                                        const pxf_node_options *options, pxf_node_id *files,
                                        pxf_node_id *labels);

/* One call of a source or function. Only the library makes these, so they may grow at the end. */
typedef struct pxf_function_call {
    pxf_batch *const *inputs; /* on `device`, and ready for work on `stream` */
    size_t input_count;
    pxf_batch **outputs; /* to be set. The pipeline takes over the references, even on failure */
    size_t output_count;
    /* The samples in each input and output. A source is asked for this many, and may give fewer
     * unless an earlier source has given them. */
    size_t size;
    const size_t *places; /* each sample's in the pipeline's batch, which may have more */
    uint64_t seed;
    uint64_t iteration;    /* how many batches of the epoch came before */
    uint64_t first_sample; /* how many samples those had */
    uint32_t epoch;
    pxf_device device;
    pxf_stream stream;
} pxf_function_call;

typedef struct pxf_function {
    const char *name; /* for messages, and for pxf_pipeline_feed */
    /* Called on one of the pipeline's threads, ahead of the consumer: one batch at a time, in
     * order. It fails through pxf_raise. A source returns PXF_END after an epoch's last batch, and
     * is called for the next epoch only once the consumer asks for that. */
    pxf_status (*run)(void *context, const pxf_function_call *call);
    void *context;
    void (*release)(void *context); /* optional; called once, unless adding the node fails */
    size_t output_count;
    bool concurrent; /* calls of a function for several batches may overlap, in any order */
    uint64_t reserved[8];
} pxf_function;

/* A source has no inputs. If its `run` is NULL, it has one output, and is fed by its name. `nodes`
 * has room for the outputs. */
PXF_API pxf_status pxf_graph_add_source(pxf_graph *graph, const pxf_function *source,
                                        const pxf_node_options *options, pxf_node_id *nodes);

/* A function is never pruned, and gets no sample that has failed. */
PXF_API pxf_status pxf_graph_add_function(pxf_graph *graph, const pxf_function *function,
                                          const pxf_node_options *options, pxf_node_id *nodes);

/* Whether the call's results are no longer wanted. One that may wait for long should ask often. */
PXF_API bool pxf_function_is_cancelled(const pxf_function_call *call);

/* Calls body(context, i) for every i below `count` on the pipeline's threads, and waits. */
PXF_API void pxf_function_parallel_for(const pxf_function_call *call, size_t count,
                                       void (*body)(void *context, size_t index), void *context);

/* A batch of encoded images, for a source to give. Paths are copied, and their files are read when
 * they are needed. Data is wrapped, as by pxf_batch_wrap. */
PXF_API pxf_status pxf_batch_of_sources(const pxf_source *sources, size_t count,
                                        const pxf_wrap_options *options, pxf_batch **batch);

#endif

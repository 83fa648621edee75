/* Naming operators and their arguments. docs/operators.md lists them all. */
#ifndef PIXFEED_OPS_H
#define PIXFEED_OPS_H

#include <pixfeed/status.h>

/* One output of a node in a graph (graph.h). 0 is none. */
typedef uint64_t pxf_node_id;

/* One argument: a `text`, `count` numbers, or a `node`. Booleans are 0 and 1. With none of those it
 * counts as not given, and with `numbers` but no `count` it is an empty list. */
typedef struct pxf_arg {
    const char *name;
    const char *text;
    const double *numbers;
    size_t count;
    size_t samples; /* if not zero, `numbers` holds `count` values for each of this many samples */
    pxf_node_id node; /* in a graph: it gives each sample its numbers */
    uint64_t reserved[2];
} pxf_arg;

/* For pxf_arg.samples: values for each sample of an empty batch. */
#define PXF_NO_SAMPLES SIZE_MAX

/* In one transform, with all inner steps. */
#define PXF_MAX_STEPS 1024

/* An operator with its arguments. `args` is NULL, or ends with an entry whose name is NULL. */
typedef struct pxf_step {
    const char *op;
    const pxf_arg *args;
    const struct pxf_step *steps; /* the inner ones, for an operator such as random_apply */
    size_t step_count;
    uint64_t reserved[4];
} pxf_step;

/* For C: PXF_STEP("resize", PXF_NUMBERS("size", 224, 224), PXF_TEXT("interpolation", "bicubic")).
 * A step with no arguments is {.op = "to_tensor"}, and one with inner steps is
 * {.op = "random_apply", PXF_ARGS(PXF_NUMBERS("p", 0.2)), PXF_STEPS({.op = "invert"})}. */
/* clang-format off */
#define PXF_ARGS(...) .args = (const pxf_arg[]){__VA_ARGS__, {.name = NULL}}
#define PXF_STEP(operator_name, ...) {.op = (operator_name), PXF_ARGS(__VA_ARGS__)}
#define PXF_STEPS(...) \
    .steps = (const pxf_step[]){__VA_ARGS__}, \
    .step_count = sizeof((const pxf_step[]){__VA_ARGS__}) / sizeof(pxf_step)
#define PXF_TEXT(key, value) {.name = (key), .text = (value)}
#define PXF_FROM_NODE(key, id) {.name = (key), .node = (id)}
#define PXF_NUMBERS(key, ...) \
    {.name = (key), .numbers = (const double[]){__VA_ARGS__}, \
     .count = sizeof((const double[]){__VA_ARGS__}) / sizeof(double)}
#define PXF_EMPTY_LIST(key) {.name = (key), .numbers = (const double[]){0}}
#define PXF_PER_SAMPLE(key, values, sample_count) \
    {.name = (key), .numbers = (values), .count = 1, \
     .samples = (sample_count) != 0 ? (size_t)(sample_count) : PXF_NO_SAMPLES}
/* clang-format on */

typedef enum pxf_arg_type {
    PXF_ARG_INT = 0,
    PXF_ARG_FLOAT = 1,
    PXF_ARG_BOOL = 2,
    PXF_ARG_CHOICE = 3, /* a text out of `choices` */
} pxf_arg_type;

/* An argument's declaration. */
typedef struct pxf_arg_info {
    const char *name;
    const char *help;
    pxf_arg_type type;
    /* How many numbers it takes: both 0 for a single value, and only min_count 0 for a list that
     * may be empty. */
    int32_t min_count, max_count;
    double min, max;            /* the range of each number, inclusive */
    const char *const *choices; /* ends with NULL */
    bool required;
    bool per_sample;       /* whether each sample may have its own value */
    int32_t default_count; /* 0 if there is no default */
    double defaults[4];    /* for a choice, its index */
    uint64_t reserved[4];
} pxf_arg_info;

/* An argument that an operator once had. Giving it causes a warning (pxf_set_warning_handler). Its
 * value goes to `new_name`, or is dropped if that is NULL. Giving both names is an error. */
typedef struct pxf_former_arg {
    const char *name;
    const char *new_name;
    uint64_t reserved[2];
} pxf_former_arg;

/* What one of an operator's input batches holds. */
typedef struct pxf_input_info {
    const char *name;
    const char *help;
    int32_t array_ndim; /* 0 for images; else each sample is an array of this many dimensions */
    uint64_t reserved[2];
} pxf_input_info;

/* Only the library makes these, so they may grow at the end. */
typedef struct pxf_op_info {
    const char *name;
    const char *help;
    size_t arg_count;
    bool random;    /* whether it draws random numbers for each sample */
    bool has_steps; /* whether it takes inner steps */
    /* It is no step of a transform: it runs in a graph, or by pxf_op_run if it has `inputs`. Every
     * other operator has one input and one output, of images. */
    bool needs_graph;
    int32_t min_inputs, max_inputs; /* if it needs a graph */
    const pxf_former_arg *former_args;
    size_t former_arg_count;
    bool is_custom; /* it was registered at run time (custom.h) */
    /* NULL, or max_inputs entries, of which those past min_inputs may be left out. An operator that
     * takes any number of one kind has a single entry, whose name starts with "*". */
    const pxf_input_info *inputs;
    /* NULL for one output; else their names, ending with NULL. Arguments may leave out the last. */
    const char *const *outputs;
} pxf_op_info;

/* The registry's entries, which are constant and only ever added at the end. Both return NULL past
 * the end. */
PXF_API const pxf_op_info *pxf_op_at(size_t op_index);
PXF_API const pxf_arg_info *pxf_op_arg_at(size_t op_index, size_t arg_index);

#endif

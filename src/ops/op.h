/* How an operator is declared. Validation, planning, the Python functions, their stubs and the
 * reference page all come from these tables. */
#ifndef PXF_OPS_OP_H
#define PXF_OPS_OP_H

#include "ops/build.h"

#include <pixfeed/ops.h>

enum {
    PXF_MAX_ARGS = 12,
    PXF_MAX_OUTPUTS = 4,
};

struct pxf_batch_call;

typedef struct pxf_op {
    pxf_op_info info;
    const pxf_arg_info *args;
    /* It moves pixels or annotations, so it runs on masks too, and it takes boxes and keypoints
     * along (build.h). Any other operator leaves all of those alone. */
    bool geometric;
    /* Optional: checks the arguments against each other, and against the number of inner steps. */
    pxf_status (*check)(const pxf_value *args);
    pxf_status (*check_steps)(const pxf_value *args, size_t steps);
    /* Optional: turns the input's dtype and layout into the output's, or refuses them. */
    pxf_status (*format)(const pxf_value *args, pxf_format *format);
    /* Optional: draws one sample's parameters, and adds its work (build.h). */
    pxf_status (*build)(pxf_call *call);

    /* In place of those two, if it works on whole batches (batch_call.h). It sets each of its
     * outputs, which the caller releases even after a failure. */
    pxf_status (*run)(const struct pxf_batch_call *call, pxf_batch **outputs);
    /* Optional: how many of info.outputs it makes, if the arguments decide that. */
    size_t (*count_outputs)(const pxf_value *args);
    bool on_host;      /* it runs on the CPU, and placing it moves its result */
    bool reads_shapes; /* and no values, so its inputs stay where they are, and files stay unread */

    /* For an operator from outside, in place of `check` and `format`. Those need its declaration.
     */
    pxf_status (*custom_check)(const struct pxf_op *op, const pxf_value *args);
    pxf_status (*custom_format)(const struct pxf_op *op, pxf_format *format);
} pxf_op;

/* It was not given and has no default, unlike an empty list. */
static inline bool pxf_is_absent(const pxf_arg_info *info, const pxf_value *value) {
    return !value->count && value->numbers == info->defaults;
}

static inline pxf_status pxf_op_check(const pxf_op *op, const pxf_value *args) {
    return op->check ? op->check(args) : op->custom_check ? op->custom_check(op, args) : PXF_OK;
}

static inline pxf_status pxf_op_format(const pxf_op *op, const pxf_value *args,
                                       pxf_format *format) {
    return op->format          ? op->format(args, format)
           : op->custom_format ? op->custom_format(op, format)
                               : PXF_OK;
}

static inline size_t pxf_named_outputs(const pxf_op_info *info) {
    size_t count = 1;
    while (info->outputs && info->outputs[count])
        count++;
    return count;
}

static inline size_t pxf_op_outputs(const pxf_op *op, const pxf_value *args) {
    return op->count_outputs ? op->count_outputs(args) : pxf_named_outputs(&op->info);
}

static inline const char *pxf_input_name(const pxf_op_info *info, size_t input) {
    return info->inputs->name[0] == '*' ? "an input" : info->inputs[input].name;
}

#define PXF_OP_ARGS(table) .args = (table), .info.arg_count = PXF_COUNT_OF(table)
/* For an operator on whole batches, which needs the first `required` of its inputs. */
#define PXF_OP_INPUTS(table, required)                                                             \
    .info.needs_graph = true, .info.inputs = (table), .info.min_inputs = (required),               \
    .info.max_inputs = PXF_COUNT_OF(table)
#define PXF_OP_OUTPUTS(...)                                                                        \
    .info.outputs = (const char *const[]) {                                                        \
        __VA_ARGS__, NULL                                                                          \
    }
#define PXF_DEFAULT(value) .default_count = 1, .defaults = {(value)}

/* The last argument of a geometric operator that has one named "fill" or "border_value". */
/* clang-format off */
#define PXF_MASK_FILL_ARG \
    {"mask_fill", "What fills a mask where a constant fills its image.", PXF_ARG_INT, .min = INT32_MIN, \
     .max = INT32_MAX, PXF_DEFAULT(0)}
/* clang-format on */

#endif

#include "ops/neighborhood/stencil.h"

#include <stdlib.h>

/* The arrays are NULL while it only counts. */
typedef struct listing {
    pxf_stencil_rule *rule;
    const void *context;
    int32_t tap_count, patch_count;
    float *weights;
    pxf_stencil_place *places;
    pxf_stencil_patch *patches;
} listing;

static void list_patch(listing *list, pxf_rect rect, bool by_columns) {
    const int32_t first = list->tap_count;
    for (int32_t i = 0; i < rect.height * rect.width; i++) {
        const int32_t y = rect.top + (by_columns ? i % rect.height : i / rect.width);
        const int32_t x = rect.left + (by_columns ? i / rect.height : i % rect.width);
        float weight = 0;
        if (!list->rule(list->context, y, x, &weight))
            continue;
        if (list->weights) {
            list->weights[list->tap_count] = weight;
            list->places[list->tap_count] = (pxf_stencil_place){(int16_t)y, (int16_t)x};
        }
        list->tap_count++;
    }
    if (list->tap_count > first && list->patches)
        list->patches[list->patch_count] = (pxf_stencil_patch){rect, first, list->tap_count};
    list->patch_count += list->tap_count > first;
}

static void list_window(listing *list, const pxf_stencil *stencil) {
    const pxf_filter_window *window = &stencil->window;
    const int32_t side = PXF_PATCH_SIDE;
    for (int32_t top = 0; top < window->height; top += side)
        for (int32_t left = 0; left < window->width; left += side)
            list_patch(list,
                       (pxf_rect){top, left, PXF_MIN(window->height - top, side),
                                  PXF_MIN(window->width - left, side)},
                       stencil->by_columns);
}

size_t pxf_stencil_measure(pxf_stencil *stencil, pxf_stencil_rule *rule, const void *context) {
    listing list = {rule, context};
    list_window(&list, stencil);
    stencil->taps = list.tap_count;
    stencil->patches = list.patch_count;
    /* It is never empty, so that the task's pointer is never NULL. */
    return (size_t)list.tap_count * (sizeof *list.weights + sizeof *list.places) +
           (size_t)PXF_MAX(list.patch_count, 1) * sizeof *list.patches;
}

void pxf_stencil_fill(const pxf_stencil *stencil, pxf_stencil_rule *rule, const void *context,
                      void *data) {
    listing list = {rule, context, .weights = data};
    list.places = (pxf_stencil_place *)(list.weights + stencil->taps);
    list.patches = (pxf_stencil_patch *)(list.places + stencil->taps);
    list_window(&list, stencil);
}

pxf_status pxf_build_stencil(pxf_call *call, const pxf_routine *routine, pxf_stencil *params,
                             size_t params_size, pxf_stencil_rule *rule, const void *context) {
    const size_t size = pxf_stencil_measure(params, rule, context);
    pxf_instruction *instruction = NULL;
    PXF_TRY(pxf_build_task(call, routine, call->picture->shape, &instruction));
    memcpy(instruction->task.doubles, params, params_size);
    void *data = NULL;
    PXF_TRY(pxf_build_data(call, size, &data));
    pxf_stencil_fill(params, rule, context, data);
    return PXF_OK;
}

/* The work memory of a task while it is filtered. */
typedef struct reduction {
    pxf_line_step *reduce;
    const void *lines[];
} reduction;

static void reduce_taps(const pxf_line_job *job) {
    const pxf_stencil *stencil = PXF_PARAMS_OF(job->task, const pxf_stencil);
    const pxf_stencil_place *places = pxf_stencil_places(job->task);
    const int32_t pixel_size = job->channels * (stencil->window.in_bytes ? 1 : (int)sizeof(float));
    reduction *own = job->task->work;
    for (int32_t k = 0; k < stencil->taps; k++)
        own->lines[k] = (const uint8_t *)job->lines[places[k].y] + places[k].x * pixel_size;
    pxf_line_job taps = *job;
    taps.lines = own->lines;
    taps.count = stencil->taps;
    own->reduce(&taps);
}

pxf_status pxf_filter_stencil(const pxf_task *task, pxf_line_step *reduce) {
    const size_t taps = (size_t)PXF_PARAMS_OF(task, const pxf_stencil)->taps;
    reduction *own = malloc(sizeof *own + taps * sizeof(void *));
    if (!own)
        return pxf_fail_memory("a filter's taps");
    own->reduce = reduce;
    pxf_task with_work = *task;
    with_work.work = own;
    const pxf_status status = pxf_filter_lines(&with_work, &(pxf_line_filter){.down = reduce_taps});
    free(own);
    return status;
}

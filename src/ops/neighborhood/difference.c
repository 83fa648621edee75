#include "ops/neighborhood/difference.h"

#include "ops/neighborhood/lines.h"
#include "ops/neighborhood/tiles.h"

typedef struct byte_rows {
    pxf_difference how;
    pxf_layer layer;
    pxf_image other;
} byte_rows;

PXF_SPECIALISED void subtract_rows(byte_rows job, bool thresholds) {
    job.how.thresholds = thresholds;
    for (int32_t y = 0; y < job.other.shape.height; y++) {
        const uint8_t *a = pxf_element_at(&job.layer.in, y, 0, 0);
        const uint8_t *b = pxf_element_at(&job.other, y, 0, 0);
        uint8_t *out = pxf_element_at(&job.layer.out, y, 0, 0);
        for (int32_t i = 0; i < job.layer.length; i++)
            out[i] = pxf_byte_difference(&job.how, a[i], b[i]);
    }
}

PXF_FOR_EACH_TIER(subtract_bytes, byte_rows,
                  job->how.thresholds ? subtract_rows(*job, true) : subtract_rows(*job, false))

static pxf_status subtract(const pxf_task *task) {
    const pxf_difference *own = PXF_PARAMS_OF(task, const pxf_difference);
    for (int32_t index = 0; index < pxf_layer_count(task); index++) {
        const pxf_layer layer = pxf_layer_at(task, index);
        const pxf_image other = pxf_other_layer(task, &layer);
        if (pxf_all_dense_bytes(&layer, &other)) {
            subtract_bytes(&(byte_rows){*own, layer, other});
            continue;
        }
        for (int32_t y = 0; y < other.shape.height; y++)
            for (int32_t x = 0; x < other.shape.width; x++)
                for (int32_t c = 0; c < other.shape.channels; c++)
                    pxf_store_difference(own, &layer, &other, y, x, c);
    }
    return PXF_OK;
}

PXF_IMPORT_KERNEL(difference, filtered_difference, PXF_TILE_THREADS);

static const pxf_tiled_kernel kernels[] = {
    {&filtered_difference, PXF_ANY_WINDOW, PXF_ANY_WINDOW, PXF_DIFFERENCE_ROWS,
     PXF_DIFFERENCE_LENGTH},
};

PXF_TILED_ROUTINE(difference, subtract, kernels)

pxf_status pxf_build_difference(pxf_call *call, pxf_picture *other, pxf_difference how) {
    pxf_instruction *instruction = NULL;
    PXF_TRY(pxf_build_task_with(call, &difference_routine, other->shape, other, &instruction));
    *PXF_PARAMS_OF(&instruction->task, pxf_difference) = how;
    return PXF_OK;
}

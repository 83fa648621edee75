/* Choosing the decoder that a sample goes to first. */
#include "graph/execution.h"
#include "graph/run.h"

#include <math.h>

/* The engines' share is spread evenly over the batch. */
static bool is_for_engines(const pxf_execution *execution, size_t index) {
    const double load = execution->request->decode->hw_decoder_load;
    const pxf_encoded *encoded = &execution->items[index].encoded;
    return execution->engines && !encoded->jpeg.is_direct && !encoded->info.is_cmyk &&
           round((double)(index + 1) * load) > round((double)index * load);
}

pxf_status pxf_item_describe_scans(pxf_execution *execution, size_t index,
                                   const pxf_encoded *whole) {
    pxf_item *item = &execution->items[index];
    pxf_route *route = &pxf_execution_sample(execution, index)->route;
    free(item->scans);
    item->scans = NULL;
    PXF_TRY(pxf_jpeg_describe_scans(whole, &item->jpeg, route, &item->scans));
    /* A caller waits for this one file. In a batch or a loader, other files hide its walk. */
    const bool is_lone = execution->request->count == 1 && !execution->request->threads;
    if (is_lone && item->scans && pxf_jpeg_is_quicker_on_cpu(item->scans)) {
        free(item->scans);
        item->scans = NULL;
        *route = PXF_ROUTE_CPU;
    }
    item->jpeg_bytes = item->scans ? pxf_jpeg_scans_bytes(item->scans) : 0;
    return PXF_OK;
}

pxf_status pxf_item_choose_route(pxf_execution *execution, size_t index) {
    const pxf_request *request = execution->request;
    pxf_item *item = &execution->items[index];
    pxf_route *route = &pxf_execution_sample(execution, index)->route;
    *route = PXF_ROUTE_CPU;
    if (!request->context->gpu)
        return PXF_OK;
    *route = pxf_jpeg_describe(&item->encoded, &item->target, &item->jpeg);
    item->program_bytes = pxf_run_device_bytes(&item->program);
    if (*route == PXF_ROUTE_GPU && item->encoded.jpeg.has_multiple_scans) {
        if (item->is_unread)
            item->jpeg_bytes = pxf_jpeg_usual_scans_bytes(&item->encoded, &item->jpeg);
        else
            PXF_TRY(pxf_item_describe_scans(execution, index, &item->encoded));
    } else if (*route == PXF_ROUTE_GPU) {
        item->jpeg_bytes = pxf_jpeg_device_bytes(&item->jpeg);
        *route = is_for_engines(execution, index) ? PXF_ROUTE_NVJPEG : PXF_ROUTE_GPU;
    }
    return request->decode->memory_limit ? PXF_OK
                                         : pxf_run_stage(&execution->staging, &item->program);
}

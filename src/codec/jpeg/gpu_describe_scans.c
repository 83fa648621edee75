/* From the scans of a file that has several to the jobs, layers and stacks that the kernels read.
 */
#include "base/error.h"
#include "codec/jpeg/gpu_scans.h"
#include "codec/jpeg/gpu_stages.h"

#include <stdlib.h>

static bool gives_dc(const pxf_jpeg_scan_header *scan) {
    return scan->first == 0 && !scan->refines;
}

/* libjpeg-turbo refuses a progressive file in which a sum of DC differences leaves 32 bits. The
 * kernels keep only 16, and would not notice. */
static bool dc_sums_fit(const uint8_t *file, const pxf_jpeg_job *job) {
    uint8_t most_bits = 0;
    for (uint32_t pair = 0; pair < job->pair_count; pair++) {
        const uint8_t *table = file + job->huffman[pair][PXF_JPEG_DC];
        for (size_t i = PXF_JPEG_MAX_CODE_BITS, size = pxf_jpeg_huffman_size(table); i < size; i++)
            most_bits = PXF_MAX(most_bits, table[i]);
    }
    return (uint64_t)job->mcus * job->mcu_blocks << most_bits <= INT32_MAX;
}

static pxf_route add_job(const pxf_encoded *encoded, const pxf_jpeg_job *image,
                         const pxf_jpeg_scan_header *scan, pxf_jpeg_scans *scans) {
    const uint32_t number = scans->job_count++;
    pxf_jpeg_job *job = &scans->jobs[number];
    const pxf_route route = pxf_jpeg_describe_scan(encoded, image, scan, job);
    if (route != PXF_ROUTE_GPU)
        return route;
    for (uint32_t i = 0; i < scan->count; i++) {
        const uint32_t component = scan->members[i].component;
        scans->components[number][i] = (uint8_t)component;
        scans->stacks[component] = (pxf_jpeg_stack){
            .component = component, .dc_job = number, .dc_member = i, .plane = job->planes[i]};
    }
    return !job->is_dc_only || dc_sums_fit(encoded->input.data, job) ? PXF_ROUTE_GPU
                                                                     : PXF_ROUTE_CPU_OVERFLOW;
}

static void add_layer(const pxf_encoded *encoded, const pxf_jpeg_job *image,
                      const pxf_jpeg_scan_header *scan, pxf_jpeg_scans *scans) {
    const pxf_jpeg_mcus mcus = pxf_jpeg_mcus_of(encoded, image, scan);
    pxf_jpeg_layer *layer = &scans->layers[scans->layer_count++];
    *layer = (pxf_jpeg_layer){
        .stream = pxf_jpeg_stream_of(scan, mcus.total),
        .first = (uint8_t)scan->first,
        .last = (uint8_t)scan->last,
        .low_bit = (uint8_t)scan->low_bit,
        .refines = scan->refines,
        .huffman = scan->members[0].ac_table,
        .mcus_wide = mcus.wide,
        .mcu_blocks = (uint8_t)mcus.blocks,
    };
    memcpy(layer->shares, mcus.shares, sizeof mcus.shares);
}

static void add_stacks(const pxf_encoded *encoded, const pxf_jpeg_job *image,
                       const pxf_jpeg_scan_list *list, pxf_jpeg_scans *scans) {
    const pxf_jpeg_scan_header *end = list->scans + list->count;
    for (const pxf_jpeg_scan_header *scan = list->scans; scan < end; scan++)
        if (scan->first == 0 && scan->refines)
            add_layer(encoded, image, scan, scans);
    const uint32_t dc_layers = scans->layer_count;
    scans->stack_count = image->component_count;
    for (pxf_jpeg_stack *stack = scans->stacks; stack < scans->stacks + scans->stack_count;
         stack++) {
        stack->dc_layers = dc_layers;
        stack->first_ac_layer = scans->layer_count;
        for (const pxf_jpeg_scan_header *scan = list->scans; scan < end; scan++)
            if (scan->first && scan->members[0].component == stack->component)
                add_layer(encoded, image, scan, scans);
        stack->ac_layers = scans->layer_count - stack->first_ac_layer;
    }
}

pxf_status pxf_jpeg_describe_scans(const pxf_encoded *encoded, const pxf_jpeg_job *image,
                                   pxf_route *route, pxf_jpeg_scans **scans) {
    pxf_jpeg_scan_list list;
    *scans = NULL;
    *route = pxf_jpeg_list_scans(encoded->input.data, encoded->input.size, &encoded->jpeg, &list);
    if (*route != PXF_ROUTE_GPU)
        return PXF_OK;
    pxf_jpeg_scans *made = calloc(1, sizeof *made + list.count * sizeof *made->layers);
    if (!made)
        return pxf_fail_memory("a JPEG's scans");
    for (uint32_t i = 0; i < list.count && *route == PXF_ROUTE_GPU; i++)
        if (gives_dc(&list.scans[i]))
            *route = add_job(encoded, image, &list.scans[i], made);
    if (*route != PXF_ROUTE_GPU) {
        free(made);
        return PXF_OK;
    }
    if (encoded->jpeg.is_progressive)
        add_stacks(encoded, image, &list, made);
    *scans = made;
    return PXF_OK;
}

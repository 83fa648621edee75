/* From a JPEG's header and the wanted region to the job that the kernels read. */
#include "codec/jpeg/gpu_stages.h"

enum {
    PLANE_ALIGNMENT = 32,        /* of the rows that another decoder writes */
    WIDEST_REPLICATED_PLANE = 2, /* libjpeg-turbo does not interpolate across planes this narrow */
};

static bool same_table(const uint8_t *file, uint32_t a, uint32_t b) {
    return a == b || (memcmp(file + a, file + b, PXF_JPEG_MAX_CODE_BITS) == 0 &&
                      memcmp(file + a, file + b, pxf_jpeg_huffman_size(file + a)) == 0);
}

/* Returns PXF_JPEG_MAX_PAIRS if there is no room for another. */
static uint8_t find_pair(const uint8_t *file, const pxf_jpeg_member *member, pxf_jpeg_job *job) {
    const uint32_t dc_table = member->dc_table,
                   ac_table = job->is_dc_only ? dc_table : member->ac_table;
    uint8_t pair = 0;
    while (pair < job->pair_count &&
           !(same_table(file, job->huffman[pair][PXF_JPEG_DC], dc_table) &&
             same_table(file, job->huffman[pair][PXF_JPEG_AC], ac_table)))
        pair++;
    if (pair == job->pair_count && pair < PXF_JPEG_MAX_PAIRS) {
        job->huffman[pair][PXF_JPEG_DC] = dc_table;
        job->huffman[pair][PXF_JPEG_AC] = ac_table;
        job->pair_count++;
    }
    return pair;
}

/* Walks that differ by a whole period read the same bits alike, and would never come to agree if
 * their states told them apart. */
static uint32_t shortest_period(uint32_t pairs, uint32_t blocks) {
    uint32_t period = 1;
    while (blocks % period || pairs >> 2 * period != (pairs & ((1U << 2 * (blocks - period)) - 1)))
        period++;
    return period;
}

static pxf_jpeg_upsampling upsampling_of(const pxf_jpeg_plane *plane) {
    const bool wide = plane->last_x >= WIDEST_REPLICATED_PLANE;
    if (plane->scale_x == 1 && plane->scale_y <= 2)
        return plane->scale_y == 1 ? PXF_JPEG_FULL_SIZE : PXF_JPEG_INTERPOLATE_Y;
    if (plane->scale_x == 2 && plane->scale_y <= 2 && wide)
        return plane->scale_y == 1 ? PXF_JPEG_INTERPOLATE_X : PXF_JPEG_INTERPOLATE_XY;
    return PXF_JPEG_REPLICATE;
}

/* The blocks along one axis under `size` pixels from `start`, and their neighbouring samples. */
static void cover(int32_t start, int32_t size, int32_t scale, int32_t last_sample,
                  int32_t *first_block, int32_t *blocks) {
    const int32_t margin = scale == 2;
    *first_block = PXF_MAX(start - margin, 0) / scale / PXF_JPEG_BLOCK_SIDE;
    const int32_t last = PXF_MIN((start + size - 1 + margin) / scale, last_sample);
    *blocks = last / PXF_JPEG_BLOCK_SIDE - *first_block + 1;
}

static void describe_plane(const pxf_encoded *encoded, uint32_t index, pxf_jpeg_job *job) {
    const pxf_jpeg_component *component = &encoded->jpeg.components[index];
    const pxf_rect region = job->target.stored;
    pxf_jpeg_plane *plane = &job->planes[index];
    *plane = (pxf_jpeg_plane){
        .scale_x = (uint8_t)(encoded->jpeg.max_h / component->h),
        .scale_y = (uint8_t)(encoded->jpeg.max_v / component->v),
    };
    plane->last_x = (encoded->info.width - 1) / plane->scale_x;
    plane->last_y = (encoded->info.height - 1) / plane->scale_y;
    plane->upsampling = (uint8_t)upsampling_of(plane);
    pxf_rect *blocks = &plane->blocks;
    cover(region.left, region.width, plane->scale_x, plane->last_x, &blocks->left, &blocks->width);
    cover(region.top, region.height, plane->scale_y, plane->last_y, &blocks->top, &blocks->height);
}

pxf_jpeg_mcus pxf_jpeg_mcus_of(const pxf_encoded *encoded, const pxf_jpeg_job *image,
                               const pxf_jpeg_scan_header *scan) {
    const pxf_jpeg_header *header = &encoded->jpeg;
    pxf_jpeg_mcus mcus = {.blocks = 0};
    for (const pxf_jpeg_member *member = scan->members; member < scan->members + scan->count;
         member++) {
        const pxf_jpeg_component *component = &header->components[member->component];
        const pxf_jpeg_plane *plane = &image->planes[member->component];
        const int32_t h = scan->count == 1 ? 1 : component->h,
                      v = scan->count == 1 ? 1 : component->v;
        mcus.shares[member->component] =
            (pxf_jpeg_share){(uint8_t)h, (uint8_t)v, (uint8_t)mcus.blocks};
        mcus.blocks += (uint32_t)(h * v);
        mcus.wide = (uint32_t)(plane->last_x / (h * PXF_JPEG_BLOCK_SIDE) + 1);
        mcus.total = mcus.wide * (uint32_t)(plane->last_y / (v * PXF_JPEG_BLOCK_SIDE) + 1);
    }
    return mcus;
}

pxf_jpeg_stream pxf_jpeg_stream_of(const pxf_jpeg_scan_header *scan, uint32_t mcus) {
    return (pxf_jpeg_stream){
        .start = scan->start,
        .end = scan->end,
        .restart_interval = scan->restart_interval,
        .restarts = scan->restart_interval ? (mcus - 1) / scan->restart_interval : 0,
    };
}

static void add_blocks(uint32_t index, pxf_jpeg_job *job) {
    const pxf_jpeg_plane *plane = &job->planes[index];
    const uint32_t mcu_rows =
        (uint32_t)PXF_DIV_UP(plane->blocks.top + plane->blocks.height, plane->v);
    job->needed_mcus = PXF_MAX(job->needed_mcus, mcu_rows * job->mcus_wide);
    for (int i = 0; i < plane->h * plane->v; i++, job->mcu_blocks++) {
        job->pairs_of_blocks |= (uint32_t)plane->pair << 2 * job->mcu_blocks;
        job->components_of_blocks |= index << 2 * job->mcu_blocks;
    }
}

pxf_route pxf_jpeg_describe_scan(const pxf_encoded *encoded, const pxf_jpeg_job *image,
                                 const pxf_jpeg_scan_header *scan, pxf_jpeg_job *job) {
    const pxf_jpeg_mcus mcus = pxf_jpeg_mcus_of(encoded, image, scan);
    job->stream = pxf_jpeg_stream_of(scan, mcus.total);
    job->mcus_wide = mcus.wide;
    job->mcus = mcus.total;
    job->component_count = scan->count;
    job->is_dc_only = scan->last == 0;
    job->dc_low_bit = (uint8_t)scan->low_bit;
    for (uint32_t i = 0; i < scan->count; i++) {
        const pxf_jpeg_member *member = &scan->members[i];
        const pxf_jpeg_share share = mcus.shares[member->component];
        pxf_jpeg_plane plane = image->planes[member->component];
        plane.quantizers = member->quantizers;
        plane.quantizer_bytes = (uint8_t)member->quantizer_bytes;
        plane.h = share.h;
        plane.v = share.v;
        plane.first_in_mcu = share.first_in_mcu;
        plane.pair = find_pair(encoded->input.data, member, job);
        if (plane.pair == PXF_JPEG_MAX_PAIRS)
            return PXF_ROUTE_CPU_UNSUPPORTED;
        job->planes[i] = plane;
        add_blocks(i, job);
    }
    job->pair_period = shortest_period(job->pairs_of_blocks, job->mcu_blocks);
    if (scan->restart_interval) /* every interval is checked, wherever the region lies */
        job->needed_mcus = job->mcus;
    const uint64_t least_codes = (uint64_t)job->mcus * job->mcu_blocks * (job->is_dc_only ? 1 : 2);
    return least_codes > (uint64_t)(scan->end - scan->start) * 8 ? PXF_ROUTE_CPU_DAMAGED
                                                                 : PXF_ROUTE_GPU;
}

size_t pxf_jpeg_use_planes(pxf_jpeg_job *job, const pxf_image_info *info, uint8_t *memory) {
    const pxf_rect blocks = {0, 0, PXF_DIV_UP(info->height, PXF_JPEG_BLOCK_SIDE),
                             PXF_ROUND_UP(info->width, PLANE_ALIGNMENT) / PXF_JPEG_BLOCK_SIDE};
    const size_t size = (size_t)blocks.height * (size_t)blocks.width * PXF_JPEG_COEFFICIENTS;
    job->component_count = PXF_JPEG_COLORS;
    job->is_direct = true;
    for (size_t i = 0; i < PXF_JPEG_COLORS; i++)
        job->planes[i] = (pxf_jpeg_plane){memory ? memory + i * size : NULL, blocks,
                                          .upsampling = PXF_JPEG_FULL_SIZE};
    return PXF_JPEG_COLORS * size;
}

pxf_route pxf_jpeg_describe(const pxf_encoded *encoded, const pxf_target *target,
                            pxf_jpeg_job *job) {
    const pxf_jpeg_header *header = &encoded->jpeg;
    if (!encoded->info.is_gpu_decodable || target->wide)
        return PXF_ROUTE_CPU_UNSUPPORTED;
    *job = (pxf_jpeg_job){.component_count = header->component_count,
                          .is_direct = header->is_direct,
                          .target = *target};
    if (target->mode == PXF_MODE_UNCHANGED && !encoded->info.is_cmyk)
        job->target.mode = job->component_count == 1 ? PXF_MODE_L : PXF_MODE_RGB;
    for (uint32_t i = 0; i < job->component_count; i++)
        describe_plane(encoded, i, job);
    if (header->has_multiple_scans)
        return PXF_ROUTE_GPU;
    pxf_jpeg_scan_header scan = header->first_scan;
    scan.end = (uint32_t)encoded->input.size; /* the kernels find the marker */
    return pxf_jpeg_describe_scan(encoded, job, &scan, job);
}

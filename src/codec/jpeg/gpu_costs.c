/* How long one progressive file takes on either device. The CPU takes its scans one after another,
 * and is slow at those that refine. The GPU takes them side by side, and is slow at all alike. */
#include "codec/jpeg/gpu_scans.h"

/* In nanoseconds, fitted to an H200 and its host's Xeon, with scripts from libjpeg and mozjpeg and
 * with plain bands, from 64 to 4,000 pixels a side. */
enum {
    GPU_A_WALKED_BYTE = 80,
    CPU_A_FIRST_BYTE = 17,
    CPU_A_REFINING_BYTE = 72,
    CPU_A_BLOCK = 140,
    LEAST_GAIN = 100000, /* the estimates are no closer */
};

static uint64_t bytes_of(const pxf_jpeg_stream *stream) {
    return stream->end - stream->start;
}

static uint64_t blocks_of(const pxf_jpeg_plane *plane) {
    return (uint64_t)pxf_jpeg_blocks_wide(plane) *
           (uint64_t)(plane->last_y / PXF_JPEG_BLOCK_SIDE + 1);
}

static uint64_t gpu_time(const pxf_jpeg_layer *layers, const pxf_jpeg_stack *stack) {
    uint64_t bytes = 0;
    for (uint32_t done = 0; done < stack->ac_layers; done += PXF_JPEG_WALKERS) {
        uint64_t longest = 0;
        for (uint32_t i = done; i < PXF_MIN(done + PXF_JPEG_WALKERS, stack->ac_layers); i++)
            longest = PXF_MAX(longest, bytes_of(&layers[i].stream));
        bytes += longest;
    }
    return GPU_A_WALKED_BYTE * bytes * pxf_jpeg_walked_blocks(&stack->plane) /
           blocks_of(&stack->plane);
}

static uint64_t cpu_time(const pxf_jpeg_layer *layers, const pxf_jpeg_stack *stack) {
    uint64_t time = CPU_A_BLOCK * blocks_of(&stack->plane);
    for (const pxf_jpeg_layer *layer = layers; layer < layers + stack->ac_layers; layer++)
        time +=
            bytes_of(&layer->stream) * (layer->refines ? CPU_A_REFINING_BYTE : CPU_A_FIRST_BYTE);
    return time;
}

bool pxf_jpeg_is_quicker_on_cpu(const pxf_jpeg_scans *scans) {
    uint64_t on_gpu = 0, on_cpu = 0;
    for (const pxf_jpeg_stack *stack = scans->stacks; stack < scans->stacks + scans->stack_count;
         stack++) {
        const pxf_jpeg_layer *layers = scans->layers + stack->first_ac_layer;
        on_gpu = PXF_MAX(on_gpu, gpu_time(layers, stack));
        on_cpu += cpu_time(layers, stack);
    }
    return on_cpu + LEAST_GAIN < on_gpu;
}

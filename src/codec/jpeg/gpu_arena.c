#include "codec/jpeg/gpu_arena.h"

#include "base/checked.h"

void *pxf_jpeg_carve(pxf_jpeg_arena *memory, size_t count, size_t item_size) {
    const size_t offset =
        pxf_size_append(&memory->size, count * item_size, PXF_JPEG_SCRATCH_ALIGNMENT);
    return memory->base ? memory->base + offset : NULL;
}

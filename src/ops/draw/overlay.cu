#include "device/cuda/kernel.cuh"
#include "ops/draw/overlay.h"

enum {
    RGB = 3,
    RUN = sizeof(uint4),
    MASKS_AT_ONCE = 4, /* which are all loaded before any is needed */
};

static_assert(RUN * PXF_OVERLAY_THREADS == PXF_OVERLAY_TILE &&
              PXF_OVERLAY_THREADS == UINT8_MAX + 1);

/* A block makes one sample's tints. */
PXF_KERNEL(overlay_tints, pxf_task_args, PXF_OVERLAY_THREADS) {
    const pxf_task *task = &args.tasks[blockIdx.x];
    const int32_t masks = PXF_PARAMS_OF(task, const pxf_overlay)->masks.shape[0];
    for (int32_t i = (int32_t)threadIdx.x; i <= masks; i += PXF_OVERLAY_THREADS)
        ((pxf_tint *)task->work)[i] = pxf_make_tint(task, i);
}

/* The pixels of one block, which are counted row after row. */
struct overlay_tile {
    const pxf_task *task;
    int32_t first, count, width;
};

struct overlay_memory {
    uint4 owner_vectors[PXF_OVERLAY_TILE * sizeof(uint16_t) / sizeof(uint4)];
    bool has_owners[PXF_OVERLAY_THREADS]; /* for each run */
    uint8_t unowned[UINT8_MAX + 1];       /* what each level becomes under no mask */
};

PXF_DEVICE bool is_aligned(const void *address, int64_t stride) {
    return ((uintptr_t)address | (uintptr_t)stride) % sizeof(uint4) == 0;
}

PXF_DEVICE uint32_t byte_of(const uint4 vector, int32_t index) {
    const uint32_t words[] = {vector.x, vector.y, vector.z, vector.w};
    return __byte_perm(words[index / 4], 0, 0x4440 + index % 4);
}

/* For a whole tile of masks of adjacent bytes. A thread takes one run, with a load for each mask.
 */
PXF_DEVICE void find_run_owners(const uint8_t *first, int64_t stride, int32_t count,
                                overlay_memory &memory) {
    uint32_t owners[RUN] = {};
    bool has_owners = false;
#pragma unroll 1
    for (int32_t done = 0; done < count; done += MASKS_AT_ONCE) {
        uint4 runs[MASKS_AT_ONCE] = {};
#pragma unroll
        for (int32_t k = 0; k < MASKS_AT_ONCE; k++)
            if (done + k < count)
                runs[k] = __ldg((const uint4 *)(first + (done + k) * stride) + threadIdx.x);
#pragma unroll
        for (int32_t k = 0; k < MASKS_AT_ONCE; k++) {
            if (!(runs[k].x | runs[k].y | runs[k].z | runs[k].w))
                continue;
            has_owners = true;
#pragma unroll
            for (int32_t i = 0; i < RUN; i++)
                if (byte_of(runs[k], i))
                    owners[i] = pxf_add_owner(owners[i], (uint32_t)(done + k));
        }
    }
    memory.has_owners[threadIdx.x] = has_owners;
#pragma unroll
    for (int32_t half = 0; half < 2; half++) {
        const uint32_t *own = owners + half * RUN / 2;
        memory.owner_vectors[2 * threadIdx.x + half] =
            make_uint4(own[0] | own[1] << 16, own[2] | own[3] << 16, own[4] | own[5] << 16,
                       own[6] | own[7] << 16);
    }
}

PXF_DEVICE void find_owners(const overlay_tile &tile, overlay_memory &memory) {
    const pxf_array masks = PXF_PARAMS_OF(tile.task, const pxf_overlay)->masks;
    if (tile.count == PXF_OVERLAY_TILE && pxf_dtype_size(masks.dtype) == 1 &&
        masks.strides[2] == 1 && masks.strides[1] == tile.width &&
        is_aligned(masks.data, masks.shape[0] > 1 ? masks.strides[0] : 0)) {
        find_run_owners(masks.data + tile.first, masks.strides[0], masks.shape[0], memory);
        return;
    }
    memory.has_owners[threadIdx.x] = true;
#pragma unroll 1
    for (int32_t i = (int32_t)threadIdx.x; i < tile.count; i += PXF_OVERLAY_THREADS) {
        const int32_t y = (tile.first + i) / tile.width, x = (tile.first + i) % tile.width;
        uint32_t owner = PXF_NO_OWNER;
#pragma unroll 1
        for (int32_t mask = 0; mask < masks.shape[0]; mask++)
            if (pxf_array_is_set(&masks, mask, y, x))
                owner = pxf_add_owner(owner, (uint32_t)mask);
        ((uint16_t *)memory.owner_vectors)[i] = (uint16_t)owner;
    }
}

/* RGB in uint8 whose rows follow each other, with pixels `step` bytes apart. */
PXF_DEVICE bool is_flat_rgb(const pxf_image &image, int32_t step) {
    return image.dtype == PXF_UINT8 && image.shape.channels == RGB && image.stride_x == step &&
           image.stride_y == image.shape.width * step && (step == 1 || image.stride_c == 1) &&
           is_aligned(image.data, step == 1 ? image.stride_c : 0);
}

/* A thread takes 16 bytes from each third of a whole tile. In planes, a third is a channel. */
PXF_DEVICE uint4 *vector_at(const pxf_image &image, const overlay_tile &tile, int32_t step,
                            uint32_t third) {
    const int64_t stride = step == 1 ? image.stride_c : (int64_t)PXF_OVERLAY_TILE;
    return (uint4 *)(image.data + (int64_t)tile.first * step + third * stride) + threadIdx.x;
}

PXF_DEVICE void tint_rgb(const overlay_tile &tile, int32_t step, const overlay_memory &memory) {
    const auto load = [&](uint32_t third) {
        return __ldg(vector_at(tile.task->in, tile, step, third));
    };
    uint4 old = load(0), next = load(1), last = load(2);
    const pxf_tint *tints = (const pxf_tint *)tile.task->work;
#pragma unroll 1
    for (uint32_t third = 0; third < RGB; third++, old = next, next = last) {
        int32_t levels[RUN];
#pragma unroll
        for (int32_t i = 0; i < RUN; i++)
            levels[i] = memory.unowned[byte_of(old, i)];
        const uint32_t start = third * PXF_OVERLAY_TILE + threadIdx.x * RUN;
        uint32_t pixel = step == 1 ? threadIdx.x * RUN : start / RGB;
        uint32_t channel = step == 1 ? third : start % RGB;
        if (memory.has_owners[pixel / RUN] ||
            memory.has_owners[(pixel + (step == 1 ? 0 : (RUN - 1) / RGB)) / RUN]) {
#pragma unroll
            for (int32_t i = 0; i < RUN; i++) {
                /* With no branch, so that the loads of all the run's tints overlap. */
                const uint32_t owner = ((const uint16_t *)memory.owner_vectors)[pixel];
                const pxf_tint *tint = pxf_tint_of(tints, owner);
                const int32_t level = (int32_t)((float)byte_of(old, i) * __ldg(&tint->kept) +
                                                __ldg(&tint->added[channel]));
                levels[i] = owner ? level : levels[i];
                pixel += step == 1 || channel == RGB - 1;
                channel = step == 1 ? channel : channel == RGB - 1 ? 0 : channel + 1;
            }
        }
        uint32_t words[4];
#pragma unroll
        for (int32_t i = 0; i < RUN; i += 4)
            words[i / 4] = pxf_pack_bytes(levels[i], levels[i + 1], levels[i + 2], levels[i + 3]);
        *vector_at(tile.task->out, tile, step, third) =
            make_uint4(words[0], words[1], words[2], words[3]);
    }
}

/* A block takes one tile. It finds its pixels' owners and then tints them, each step in vectors if
 * the memory allows, and else with a thread for each pixel in turn. */
PXF_KERNEL(overlay_masks, pxf_task_args, PXF_OVERLAY_THREADS) {
    __shared__ overlay_memory memory;
    const pxf_place place = pxf_find_place(args.grid);
    const pxf_task *task = &args.tasks[place.sample];
    const pxf_shape shape = task->out.shape;
    const int32_t first = (int32_t)place.part * PXF_OVERLAY_TILE;
    const overlay_tile tile = {task, first,
                               min(shape.height * shape.width - first, (int32_t)PXF_OVERLAY_TILE),
                               shape.width};
    const int32_t step = task->out.stride_x == 1 ? 1 : RGB;
    const bool is_flat = tile.count == PXF_OVERLAY_TILE && is_flat_rgb(task->in, step) &&
                         is_flat_rgb(task->out, step);
    memory.unowned[threadIdx.x] = (uint8_t)pxf_tinted(
        PXF_UINT8, (const pxf_tint *)task->work, false,
        (float)PXF_PARAMS_OF(task, const pxf_overlay)->alpha, 0, (float)threadIdx.x);
    find_owners(tile, memory);
    __syncthreads();
    if (is_flat) {
        tint_rgb(tile, step, memory);
        return;
    }
#pragma unroll 1
    for (int32_t i = (int32_t)threadIdx.x; i < tile.count; i += PXF_OVERLAY_THREADS)
        pxf_overlay_pixel(task, (first + i) / shape.width, (first + i) % shape.width,
                          ((const uint16_t *)memory.owner_vectors)[i]);
}

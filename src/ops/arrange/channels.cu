/* A block takes a run of one row's pixels. In a dense task a thread rearranges 16 bytes of each
 * channel in its registers, and the results go through shared memory, to be stored in whole cache
 * lines. Any other pixels go one to a thread. */
#include "device/cuda/bounded.cuh"
#include "ops/arrange/channels.h"
#include "ops/arrange/runs.cuh"

constexpr int THREADS = PXF_CHANNEL_THREADS;

struct pixel_run {
    const pxf_image *whole;
    const pxf_plane *planes;
    int32_t y, first, end;
};

/* Where a byte of interleaved pixels is among the planes' chunks. */
template <int CHANNELS, int SIZE> PXF_DEVICE int planar_place(int byte) {
    return byte / SIZE % CHANNELS * PXF_CHUNK + byte / SIZE / CHANNELS * SIZE + byte % SIZE;
}

/* The converse. */
template <int CHANNELS, int SIZE> PXF_DEVICE int interleaved_place(int byte) {
    return (byte % PXF_CHUNK / SIZE * CHANNELS + byte / PXF_CHUNK) * SIZE + byte % SIZE;
}

template <bool MERGES, int CHANNELS, int SIZE, bool ADDS_ALPHA>
PXF_DEVICE uint32_t gather_word(const uint32_t *words, int word) {
    int from[4];
#pragma unroll
    for (int i = 0; i < 4; i++)
        from[i] = MERGES ? planar_place<CHANNELS, SIZE>(4 * word + i)
                         : interleaved_place<CHANNELS, SIZE>(4 * word + i);
#pragma unroll
    for (int i = 0; i < 4; i++)
        if (ADDS_ALPHA && from[i] < 3 * PXF_CHUNK)
            from[i] = interleaved_place<3, SIZE>(from[i]);
    if (SIZE == 4)
        return words[from[0] / 4];
    const auto half = [&](int i) {
        return __byte_perm(words[from[i] / 4], words[from[i + 1] / 4],
                           from[i] % 4 + (4 + from[i + 1] % 4) * 0x10);
    };
    return __byte_perm(half(0), half(2), 0x5410);
}

template <bool MERGES, int CHANNELS, int SIZE, bool ADDS_ALPHA = false>
PXF_DEVICE void rearrange(const uint32_t *words, uint4 *staged) {
#pragma unroll
    for (int c = 0; c < CHANNELS; c++) {
        const auto word = [&](int i) {
            return gather_word<MERGES, CHANNELS, SIZE, ADDS_ALPHA>(words, 4 * c + i);
        };
        staged[MERGES ? threadIdx.x * CHANNELS + c : c * THREADS + threadIdx.x] =
            make_uint4(word(0), word(1), word(2), word(3));
    }
}

template <bool MERGES, int SIZE>
PXF_DEVICE void rearrange(const uint32_t *words, int32_t channels, bool adds_alpha, uint4 *staged) {
    if (MERGES && adds_alpha)
        rearrange<MERGES, 4, SIZE, true>(words, staged);
    else if (channels == 3)
        rearrange<MERGES, 3, SIZE>(words, staged);
    else if (channels == 4)
        rearrange<MERGES, 4, SIZE>(words, staged);
    else if (channels == 2)
        rearrange<MERGES, 2, SIZE>(words, staged);
    else
        rearrange<MERGES, 1, SIZE>(words, staged);
}

/* Takes as many of the run's pixels as fill whole chunks. */
template <bool MERGES> PXF_DEVICE void move_chunks(pixel_run &run, int32_t size, bool adds_alpha) {
    __shared__ uint4 staged[THREADS * PXF_MAX_CHANNELS];
    const int32_t channels = run.whole->shape.channels;
    const uint32_t chunks = (uint32_t)(run.end - run.first) * size / PXF_CHUNK;
    uint8_t *pixels = pxf_element_at(run.whole, run.y, run.first, 0);
    pxf_chunk loaded[PXF_MAX_CHANNELS] = {};
#pragma unroll
    for (int c = 0; c < PXF_MAX_CHANNELS; c++) {
        if (c >= channels || threadIdx.x >= chunks)
            break;
        const int32_t joined = !MERGES ? channels : adds_alpha && c < 3 ? 3 : 1;
        const uint8_t *from =
            MERGES ? pxf_plane_at(&run.planes[joined > 1 ? 0 : c], run.y, run.first) : pixels;
        loaded[c].load(from + (threadIdx.x * joined + (joined > 1 || !MERGES ? c : 0)) * PXF_CHUNK);
    }
    uint32_t words[4 * PXF_MAX_CHANNELS];
#pragma unroll
    for (int c = 0; c < PXF_MAX_CHANNELS; c++) {
        const uint4 chunk = loaded[c].bytes();
        memcpy(&words[4 * c], &chunk, sizeof chunk);
    }
    if (size == 1)
        rearrange<MERGES, 1>(words, channels, adds_alpha, staged);
    else if (size == 2)
        rearrange<MERGES, 2>(words, channels, adds_alpha, staged);
    else
        rearrange<MERGES, 4>(words, channels, adds_alpha, staged);
    __syncthreads();
    const uint32_t length = chunks * (MERGES ? channels : 1);
#pragma unroll 1
    for (int32_t c = 0; c < (MERGES ? 1 : channels); c++) {
        uint8_t *to = MERGES ? pixels : pxf_plane_at(&run.planes[c], run.y, run.first);
        const uint4 *from = &staged[c * THREADS];
        if ((uintptr_t)to % PXF_CHUNK) {
            pxf_copy_run<THREADS, 1>(to, length * PXF_CHUNK, threadIdx.x,
                                     [=](uint32_t at) { return (const uint8_t *)from + at; });
            continue;
        }
#pragma unroll
        for (uint32_t i = 0, at = threadIdx.x; i < (MERGES ? PXF_MAX_CHANNELS : 1);
             i++, at += THREADS)
            if (at < length)
                ((uint4 *)to)[at] = from[at];
    }
    run.first += chunks * PXF_CHUNK >> size / 2;
}

template <bool MERGES> PXF_DEVICE void move_channels(const pxf_task_args args) {
    const pxf_place place = pxf_find_place(args.grid);
    const pxf_task *task = &args.tasks[place.sample];
    const pxf_planes *planes = PXF_PARAMS_OF(task, const pxf_planes);
    const pxf_image whole = task->in;
    const int32_t size = pxf_dtype_size(whole.dtype), length = PXF_CHANNEL_BLOCK_BYTES >> size / 2;
    const uint32_t across = PXF_DIV_UP((uint32_t)whole.shape.width, (uint32_t)length);
    const int32_t first = place.part % across * length;
    pixel_run run = {&whole, planes->of, (int32_t)(place.part / across), first,
                     min(first + length, whole.shape.width)};
    if (planes->is_dense || planes->adds_alpha)
        move_chunks<MERGES>(run, size, planes->adds_alpha);
#pragma unroll 1
    for (int32_t x = run.first + threadIdx.x; x < run.end; x += THREADS) {
        const auto address = [&](bool is_whole, int c) {
            return is_whole ? pxf_element_at(&whole, run.y, x, c)
                            : pxf_plane_at(&run.planes[c], run.y, x);
        };
        uint32_t bits[PXF_MAX_CHANNELS] = {0};
#pragma unroll
        for (int c = 0; c < PXF_MAX_CHANNELS; c++)
            if (c < whole.shape.channels)
                bits[c] = pxf_load_bits(address(!MERGES, c), size);
#pragma unroll
        for (int c = 0; c < PXF_MAX_CHANNELS; c++)
            if (c < whole.shape.channels)
                pxf_store_bits(address(MERGES, c), size, bits[c]);
    }
}

PXF_BOUNDED_KERNEL(split_channels, pxf_task_args, THREADS, 6) {
    move_channels<false>(args);
}

PXF_BOUNDED_KERNEL(merge_channels, pxf_task_args, THREADS, 5) {
    move_channels<true>(args);
}

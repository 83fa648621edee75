/* A thread block moves a run of the output's pixels, and a thread a few quads of four neighbours.
 * A quad of C channels is C "units" of four elements, each read and written in one access. */
#include "device/cuda/kernel.cuh"
#include "ops/geometry/move.h"

constexpr int THREADS = PXF_MOVE_THREADS, QUAD = PXF_MOVE_QUAD;

template <int SIZE> struct __align__(QUAD *SIZE) unit {
    uint32_t words[SIZE];
};

template <int SIZE> PXF_DEVICE uint32_t element_of(const unit<SIZE> *units, int index) {
    const uint32_t word = units[index / QUAD].words[index % QUAD * SIZE / 4];
    return SIZE == 4 ? word : word >> 8 * (index * SIZE % 4) & (SIZE == 1 ? 0xff : 0xffff);
}

/* For units that start as zero. */
template <int SIZE> PXF_DEVICE void set_element(unit<SIZE> *units, int index, uint32_t bits) {
    units[index / QUAD].words[index % QUAD * SIZE / 4] |= bits << 8 * (index * SIZE % 4);
}

struct movement {
    pxf_image in, out;
    const pxf_table *table; /* in shared memory, or NULL */
    bool is_mirrored;
    uint32_t first, end; /* the block's pixels */
};

PXF_DEVICE bool is_planar(const pxf_image &image) {
    return image.stride_x == pxf_dtype_size(image.dtype);
}

PXF_DEVICE bool is_one_row(const pxf_image &image) {
    return image.shape.height == 1 || image.stride_y == image.stride_x * image.shape.width;
}

PXF_DEVICE bool has_units(const pxf_image &image) {
    const int64_t size = pxf_dtype_size(image.dtype);
    const bool is_interleaved =
        image.stride_c == size && image.stride_x == size * image.shape.channels;
    const int64_t offsets = (intptr_t)image.data | (is_one_row(image) ? 0 : image.stride_y) |
                            (is_interleaved || image.shape.channels == 1 ? 0 : image.stride_c);
    return (is_interleaved || is_planar(image)) && (offsets & (QUAD * size - 1)) == 0;
}

/* For any strides. */
PXF_DEVICE void move_pixels(const movement &own) {
    const uint32_t width = own.out.shape.width;
    const int32_t in_size = pxf_dtype_size(own.in.dtype), out_size = pxf_dtype_size(own.out.dtype);
#pragma unroll 1
    for (uint32_t pixel = own.first + threadIdx.x; pixel < own.end; pixel += THREADS) {
        const int32_t y = pixel / width, x = pixel % width;
        const uint8_t *from = pxf_element_at(&own.in, y, own.is_mirrored ? width - 1 - x : x, 0);
        uint8_t *to = pxf_element_at(&own.out, y, x, 0);
        uint32_t bits[PXF_MAX_CHANNELS] = {};
#pragma unroll
        for (int c = 0; c < PXF_MAX_CHANNELS; c++)
            if (c < own.in.shape.channels)
                bits[c] = pxf_load_bits(from + c * own.in.stride_c, in_size);
#pragma unroll
        for (int c = 0; c < PXF_MAX_CHANNELS; c++)
            if (c < own.in.shape.channels)
                pxf_store_bits(to + c * own.out.stride_c, out_size,
                               own.table ? own.table->bits[c][bits[c]] : bits[c]);
    }
}

template <int C, int IN>
PXF_DEVICE void load_quad(const movement &own, uint32_t pixel, unit<IN> *units) {
    const uint32_t width = own.in.shape.width;
    const bool has_rows = own.is_mirrored || !is_one_row(own.in);
    const uint32_t y = has_rows ? pixel / width : 0, x = pixel - y * width;
    const uint8_t *from = pxf_element_at(&own.in, y, own.is_mirrored ? width - QUAD - x : x, 0);
    const int64_t apart = own.in.stride_x == IN ? own.in.stride_c : (int64_t)sizeof(unit<IN>);
#pragma unroll
    for (int c = 0; c < C; c++)
        units[c] = *(const unit<IN> *)(from + c * apart);
}

template <int C, int IN>
PXF_DEVICE void unpack_quad(const movement &own, const unit<IN> *units, uint32_t (*values)[C]) {
    const auto unpack = [&](bool planar, bool mirrored) {
#pragma unroll
        for (int i = 0; i < QUAD * C; i++)
            values[mirrored ? QUAD - 1 - i / C : i / C][i % C] =
                element_of(units, planar ? i % C * QUAD + i / C : i);
    };
    if (own.in.stride_x == IN)
        own.is_mirrored ? unpack(true, true) : unpack(true, false);
    else
        own.is_mirrored ? unpack(false, true) : unpack(false, false);
    if (IN == 1)
#pragma unroll
        for (int i = 0; i < QUAD * C; i++)
            values[i / C][i % C] = own.table->bits[i % C][values[i / C][i % C]];
}

/* A warp trades interleaved units through `trade`, so that each store fills whole cache lines. */
template <int C, int OUT>
PXF_DEVICE void store_quad(const movement &own, uint32_t pixel, uint32_t (*values)[C],
                           unit<OUT> *trade) {
    unit<OUT> units[C] = {};
    if (C == 1 || own.out.stride_x == OUT) {
#pragma unroll
        for (int i = 0; i < QUAD * C; i++)
            set_element(units, i, values[i % QUAD][i / QUAD]);
#pragma unroll
        for (int c = 0; c < C; c++)
            if (pixel < own.end)
                *(unit<OUT> *)(own.out.data + c * own.out.stride_c + (size_t)pixel * OUT) =
                    units[c];
        return;
    }
    const uint32_t lane = threadIdx.x % PXF_WARP;
    trade += (threadIdx.x - lane) * C;
#pragma unroll
    for (int i = 0; i < QUAD * C; i++)
        set_element(units, i, values[i / C][i % C]);
    __syncwarp();
#pragma unroll
    for (int c = 0; c < C; c++)
        trade[lane * C + c] = units[c];
    __syncwarp();
    const uint32_t first = (pixel / QUAD - lane) * C + lane, end = own.end / QUAD * C;
#pragma unroll
    for (int c = 0; c < C; c++)
        if (first + c * PXF_WARP < end)
            ((unit<OUT> *)own.out.data + first)[(size_t)c * PXF_WARP] = trade[c * PXF_WARP + lane];
}

template <int C, int IN, int OUT> PXF_DEVICE void move_quads(const movement &own, void *trade) {
    constexpr int DEPTH = PXF_MOVE_DEPTH / IN, STEP = THREADS * QUAD;
#pragma unroll 1
    for (uint32_t first = own.first; first < own.end; first += DEPTH * STEP) {
        const uint32_t pixel = first + threadIdx.x * QUAD;
        unit<IN> units[DEPTH][C];
#pragma unroll
        for (int i = 0; i < DEPTH; i++)
            load_quad<C>(own, min(pixel + i * STEP, own.end - QUAD), units[i]);
#pragma unroll
        for (int i = 0; i < DEPTH; i++) {
            uint32_t values[QUAD][C];
            unpack_quad<C>(own, units[i], values);
            store_quad<C>(own, pixel + i * STEP, values, (unit<OUT> *)trade);
        }
    }
}

PXF_DEVICE movement share_of(const pxf_task &task, uint32_t part) {
    const uint32_t pixels = pxf_move_block_pixels(pxf_dtype_size(task.in.dtype));
    const uint32_t all = task.out.shape.height * task.out.shape.width;
    return {pxf_move_source(&task),       task.out,      NULL,
            pxf_move_flips(&task, PXF_X), part * pixels, min((part + 1) * pixels, all)};
}

/* Takes the whole quads off the block's share, if the images allow that, and returns them. */
PXF_DEVICE movement take_quads(movement &own, bool has_kernel) {
    movement quads = own;
    const bool spans_rows = own.in.shape.width % QUAD != 0;
    if (has_kernel && has_units(own.in) && has_units(own.out) && is_one_row(own.out) &&
        !(spans_rows && (own.is_mirrored || !is_one_row(own.in))))
        own.first = own.end / QUAD * QUAD;
    quads.end = own.first;
    return quads;
}

/* From uint8, through the table, to a wider dtype. */
PXF_KERNEL(move_widening, pxf_task_args, THREADS) {
    __shared__ __align__(16) pxf_table table;
    __shared__ unit<4> trade[THREADS * 3];
    const pxf_place place = pxf_find_place(args.grid);
    const pxf_task &task = args.tasks[place.sample];
    const int32_t channels = task.in.shape.channels, size = pxf_dtype_size(task.out.dtype);
    movement own = share_of(task, place.part);
    pxf_block_copy<THREADS>(&table, task.data, channels * sizeof table.bits[0]);
    own.table = &table;
    __syncthreads();
    const movement quads = take_quads(own, channels % 2 == 1);
    if (size == 2)
        channels == 3 ? move_quads<3, 1, 2>(quads, trade) : move_quads<1, 1, 2>(quads, trade);
    else
        channels == 3 ? move_quads<3, 1, 4>(quads, trade) : move_quads<1, 1, 4>(quads, trade);
    move_pixels(own);
}

PXF_KERNEL(move_wide, pxf_task_args, THREADS) {
    __shared__ unit<4> trade[THREADS * 3];
    const pxf_place place = pxf_find_place(args.grid);
    movement own = share_of(args.tasks[place.sample], place.part);
    const int32_t channels = own.in.shape.channels;
    const movement quads = take_quads(own, channels % 2 == 1);
    if (pxf_dtype_size(own.in.dtype) == 2)
        channels == 3 ? move_quads<3, 2, 2>(quads, trade) : move_quads<1, 2, 2>(quads, trade);
    else
        channels == 3 ? move_quads<3, 4, 4>(quads, trade) : move_quads<1, 4, 4>(quads, trade);
    move_pixels(own);
}

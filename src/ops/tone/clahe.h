/* The arithmetic of CLAHE, for either device. Each tile gets a curve from its own histogram. A
 * patch is the area between the centres of four tiles, whose curves its pixels blend. */
#ifndef PXF_OPS_TONE_CLAHE_H
#define PXF_OPS_TONE_CLAHE_H

#include "ops/convert/reals.h"
#include "ops/convert/words.h"
#include "ops/opencv.h"
#include "ops/task.h"

enum {
    PXF_CLAHE_THREADS = PXF_TABLE_LEVELS,
    PXF_CLAHE_SIDE = 128, /* of the square that a block blends */
};

/* A task's parameters, by axis. Tiles may reach past the image, which is mirrored there. */
typedef struct pxf_clahe {
    int32_t tiles[2], size[2];
    float inverse_size[2];
    uint32_t limit; /* on a level's count */
    float scale;    /* from a count to a level */
} pxf_clahe;

PXF_INLINE const pxf_clahe *pxf_clahe_of(const pxf_task *task) {
    return PXF_PARAMS_OF(task, const pxf_clahe);
}

/* For uint8, the work memory has a word for each channel, patch and level, with the four curves'
 * values in reading order. So a pixel needs one look-up. */
PXF_INLINE int32_t pxf_clahe_patch(const pxf_clahe *own, int32_t channel, int32_t row,
                                   int32_t column) {
    return ((channel * (own->tiles[PXF_Y] + 1) + row) * (own->tiles[PXF_X] + 1) + column) *
           PXF_TABLE_LEVELS;
}

/* The count of one of `levels` levels, once what was cut off them all is shared out. */
PXF_INLINE uint32_t pxf_clahe_count(const pxf_clahe *own, uint32_t levels, uint32_t level,
                                    uint32_t count, uint32_t excess) {
    const uint32_t left = excess % levels, step = levels / PXF_MAX(left, 1U);
    return PXF_MIN(count, own->limit) + excess / levels +
           (level % step == 0 && level / step < left);
}

/* Sets one point of a tile's curve in the patches around it. At the image's edge, a tile also
 * stands for its missing neighbour. */
PXF_INLINE void pxf_clahe_publish(const pxf_task *task, int32_t channel, int32_t row,
                                  int32_t column, int32_t level, uint32_t up_to_level) {
    const pxf_clahe *own = pxf_clahe_of(task);
    const uint8_t value = (uint8_t)pxf_round_level((float)up_to_level * own->scale, UINT8_MAX);
    /* Corners are numbered along each axis, two for a patch. */
    const int32_t last_y = 2 * row + 2 + (row == own->tiles[PXF_Y] - 1);
    const int32_t last_x = 2 * column + 2 + (column == own->tiles[PXF_X] - 1);
    for (int32_t y = 2 * row + (row > 0); y <= last_y; y++)
        for (int32_t x = 2 * column + (column > 0); x <= last_x; x++) {
            uint32_t *word = (uint32_t *)task->work + pxf_clahe_patch(own, channel, y / 2, x / 2);
            ((uint8_t *)(word + level))[y % 2 * 2 + x % 2] = value;
        }
}

/* A task has a curve for each channel of each tile. */
PXF_INLINE int32_t pxf_clahe_curves(const pxf_task *task) {
    const int32_t *tiles = pxf_clahe_of(task)->tiles;
    return tiles[PXF_Y] * tiles[PXF_X] * task->in.shape.channels;
}

/* Which patch a row or column is in, and how far across it. */
typedef struct pxf_clahe_place {
    int32_t patch;
    float share;
} pxf_clahe_place;

PXF_INLINE pxf_clahe_place pxf_clahe_place_of(const pxf_clahe *own, int axis, int32_t index) {
    const float tile = (float)index * own->inverse_size[axis] - 0.5F;
    const int32_t before = tile < 0 ? -1 : (int32_t)tile;
    const pxf_clahe_place place = {before + 1, tile - (float)before};
    return place;
}

/* `corners` are the four curves' values in reading order. */
PXF_INLINE uint32_t pxf_clahe_mix(const int32_t *corners, float down, float across) {
    const float upper = (float)corners[0] * (1 - across) + (float)corners[1] * across;
    const float lower = (float)corners[2] * (1 - across) + (float)corners[3] * across;
    return (uint32_t)pxf_nearest_whole(upper * (1 - down) + lower * down);
}

PXF_INLINE uint32_t pxf_clahe_blend(uint32_t word, float down, float across) {
    const int32_t corners[] = {pxf_word_byte(word, 0), pxf_word_byte(word, 1),
                               pxf_word_byte(word, 2), pxf_word_byte(word, 3)};
    return pxf_clahe_mix(corners, down, across);
}

PXF_INLINE const uint8_t *pxf_clahe_row(const pxf_image *image, int32_t y, int32_t channel) {
    return pxf_element_at(image, pxf_border_index(y, image->shape.height, PXF_BORDER_REFLECT101), 0,
                          channel);
}

PXF_INLINE const uint8_t *pxf_clahe_element(const pxf_image *image, const uint8_t *row, int32_t x) {
    return row + pxf_border_index(x, image->shape.width, PXF_BORDER_REFLECT101) * image->stride_x;
}

#endif

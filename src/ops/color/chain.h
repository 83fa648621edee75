/* A chain of colour adjustments, which one task applies to every pixel. One of them may depend on
 * the whole image. Then a first sweep applies those before it and surveys the result, and a second
 * applies the rest. */
#ifndef PXF_OPS_COLOR_CHAIN_H
#define PXF_OPS_COLOR_CHAIN_H

#include "ops/task.h"

enum {
    PXF_COLORS = 3,
    PXF_ALPHA = 3,
    PXF_CHAIN_LENGTH = 6,
    PXF_LOWEST_HUE = -43, /* a sixth of a turn before red */
};

typedef enum pxf_adjustment_kind {
    PXF_ADJUST_BRIGHTNESS, /* amounts: the factor */
    PXF_ADJUST_SATURATION, /* likewise */
    PXF_ADJUST_HUE,        /* on uint8, wholes: the shift; otherwise amounts: the turn */
    PXF_ADJUST_GREY,       /* the weights: on uint8 as wholes out of 65536, otherwise as amounts */
    PXF_ADJUST_ORDER,      /* wholes: a swizzle of the slots (ops/convert/words.h) */
    /* These need a survey. */
    PXF_ADJUST_CONTRAST, /* amounts: the factor */
    PXF_ADJUST_AUTOCONTRAST,
    PXF_ADJUST_EQUALIZE,
    /* These are for floating point alone. On uint8 they are level maps. */
    PXF_ADJUST_GAMMA,     /* amounts: gamma and gain */
    PXF_ADJUST_POSTERIZE, /* amounts: the number of levels */
    PXF_ADJUST_SOLARIZE,  /* amounts: the threshold */
    PXF_ADJUST_INVERT,
} pxf_adjustment_kind;

typedef struct pxf_adjustment {
    pxf_adjustment_kind kind;
    union {
        float amounts[PXF_COLORS];
        int32_t wholes[PXF_COLORS];
    };
} pxf_adjustment;

/* The task's parameters. With a survey, the input and the output have the same channels. */
typedef struct pxf_chain {
    int32_t count;
    int32_t needs_survey; /* then `surveyor` is the index of the one that does */
    int32_t surveyor;
    pxf_adjustment adjustments[PXF_CHAIN_LENGTH];
} pxf_chain;

/* What a survey finds. */
typedef struct __attribute__((aligned(16))) pxf_findings {
    float mean;
    float low[PXF_COLORS], high[PXF_COLORS];
    uint8_t levels[PXF_COLORS][PXF_TABLE_LEVELS];
} pxf_findings;

typedef struct __attribute__((aligned(8))) pxf_hue_look {
    float fall;       /* pxf_hue_fall over -255 * 255 */
    uint32_t swizzle; /* bytes 0, 1 and 4 are the greatest, middle and least, and 7 alpha */
} pxf_hue_look;

/* The `data` of a task that shifts the hue of uint8, for the GPU. */
typedef struct __attribute__((aligned(16))) pxf_hue_tables {
    /* Pillow's hue, by the sum of the exact one's floor and ceiling, from PXF_LOWEST_HUE on. */
    uint8_t hues[2 * PXF_TABLE_LEVELS];
    pxf_hue_look looks[2 * PXF_TABLE_LEVELS]; /* for two turns */
} pxf_hue_tables;

typedef struct pxf_sweep {
    pxf_image from, to;
    const pxf_adjustment *first, *end;
    bool writes;
} pxf_sweep;

PXF_INLINE const pxf_chain *pxf_chain_of(const pxf_task *task) {
    return PXF_PARAMS_OF(task, const pxf_chain);
}

PXF_INLINE pxf_adjustment_kind pxf_survey_kind(const pxf_chain *chain) {
    return chain->adjustments[chain->surveyor].kind;
}

PXF_INLINE pxf_sweep pxf_sweep_of(const pxf_task *task, bool surveys) {
    const pxf_chain *chain = pxf_chain_of(task);
    const pxf_adjustment *all = chain->adjustments;
    const pxf_sweep sweep = {!surveys && chain->surveyor ? task->out : task->in, task->out,
                             surveys ? all : all + chain->surveyor,
                             all + (surveys ? chain->surveyor : chain->count),
                             !surveys || chain->surveyor > 0};
    return sweep;
}

/* A pixel has four slots, whatever its channels: red, green, blue and alpha. Grey fills the first
 * three, and without alpha the last is never stored. */
PXF_INLINE int32_t pxf_channel_in_slot(int32_t slot, int32_t channels) {
    return slot == PXF_ALPHA ? channels - 1 : channels < PXF_COLORS ? 0 : slot;
}

PXF_INLINE int32_t pxf_slot_of_channel(int32_t channel, int32_t channels) {
    return channels == 2 && channel == 1 ? (int32_t)PXF_ALPHA : channel;
}

PXF_INLINE bool pxf_slot_is_stored(int32_t slot, int32_t channels) {
    return slot == 0 || (slot == PXF_ALPHA ? channels % 2 == 0 : channels >= PXF_COLORS);
}

/* The channels that are not alpha. */
PXF_INLINE int32_t pxf_color_count(int32_t channels) {
    return channels < PXF_COLORS ? 1 : (int32_t)PXF_COLORS;
}

/* Whether each row of a uint8 image is one run of bytes. */
PXF_INLINE bool pxf_rows_are_packed(const pxf_image *image) {
    return image->stride_x == image->shape.channels &&
           (image->stride_c == 1 || image->shape.channels == 1);
}

/* Whether each row follows the one before it as a pixel follows its neighbour. */
PXF_INLINE bool pxf_is_one_row(const pxf_image *image) {
    return image->stride_y == image->stride_x * image->shape.width;
}

PXF_INLINE bool pxf_has_rgb_rows(const pxf_image *image) {
    return image->shape.channels == PXF_COLORS && pxf_rows_are_packed(image);
}

#endif

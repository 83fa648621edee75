#include "ops/color/chain_build.h"

#include "ops/color/bytes.h"
#include "ops/color/routines.h"
#include "ops/color/survey.h"

#include <pthread.h>

static pxf_hue_tables hue_tables;

static void make_hue_tables(void) {
    for (int32_t i = 0; i < 2 * PXF_TABLE_LEVELS; i++) {
        const int32_t exact = (i / 2 + PXF_LOWEST_HUE + 255) % 255, hue = i % PXF_TABLE_LEVELS;
        hue_tables.hues[i] = (uint8_t)(exact - (i % 2 ? 0 : pxf_hue_falls_short(exact)));
        const pxf_bytes sources = pxf_arrange_for_hue((pxf_bytes){{[PXF_ALPHA] = 7}}, hue, 0, 1, 4);
        hue_tables.looks[i].fall = (float)pxf_hue_fall(hue) / (-255 * 255);
        for (int slot = 0; slot < PXF_MAX_CHANNELS; slot++)
            hue_tables.looks[i].swizzle |= (uint32_t)sources.slots[slot] << 4 * slot;
    }
}

static void attach_hue_tables(pxf_instruction *instruction) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_hue_tables);
    instruction->data = &hue_tables;
    instruction->data_size = sizeof hue_tables;
    instruction->shares_data = true;
}

void pxf_chain_add(pxf_chain *chain, const pxf_picture *picture, pxf_adjustment_kind kind,
                   double amount) {
    if (picture->shape.channels < PXF_COLORS &&
        (kind == PXF_ADJUST_SATURATION || kind == PXF_ADJUST_HUE))
        return;
    if (kind == PXF_ADJUST_CONTRAST || kind == PXF_ADJUST_AUTOCONTRAST ||
        kind == PXF_ADJUST_EQUALIZE) {
        chain->needs_survey = true;
        chain->surveyor = chain->count;
    }
    chain->adjustments[chain->count++] =
        kind == PXF_ADJUST_HUE && picture->format.dtype == PXF_UINT8
            ? (pxf_adjustment){kind, .wholes = {(int32_t)(amount * 255)}}
            : (pxf_adjustment){kind, .amounts = {(float)amount}};
}

void pxf_chain_add_order(pxf_chain *chain, const pxf_picture *picture, const uint16_t *order) {
    const int32_t channels = picture->shape.channels;
    int32_t sources = 0;
    bool moves = false;
    for (int32_t channel = 0; channel < channels; channel++) {
        sources |= pxf_slot_of_channel(order[channel], channels)
                   << 4 * pxf_slot_of_channel(channel, channels);
        moves |= order[channel] != channel;
    }
    if (moves)
        chain->adjustments[chain->count++] =
            (pxf_adjustment){PXF_ADJUST_ORDER, .wholes = {sources}};
}

pxf_status pxf_build_chain(pxf_call *call, const pxf_chain *chain, int32_t channels) {
    pxf_shape shape = call->picture->shape;
    if (chain->count == 0)
        return PXF_OK;
    shape.channels = channels;
    pxf_instruction *instruction = NULL;
    PXF_TRY(pxf_build_task(call, &pxf_chain_routine, shape, &instruction));
    memcpy(PXF_PARAMS_OF(&instruction->task, pxf_chain), chain, sizeof *chain);
    if (chain->needs_survey)
        instruction->work_size = pxf_survey_work_size(pxf_survey_kind(chain), shape);
    for (int32_t i = 0; i < chain->count; i++)
        if (chain->adjustments[i].kind == PXF_ADJUST_HUE && call->format.dtype == PXF_UINT8)
            attach_hue_tables(instruction);
    return PXF_OK;
}

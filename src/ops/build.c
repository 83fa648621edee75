#include "ops/build.h"

#include "ops/annotations/mask.h"
#include "ops/geometry/move.h"
#include "ops/geometry/pass.h"
#include "ops/geometry/taps.h"
#include "ops/marks.h"

static pxf_picture settled_as(int32_t source, pxf_shape shape, pxf_format format) {
    return (pxf_picture){shape, format, source, format, .mapping = pxf_mapping_identity(shape)};
}

pxf_picture pxf_picture_of_input(pxf_shape shape, pxf_format format) {
    return settled_as(PXF_INPUT, shape, format);
}

static bool changes_values(const pxf_picture *picture) {
    return picture->levels || picture->table;
}

bool pxf_picture_is_pending(const pxf_picture *picture) {
    return picture->has_geometry || changes_values(picture);
}

static pxf_status check_size(pxf_shape shape) {
    if (shape.height < 1 || shape.width < 1 || shape.height > PXF_MAX_SIDE ||
        shape.width > PXF_MAX_SIDE)
        return pxf_fail_size("a result of %dx%d is refused: each side must be from 1 to %d",
                             shape.height, shape.width, PXF_MAX_SIDE);
    if ((int64_t)shape.height * shape.width > PXF_MAX_PIXELS)
        return pxf_fail_size("a result of %dx%d is past the limit of %d pixels", shape.height,
                             shape.width, PXF_MAX_PIXELS);
    return PXF_OK;
}

static pxf_status add(pxf_builder *builder, const pxf_routine *routine, pxf_picture *picture,
                      pxf_rect read, pxf_shape shape, pxf_format format,
                      pxf_instruction **instruction) {
    PXF_TRY(check_size(shape));
    PXF_TRY(pxf_program_add(builder->program, instruction));
    pxf_instruction *own = *instruction;
    own->routine = routine;
    own->format = format;
    own->source = picture->source;
    own->read = read;
    own->task.in.shape = (pxf_shape){read.height, read.width, picture->shape.channels};
    own->task.in.dtype = picture->source_format.dtype;
    own->task.out.shape = shape;
    own->task.out.dtype = format.dtype;
    const pxf_marks *marks = picture->marks;
    *picture = settled_as(builder->program->count - 1, shape, format);
    picture->marks = marks;
    return PXF_OK;
}

/* The sample's own levels, followed by the shared table if there is one. */
static pxf_status own_table(pxf_program *program, const pxf_picture *picture, const void **data) {
    void *memory = NULL;
    PXF_TRY(pxf_program_allocate(program, sizeof(pxf_table), &memory));
    pxf_table *table = memset(memory, 0, sizeof(pxf_table));
    for (int32_t channel = 0; channel < picture->shape.channels; channel++)
        for (int level = 0; level < PXF_TABLE_LEVELS; level++) {
            const uint8_t mapped = picture->levels->to[channel][level];
            table->bits[channel][level] =
                picture->table ? picture->table->table.bits[channel][mapped] : mapped;
        }
    *data = table;
    return PXF_OK;
}

static pxf_status add_pass(pxf_builder *builder, pxf_picture *picture) {
    const void *table = picture->table ? &picture->table->table : NULL;
    const bool shares_table = !picture->levels;
    if (picture->levels)
        PXF_TRY(own_table(builder->program, picture, &table));
    pxf_mapping mapping = picture->mapping;
    const pxf_rect read = pxf_mapping_narrow(&mapping);
    pxf_instruction *pass = NULL;
    const pxf_dtype dtype = picture->source_format.dtype;
    const pxf_routine *move = pxf_move_routine(dtype, picture->format.dtype, &mapping, read);
    PXF_TRY(add(builder, move ? move : pxf_pass_routine(dtype, &mapping), picture, read,
                picture->shape, picture->format, &pass));
    pass->task.pass.mapping = mapping;
    pass->data = table;
    pass->data_size = table ? sizeof(pxf_table) : 0;
    pass->shares_data = shares_table;
    pass->work_size = pxf_pass_work_size(&mapping);
    return PXF_OK;
}

pxf_status pxf_build_settle(pxf_builder *builder, pxf_picture *picture) {
    return pxf_picture_is_pending(picture) ? add_pass(builder, picture) : PXF_OK;
}

pxf_status pxf_build_result(pxf_builder *builder, pxf_picture *picture, size_t view) {
    const pxf_program *program = builder->program;
    if (pxf_picture_is_pending(picture) || picture->source == PXF_INPUT ||
        picture->format.layout != picture->source_format.layout ||
        program->instructions[picture->source].view != PXF_NONE)
        PXF_TRY(add_pass(builder, picture));
    program->instructions[picture->source].view = (int32_t)view;
    return PXF_OK;
}

/* Settles first, unless the next step may join the waiting pass. */
static pxf_status join_if(pxf_call *call, bool can_join) {
    return can_join && call->builder->fuses ? PXF_OK
                                            : pxf_build_settle(call->builder, call->picture);
}

static pxf_status note_geometry(pxf_picture *picture) {
    picture->has_geometry = true;
    picture->shape.height = pxf_mapping_size(&picture->mapping, PXF_Y);
    picture->shape.width = pxf_mapping_size(&picture->mapping, PXF_X);
    return check_size(picture->shape);
}

pxf_status pxf_build_crop(pxf_call *call, pxf_rect rect) {
    pxf_picture *picture = call->picture;
    const bool adds_zeros = rect.top < 0 || rect.left < 0 ||
                            rect.top + rect.height > picture->shape.height ||
                            rect.left + rect.width > picture->shape.width;
    PXF_TRY(join_if(call, !adds_zeros || !changes_values(picture)));
    if (picture->marks)
        PXF_TRY(pxf_marks_crop(call, rect));
    pxf_mapping_crop(&picture->mapping, rect);
    return note_geometry(picture);
}

pxf_status pxf_build_flip(pxf_call *call, int axis) {
    PXF_TRY(join_if(call, true));
    if (call->picture->marks)
        PXF_TRY(pxf_marks_flip(call, axis));
    pxf_mapping_flip(&call->picture->mapping, axis);
    call->picture->is_flipped = true;
    return note_geometry(call->picture);
}

pxf_status pxf_build_resize(pxf_call *call, int32_t height, int32_t width, pxf_filter filter,
                            bool vertical_first) {
    pxf_picture *picture = call->picture;
    if (picture->marks)
        PXF_TRY(pxf_marks_resize(call, height, width));
    if (pxf_is_mask(call))
        return pxf_mask_resize(call, height, width);
    /* An earlier flip would reverse the order of the sums, which only integers allow. */
    PXF_TRY(join_if(call, !changes_values(picture) && !picture->is_resized &&
                              (picture->format.dtype == PXF_UINT8 || !picture->is_flipped)));
    pxf_mapping_resize(&picture->mapping, height, width, filter, vertical_first);
    picture->is_resized = true;
    return note_geometry(picture);
}

void pxf_build_rounding(pxf_call *call, pxf_rounding rounding) {
    pxf_picture *picture = call->picture;
    if (picture->format.dtype == PXF_UINT8 && !pxf_is_mask(call) &&
        !pxf_filter_is_nearest(picture->mapping.filter))
        picture->mapping.rounding = (uint8_t)rounding;
}

pxf_status pxf_build_levels(pxf_call *call, const pxf_level_map *levels) {
    pxf_picture *picture = call->picture;
    PXF_TRY(join_if(call, !picture->table && picture->source_format.dtype == PXF_UINT8));
    void *memory = NULL;
    PXF_TRY(pxf_program_allocate(call->builder->program, sizeof *levels, &memory));
    pxf_level_map *joined = memory;
    for (int32_t channel = 0; channel < picture->shape.channels; channel++)
        for (int level = 0; level < PXF_TABLE_LEVELS; level++)
            joined->to[channel][level] =
                levels->to[channel][picture->levels ? picture->levels->to[channel][level] : level];
    picture->levels = joined;
    return PXF_OK;
}

pxf_status pxf_build_pointwise(pxf_call *call, const pxf_routine *routine, const float *params) {
    pxf_picture *picture = call->picture;
    if (call->builder->fuses && !call->varies && picture->source_format.dtype == PXF_UINT8) {
        pxf_task step = {.out = {.shape = picture->shape, .dtype = call->format.dtype}};
        memcpy(step.params, params, sizeof step.params);
        picture->format = call->format;
        return pxf_tables_extend(call->builder->tables, routine, &step, &picture->table);
    }
    pxf_instruction *instruction = NULL;
    PXF_TRY(pxf_build_task(call, routine, picture->shape, &instruction));
    memcpy(instruction->task.params, params, sizeof instruction->task.params);
    return PXF_OK;
}

pxf_status pxf_build_task(pxf_call *call, const pxf_routine *routine, pxf_shape shape,
                          pxf_instruction **instruction) {
    pxf_picture *picture = call->picture;
    PXF_TRY(pxf_build_settle(call->builder, picture));
    const pxf_rect whole = {0, 0, picture->shape.height, picture->shape.width};
    return add(call->builder, routine, picture, whole, shape, call->format, instruction);
}

pxf_status pxf_build_task_with(pxf_call *call, const pxf_routine *routine, pxf_shape shape,
                               pxf_picture *other, pxf_instruction **instruction) {
    PXF_TRY(pxf_build_settle(call->builder, other));
    const pxf_picture second = *other;
    PXF_TRY(pxf_build_task(call, routine, shape, instruction));
    (*instruction)->other_source = second.source;
    (*instruction)->task.other.shape = second.shape;
    (*instruction)->task.other.dtype = second.format.dtype;
    return PXF_OK;
}

pxf_status pxf_build_data(pxf_call *call, size_t size, void **data) {
    pxf_program *program = call->builder->program;
    PXF_TRY(pxf_program_allocate(program, size, data));
    program->instructions[program->count - 1].data = *data;
    program->instructions[program->count - 1].data_size = size;
    return PXF_OK;
}

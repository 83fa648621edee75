/* Samples have programs of their own, and a launch takes every task of one routine whose inputs are
 * ready. The routine with the longest chain of work behind it goes first, so others can gather. */
#include "graph/run.h"

enum {
    SCRATCH_ALIGNMENT = 16,
};

/* Lays out the program's images and work memory from `*size` on. With no `base` it only measures.
 */
static void lay_out(const pxf_program *program, uint8_t *base, size_t *size) {
    for (int32_t i = 0; i < program->count; i++) {
        pxf_instruction *own = &program->instructions[i];
        const pxf_shape shape = own->task.out.shape;
        const size_t bytes = own->view == PXF_NONE ? pxf_shape_bytes(shape, own->format.dtype) : 0;
        const size_t image = pxf_size_append(size, bytes, SCRATCH_ALIGNMENT);
        const size_t work = pxf_size_append(size, own->work_size, SCRATCH_ALIGNMENT);
        if (base && bytes)
            own->task.out = pxf_image_packed(base + image, shape, own->format);
        if (base)
            own->task.work = own->work_size ? base + work : NULL;
    }
}

size_t pxf_run_device_bytes(const pxf_program *program) {
    size_t bytes = SCRATCH_ALIGNMENT;
    lay_out(program, NULL, &bytes);
    for (int32_t i = 0; i < program->count; i++) {
        const pxf_instruction *own = &program->instructions[i];
        bytes = pxf_size_add(bytes, sizeof(pxf_task) + 3 * (size_t)PXF_STAGING_ALIGNMENT);
        bytes = pxf_size_add(bytes, own->shares_data ? 0 : own->data_size);
        bytes = pxf_size_add(bytes, own->routine->stage ? own->work_size : 0);
    }
    return bytes;
}

static pxf_status stage_data(pxf_staging *staging, pxf_instruction *own) {
    pxf_mirror staged;
    PXF_TRY(pxf_staging_reserve(staging, own->data_size, &staged));
    memcpy(staged.host, own->data, own->data_size);
    own->staged_data = staged.device;
    return PXF_OK;
}

pxf_status pxf_run_stage(pxf_staging *staging, pxf_program *program) {
    for (int32_t i = program->count - 1; i >= 0; i--) {
        pxf_instruction *own = &program->instructions[i];
        if (own->data && !own->shares_data)
            PXF_TRY(stage_data(staging, own));
        if (own->routine->stage)
            PXF_TRY(own->routine->stage(staging, &own->task));
        const int32_t inputs[] = {own->source, own->other_source};
        for (size_t j = 0; j < PXF_COUNT_OF(inputs); j++)
            if (inputs[j] >= 0 && program->instructions[inputs[j]].height <= own->height)
                program->instructions[inputs[j]].height = own->height + 1;
    }
    return PXF_OK;
}

typedef struct entry {
    pxf_instruction *instruction;
    pxf_program *program;
    bool is_due;
} entry;

/* The instructions that are not yet recorded. */
typedef struct schedule {
    entry *entries;
    size_t count;
    pxf_buffer *const *unawaited;
} schedule;

static bool is_ready(const entry *own) {
    const pxf_instruction *all = own->program->instructions, *instruction = own->instruction;
    return (instruction->source < 0 || all[instruction->source].is_recorded) &&
           (instruction->other_source < 0 || all[instruction->other_source].is_recorded);
}

/* Marks the entries of the next launch. Last steps wait until nothing else is left, to go together.
 */
static const pxf_routine *choose_launch(schedule *left, size_t *due) {
    const pxf_instruction *tallest = left->entries->instruction;
    for (const entry *own = left->entries; own < left->entries + left->count; own++)
        tallest = own->instruction->height > tallest->height ? own->instruction : tallest;
    *due = 0;
    for (entry *own = left->entries; own < left->entries + left->count; own++) {
        own->is_due = own->instruction->routine == tallest->routine &&
                      (own->instruction->height || !tallest->height) && is_ready(own);
        *due += own->is_due;
    }
    return tallest->routine;
}

static pxf_status record_launch(pxf_work *work, schedule *left) {
    size_t due = 0, kept = 0;
    const pxf_routine *routine = choose_launch(left, &due);
    pxf_mirror tasks;
    PXF_TRY(pxf_staging_reserve(work->staging, due * sizeof(pxf_task), &tasks));
    pxf_task *next = tasks.host;
    const pxf_instruction *sharer = NULL;
    for (size_t i = 0; i < left->count; i++) {
        pxf_instruction *own = left->entries[i].instruction;
        if (!left->entries[i].is_due) {
            left->entries[kept++] = left->entries[i];
            continue;
        }
        if (own->data && own->shares_data) {
            if (sharer && sharer->data == own->data)
                own->staged_data = sharer->staged_data;
            else
                PXF_TRY(stage_data(work->staging, own));
            sharer = own;
        }
        /* No sooner: the application may still be reading what these buffers last held. */
        while (own->view != PXF_NONE && *left->unawaited)
            PXF_TRY(pxf_work_await(work, *left->unawaited++));
        pxf_program_link(left->entries[i].program, own);
        own->task.data = own->staged_data;
        own->is_recorded = true;
        *next++ = own->task;
    }
    left->count = kept;
    return routine->gpu(work, tasks, due);
}

pxf_status pxf_run_record(pxf_work *work, pxf_program *const *programs, size_t count,
                          pxf_buffer *const *results) {
    size_t size = 0, instructions = 0;
    for (size_t i = 0; i < count; i++) {
        lay_out(programs[i], NULL, &size);
        instructions += (size_t)programs[i]->count;
    }
    uint8_t *scratch = NULL;
    if (size)
        PXF_TRY(pxf_work_scratch(work, size, &scratch));
    schedule left = {calloc(instructions + 1, sizeof(entry)), 0, results};
    if (!left.entries)
        return pxf_fail_memory("a batch");
    size = 0;
    for (size_t i = 0; i < count; i++) {
        lay_out(programs[i], scratch, &size);
        for (int32_t j = 0; j < programs[i]->count; j++) {
            programs[i]->instructions[j].is_recorded = false; /* a sample may go round again */
            left.entries[left.count++] = (entry){&programs[i]->instructions[j], programs[i]};
        }
    }
    pxf_status status = PXF_OK;
    while (left.count && status == PXF_OK)
        status = record_launch(work, &left);
    free(left.entries);
    return status;
}

#include "device/context.h"

#include "base/error.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_GPUS = 64,
};

static pxf_context cpu = {
    .device = PXF_CPU,
    .name = "CPU",
    .label = "cpu",
    .results = {.kind = PXF_POOL_HOST, .sibling = &cpu.scratch, .lock = PTHREAD_MUTEX_INITIALIZER},
    .scratch = {.kind = PXF_POOL_HOST, .sibling = &cpu.results, .lock = PTHREAD_MUTEX_INITIALIZER},
};

static pxf_context *_Atomic gpus[MAX_GPUS];
static pthread_mutex_t start_lock = PTHREAD_MUTEX_INITIALIZER;

/* A forked child goes on using the CPU's pools, so it must not inherit them halfway changed. */
static void lock_cpu_pools(void) {
    pthread_mutex_lock(&cpu.results.lock);
    pthread_mutex_lock(&cpu.scratch.lock);
}

static void unlock_cpu_pools(void) {
    pthread_mutex_unlock(&cpu.scratch.lock);
    pthread_mutex_unlock(&cpu.results.lock);
}

static void resume_in_child(void) {
    unlock_cpu_pools();
    pthread_mutex_init(&start_lock, NULL);
}

__attribute__((constructor)) static void watch_for_forks(void) {
    pthread_atfork(lock_cpu_pools, unlock_cpu_pools, resume_in_child);
}

static pxf_status start_gpu(int ordinal, pxf_context *context) {
    PXF_TRY(pxf_gpu_open(ordinal, &context->gpu, context->name, sizeof context->name));
    context->device = PXF_GPU(ordinal);
    snprintf(context->label, sizeof context->label, "cuda:%d", ordinal);
    pxf_pool_init(&context->results, PXF_POOL_RESULTS, context->gpu, &context->scratch);
    pxf_pool_init(&context->scratch, PXF_POOL_SCRATCH, context->gpu, &context->results);
    pxf_pool_init(&context->pinned, PXF_POOL_PINNED, context->gpu, NULL);
    pthread_mutex_init(&context->lane_lock, NULL);
    pthread_mutex_init(&context->limit_lock, NULL);
    PXF_TRY(pxf_stream_create(context->gpu, &context->upload_stream));
    PXF_TRY(pxf_stream_create(context->gpu, &context->early_stream));
    for (int i = 0; i < PXF_LANES; i++)
        PXF_TRY(pxf_stream_create(context->gpu, &context->lanes[i]));
    return PXF_OK;
}

static pxf_status get_gpu(int ordinal, pxf_context **context) {
    if (ordinal >= MAX_GPUS)
        return pxf_fail(PXF_ERROR_DEVICE, "ordinals go up to %d", MAX_GPUS - 1);
    *context = gpus[ordinal];
    if (*context && !pxf_gpu_lost_to_fork())
        return PXF_OK;

    pxf_status status = PXF_OK;
    pthread_mutex_lock(&start_lock);
    if (!gpus[ordinal] || pxf_gpu_lost_to_fork()) { /* after a fork, starting gives the reason */
        pxf_context *made = calloc(1, sizeof *made);
        status = made ? start_gpu(ordinal, made) : pxf_fail_memory("a device");
        if (status == PXF_OK)
            gpus[ordinal] = made;
        else
            free(made);
    }
    *context = gpus[ordinal];
    pthread_mutex_unlock(&start_lock);
    return status;
}

pxf_status pxf_context_get(pxf_device device, pxf_context **context) {
    if (device < PXF_AUTO)
        return pxf_fail(PXF_ERROR_ARGUMENT,
                        "device is %d; it must be PXF_CPU, PXF_GPU(ordinal) or PXF_AUTO", device);
    if (device == PXF_CPU || (device == PXF_AUTO && get_gpu(0, context) != PXF_OK)) {
        *context = &cpu;
        return PXF_OK;
    }
    const int ordinal = device == PXF_AUTO ? 0 : PXF_GPU_ORDINAL(device);
    const pxf_status status = get_gpu(ordinal, context);
    if (status != PXF_OK)
        pxf_prefix_error("device: cannot use GPU %d", ordinal);
    return status;
}

size_t pxf_device_memory_limit(pxf_device device, size_t limit) {
    /* A GPU that has not started has no limit, so only a limit on the CPU is a reason to find out
     * what PXF_AUTO stands for. */
    pxf_context *context = device == PXF_CPU ? &cpu : device == PXF_AUTO ? gpus[0] : NULL;
    if (device > PXF_CPU && PXF_GPU_ORDINAL(device) < MAX_GPUS)
        context = gpus[PXF_GPU_ORDINAL(device)];
    if (device == PXF_AUTO && cpu.results.limit && pxf_context_get(device, &context) != PXF_OK)
        return limit;
    return context ? pxf_pool_limit(&context->results, limit) : limit;
}

void pxf_context_age(pxf_context *context, size_t spared) {
    pxf_pool_age(&context->results, spared);
    pxf_pool_age(&context->scratch, spared);
    if (context->gpu)
        pxf_pool_age(&context->pinned, spared);
}

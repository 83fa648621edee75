#include "loader/prefetch.h"

#include "base/cancel.h"
#include "base/clock.h"
#include "base/cpu_count.h"
#include "base/portable.h"
#include "base/trace.h"
#include "loader/options.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    GPU_DEPTH = 6,
    CPU_DEPTH = 3,
    MAX_DEPTH = 64,
    MAX_THREADS = 1024,
    MAX_DEFAULT_GPU_THREADS = 16,
    MAX_SPARE_THREADS = 16,
    MAX_WAIT_SECONDS = 1 << 30,
};

typedef struct runner {
    pxf_prefetcher *prefetcher;
    pthread_t thread;
    atomic_bool cancelled;
} runner;

struct pxf_prefetcher {
    pxf_prefetch_setup setup;
    pxf_gpu *gpu;
    pxf_thread_pool *threads;
    int32_t thread_count, spare_count;
    pid_t process;
    size_t depth, runner_count;
    runner runners[MAX_DEPTH];
    uint8_t *items; /* the slots', and then one for each runner */

    pthread_mutex_t lock;
    pthread_cond_t has_room, has_news;
    bool stopping, is_last_try;
    uint64_t next_issued, next_handed;
    size_t window;
    size_t running; /* runners at work, cancelled ones too: those still hold memory */
    bool is_filled[MAX_DEPTH];
};

static void *item_at(const pxf_prefetcher *prefetcher, size_t index) {
    return prefetcher->items + index * prefetcher->setup.item_size;
}

/* The lock is held, but not while the batch is made. */
static void run_ticket(runner *own) {
    pxf_prefetcher *prefetcher = own->prefetcher;
    const pxf_prefetch_setup *setup = &prefetcher->setup;
    const pxf_ticket ticket = {prefetcher->next_issued++, (size_t)(own - prefetcher->runners),
                               &own->cancelled, prefetcher->is_last_try};
    void *item =
        memset(item_at(prefetcher, prefetcher->depth + ticket.runner), 0, setup->item_size);
    own->cancelled = false;
    prefetcher->running++;
    pthread_mutex_unlock(&prefetcher->lock);
    pxf_trace_begin("batch");
    setup->make(setup->owner, &ticket, item);
    pxf_trace_end();
    pthread_mutex_lock(&prefetcher->lock);
    prefetcher->running--;
    const size_t slot = ticket.number % prefetcher->depth;
    if (own->cancelled) {
        setup->clear(item);
    } else {
        memcpy(item_at(prefetcher, slot), item, setup->item_size);
        prefetcher->is_filled[slot] = true;
    }
    if (own->cancelled || ticket.number == prefetcher->next_handed)
        pthread_cond_signal(&prefetcher->has_news);
}

static void *runner_main(void *argument) {
    runner *own = argument;
    pxf_prefetcher *prefetcher = own->prefetcher;
    pxf_cancel_watch(&own->cancelled);
    if (prefetcher->gpu)
        pxf_gpu_adopt_thread(prefetcher->gpu);
    pthread_mutex_lock(&prefetcher->lock);
    while (!prefetcher->stopping)
        if (prefetcher->next_issued - prefetcher->next_handed >= prefetcher->window ||
            prefetcher->running >= prefetcher->window)
            pthread_cond_wait(&prefetcher->has_room, &prefetcher->lock);
        else
            run_ticket(own);
    pthread_mutex_unlock(&prefetcher->lock);
    return NULL;
}

/* Feeding a GPU is mostly reading, and the link is full long before a large machine is. Cores are
 * left for the runners, the driver and the consumer: a batch is late whenever one waits for a core.
 */
static int default_threads(const pxf_context *context) {
    const int cores = pxf_cpu_count();
    return context->gpu ? PXF_MIN(cores - cores / 4, (int)MAX_DEFAULT_GPU_THREADS) : cores;
}

static pxf_status start_threads(pxf_prefetcher *prefetcher) {
    prefetcher->items = calloc(2 * prefetcher->depth, prefetcher->setup.item_size);
    if (!prefetcher->items)
        return pxf_fail_memory("prefetching");
    PXF_TRY(pxf_thread_pool_create(prefetcher->thread_count, prefetcher->spare_count,
                                   &prefetcher->threads));
    for (; prefetcher->runner_count < prefetcher->depth; prefetcher->runner_count++) {
        runner *own = &prefetcher->runners[prefetcher->runner_count];
        own->prefetcher = prefetcher;
        PXF_TRY(pxf_thread_start(&own->thread, "pxf-runner", runner_main, own));
    }
    return PXF_OK;
}

pxf_status pxf_prefetcher_create(const pxf_prefetch_setup *setup, const pxf_context *context,
                                 int32_t threads, int32_t depth, pxf_prefetcher **prefetcher) {
    PXF_TRY(pxf_check_option("threads", threads, MAX_THREADS));
    PXF_TRY(pxf_check_option("prefetch", depth, MAX_DEPTH));
    pxf_prefetcher *made = calloc(1, sizeof *made);
    if (!made)
        return pxf_fail_memory("prefetching");
    made->setup = *setup;
    made->gpu = context->gpu;
    made->thread_count = threads ? threads : default_threads(context);
    /* The cores that were left are idle when files that the CPU decodes set the pace. */
    if (!threads)
        made->spare_count = pxf_clamp(pxf_cpu_count() - made->thread_count, 0, MAX_SPARE_THREADS);
    made->depth = (size_t)(depth ? depth : context->gpu ? GPU_DEPTH : CPU_DEPTH);
    made->process = getpid();
    pthread_mutex_init(&made->lock, NULL);
    pthread_cond_init(&made->has_room, NULL);
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&made->has_news, &monotonic);
    pthread_condattr_destroy(&monotonic);
    const pxf_status status = start_threads(made);
    if (status == PXF_OK)
        *prefetcher = made;
    else
        pxf_prefetcher_destroy(made);
    return status;
}

/* Drops every batch that is ready or under way. The lock is held. */
static void discard(pxf_prefetcher *prefetcher) {
    for (size_t i = 0; i < prefetcher->depth; i++) {
        prefetcher->runners[i].cancelled = true;
        if (prefetcher->is_filled[i])
            prefetcher->setup.clear(item_at(prefetcher, i));
        prefetcher->is_filled[i] = false;
    }
    prefetcher->next_issued = prefetcher->next_handed;
    if (prefetcher->setup.wake)
        prefetcher->setup.wake(prefetcher->setup.owner);
}

void pxf_prefetcher_halt(pxf_prefetcher *prefetcher) {
    pthread_mutex_lock(&prefetcher->lock);
    prefetcher->window = 0;
    discard(prefetcher);
    while (prefetcher->running)
        pthread_cond_wait(&prefetcher->has_news, &prefetcher->lock);
    pthread_mutex_unlock(&prefetcher->lock);
}

void pxf_prefetcher_destroy(pxf_prefetcher *prefetcher) {
    if (!prefetcher)
        return;
    pthread_mutex_lock(&prefetcher->lock);
    prefetcher->stopping = true;
    discard(prefetcher);
    pthread_cond_broadcast(&prefetcher->has_room);
    pthread_mutex_unlock(&prefetcher->lock);
    for (size_t i = 0; i < prefetcher->runner_count; i++)
        pthread_join(prefetcher->runners[i].thread, NULL);
    pxf_thread_pool_destroy(prefetcher->threads);
    pthread_cond_destroy(&prefetcher->has_news);
    pthread_cond_destroy(&prefetcher->has_room);
    pthread_mutex_destroy(&prefetcher->lock);
    free(prefetcher->items);
    free(prefetcher);
}

size_t pxf_prefetcher_depth(const pxf_prefetcher *prefetcher) {
    return prefetcher->depth;
}

int32_t pxf_prefetcher_thread_count(const pxf_prefetcher *prefetcher) {
    return prefetcher->thread_count;
}

pxf_thread_pool *pxf_prefetcher_threads(const pxf_prefetcher *prefetcher) {
    return prefetcher->threads;
}

bool pxf_prefetcher_is_forked(const pxf_prefetcher *prefetcher) {
    return prefetcher && prefetcher->process != getpid();
}

void pxf_prefetcher_run(pxf_prefetcher *prefetcher, uint64_t ticket, size_t window, bool afresh,
                        bool is_last_try) {
    pthread_mutex_lock(&prefetcher->lock);
    if (afresh || ticket != prefetcher->next_handed) {
        prefetcher->next_handed = ticket;
        discard(prefetcher);
    }
    prefetcher->window = window;
    prefetcher->is_last_try = is_last_try;
    pthread_cond_broadcast(&prefetcher->has_room);
    pthread_mutex_unlock(&prefetcher->lock);
}

double pxf_prefetcher_deadline(double seconds) {
    return pxf_now() + fmin(fmax(seconds, 0), MAX_WAIT_SECONDS);
}

void *pxf_prefetcher_head(pxf_prefetcher *prefetcher, double deadline) {
    const struct timespec end = {(time_t)deadline, (long)((deadline - floor(deadline)) * 1e9)};
    pthread_mutex_lock(&prefetcher->lock);
    const size_t slot = prefetcher->next_handed % prefetcher->depth;
    for (int error = 0; !prefetcher->is_filled[slot] && !error;)
        error = pthread_cond_timedwait(&prefetcher->has_news, &prefetcher->lock, &end);
    void *item = prefetcher->is_filled[slot] ? item_at(prefetcher, slot) : NULL;
    pthread_mutex_unlock(&prefetcher->lock);
    return item;
}

void pxf_prefetcher_take(pxf_prefetcher *prefetcher, void *item) {
    pthread_mutex_lock(&prefetcher->lock);
    const size_t slot = prefetcher->next_handed++ % prefetcher->depth;
    memcpy(item, item_at(prefetcher, slot), prefetcher->setup.item_size);
    prefetcher->is_filled[slot] = prefetcher->is_last_try = false;
    pthread_mutex_unlock(&prefetcher->lock);
    pthread_cond_signal(&prefetcher->has_room);
}

#include "base/thread_pool.h"

#include "base/clock.h"
#include "base/cpu_count.h"
#include "base/error.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* One call runs several short loops in a row, and waking a sleeping thread takes about as long as
 * one of them. So the process-wide pool's threads and callers spin this long before they sleep. */
static const double SPIN_SECONDS = 200e-6;

/* Lives on its caller's stack. */
typedef struct loop {
    void (*body)(void *, size_t);
    void *context;
    size_t count;
    atomic_size_t next_index;
    atomic_uint helpers; /* pool threads inside it */
    bool queued;         /* until someone has found its indices used up */
    bool is_long;
    pthread_cond_t finished;
    struct loop *later;
} loop;

struct pxf_thread_pool {
    pthread_mutex_t lock;
    pthread_cond_t has_work, needs_spares;
    loop *oldest;
    atomic_uint loops_posted;
    bool stopping, spins;
    int worker_count, thread_count; /* without the spares, and with them */
    pthread_t threads[];
};

pxf_status pxf_thread_start(pthread_t *thread, const char *name, void *(*main)(void *),
                            void *argument) {
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV); /* a fault must still reach the application's crash handler */
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    const int error = pthread_create(thread, NULL, main, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error)
        return pxf_fail(PXF_ERROR_MEMORY, "cannot start a thread: %s", strerror(error));
    pthread_setname_np(*thread, name);
    return PXF_OK;
}

static void drain(loop *work) {
    for (;;) {
        const size_t index = atomic_fetch_add_explicit(&work->next_index, 1, memory_order_relaxed);
        if (index >= work->count)
            return;
        work->body(work->context, index);
    }
}

static void dequeue(pxf_thread_pool *pool, loop *work) {
    if (!work->queued)
        return;
    loop **link = &pool->oldest;
    while (*link != work)
        link = &(*link)->later;
    *link = work->later;
    work->queued = false;
}

/* Returns when the counter has changed, or at the deadline. Returns whether it changed. */
static bool spin_for_change(const atomic_uint *counter, unsigned seen, double deadline) {
    while (atomic_load_explicit(counter, memory_order_relaxed) == seen) {
        if (pxf_now() > deadline)
            return false;
        sched_yield();
    }
    return true;
}

/* The lock is held. */
static void wait_for_work(pxf_thread_pool *pool) {
    const unsigned seen = pool->loops_posted;
    if (pool->spins) {
        pthread_mutex_unlock(&pool->lock);
        spin_for_change(&pool->loops_posted, seen, pxf_now() + SPIN_SECONDS);
        pthread_mutex_lock(&pool->lock);
    }
    if (pool->loops_posted == seen && !pool->stopping)
        pthread_cond_wait(&pool->has_work, &pool->lock);
}

/* The lock is held, but not while the loop runs. */
static void help(pxf_thread_pool *pool, loop *work) {
    work->helpers++;
    pthread_mutex_unlock(&pool->lock);
    drain(work);
    pthread_mutex_lock(&pool->lock);
    dequeue(pool, work);
    if (--work->helpers == 0)
        pthread_cond_signal(&work->finished);
}

static void *worker_main(void *argument) {
    pxf_thread_pool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    while (!pool->stopping)
        if (pool->oldest)
            help(pool, pool->oldest);
        else
            wait_for_work(pool);
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

/* Whether several loops are queued, and one of them is long. */
static bool has_backlog(const pxf_thread_pool *pool) {
    const loop *work = pool->oldest;
    while (work && !work->is_long)
        work = work->later;
    return work && pool->oldest->later;
}

static void *spare_main(void *argument) {
    pxf_thread_pool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    while (!pool->stopping)
        if (has_backlog(pool))
            help(pool, pool->oldest);
        else
            pthread_cond_wait(&pool->needs_spares, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

static pxf_status create_pool(int threads, int spares, bool spins, pxf_thread_pool **pool) {
    pxf_thread_pool *made =
        calloc(1, sizeof *made + (size_t)(threads + spares) * sizeof(pthread_t));
    if (!made)
        return pxf_fail_memory("a thread pool");
    made->spins = spins;
    made->worker_count = threads;
    /* Adaptive: the threads all come for the lock at once, and hold it only for an instant. */
    made->lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    pthread_cond_init(&made->has_work, NULL);
    pthread_cond_init(&made->needs_spares, NULL);
    for (; made->thread_count < threads + spares; made->thread_count++) {
        const pxf_status status =
            pxf_thread_start(&made->threads[made->thread_count], "pxf-worker",
                             made->thread_count < threads ? worker_main : spare_main, made);
        if (status != PXF_OK) {
            pxf_thread_pool_destroy(made);
            return status;
        }
    }
    *pool = made;
    return PXF_OK;
}

pxf_status pxf_thread_pool_create(int threads, int spares, pxf_thread_pool **pool) {
    return create_pool(threads, spares, false, pool);
}

void pxf_thread_pool_destroy(pxf_thread_pool *pool) {
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->has_work);
    pthread_cond_broadcast(&pool->needs_spares);
    pthread_mutex_unlock(&pool->lock);
    for (int i = 0; i < pool->thread_count; i++)
        pthread_join(pool->threads[i], NULL);
    pthread_cond_destroy(&pool->has_work);
    pthread_cond_destroy(&pool->needs_spares);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

static pthread_mutex_t shared_lock = PTHREAD_MUTEX_INITIALIZER;
static pxf_thread_pool *shared_pool;

/* A forked child has none of the parent's threads, so it starts a pool of its own. */
static void forget_shared_pool(void) {
    pthread_mutex_init(&shared_lock, NULL);
    shared_pool = NULL;
}

__attribute__((constructor)) static void watch_for_forks(void) {
    pthread_atfork(NULL, NULL, forget_shared_pool);
}

/* NULL if no thread can be started; the caller then works alone. */
static pxf_thread_pool *get_shared_pool(void) {
    pthread_mutex_lock(&shared_lock);
    if (!shared_pool)
        create_pool(pxf_cpu_count() - 1, 0, true, &shared_pool);
    pxf_thread_pool *pool = shared_pool;
    pthread_mutex_unlock(&shared_lock);
    return pool;
}

static void run_loop(pxf_thread_pool *pool, size_t count, void (*body)(void *, size_t),
                     void *context, bool is_long) {
    loop work = {
        .body = body, .context = context, .count = count, .queued = true, .is_long = is_long};
    const bool caller_works = !pool;
    if (caller_works && count > 1)
        pool = get_shared_pool();
    if (!pool || count == 0) {
        drain(&work);
        return;
    }

    pthread_cond_init(&work.finished, NULL);
    pthread_mutex_lock(&pool->lock);
    loop **link = &pool->oldest;
    while (*link)
        link = &(*link)->later;
    *link = &work;
    pool->loops_posted++;
    if (has_backlog(pool))
        pthread_cond_broadcast(&pool->needs_spares);
    pthread_mutex_unlock(&pool->lock);
    if (count > (size_t)pool->worker_count)
        pthread_cond_broadcast(&pool->has_work);
    else
        for (size_t i = caller_works; i < count; i++)
            pthread_cond_signal(&pool->has_work);

    if (caller_works) {
        drain(&work);
        const double deadline = pxf_now() + SPIN_SECONDS;
        unsigned inside = work.helpers;
        while (inside && spin_for_change(&work.helpers, inside, deadline))
            inside = work.helpers;
    }
    pthread_mutex_lock(&pool->lock);
    if (caller_works)
        dequeue(pool, &work);
    while (work.queued || work.helpers > 0)
        pthread_cond_wait(&work.finished, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_destroy(&work.finished);
}

void pxf_parallel_for(pxf_thread_pool *pool, size_t count, void (*body)(void *, size_t),
                      void *context) {
    run_loop(pool, count, body, context, false);
}

void pxf_long_parallel_for(pxf_thread_pool *pool, size_t count, void (*body)(void *, size_t),
                           void *context) {
    run_loop(pool, count, body, context, true);
}

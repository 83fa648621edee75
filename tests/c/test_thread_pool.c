#include "base/thread_pool.h"
#include "support/check.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

enum {
    THREADS = 4,
    CALLERS = 3,
    MOST_ITEMS = 300,
};

static void count_visit(void *visits, size_t index) {
    ((int *)visits)[index]++; /* not atomic: the loop's end must publish it */
}

static void *run_loops(void *pool) {
    for (size_t count = 0; count <= MOST_ITEMS; count += 1 + count / 8) {
        int visits[MOST_ITEMS + 1] = {0};
        pxf_parallel_for(pool, count, count_visit, visits);
        for (size_t i = 0; i <= MOST_ITEMS; i++)
            CHECK(visits[i] == (i < count));
    }
    return NULL;
}

static void check_callers_share(pxf_thread_pool *pool) {
    pthread_t callers[CALLERS];
    for (size_t i = 0; i < CALLERS; i++)
        CHECK(pthread_create(&callers[i], NULL, run_loops, pool) == 0);
    for (size_t i = 0; i < CALLERS; i++)
        pthread_join(callers[i], NULL);
}

static void each_index_runs_once(void) {
    check_callers_share(NULL);
    for (int threads = 1; threads <= 8; threads *= 2) {
        pxf_thread_pool *pool = NULL;
        CHECK_OK(pxf_thread_pool_create(threads, 0, &pool));
        check_callers_share(pool);
        pxf_thread_pool_destroy(pool);
    }
}

typedef struct meeting {
    pthread_barrier_t barrier;
    pthread_t caller;
    atomic_int present;
} meeting;

static void attend(void *context, size_t index) {
    (void)index;
    meeting *shared = context;
    sigset_t blocked;
    pthread_sigmask(SIG_SETMASK, NULL, &blocked);
    CHECK(sigismember(&blocked, SIGINT) && !pthread_equal(pthread_self(), shared->caller));
    CHECK(++shared->present <= THREADS);
    pthread_barrier_wait(&shared->barrier); /* passes only when every thread has an item */
    shared->present--;
}

static void all_its_threads_work_and_no_others(void) {
    meeting shared = {.caller = pthread_self()};
    pthread_barrier_init(&shared.barrier, NULL, THREADS);
    pxf_thread_pool *pool = NULL;
    CHECK_OK(pxf_thread_pool_create(THREADS, 2, &pool));
    for (int round = 0; round < 20; round++)
        pxf_parallel_for(pool, THREADS, attend, &shared);
    pxf_thread_pool_destroy(pool);
    pthread_barrier_destroy(&shared.barrier);
}

typedef struct backlog {
    pxf_thread_pool *pool;
    pthread_barrier_t both_threads;
    atomic_bool has_begun, is_second_posted;
} backlog;

static void meet_spare(void *context, size_t index) {
    backlog *shared = context;
    CHECK(index == 0 || shared->is_second_posted);
    shared->has_begun = true;
    pthread_barrier_wait(&shared->both_threads);
}

static void do_nothing(void *context, size_t index) {
    (void)context, (void)index;
}

static void *post_second(void *context) {
    backlog *shared = context;
    while (!shared->has_begun)
        sched_yield();
    shared->is_second_posted = true;
    pxf_parallel_for(shared->pool, 1, do_nothing, NULL);
    return NULL;
}

static void spares_help_once_a_loop_waits_behind_a_long_one(void) {
    backlog shared = {.pool = NULL};
    pthread_t poster;
    pthread_barrier_init(&shared.both_threads, NULL, 2);
    CHECK_OK(pxf_thread_pool_create(1, 1, &shared.pool));
    CHECK_OK(pxf_thread_start(&poster, "poster", post_second, &shared));
    pxf_long_parallel_for(shared.pool, 2, meet_spare, &shared);
    pthread_join(poster, NULL);
    pxf_thread_pool_destroy(shared.pool);
    pthread_barrier_destroy(&shared.both_threads);
}

int main(void) {
    RUN(each_index_runs_once);
    RUN(all_its_threads_work_and_no_others);
    RUN(spares_help_once_a_loop_waits_behind_a_long_one);
}

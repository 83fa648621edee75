/* A pool of threads that runs loops. Loops from several callers are served oldest first. */
#ifndef PXF_BASE_THREAD_POOL_H
#define PXF_BASE_THREAD_POOL_H

#include <pixfeed/status.h>

#include <pthread.h>

typedef struct pxf_thread_pool pxf_thread_pool;

/* The `spares` are more threads, which only pxf_long_parallel_for calls on. */
pxf_status pxf_thread_pool_create(int threads, int spares, pxf_thread_pool **pool);

/* No loop may be running. */
void pxf_thread_pool_destroy(pxf_thread_pool *pool);

/* Calls body(context, i) for every i below `count`, and returns when all have finished.
 * With a pool, only its threads do the work, so their number is the caller's CPU budget. With NULL,
 * the caller works too, helped by a process-wide pool that starts on first need. */
void pxf_parallel_for(pxf_thread_pool *pool, size_t count, void (*body)(void *, size_t),
                      void *context);

/* The same for a loop that takes milliseconds. While it is queued together with any other, the
 * usual threads are not keeping up, and the spares help. */
void pxf_long_parallel_for(pxf_thread_pool *pool, size_t count, void (*body)(void *, size_t),
                           void *context);

/* Starts a named thread that takes no signals: those belong to the application's threads. */
pxf_status pxf_thread_start(pthread_t *thread, const char *name, void *(*main)(void *),
                            void *argument);

#endif

/* The process's one thread pool and each thread's scratch memory. Nothing here touches Python. */
#ifndef PAGEBIND_POOL_H
#define PAGEBIND_POOL_H

#include "pagebind/abi.h"

#define PB_MAX_THREADS 256

/* Elements of work that make it worth involving one more thread. */
#define PB_WORK_PER_THREAD 16384

/* Runs task over [0, count) in ranges of any size, and returns the largest code that one returned.
 * `cost` is the work of one item, in elements. While the pool is busy, callers run their task alone. */
int pb_parallel(pb_task task, void *context, int64_t count, int64_t cost);

int pb_get_threads(void);

/* Waits for running work to end. */
void pb_set_threads(int threads);

/* Call once, before anything else. Returns 0 or an errno value. */
int pb_pool_init(void);

/* Separate buffers, because the driver's blocks are in use while a kernel asks for its own. */
typedef enum { PB_SCRATCH_KERNEL, PB_SCRATCH_DRIVER, PB_SCRATCH_SLOTS } pb_scratch_slot;

/* Aligned to 64 bytes, or NULL. The next call for the slot may move it and lose its contents. */
void *pb_thread_scratch(pb_scratch_slot slot, size_t bytes);

/* count * cost, without overflow. */
static inline int64_t pb_work(int64_t count, int64_t cost) {
    int64_t work;
    return __builtin_mul_overflow(count, cost < 1 ? 1 : cost, &work) ? INT64_MAX : work;
}

/* Under AddressSanitizer every buffer has its exact size and is never reused, so that overruns show. */
#if defined(__SANITIZE_ADDRESS__)
#define PB_EXACT_BUFFERS 1
#elif defined(__has_feature)
#define PB_EXACT_BUFFERS __has_feature(address_sanitizer)
#else
#define PB_EXACT_BUFFERS 0
#endif

#endif

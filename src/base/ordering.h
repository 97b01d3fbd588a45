/* Memory ordering. */
#pragma once
#include <stdatomic.h>

#define load_relaxed(at) atomic_load_explicit(at, memory_order_relaxed)
#define load_acquire(at) atomic_load_explicit(at, memory_order_acquire)
#define store_relaxed(at, value) atomic_store_explicit(at, value, memory_order_relaxed)
#define store_release(at, value) atomic_store_explicit(at, value, memory_order_release)

/* Keeps the compiler, but not the processor, from moving a load above a store. The rare side pays for the rest. */
#define compiler_barrier() atomic_signal_fence(memory_order_seq_cst)

static inline void prefetch_for_writing(const void *line)
{
#ifdef __x86_64__
    __asm__ volatile("prefetchw %0" : : "m"(*(const char *)line));
#else
    __builtin_prefetch(line, 1);
#endif
}

/* Returns `pointer`, but without making its users wait for the chain of loads that finds it, if it is what it was the
 * last time. Later loads wait for the address of a store, so in a run of short calls such chains add up. */
static inline void *predicted(void *pointer, void **last)
{
    void *guess = *last, *same = guess;
    __asm__("" : "+r"(same));
    return __builtin_expect(guess == pointer, 1) ? same : (*last = pointer);
}

static inline void cpu_relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

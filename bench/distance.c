/* Prints the nanoseconds that a cache line takes from the first allowed CPU to the second. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

enum { CROSSINGS = 40000 };

static _Alignas(128) _Atomic long turn;
static cpu_set_t allowed;

static void *bounce(void *side)
{
    cpu_set_t chosen = {0};
    for (long cpu = 0, seen = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed) && seen++ == (long)side)
            CPU_SET(cpu, &chosen);
    sched_setaffinity(0, sizeof chosen, &chosen);
    for (long step = (long)side; step < CROSSINGS; step += 2) {
        while (atomic_load_explicit(&turn, memory_order_acquire) != step)
            continue;
        atomic_store_explicit(&turn, step + 1, memory_order_release);
    }
    return NULL;
}

int main(void)
{
    struct timespec start, end;
    pthread_t other;
    sched_getaffinity(0, sizeof allowed, &allowed);
    if (CPU_COUNT(&allowed) < 2 || pthread_create(&other, NULL, bounce, (void *)1) != 0) {
        fputs("distance: needs two CPUs\n", stderr);
        return 1;
    }
    clock_gettime(CLOCK_MONOTONIC, &start);
    bounce(NULL);
    clock_gettime(CLOCK_MONOTONIC, &end);
    pthread_join(other, NULL);
    printf("%.1f\n", ((end.tv_sec - start.tv_sec) * 1e9 + (end.tv_nsec - start.tv_nsec)) / CROSSINGS);
}

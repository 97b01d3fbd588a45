/* Where the ranks of a crowded host move themselves. The scheduler is played by the test, on CPUs of its own choice. */
// uses: internals
// run: 4
// run: 4 FERRY_TRANSPORTS=tcp
// run: 4 FERRY_RANKS_PER_HOST=2
// run: 4 BOUND=1
#include "check.h"

#include "base/lock.h"
#include "p2p/crowding.h"
#include "p2p/wait.h"

#include <sched.h>

static const int cpus[] = {2, 5, 7};
static _Thread_local int current_cpu = 5, mask_changes;
static _Thread_local cpu_set_t mask;

/* A bound rank has the first two, and its launcher all three. Otherwise both have two. */
static cpu_set_t first_mask(bool is_launcher)
{
    cpu_set_t set = {0};
    for (int i = 0; i < (is_launcher && getenv("BOUND") ? 3 : 2); i++)
        CPU_SET(cpus[i], &set);
    return set;
}

int sched_getcpu(void)
{
    return current_cpu;
}

int sched_getaffinity(pid_t pid, size_t size, cpu_set_t *set)
{
    cpu_set_t answer = pid == 0 && mask_changes > 0 ? mask : first_mask(pid != 0);
    memset(set, 0, size);
    memcpy(set, &answer, size < sizeof answer ? size : sizeof answer);
    return 0;
}

int sched_setaffinity(pid_t pid, size_t size, const cpu_set_t *set)
{
    CHECK(pid == 0 && size == sizeof *set && CPU_COUNT(set) > 0);
    mask = *set;
    mask_changes++;
    while (!CPU_ISSET(current_cpu, set))
        current_cpu = (current_cpu + 1) % CPU_SETSIZE;
    return 0;
}

/* Ranks stay put if they are bound, or if a cgroup's quota is what leaves too few CPUs. */
static void test_ranks_spread_over_a_mask_that_all_share(void)
{
    lock_acquire();
    crowding_yield();
    lock_release();
    if (waiting.cpu_count == 2)
        CHECK_EQUAL(current_cpu, cpus[rank / 2]);
    else
        CHECK_EQUAL(mask_changes, 0);
}

static void test_waiting_leaves_the_mask_as_it_was(void)
{
    for (int i = 0; i < 200; i++) {
        current_cpu = cpus[i % 2];
        MPI_Barrier(WORLD);
        cpu_set_t now, first = first_mask(false);
        sched_getaffinity(0, sizeof now, &now);
        CHECK(CPU_EQUAL(&now, &first));
    }
}

TEST_MAIN(test_ranks_spread_over_a_mask_that_all_share, test_waiting_leaves_the_mask_as_it_was)

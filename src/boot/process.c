#include "boot/process.h"

#include "base/memory.h"
#include "boot/job.h"

/* In the order of their numbers. */
static struct other_job {
    uint64_t id;
    int size, first_process;
} * others;
static int other_count;

struct process_name process_name(int process)
{
    for (int i = other_count - 1; i >= 0; i--)
        if (process >= others[i].first_process)
            return (struct process_name){others[i].id, others[i].size, process - others[i].first_process};
    return (struct process_name){job.id, job.size, process};
}

int process_number(struct process_name name)
{
    if (name.job == job.id)
        return name.rank;
    for (int i = other_count - 1; i >= 0; i--)
        if (others[i].id == name.job)
            return others[i].first_process + name.rank;
    int first = other_count ? others[other_count - 1].first_process + others[other_count - 1].size : job.size;
    others = must_reallocate(others, (other_count + 1) * sizeof *others);
    others[other_count++] = (struct other_job){name.job, name.job_size, first};
    return first + name.rank;
}

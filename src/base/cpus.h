/* How many CPUs a job may keep busy on this host. */
#pragma once
#include <sys/types.h>

/* Counts those that this process or its launcher may run on, since a rank may be bound to one of the job's, and
 * lowers that to the cgroup's quota. */
int cpus_for_job(pid_t launcher);

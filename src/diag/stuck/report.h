/* The picture of a waiting job. The library and the tools share it, so it knows nothing of mpi.h. */
#pragma once
#include "diag/stuck/state.h"

#include <sys/types.h>

/* Returns lines of text to free. `states` has an entry for each rank, with `written_at` 0 for one that is not waiting,
 * and `absence` says what such a rank is. */
char *draw_job(struct rank_state *states, int size, const char *absence);

/* The same for the job that the process belongs to or has launched. Returns NULL if none of its ranks on this host
 * has been waiting. With `asks_other_hosts` it may take a few seconds, in which the launcher must be serving. */
char *draw_running_job(pid_t pid, bool asks_other_hosts);

/* An mpiexec that hands its job to another launcher puts its own name, "PID@HOST", in the ranks' environment. */
#define LAUNCH_VARIABLE "FERRY_LAUNCH"
enum { LAUNCH_NAME_SIZE = 96 };
void launch_name(pid_t mpiexec, char name[static LAUNCH_NAME_SIZE]);

/* The picture of the job with that name, on all hosts. Returns NULL unless a rank on this one is waiting now. */
char *draw_launched_job(const char *name);

/* Writes "file:line", or else "module+0xaddress". */
void locate_source(const char *module, uint64_t address, char *text, size_t size);

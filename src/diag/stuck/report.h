/* The picture of a waiting job. The library and the tools share it, so it knows nothing of mpi.h. */
#pragma once
#include "diag/stuck/state.h"

#include <sys/types.h>

/* Returns lines of text to free. `states` has an entry for each rank, with `written_at` 0 for one that is not waiting.
 */
char *draw_job(struct rank_state *states, int size);

/* The same for the job that the process belongs to or has launched, as its ranks on this host show it. It does not
 * disturb them. Returns NULL if none of them has been waiting. */
char *draw_running_job(pid_t pid);

/* Writes "file:line", or else "module+0xaddress". */
void locate_source(const char *module, uint64_t address, char *text, size_t size);

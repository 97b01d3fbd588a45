/* How this process was started: MPI_INFO_ENV. */
#pragma once

/* Fills MPI_INFO_ENV, once the process has joined its job. */
void process_info_publish(int thread_level);

/* "MPI_THREAD_SINGLE", or NULL for a number that is no level. */
const char *thread_level_name(int level);

/* Returns -1 for any other name. */
int thread_level_named(const char *name);

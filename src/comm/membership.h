/* A process joins its job once, for MPI_Init and all sessions together. */
#pragma once

/* These bracket MPI_Init's world, and each session. */
int membership_begin(int thread_level);
void membership_end(void);

/* Sessions may start again at any time, so a process that has had one stays in the job until it exits. */
void membership_keep_until_exit(void);
void membership_leave_unless_restartable(void);

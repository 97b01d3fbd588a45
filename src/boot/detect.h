/* Telling from the environment what started this process. */
#pragma once
#include "boot/launcher.h"

#define TAKEN_VARIABLE "FERRY_RANK_TAKEN"

/* Finds NULL for a process that was started alone. Explains and returns false where the process is one of several
 * that a launcher started, but has no way to reach the others. */
bool launcher_detect(const struct launcher **launcher);

/* Makes an MPI program that this one runs a job of its own, in spite of the variables that it inherits. */
void launcher_hide_from_children(void);

/* How many hosts Slurm's allocation has, or 0 outside one. */
int launcher_allocated_hosts(void);

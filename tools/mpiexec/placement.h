/* Binding ranks to CPUs. By default there is none: mpiexec cannot know whether a rank will start threads, or whether
 * another job will come, and a wrong binding starves both. */
#pragma once
#include <sched.h>

/* Exits with a message if the options ask for something that this machine lacks. */
void placement_plan(int ranks);

/* Returns NULL for a rank that is not bound. */
const cpu_set_t *placement_of(int rank);

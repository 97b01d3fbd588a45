/* The launcher's side of PMI-1. */
#pragma once
#include "job.h"

void pmi_serve(struct rank *rank);

/* Answers those of a crew's ranks that wait in a barrier that all have reached. */
void pmi_release_barrier(int first, int end);

/* Fails the job if ranks wait in the barrier for one that has exited. */
void pmi_check_barrier(void);

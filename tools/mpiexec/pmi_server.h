/* The launcher's side of PMI-1. */
#pragma once
#include "job.h"

void pmi_serve(struct rank *rank);

/* Answers those of a crew's ranks that wait in a barrier that all have reached. */
void pmi_release_barrier(int first, int end);

/* Fails the job if ranks wait in the barrier for one that has exited. */
void pmi_check_barrier(void);

/* What Ferry's library has put in that rank, or NULL. */
const char *pmi_value_of(const struct rank *rank, const char *key);

/* Hearing of deaths from `mpiexec --survive`. A thread sleeps on its log, so that progress has nothing to poll. */
#pragma once
#include "base/compiler.h"

/* Does nothing under another launcher, or without --survive. Explains its failure and returns false. */
bool obituaries_subscribe(void);
void obituaries_unsubscribe(void);

/* The log's descriptor, for a spawned job to share, or -1. */
int obituaries_log_fd(void);

/* Where the launcher does not, tells the whole job of a rank in it that has failed. */
void obituaries_spread(void);

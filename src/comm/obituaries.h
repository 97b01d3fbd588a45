/* Hearing of deaths from `mpiexec --survive`. A thread sleeps on its log, so that progress has nothing to poll. */
#pragma once
#include "base/compiler.h"

/* Does nothing under another launcher, or without --survive. Explains its failure and returns false. */
bool obituaries_subscribe(void);
void obituaries_unsubscribe(void);

bool obituaries_are_published(void);

/* From now on a rank of this job that finalizes and exits counts as failed too, so that no one waits for it. */
void obituaries_include_finalized(void);

/* --survive: a rank's death is announced to the others, and does not end the job. */
#pragma once
#include "job.h"

/* Opens the log of deaths, which the ranks inherit. */
void survive_open_log(void);

/* For a rank that has ended. `how` completes "it ...". Returns false if the others cannot do without it. */
bool survive_announce(const struct rank *rank, const char *how);

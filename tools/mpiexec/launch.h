/* Starting a rank. */
#pragma once
#include "job.h"

/* Fails the job, and returns false, if the rank cannot be started. */
bool launch(struct rank *rank);

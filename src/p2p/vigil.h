/* Finding dead ranks on this host, under a launcher that neither ends the job nor says anything. */
#pragma once
#include "shm/segment.h"

/* Whether the area's owner is known to be no more. */
bool vigil_has_exited(const struct area *area);

/* For a rank that has nothing else to do. */
void vigil_keep(int64_t now);

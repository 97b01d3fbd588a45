/* Finding dead ranks on this host, under a launcher that neither ends the job nor says anything. */
#pragma once
#include <stdint.h>

/* For a rank that has nothing else to do. */
void vigil_keep(int64_t now);

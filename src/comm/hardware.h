/* Where in the machine this process runs. hwloc is loaded when it is first asked. */
#pragma once
#include "base/compiler.h"

/* From the widest sort of part, the host, to the narrowest. */
enum { HARDWARE_LEVELS = 8, HOST_LEVEL = 0 };

/* As in "hwloc://Core". */
const char *hardware_level_name(int level);

/* Takes such a name, or any of hwloc's without the prefix. Returns -1 for one that is unknown. */
int hardware_level_named(const char *name);

/* The number of the one part at that level which holds all the CPUs that the process may run on, or -1. */
int hardware_place(int level);

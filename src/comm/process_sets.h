/* The process sets that sessions offer. */
#pragma once
#include "object/group.h"

/* Returns a reference to a new group of consecutive processes, or NULL for an unknown name. */
struct group *process_set_group(const char *name);

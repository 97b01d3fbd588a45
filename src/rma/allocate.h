/* Memory for the user. */
#pragma once
#include "object/info.h"

/* Takes a block from the heap, aligned as `info` asks. Returns an error, explained. */
int allocate_for_user(int64_t size, const struct info *info, bool zeroes, void **block);

/* Errors. Ferry's own codes are all plain classes, and the details go in the thread's explanation. */
#pragma once
#include "base/say.h"
#include "object/scope.h"

#include <inttypes.h>

/* Explains why the current call fails, and returns `error`. */
PRINTF_LIKE(2) COLD int fail(int error, const char *format, ...);

/* Returns `error`, for a failure that a lower layer has explained. */
COLD int fail_as_explained(int error);

COLD int fail_for_memory(const char *what);

/* "MPI_ERR_RANK", or "a user's error". */
const char *error_name(int error);

/* The value of MPI_LASTUSEDCODE. */
INTERNAL int last_used_error_code;

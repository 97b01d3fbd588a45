/* Messages to the user. */
#pragma once
#include "base/compiler.h"

#include <stdarg.h>

enum { EXPLANATION_SIZE = 448 };

/* The rank that messages name, or -1. */
INTERNAL int say_rank;

/* Writes one whole line to standard error. */
PRINTF_LIKE(1) void say(const char *format, ...);

/* For faults that no call can return. The launcher ends the rest of the job. */
PRINTF_LIKE(1) COLD _Noreturn void die(const char *format, ...);

/* Records why the current call fails, and returns false. */
PRINTF_LIKE(1) COLD bool explain(const char *format, ...);
void explain_with(const char *format, va_list arguments);

/* What this thread last explained, after the name of the call that it was in. */
const char *explanation(void);

/* --timeout for a job that another launcher runs. The launchers' own limits differ in unit and in exit status, and show
 * nothing, so mpiexec stays as the launcher's parent. */
#pragma once
#include "remote.h"

enum { EXIT_TIMEOUT = 124 };

#define TIMEOUT_HEADING "mpiexec: when the time ran out:\n"
#define TIMEOUT_VERDICT "ended the job after its timeout of %g s"

/* Exits with the launcher's status, or with EXIT_TIMEOUT. `launcher` and `translate` are what made the command. */
_Noreturn void overtime_supervise(const struct command *job, const char *launcher, void (*translate)(struct command *));

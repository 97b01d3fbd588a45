/* From the arguments of MPI_Comm_spawn to what a launcher needs. */
#pragma once
#include "boot/launcher.h"
#include "object/info.h"

/* `command` starts as zeros, and borrows from `info`. It must be cleared even after a failure. */
int command_prepare(struct spawn_command *command, const char *program, char **argv, int maxprocs,
                    const struct info *info);
void command_clear(struct spawn_command *command);

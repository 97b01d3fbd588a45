/* Jobs on several hosts. mpiexec translates its command line for Slurm, Hydra or PRRTE, and becomes that launcher. */
#pragma once
#include "options.h"

#include "base/words.h"

bool remote_is_needed(void);
_Noreturn void remote_hand_over(void);

/* Each translation adds to the command, which already names the launcher. */
struct command {
    struct words line;
    const char *obstacle; /* the first thing asked for that this launcher cannot do */
};

_Noreturn void remote_become(const struct command *command);

void translate_for_slurm(struct command *command);
void translate_for_hydra(struct command *command);
void translate_for_prrte(struct command *command);

#include "remote.h"

#include "overtime.h"

#include "base/settings.h"
#include "boot/detect.h"
#include "diag/stuck/report.h"
#include "redirect/redirect.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* In order of preference. */
static const struct remote {
    const char *name, *program, *package;
    void (*translate)(struct command *command);
} remotes[] = {
    {"slurm", "srun", "slurm-client", translate_for_slurm},
    {"hydra", "mpiexec.hydra", "mpich", translate_for_hydra},
    {"prrte", "prterun", "openmpi-bin, version 5 or later", translate_for_prrte},
};

bool remote_is_needed(void)
{
    return options.via || (options.hosts.count ? !hosts_are_all_here(&options.hosts) : launcher_allocated_hosts() > 1);
}

static bool is_eligible(const struct remote *remote)
{
    if (options.via)
        return strcasecmp(options.via, remote->name) == 0;
    /* Outside an allocation srun would queue for one, which is not what a list of hosts asks for. */
    return remote->translate != translate_for_slurm || launcher_allocated_hosts() > 0;
}

/* Under srun, or by way of ssh, the ranks do not descend from this process, so tools know them by a variable. */
static void mark_ranks(void)
{
    char name[LAUNCH_NAME_SIZE];
    launch_name(getpid(), name);
    setenv(LAUNCH_VARIABLE, name, true);
}

void remote_become(const struct command *command)
{
    execvp(command->line.items[0], command->line.items);
    refuse("cannot run %s: %m", command->line.items[0]);
}

/* Makes programs that were linked to another MPI load Ferry's library, on every host. */
static void redirect_ranks(void)
{
    int index = variables_find(&options.variables, "LD_AUDIT=");
    const char *present =
        index < options.variables.count ? strchr(options.variables.items[index], '=') + 1 : getenv("LD_AUDIT");
    settings_load(); /* The ranks report a malformed setting. */
    char *assignment = settings.redirect ? redirect_assignment(present) : NULL;
    if (assignment)
        variables_set(&options.variables, assignment);
}

void remote_hand_over(void)
{
    static struct command commands[ARRAY_LENGTH(remotes)];
    const struct remote *unable = NULL, *absent = NULL;
    if (options.survives)
        refuse("--survive works on one host; on several, use a launcher that leaves the survivors running");
    redirect_ranks();
    mark_ranks();
    unsetenv("MPIEXEC_TIMEOUT");
    for (const struct remote *remote = remotes; remote < remotes + ARRAY_LENGTH(remotes); remote++) {
        if (!is_eligible(remote))
            continue;
        char *path = find_program(remote->program, getenv("PATH"));
        bool is_found = path != NULL;
        free(path);
        if (!is_found) {
            absent = remote;
            continue;
        }
        struct command *command = &commands[remote - remotes];
        words_add(&command->line, "%s", remote->program);
        remote->translate(command);
        if (!command->obstacle && options.timeout > 0)
            overtime_supervise(command, remote->program, remote->translate);
        if (!command->obstacle)
            remote_become(command);
        unable = unable ? unable : remote;
    }
    if (unable)
        refuse("this job goes to %s, for which %s cannot be translated", unable->program,
               commands[unable - remotes].obstacle);
    if (!absent)
        refuse("--via is \"%s\", but must be slurm, hydra or prrte", options.via);
    if (options.via)
        refuse("%s is not on the PATH; install the package %s", absent->program, absent->package);
    refuse("a job on several hosts needs a launcher, and none is on the PATH. Install the package mpich (for "
           "mpiexec.hydra) or openmpi 5 (for prterun), or use srun inside a Slurm allocation.");
}

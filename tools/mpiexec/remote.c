#include "remote.h"

#include "base/memory.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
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

void command_add(struct command *command, const char *format, ...)
{
    command->words = must_reallocate(command->words, (command->count + 2) * sizeof(char *));
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&command->words[command->count++], format, arguments) < 0)
        refuse("out of memory");
    va_end(arguments);
    command->words[command->count] = NULL;
}

static int allocated_hosts(void)
{
    const char *count = getenv("SLURM_JOB_NUM_NODES");
    return count ? (int)strtol(count, NULL, 10) : 0;
}

bool remote_is_needed(void)
{
    return options.via || (options.hosts.count ? !hosts_are_all_here(&options.hosts) : allocated_hosts() > 1);
}

static bool is_installed(const char *program)
{
    for (const char *folder = getenv("PATH"); folder && *folder; folder += *folder == ':') {
        char path[PATH_MAX];
        int length = (int)strcspn(folder, ":");
        snprintf(path, sizeof path, "%.*s/%s", length, folder, program);
        if (access(path, X_OK) == 0)
            return true;
        folder += length;
    }
    return false;
}

static bool is_eligible(const struct remote *remote)
{
    if (options.via)
        return strcasecmp(options.via, remote->name) == 0;
    /* Outside an allocation srun would queue for one, which is not what a list of hosts asks for. */
    return remote->translate != translate_for_slurm || allocated_hosts() > 0;
}

/* The launchers' own limits differ in unit and in exit status. */
static void add_timeout(struct command *command)
{
    unsetenv("MPIEXEC_TIMEOUT");
    if (options.timeout == 0)
        return;
    command_add(command, "timeout");
    command_add(command, "--foreground");
    command_add(command, "--kill-after=10");
    command_add(command, "%f", options.timeout);
}

void remote_hand_over(void)
{
    static struct command commands[ARRAY_LENGTH(remotes)];
    const struct remote *unable = NULL, *absent = NULL;
    if (options.survives)
        refuse("--survive works on one host; on several, use a launcher that leaves the survivors running");
    for (const struct remote *remote = remotes; remote < remotes + ARRAY_LENGTH(remotes); remote++) {
        if (!is_eligible(remote))
            continue;
        if (!is_installed(remote->program)) {
            absent = remote;
            continue;
        }
        struct command *command = &commands[remote - remotes];
        add_timeout(command);
        command_add(command, "%s", remote->program);
        remote->translate(command);
        if (!command->obstacle) {
            execvp(command->words[0], command->words);
            refuse("cannot run %s: %m", command->words[0]);
        }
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

#include "survive.h"

#include "pmi_server.h"

#include "base/death_log.h"
#include "base/futex.h"

#include <stdio.h>
#include <stdlib.h>

static struct death_log *death_log;

void survive_open_log(void)
{
    char number[16];
    /* A spawned job shares its parents' log. */
    int fd = options.is_spawned ? SPAWN_DEATH_LOG_FD : memfd_create("ferry-deaths", 0);
    if (fd < 0 || ftruncate(fd, sizeof *death_log) != 0 || !(death_log = death_log_map(fd)))
        refuse("cannot make the list of deaths for --survive: %m");
    snprintf(number, sizeof number, "%d", fd);
    setenv(DEATH_LOG_VARIABLE, number, true);
}

bool survive_announce(const struct rank *rank, const char *how)
{
    const char *id = death_log ? pmi_value_of(rank, SURVIVOR_KEY) : NULL;
    uint32_t index = id ? death_log->count++ : MOST_DEATHS;
    if (index >= MOST_DEATHS)
        return false;
    struct death *death = &death_log->deaths[index];
    death->job = strtoull(id, NULL, 16);
    death->job_size = job.size;
    death->rank = rank->number;
    death->has_finalized = rank->has_finalized;
    snprintf(death->reason, sizeof death->reason, "it %s", how);
    death->is_written = true;
    futex_wake(&death->is_written, ACROSS_PROCESSES);
    return true;
}

#include "base/cpus.h"

#include "base/compiler.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Leaves `text` empty if the file cannot be read. */
static char *first_line(const char *folder, const char *name, char text[static 64])
{
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file || !fgets(text, 64, file))
        text[0] = '\0';
    if (file)
        fclose(file);
    return text;
}

static int64_t quota_of_group(const char *folder, bool is_version_1)
{
    char text[64], *rest;
    int64_t quota = strtoll(first_line(folder, is_version_1 ? "cpu.cfs_quota_us" : "cpu.max", text), &rest, 10);
    if (quota <= 0)
        return INT_MAX;
    int64_t period = strtoll(is_version_1 ? first_line(folder, "cpu.cfs_period_us", text) : rest, NULL, 10);
    return period > 0 ? max64(quota / period, 1) : INT_MAX;
}

/* Every ancestor's quota binds too. */
static int64_t quota_along(const char *mount, const char *path, bool is_version_1)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s%s", mount, strcmp(path, "/") == 0 ? "" : path);
    int64_t cpus = INT_MAX;
    for (char *end = strchr(folder, '\0'); end >= folder + strlen(mount); end = strrchr(folder, '/')) {
        *end = '\0';
        cpus = min64(cpus, quota_of_group(folder, is_version_1));
    }
    return cpus;
}

static int64_t cgroup_quota(void)
{
    int64_t cpus = INT_MAX;
    FILE *groups = fopen("/proc/self/cgroup", "re");
    for (char line[PATH_MAX / 2]; groups && fgets(line, sizeof line, groups);) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":"), *path = strsep(&rest, "\n");
        if (path && !*controllers)
            cpus = min64(cpus, quota_along("/sys/fs/cgroup", path, false));
        else if (path && (strcmp(controllers, "cpu") == 0 || strncmp(controllers, "cpu,", 4) == 0))
            cpus = min64(cpus, quota_along("/sys/fs/cgroup/cpu", path, true));
    }
    if (groups)
        fclose(groups);
    return cpus;
}

int cpus_for_job(pid_t launcher)
{
    cpu_set_t own = {0}, launchers = {0};
    if (sched_getaffinity(0, sizeof own, &own) != 0)
        return (int)cgroup_quota();
    sched_getaffinity(launcher, sizeof launchers, &launchers);
    CPU_OR(&own, &own, &launchers);
    return (int)min64(CPU_COUNT(&own), cgroup_quota());
}

/* Jobs that this process starts through an mpiexec of its own. That passes on their output, ends with this process if
 * it is killed, and is waited for when it exits. */
#pragma once
#include "base/list.h"
#include "base/say.h"
#include "base/watch.h"
#include "boot/launcher.h"
#include "object/group.h"

struct children {
    struct watch exit; /* mpiexec's pidfd */
    struct list link;
    pid_t pid, starter;
    int report_fd;
    int first_process, size; /* 0 until they have connected */
    bool has_ended;
    int status;
    char report[EXPLANATION_SIZE]; /* mpiexec's last word */
};

/* Whether such an mpiexec may put the commands on other hosts. */
bool children_may_leave_host(const struct spawn *spawn);

/* Explains a failure and returns NULL. One of the next two must follow. */
struct children *children_start(const struct spawn *spawn);
void children_adopt(struct children *children, const struct group *group);
void children_abandon(struct children *children);

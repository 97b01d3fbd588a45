/* What Ferry needs from whatever started the job. A function that fails explains why and returns false. */
#pragma once
#include "base/words.h"

enum { MOST_RANKS = 1 << 20 };

struct launcher {
    /* Fills in the job's launcher as soon as it can take an abort, and then the rank, the size, and which rank is on
     * which host. */
    bool (*connect)(void);
    /* Keys are made unique by the rank that puts them. Values are text without spaces, of up to 900 bytes. */
    bool (*put)(const char *key, const char *value);
    /* Waits for all ranks, after which what they put can be got. */
    bool (*exchange)(void);
    bool (*get)(int rank, const char *key, char *value, size_t size);
    /* These return -1 when the launcher does not say. */
    int (*app_number)(void);
    int (*universe_size)(void);
    void (*abort)(int code);
    void (*disconnect)(void);
};

#define PARENT_PORT_VARIABLE "FERRY_PARENT_PORT"

/* The descriptors that an mpiexec gets from MPI_Comm_spawn. */
enum { SPAWN_REPORT_FD = 3, SPAWN_DEATH_LOG_FD };

struct spawn_command {
    struct words arguments, variables;
    int ranks;
    char *folder;
    const char *hosts, *host_file; /* may be NULL */
};

struct spawn {
    struct spawn_command *commands;
    int count;
    const char *port; /* where the parents wait */
};

/* What Hydra and PRRTE do for all their hosts. */
struct launcher_services {
    /* NULL where it can express any command. */
    bool (*can_spawn)(const struct spawn_command *command);
    bool (*spawn)(const struct spawn *spawn);
    /* Returns false in a job that was not spawned. It is NULL where `spawn` sets PARENT_PORT_VARIABLE. */
    bool (*parent_port)(char *port, size_t size);
    bool (*publish)(uint64_t name, const char *port);
    bool (*unpublish)(uint64_t name);
    bool (*look_up)(uint64_t name, char *port, size_t size);
};

INTERNAL const struct launcher pmi_launcher, pmix_launcher;

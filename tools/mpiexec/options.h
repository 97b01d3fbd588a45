/* mpiexec's command line. */
#pragma once
#include "hosts.h"

enum { EXIT_USAGE = 2 };

/* A list of NAME=VALUE strings. */
struct variables {
    char **items;
    int count;
};

/* Replaces any earlier value. `assignment` must outlive the list. */
void variables_set(struct variables *variables, char *assignment);
void variables_set_all(struct variables *variables, const struct variables *from);

/* Returns the index of the variable that `assignment` names, or the count. */
int variables_find(const struct variables *variables, const char *assignment);

struct program {
    char **arguments; /* ends in NULL */
    int ranks;        /* 0 where neither the user nor a list of hosts says */
    const char *folder;
    int argument_count; /* 0, unless it is given so that an argument may be ":" */
    struct variables variables;
    struct hosts hosts; /* empty unless the programs name hosts of their own */
};

struct options {
    struct program *programs;
    int program_count;
    struct variables variables; /* for all programs */
    const char *bind_to, *map_by;
    struct hosts hosts; /* for all programs; ranks fill their slots in order, and then start over */
    bool revisits_host; /* the programs' own hosts cannot be put in such an order */
    int ranks_per_host;
    const char *via, *remote_shell;
    struct {
        const char *launcher, *local_name, *interface;
    } hydra;
    bool tags_output, survives;
    bool is_spawned;    /* by MPI_Comm_spawn, which takes the last word on SPAWN_REPORT_FD */
    int outer_launcher; /* of a spawned job: the process whose CPUs it may use, or 0 */
    double timeout;     /* in seconds; 0 for none */
};

extern struct options options;

/* Exits with a message if the command line is wrong. */
void options_parse(char **arguments);

PRINTF_LIKE(1) _Noreturn void refuse(const char *format, ...);

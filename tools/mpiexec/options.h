/* mpiexec's command line. */
#pragma once
#include "base/compiler.h"

enum { EXIT_USAGE = 2 };

/* A list of NAME=VALUE strings. */
struct variables {
    char **items;
    int count;
};

/* Replaces any earlier value. `assignment` must outlive the list. */
void variables_set(struct variables *variables, char *assignment);

struct program {
    char **arguments; /* ends in NULL */
    int ranks;        /* 0 where the user did not say */
    const char *folder;
    struct variables variables;
};

struct options {
    struct program *programs;
    int program_count;
    struct variables variables; /* for all programs */
    const char *bind_to, *map_by;
    bool tags_output;
    double timeout; /* in seconds; 0 for none */
};

extern struct options options;

/* Exits with a message if the command line is wrong. */
void options_parse(char **arguments);

PRINTF_LIKE(1) _Noreturn void refuse(const char *format, ...);

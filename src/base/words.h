/* A growing list of strings that ends in NULL, such as a command line. It starts as zeros. */
#pragma once
#include "base/compiler.h"

struct words {
    char **items;
    int count;
};

PRINTF_LIKE(2) void words_add(struct words *words, const char *format, ...);
void words_add_all(struct words *words, const struct words *more);
void words_free(struct words *words);

/* Whether a NAME=VALUE of this process means the same on another host, and under another launcher. */
bool variable_travels(const char *assignment);

/* Looks for an executable file in folders with colons between them. Returns its path, from malloc, or NULL. */
char *find_program(const char *name, const char *folders);

/* Lists of hosts, as they are written for Hydra or for Open MPI. */
#pragma once
#include "boot/launcher.h"

struct host {
    char *name;
    int slots;
};

/* Each name occurs once, where it was first mentioned, with the sum of its slots. */
struct hosts {
    struct host **items;
    int count;
    int64_t slots;
    void *by_name;
};

void hosts_add(struct hosts *hosts, const char *name, int slots);

/* Adds the entries of a text in which commas or line ends part them. On a bad one it explains, and returns the number
 * of its line. Otherwise it returns 0. */
int hosts_parse(struct hosts *hosts, const char *text, size_t length);

bool hosts_are_all_here(const struct hosts *hosts);
void hosts_free(struct hosts *hosts);

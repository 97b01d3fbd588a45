/* Reads what a program asks of the loader. */
#pragma once
#include <limits.h>
#include <stdbool.h>

struct linkage {
    bool needs_standard_abi;
    char search_path[PATH_MAX]; /* its RUNPATH or RPATH, perhaps cut short */
};

/* Gives all zeroes for anything but a dynamically linked ELF file. */
struct linkage linkage_read(int fd);

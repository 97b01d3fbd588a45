/* A process is (job, rank). Inside one process, every process that it has heard of also has a small number:
 * the ranks of its own job keep theirs, and each other job gets the next free range. */
#pragma once
#include "base/compiler.h"

/* Means the same everywhere, so it may travel. */
struct process_name {
    uint64_t job;
    int32_t job_size, rank;
};

struct process_name process_name(int process);
int process_number(struct process_name name);

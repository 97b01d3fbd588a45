/* Moves packed data to or from runs of a file, in few system calls where the runs are small and close together.
 * It writes no byte outside them. It is used without the lock. */
#pragma once
#include "io/storage.h"
#include "type/plan.h"

enum { RUNS_AT_ONCE = 1024 };

struct mover {
    const struct storage *storage;
    enum io_direction direction;
    int64_t end; /* of the last run that it will be given, or 0 if that is not known */
    int64_t moved;
    bool is_at_end; /* a read has met the end of the file */

    char *sieve;
    char *mapping;
    int64_t mapping_offset;
    bool cannot_map;
};

/* Takes up to RUNS_AT_ONCE runs. */
int mover_move(struct mover *mover, const struct run *runs, int count, char *data);
void mover_clear(struct mover *mover);

/* What the three kinds of topology share. */
#pragma once
#include "object/comm.h"
#include "object/topology.h"

/* With room for `numbers` ints in its storage. Returns NULL, explained, when memory has run out. */
struct topology *topology_create(int kind, int64_t numbers);

/* Copies `count` ints to `*next`, moves that past them, and returns the copy. With no `source` it only makes room. */
int *topology_store(int **next, const int *source, int64_t count);

/* Checks that the communicator has a topology of that kind. */
int topology_check(const struct comm *comm, int kind);

/* Checks that all `count` ranks are from 0 to `size` - 1. */
int topology_check_ranks(const char *name, const int *ranks, int64_t count, int size, int error);

/* Fills as much of the user's array as there is room and data for. */
void topology_copy_out(int *to, int room, const int *from, int count);

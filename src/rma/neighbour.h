/* Mappings of other processes' heaps. A chunk is mapped once, whatever the number of windows in it. */
#pragma once
#include "rma/heap.h"

struct neighbour;

/* Returns a reference. */
struct neighbour *neighbour_open(int process, struct heap_name name);

/* Does nothing with NULL. */
void neighbour_close(struct neighbour *neighbour);

/* Returns NULL for a place that is not in the heap, and where the kernel refuses or the process is elsewhere. */
void *neighbour_map(struct neighbour *neighbour, struct heap_place place);

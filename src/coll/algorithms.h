/* Algorithms that several collectives add to their schedules. */
#pragma once
#include "coll/blocks.h"

void add_binomial_bcast(struct schedule *schedule, struct data data, int root);

/* Standard input, which goes to rank 0. */
#pragma once

/* Returns a new descriptor for the rank to read, or -1. */
int input_open(void);

#pragma once

/* Says which MPI a program or a library is linked to. Returns 0 if Ferry can run it, 1 if not, and 2 for bad input. */
int print_program(const char *name);

/* What the parts of the MPI_T interface share. */
#pragma once
#include "base/compiler.h"

/* Whether MPI_T_init_thread has been called more often than MPI_T_finalize. */
bool tool_is_initialized(void);

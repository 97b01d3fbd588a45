/* Active-target synchronization. */
#pragma once
#include "rma/window.h"

/* Opens a target that is TARGET_UNPOSTED. */
int active_await_post(struct win *win, int rank);

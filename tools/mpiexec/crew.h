/* A crew is a thread that starts and serves some of the ranks. Each has a descriptor table of its own, since the
 * limit on open files counts for each table, and a rank needs three. */
#pragma once
#include "job.h"

/* Runs the job. The calling thread is the first crew, and also calls `tend` after each wait. That returns the time
 * by which it wants to be called again, or 0. `fd` wakes it when it is readable. */
void crews_run(int fd, int64_t (*tend)(void));

/* Makes every crew look at the job again. */
void crews_alert(void);

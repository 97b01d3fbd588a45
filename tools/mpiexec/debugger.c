#include "debugger.h"

#include "base/memory.h"

#include <sys/utsname.h>

/* The names and the layout are those that the MPIR interface prescribes. */
typedef struct {
    char *host_name;
    char *executable_name;
    int pid;
} MPIR_PROCDESC;

enum { MPIR_DEBUG_SPAWNED = 1 };

EXPORT MPIR_PROCDESC *MPIR_proctable;
EXPORT int MPIR_proctable_size;
EXPORT volatile int MPIR_being_debugged, MPIR_debug_state;
EXPORT int MPIR_i_am_starter = 1, MPIR_partial_attach_ok = 1;

EXPORT NOINLINE void MPIR_Breakpoint(void)
{
    __asm__ volatile("" ::: "memory");
}

void debugger_announce_ranks(void)
{
    static struct utsname system;
    if (MPIR_proctable)
        return;
    uname(&system);
    MPIR_proctable = must_allocate(job.size * sizeof *MPIR_proctable);
    for (int i = 0; i < job.size; i++)
        MPIR_proctable[i] =
            (MPIR_PROCDESC){system.nodename, options.programs[job.ranks[i].program].arguments[0], job.ranks[i].pid};
    MPIR_proctable_size = job.size;
    MPIR_debug_state = MPIR_DEBUG_SPAWNED;
    if (MPIR_being_debugged)
        MPIR_Breakpoint();
}

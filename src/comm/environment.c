/* Versions, the host's name, and the clock. */
#include "generated/environment.h"

#include "base/clock.h"

#include <sys/utsname.h>

int ferry_get_version(int *version, int *subversion)
{
    *version = MPI_VERSION;
    *subversion = MPI_SUBVERSION;
    return MPI_SUCCESS;
}

#ifdef FERRY_MPICH_ABI
#define ABI_NAME "MPICH's ABI"
/* mpi4py takes a version above 0 to mean the standard ABI. */
#define MPI_ABI_VERSION (-1)
#define MPI_ABI_SUBVERSION (-1)
#else
#define ABI_NAME "the standard ABI"
#endif

int ferry_get_library_version(char *version, int *resultlen)
{
    *resultlen = copy_text(version, MPI_MAX_LIBRARY_VERSION_STRING, "Ferry " FERRY_VERSION " (MPI 5.0, " ABI_NAME ")");
    return MPI_SUCCESS;
}

int ferry_abi_get_version(int *abi_major, int *abi_minor)
{
    *abi_major = MPI_ABI_VERSION;
    *abi_minor = MPI_ABI_SUBVERSION;
    return MPI_SUCCESS;
}

int ferry_get_processor_name(char *name, int *resultlen)
{
    struct utsname system;
    uname(&system);
    *resultlen = copy_text(name, MPI_MAX_PROCESSOR_NAME, system.nodename);
    return MPI_SUCCESS;
}

double ferry_wtime(void)
{
    return (double)clock_now() / SECOND;
}

double ferry_wtick(void)
{
    struct timespec tick;
    clock_getres(CLOCK_MONOTONIC, &tick);
    return (double)tick.tv_sec + (double)tick.tv_nsec / SECOND;
}

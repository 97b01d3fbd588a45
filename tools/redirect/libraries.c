#include "libraries.h"

#include "base/compiler.h"

#include <string.h>

static const struct library libraries[] = {
    {"libmpi_abi.so.1", FAMILY_STANDARD, "libmpi_abi.so.1"},
    {"libmpi.so.12", FAMILY_MPICH, "libmpi.so.12"},
    {"libmpifort.so.12", FAMILY_MPICH, "libmpifort.so.12"},
    /* Debian's names, and MVAPICH's. */
    {"libmpich.so.12", FAMILY_MPICH, "libmpi.so.12"},
    {"libmpichfort.so.12", FAMILY_MPICH, "libmpifort.so.12"},
    {"libmpi.so.0", FAMILY_MPICH, "libmpi.so.12"},
    {"libmpifort.so.0", FAMILY_MPICH, "libmpifort.so.12"},
    {"libmpi.so.20", FAMILY_OPEN_MPI},
    {"libmpi.so.40", FAMILY_OPEN_MPI},
    {"libmpi_mpifh.so.20", FAMILY_OPEN_MPI},
    {"libmpi_mpifh.so.40", FAMILY_OPEN_MPI},
    {"libmpi_usempif08.so.20", FAMILY_OPEN_MPI},
    {"libmpi_usempif08.so.40", FAMILY_OPEN_MPI},
    {"libmpi_cxx.so.20", FAMILY_OPEN_MPI},
    {"libmpi_cxx.so.40", FAMILY_OPEN_MPI},
};

const struct library *library_named(const char *path)
{
    const char *name = basename(path);
    for (size_t i = 0; i < ARRAY_LENGTH(libraries); i++) {
        size_t length = strlen(libraries[i].name);
        if (strncmp(name, libraries[i].name, length) == 0 && (name[length] == '\0' || name[length] == '.'))
            return &libraries[i];
    }
    return NULL;
}

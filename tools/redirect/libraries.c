#include "libraries.h"

#include "bare.h"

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
    for (size_t i = 0; i < ARRAY_LENGTH(libraries); i++) {
        const char *rest = bare_after(bare_file_name(path), libraries[i].name);
        if (rest && (*rest == '\0' || *rest == '.'))
            return &libraries[i];
    }
    return NULL;
}

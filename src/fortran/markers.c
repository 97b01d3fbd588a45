#include "fortran/markers.h"

struct buffer_markers mpipriv1_;
struct array_markers mpipriv2_;
struct string_markers mpiprivc_;
MPI_Fint unweighted, weights_empty, buffer_automatic;

#ifdef FERRY_MPICH_ABI
MPI_Fint f08_bottom, f08_in_place, f08_unweighted, f08_weights_empty, f08_buffer_automatic, f08_errcodes_ignore;
char f08_argv_null, f08_argvs_null;

/* Profilers that intercept Fortran's calls recognise the markers by these. */
EXPORT void *MPIR_F_MPI_BOTTOM = &mpipriv1_.bottom, *MPIR_F_MPI_IN_PLACE = &mpipriv1_.in_place,
            *MPIR_F_MPI_BUFFER_AUTOMATIC = &buffer_automatic, *MPIR_F_MPI_UNWEIGHTED = &unweighted,
            *MPIR_F_MPI_WEIGHTS_EMPTY = &weights_empty, *MPI_F_ARGV_NULL = &mpiprivc_.argv_null,
            *MPI_F_ARGVS_NULL = &mpiprivc_.argvs_null, *MPI_F_ERRCODES_IGNORE = &mpipriv2_.errcodes_ignore;
EXPORT int MPIR_F_NeedInit = false;
#endif

AT_LOAD void show_markers_to_c(void)
{
    MPI_F_STATUS_IGNORE = (MPI_Fint *)&mpipriv1_.status_ignore;
    MPI_F_STATUSES_IGNORE = (MPI_Fint *)&mpipriv2_.statuses_ignore;
    MPI_F08_STATUS_IGNORE = &F08_MARKER(mpipriv1_., status_ignore);
    MPI_F08_STATUSES_IGNORE = &F08_MARKER(mpipriv2_., statuses_ignore);
}

#include "object/status.h"

#include "generated/requests.h"
#include "object/error.h"

int ferry_status_get_error(const MPI_Status *status, int *error)
{
    *error = status->MPI_ERROR;
    return MPI_SUCCESS;
}

int ferry_status_get_source(const MPI_Status *status, int *source)
{
    *source = status->MPI_SOURCE;
    return MPI_SUCCESS;
}

int ferry_status_get_tag(const MPI_Status *status, int *tag)
{
    *tag = status->MPI_TAG;
    return MPI_SUCCESS;
}

int ferry_test_cancelled(const MPI_Status *status, int *flag)
{
    *flag = status_is_cancelled(status);
    return MPI_SUCCESS;
}

int ferry_status_set_error(MPI_Status *status, int error)
{
    status->MPI_ERROR = error;
    return MPI_SUCCESS;
}

int ferry_status_set_source(MPI_Status *status, int source)
{
    status->MPI_SOURCE = source;
    return MPI_SUCCESS;
}

int ferry_status_set_tag(MPI_Status *status, int tag)
{
    status->MPI_TAG = tag;
    return MPI_SUCCESS;
}

int ferry_status_set_cancelled(MPI_Status *status, int flag)
{
    status_set_hidden(status, status_bytes(status), flag);
    return MPI_SUCCESS;
}

/* A status is laid out alike in C and in both Fortrans. */
static int convert(void *to, const void *from)
{
    if (!status_is_wanted(to) || !status_is_wanted(from))
        return fail(MPI_ERR_ARG, "a status is NULL or MPI_STATUS_IGNORE");
    memcpy(to, from, sizeof(MPI_Status));
    return MPI_SUCCESS;
}

#define CONVERSION(name, from_type, to_type)                    \
    int ferry_status_##name(const from_type *from, to_type *to) \
    {                                                           \
        return convert(to, from);                               \
    }

CONVERSION(c2f, MPI_Status, MPI_Fint)
CONVERSION(f2c, MPI_Fint, MPI_Status)
CONVERSION(c2f08, MPI_Status, MPI_F08_status)
CONVERSION(f082c, MPI_F08_status, MPI_Status)
CONVERSION(f2f08, MPI_Fint, MPI_F08_status)
CONVERSION(f082f, MPI_F08_status, MPI_Fint)

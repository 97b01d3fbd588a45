/* MPI_Pack and its kin. Packed data has no header, so it is what a message of that type carries. */
#include "generated/types.h"
#include "object/error.h"
#include "type/external32.h"

static int check_room(const char *name, const void *buffer, int64_t size, int64_t position, int64_t bytes)
{
    if (position < 0 || position > size)
        return fail(MPI_ERR_ARG, "position is %" PRId64 ", which is outside the %" PRId64 " bytes of %s", position,
                    size, name);
    if (bytes > size - position)
        return fail(MPI_ERR_TRUNCATE,
                    "%s is too small: the data takes %" PRId64 " bytes, and %" PRId64
                    " are left after position %" PRId64,
                    name, bytes, size - position, position);
    return buffer || bytes == 0 ? MPI_SUCCESS : fail(MPI_ERR_BUFFER, "%s is NULL", name);
}

static int check_datarep(const char *datarep)
{
    if (strcmp(datarep, "external32") == 0)
        return MPI_SUCCESS;
    return fail(MPI_ERR_UNSUPPORTED_DATAREP, "datarep is \"%s\", and must be \"external32\"", datarep);
}

static int total_size(int64_t count, int64_t each, int64_t *size)
{
    if (__builtin_mul_overflow(count, each, size))
        return fail(MPI_ERR_COUNT, "the size of %" PRId64 " elements overflows 64 bits", count);
    return MPI_SUCCESS;
}

int ferry_pack(const void *inbuf, int64_t incount, struct type *datatype, void *outbuf, int64_t outsize,
               int64_t *position, struct comm *comm)
{
    (void)comm;
    int64_t bytes = incount * datatype->size;
    int error = check_room("outbuf", outbuf, outsize, *position, bytes);
    if (error || bytes == 0)
        return error;
    struct cursor data = cursor_over(inbuf, incount, datatype);
    cursor_pack(&data, (char *)outbuf + *position, bytes);
    *position += bytes;
    return MPI_SUCCESS;
}

int ferry_unpack(const void *inbuf, int64_t insize, int64_t *position, void *outbuf, int64_t outcount,
                 struct type *datatype, struct comm *comm)
{
    (void)comm;
    int64_t bytes = outcount * datatype->size;
    int error = check_room("inbuf", inbuf, insize, *position, bytes);
    if (error || bytes == 0)
        return error;
    struct cursor data = cursor_over(outbuf, outcount, datatype);
    cursor_unpack(&data, (const char *)inbuf + *position, bytes);
    *position += bytes;
    return MPI_SUCCESS;
}

int ferry_pack_size(int64_t incount, struct type *datatype, struct comm *comm, int64_t *size)
{
    (void)comm;
    return total_size(incount, datatype->size, size);
}

int ferry_pack_external(const char *datarep, const void *inbuf, int64_t incount, struct type *datatype, void *outbuf,
                        int64_t outsize, int64_t *position)
{
    int64_t bytes = incount * datatype->external_size;
    int error = check_datarep(datarep);
    if (error || (error = check_room("outbuf", outbuf, outsize, *position, bytes)) || bytes == 0)
        return error;
    struct cursor data = cursor_over(inbuf, incount, datatype);
    *position += external32_encode(&data, datatype, incount * datatype->size, (char *)outbuf + *position);
    return MPI_SUCCESS;
}

int ferry_unpack_external(const char *datarep, const void *inbuf, int64_t insize, int64_t *position, void *outbuf,
                          int64_t outcount, struct type *datatype)
{
    int64_t bytes = outcount * datatype->external_size;
    int error = check_datarep(datarep);
    if (error || (error = check_room("inbuf", inbuf, insize, *position, bytes)) || bytes == 0)
        return error;
    struct cursor data = cursor_over(outbuf, outcount, datatype);
    *position += external32_decode(&data, datatype, outcount * datatype->size, (const char *)inbuf + *position);
    return MPI_SUCCESS;
}

int ferry_pack_external_size(const char *datarep, int64_t incount, struct type *datatype, int64_t *size)
{
    int error = check_datarep(datarep);
    return error ? error : total_size(incount, datatype->external_size, size);
}
